"""The sharpness meter, as a user jogs through the focus."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from app.jobs.sharpness import Sharpness
from hardware.simulator.lens import Lens
from hardware.simulator.specimens import OBJECTIVE, make_specimen

DEPTH_UM = OBJECTIVE.depth_of_field_um


@cache
def level_lens(name):
    specimen = make_specimen(name, (288, 288))
    return Lens(replace(specimen, height_um=np.zeros_like(specimen.height_um)))


class Viewer:
    """Looks at a level specimen, which is in focus at Z = 0."""

    def __init__(self, name, noise=1.5):
        self.meter, self.settings, self.shift_px = Sharpness(), "first", 0
        self._lens, self._noise, self._random = level_lens(name), noise, np.random.default_rng(0)

    def read(self, z_um):
        """The live view takes several pictures at each position."""
        clean = np.roll(self._lens.picture(z_um), self.shift_px, axis=0)
        for _ in range(3):
            image = self._random.normal(clean, self._noise).clip(0, 255).astype(np.uint8)
            reading = self.meter.read(image, z_um, DEPTH_UM, self.settings)
        return reading

    def jog(self, positions_um):
        return np.array([self.read(z_um) for z_um in positions_um])


@pytest.mark.parametrize("name", ["coupon", "pits"])
@pytest.mark.parametrize("jog_um", [-1, -0.2, 0.5, 1])
def test_it_peaks_at_true_focus_on_relief_and_on_paint(name, jog_um):
    count = round(4 / abs(jog_um))
    positions_um = jog_um * np.arange(-count, count + 1)
    assert abs(positions_um[Viewer(name).jog(positions_um).argmax()]) < 0.3


def test_the_tiniest_jogs_still_show_true_focus():
    positions_um = np.arange(-2, 2, 0.05)
    readings = Viewer("coupon", noise=4).jog(positions_um)
    assert abs(positions_um[readings.argmax()]) < 0.5


@pytest.mark.parametrize("jog_um", [0.05, 0.5])
def test_noise_does_not_read_as_change(jog_um):
    readings = Viewer("coupon", noise=6).jog(60 + jog_um * np.arange(24))
    assert readings.max() < 1.1 * readings[0]


@pytest.mark.parametrize("change", [{"settings": "second"}, {"shift_px": 40}])
def test_earlier_pictures_are_forgotten_with_the_exposure_or_the_scene(change):
    viewer, fresh = Viewer("coupon"), Viewer("coupon")
    assert viewer.jog([2, 1, 0])[-1] > 1.3 * fresh.read(0)
    vars(viewer).update(change)
    assert viewer.read(0) == pytest.approx(fresh.read(0), rel=0.05)


def test_pictures_from_far_away_play_no_part():
    assert Viewer("pits").jog([0, 6])[-1] == Viewer("pits").jog([6, 6])[-1]
