"""A simulated camera with a real sensor's habits, which merging exposures has to allow for."""

from dataclasses import replace

import numpy as np

from hardware.simulator.camera import NORMAL_EXPOSURE_US, SimulatedCamera
from hardware.station import connect
from tests.benchmarks.make_stack import FULL_WELL_E, READ_NOISE_E
from tests.support.stations import small_simulator


class Sensor(SimulatedCamera):
    """It has photon noise, rounds its exposure to whole lines, and takes no time."""

    black, gamma, flicker = 0.02, 1.0, 0.0  # black is a share of white
    line_us = 37.0

    def apply(self, wanted):
        lines = max(round(wanted.exposure_us / self.line_us), 1)
        super().apply(replace(wanted, exposure_us=lines * self.line_us))

    def snap(self, stop):
        self._lamp = 1 + self.flicker * self._snap_random.standard_normal()
        return self._render(self._snap_random, self._focus_um())

    def _exposed(self, clean, lamp, random):
        now = self.settings
        electrons = clean.clip(0) / 255 * FULL_WELL_E * now.exposure_us / NORMAL_EXPOSURE_US
        electrons *= lamp * self._lamp
        electrons += np.sqrt(electrons + READ_NOISE_E**2) * random.standard_normal(clean.shape)
        light = np.sign(electrons) * np.abs(electrons / FULL_WELL_E) ** (1 / self.gamma)
        levels = np.rint((self.black + (1 - self.black) * light) * now.white).clip(0, now.white)
        return levels.astype(np.uint8 if now.bits == 8 else np.uint16)


def sensor_station(specimen="dark", width=160, height=128, **habits):
    station = connect(small_simulator(specimen, width=width, height=height))
    station.camera = Sensor(station.camera.specimen, lambda: station.axis.position_um)
    vars(station.camera).update(habits)
    station.camera.set_exposure(NORMAL_EXPOSURE_US)
    return station
