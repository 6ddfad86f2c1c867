"""Autofocus and Auto range, on surfaces whose true focus is known."""

import cv2
import numpy as np
import pytest

from app.jobs.focusing import SweepSurvey
from hardware.acquisition.autofocus import auto_range, autofocus
from hardware.errors import Refused, Stopped
from hardware.simulator.specimens import SURFACE_UM
from hardware.station_file import SPECIMENS
from tests.support.playback import mirror_station
from tests.support.stations import quick_station


def unwatched(done, image):
    pass


def visits(search, station):
    """The search's answer, and each Z at which it took a frame."""
    z_um = []
    return search(station, SweepSurvey, lambda *_: z_um.append(station.axis.position_um)), z_um


@pytest.mark.slow
@pytest.mark.parametrize("finish", ["ground", "polished"])
def test_autofocus_finds_true_focus_on_bare_metal(finish):
    station, height_um = mirror_station(finish)
    for start_um in (-30, -10.3, 7):
        station.axis.go_to(start_um)
        autofocus(station, SweepSurvey, unwatched)
        assert station.axis.position_um == pytest.approx(np.median(height_um), abs=0.3)


@pytest.mark.parametrize(("specimen", "jog_um"), [("coupon", -40), ("pit", 31)])
def test_autofocus_finds_the_face_between_the_pits(specimen, jog_um):
    station = quick_station(specimen)
    station.axis.jog(jog_um)
    autofocus(station, SweepSurvey, unwatched)
    height_um = station.camera.specimen.height_um
    face_um = np.median(height_um[height_um > SURFACE_UM - 1.5])
    assert station.axis.position_um == pytest.approx(face_um, abs=0.15)


def test_autofocus_takes_the_largest_level_and_not_the_middle_one():
    station = quick_station()
    lens, rng = station.camera.lens, np.random.default_rng(0)

    def terraces(stop):
        face = [lens.picture(station.axis.position_um + drop)[:64] for drop in (0, 15, 30)]
        picture = np.hstack([face[0][:, :140], face[1][:, 140:270], face[2][:, 270:]])
        return (picture + rng.normal(0, 1.5, picture.shape)).astype(np.uint8)

    station.camera.snap = terraces
    autofocus(station, SweepSurvey, unwatched)
    assert station.axis.position_um == pytest.approx(SURFACE_UM - 30, abs=1)


def test_a_sweep_goes_on_through_a_blank_picture_at_focus():
    station, rng = quick_station(), np.random.default_rng(0)
    relief = cv2.GaussianBlur(rng.normal(0, 150, (96, 96)), (0, 0), 1.5)

    def mirror(stop):
        defocus = (station.axis.position_um - SURFACE_UM) / 2.7  # a coarse frame falls on 0
        picture = 128 + relief * defocus * np.exp(-(defocus**2) / 2)
        return rng.normal(picture, 1).astype(np.uint8)

    station.camera.snap = mirror
    autofocus(station, SweepSurvey, unwatched)
    assert station.axis.position_um == pytest.approx(SURFACE_UM, abs=0.3)


def test_a_sweep_ends_soon_after_the_last_focus():
    station, height_um = mirror_station("ground")
    found, z_um = visits(auto_range, station)
    assert height_um.min() - 25 < min(z_um) < height_um.min() - 7
    assert not found.cut_short


@pytest.mark.parametrize("specimen", SPECIMENS)
def test_auto_range_holds_the_whole_surface_and_its_focus_curves(specimen):
    station = quick_station(specimen)
    start_um, height_um = station.axis.position_um, station.camera.specimen.height_um
    found = auto_range(station, SweepSurvey, unwatched)
    assert 3 < found.top_um - height_um.max() < 11
    assert 3 < height_um.min() - found.bottom_um < 11
    assert (found.cut_short, station.axis.position_um) == (False, start_um)


def test_auto_range_stays_within_reach_and_says_what_it_missed():
    station = quick_station()
    station.axis.set_working_distance(160)
    found, z_um = visits(auto_range, station)
    assert found.bottom_um == min(z_um) >= -52
    assert found.cut_short


def test_autofocus_stays_within_reach():
    station = quick_station()
    station.axis.set_working_distance(24)
    _, z_um = visits(autofocus, station)
    assert SURFACE_UM - 6 <= min(z_um) < max(z_um) <= SURFACE_UM + 6


@pytest.mark.parametrize("search", [autofocus, auto_range])
def test_nothing_in_focus_is_said_and_the_stage_returns(search):
    station = quick_station()
    for _ in range(3):
        station.axis.jog(100)
    with pytest.raises(Refused, match="Nothing came into focus"):
        search(station, SweepSurvey, unwatched)
    assert station.axis.position_um == 288


def test_stop_ends_the_judging_of_a_sweep():
    station, judged = quick_station(), []

    class Interrupted(SweepSurvey):
        def surface(self, check_stop):
            station.stop.set()
            judged.append(super().surface(check_stop))

    with pytest.raises(Stopped):
        autofocus(station, Interrupted, unwatched)
    assert not judged
