import math

import pytest

from hardware.acquisition.settling import measure_settling_s
from hardware.errors import Refused
from hardware.station import connect
from tests.support.clock import Clock
from tests.support.stations import small_simulator


def measured_s(monkeypatch, decay_s, focus_um=-12):
    """On a stage that rings by 1 µm at 17 Hz after each move."""
    clock, station = Clock(monkeypatch), connect(small_simulator("flat"))
    station.axis.go_to(focus_um)

    def ringing_um():
        since_s = clock.now - station.axis.stage._move.ended_s
        swing_um = math.exp(-since_s / decay_s) * math.cos(2 * math.pi * 17 * since_s)
        return station.axis.position_um + swing_um

    station.camera._focus_um = ringing_um
    settle_s = measure_settling_s(station)
    assert station.axis.position_um == focus_um
    return settle_s


@pytest.mark.parametrize("decay_s", [0.002, 0.15])
def test_the_wait_outlasts_the_ringing(monkeypatch, decay_s):
    assert 2.5 * decay_s < measured_s(monkeypatch, decay_s) < 5 * decay_s + 0.02


def test_a_picture_that_shows_nothing_or_never_rests_is_refused(monkeypatch):
    with pytest.raises(Refused, match="fine detail"):
        measured_s(monkeypatch, 0.002, focus_um=100)
    with pytest.raises(Refused, match="table"):
        measured_s(monkeypatch, 1.0)
