"""The simulator, and the search for an exposure on its known surfaces."""

from dataclasses import replace
from threading import Event

import cv2
import numpy as np
import pytest

from fusion_core import fuse
from fusion_core.height.focus_measure import band_pass
from hardware.acquisition.auto_exposure import auto_expose
from hardware.errors import Refused
from hardware.simulator.camera import SimulatedCamera
from hardware.simulator.lens import Lens
from hardware.simulator.specimens import RANGE, SURFACE_UM, make_specimen
from hardware.station import connect
from hardware.station_file import SPECIMENS
from tests.support.stations import small_simulator


def station_with(specimen="pit", **settings):
    station = connect(small_simulator(specimen, width=480, height=384))
    station.camera.apply(replace(station.camera.settings, **settings))
    return station


def test_only_what_lies_at_the_focus_is_sharp():
    station = station_with()
    station.axis.go_to(-50)
    error = np.abs(station.snap().astype(float) - station.camera.lens.sharp)
    distance_um = np.abs(station.camera.specimen.height_um + 50)
    assert error[distance_um < 0.3].mean() < 2
    assert error[(distance_um > 5) & (distance_um < 20)].mean() > 8


def test_gain_brightens_like_exposure_but_with_more_noise():
    pairs = [
        np.array([station.snap(), station.snap()], float)
        for station in (station_with(), station_with(exposure_us=2500, gain=4))
    ]
    assert pairs[1].mean() == pytest.approx(pairs[0].mean(), rel=0.01)
    assert np.diff(pairs[1], axis=0).std() > 1.8 * np.diff(pairs[0], axis=0).std() > 3


@pytest.mark.parametrize(("exposure_us", "bits"), [(30, 8), (90_000, 12)])
def test_auto_exposure(exposure_us, bits):
    station = station_with(exposure_us=exposure_us, bits=bits)
    auto_expose(station)
    assert 0.75 < np.percentile(station.snap(), 99.9) / (2**bits - 1) < 0.85


def test_auto_exposure_without_light_says_so():
    station = station_with()
    station.camera.snap = lambda _: np.zeros((9, 9), np.uint8)
    with pytest.raises(Refused, match="too dark"):
        auto_expose(station)


def test_the_coupons_relief_fades_at_focus_and_reverses_across_it():
    specimen = make_specimen("coupon", (384, 480))
    lens = Lens(replace(specimen, height_um=np.zeros_like(specimen.height_um)))
    face = np.s_[300:, 150:280]
    bands = {z: band_pass(cv2.pyrDown(lens.picture(z)[face])).ravel() for z in range(-6, 7)}
    for side in (-1, 1):
        strongest = max(range(7), key=lambda z: bands[side * z].std())
        assert 1 <= strongest <= 3
    assert np.corrcoef(bands[-2], bands[2])[0, 1] < -0.3
    np.testing.assert_array_equal(lens.picture(0), lens.sharp)


def test_the_coupons_pits_have_dark_walls_and_bright_floors():
    specimen = make_specimen("coupon", (384, 480))
    depth_um = SURFACE_UM - specimen.height_um
    face, wall, floor = (
        np.median(specimen.reflectance[(low < depth_um) & (depth_um < high)])
        for low, high in ((-2, 1), (3, 7), (60, 70))
    )
    assert wall < face / 6 < 3 * wall < floor


@pytest.mark.parametrize("specimen", SPECIMENS)
def test_the_default_range_holds_each_specimen(specimen):
    height_um = make_specimen(specimen, (384, 480)).height_um
    assert RANGE.bottom_um + 5 < height_um.min() < height_um.max() < RANGE.top_um - 5


def test_a_capture_repeats_however_long_the_live_view_ran():
    first, second = (SimulatedCamera(make_specimen("coupon", (48, 64)), lambda: -12) for _ in "ab")
    second.live(1)
    frames = [first.snap(Event()), first.snap(Event())]
    np.testing.assert_array_equal(frames, [second.snap(Event()), second.snap(Event())])
    assert (frames[0] != frames[1]).mean() > 0.5


def test_the_heights_do_not_depend_on_where_between_two_frames_the_surface_lies():
    bare = make_specimen("coupon", (96, 640))
    height_um = np.tile(np.linspace(-9, -12, 640, dtype=np.float32), (96, 1))
    lens = Lens(replace(bare, height_um=height_um))
    error = fuse(np.array([lens.picture(-z) for z in range(22)])).height - height_um
    ripple = np.nanmean((error - np.nanmean(error)) * np.exp(2j * np.pi * height_um))
    assert 2 * abs(ripple) < 0.015
