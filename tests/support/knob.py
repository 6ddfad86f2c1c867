"""A hand on the simulated focus knob."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from hardware.station_file import no_motor
from tests.support.stations import small_simulator


def knob_station(specimen="pit", **size):
    return replace(small_simulator(specimen, **size), stage=no_motor())


def uneven_turn(*stops_um, seed=0):
    """The Z at each picture, at a speed that wanders between 0.1 and 1.8 µm a picture."""
    random, path = np.random.default_rng(seed), [stops_um[0]]
    for start_um, end_um in pairwise(stops_um):
        speed = random.uniform(0.3, 0.9)
        while (end_um - path[-1]) * (end_um - start_um) > 0:
            speed = np.clip(speed * np.exp(random.normal(0, 0.25)), 0.1, 1.8)
            path.append(path[-1] + np.sign(end_um - start_um) * speed)
    return path


def turn(station, path_um, then):
    """Each live picture is taken at the next Z, with no wait. After the last, call `then`."""
    path, camera = list(path_um), station.camera
    station.knob.z_um = path.pop(0)

    def live(timeout_s):
        if not path:
            del camera.live
            return then()
        station.knob.z_um = path.pop(0)
        return camera._render(camera._live_random, station.knob.z_um)

    camera.live = live
