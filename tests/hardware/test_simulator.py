"""The simulator, and the searches for exposure, focus and range on its known surfaces."""

from dataclasses import replace
from threading import Event

import numpy as np
import pytest

from hardware.acquisition.auto_exposure import auto_expose
from hardware.acquisition.autofocus import auto_range, autofocus
from hardware.errors import Refused
from hardware.simulator.camera import SimulatedCamera
from hardware.simulator.specimens import RANGE, make_specimen
from hardware.station import connect
from hardware.station_file import SPECIMENS
from tests.support.stations import small_simulator


def station_with(specimen="pit", **settings):
    station = connect(small_simulator(specimen, width=480, height=384))
    station.camera.apply(replace(station.camera.settings, **settings))
    return station


def quick(specimen="pit"):
    return station_with(specimen, exposure_us=4000, gain=2.5)


def unwatched(done, image):
    pass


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


def test_autofocus_finds_the_face():
    station = quick()
    station.axis.jog(31)
    autofocus(station, unwatched)
    face_um = np.median(station.camera.specimen.height_um)
    assert station.axis.position_um == pytest.approx(face_um, abs=0.9)


@pytest.mark.parametrize("specimen", SPECIMENS)
def test_auto_range_holds_the_whole_surface(specimen):
    station = quick(specimen)
    start_um, height_um = station.axis.position_um, station.camera.specimen.height_um
    assert RANGE.bottom_um + 5 < height_um.min() < height_um.max() < RANGE.top_um - 5
    found = auto_range(station, unwatched)
    assert 0 < found.top_um - height_um.max() < 10
    assert 0 < height_um.min() - found.bottom_um < 10
    assert (found.cut_short, station.axis.position_um) == (False, start_um)


def test_auto_range_stays_within_reach_and_says_what_it_missed():
    station, lowest = quick(), []
    station.axis.set_working_distance(160)
    found = auto_range(station, lambda *_: lowest.append(station.axis.position_um))
    assert min(lowest) >= -52
    assert found.cut_short


def test_nothing_in_focus_is_said_and_the_stage_returns():
    station = quick()
    for _ in range(3):
        station.axis.jog(100)
    with pytest.raises(Refused, match="Nothing came into focus"):
        autofocus(station, unwatched)
    assert station.axis.position_um == 288


def test_a_capture_repeats_however_long_the_live_view_ran():
    first, second = (SimulatedCamera(make_specimen("pit", (48, 64)), lambda: -12) for _ in "ab")
    second.live(1)
    frames = [first.snap(Event()), first.snap(Event())]
    np.testing.assert_array_equal(frames, [second.snap(Event()), second.snap(Event())])
    assert (frames[0] != frames[1]).mean() > 0.5
