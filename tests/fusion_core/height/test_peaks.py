"""Placing peaks and believing them, on curves and maps that are written down."""

from types import SimpleNamespace

import numpy as np
import pytest

from fusion_core.height.focus_measure import from_nats
from fusion_core.height.holes.dark import find_dark_spots
from fusion_core.height.holes.spots import Rims
from fusion_core.height.peaks import Peaks, find_peaks
from fusion_core.height.reliability import reliable_peak_mask
from fusion_core.imaging.planes import Planes

SHAPE = (24, 24)


def gaussian_curves(position):
    return Planes(from_nats(np.full(SHAPE, -((k - position) ** 2) / 8)) for k in range(12))


def relief(share):
    return SimpleNamespace(share=np.full(SHAPE, share))


def test_a_peak_is_placed_between_frames():
    assert find_peaks(gaussian_curves(5.3), 4).position == pytest.approx(5.3, abs=0.02)


@pytest.mark.parametrize("share", [0, 1], ids=["paint", "relief"])
def test_a_blunt_peak_beside_clear_ones_counts_only_on_relief(share):
    prominence = np.where(np.arange(24) < 12, 2, 0.7) * np.ones(SHAPE)
    peaks = Peaks(np.full(SHAPE, 5, np.float32), np.zeros(SHAPE, np.float32), prominence)
    curves = SimpleNamespace(tolerance=2, min_prominence=1, relief=relief(share))
    assert (reliable_peak_mask(peaks, curves).sum(axis=1) == 12 + share).all()


@pytest.mark.parametrize("share", [0, 1], ids=["paint", "relief"])
def test_a_very_dark_spot_with_no_second_peak_loses_its_height_only_on_relief(share):
    class Curves(list):
        own, kernel, shoulder, spread, tolerance = gaussian_curves(5), np.ones(1), 4, 2, 2

    curves = Curves(range(12))
    curves.relief, curves.visible = relief(share), None
    light = np.full(SHAPE, 200, np.float32)
    light[9:15, 9:15] = 20
    position = np.full(SHAPE, 5, np.float32)
    spots = find_dark_spots(curves, Rims(curves, position), position, light)
    assert spots.borrowed[11:13, 11:13].all() == bool(share)


def test_a_dark_spot_that_fills_the_picture_has_no_rim():
    light = np.pad(np.full((3, 3), 10, np.float32), 1, constant_values=200)
    blank = Planes([from_nats(np.zeros_like(light))])
    curves = SimpleNamespace(own=blank, relief=SimpleNamespace(share=np.zeros_like(light)))
    assert not find_dark_spots(curves, None, np.zeros_like(light), light).suspect.any()
