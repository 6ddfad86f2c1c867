import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from app.cli import main
from app.jobs.camera import change_settings, choose_exposure, choose_white, take_flat
from app.jobs.focusing import SweepSurvey
from app.jobs.live_view import View
from app.settings.cameras import last_settings
from fusion_core.files.captures import read_capture
from fusion_core.files.results import read_result
from hardware.acquisition.autofocus import autofocus
from hardware.errors import Refused
from hardware.simulator.camera import LAMP
from hardware.simulator.specimens import SURFACE_UM
from hardware.station import connect
from tests.support.stations import press, save_station, small_simulator

STORED = Path(__file__).parents[4] / "stored"


def colour_station(**changes):
    description = small_simulator("flat")
    return replace(description, camera=replace(description.camera, colour=True, **changes))


def test_one_click_balances_the_live_view_and_later_captures(open_page, qtbot, tmp_path):
    description = colour_station(bits=12)
    page = open_page(description)
    qtbot.waitUntil(lambda: page.devices.view is not None)
    assert page.devices.view.picture.shape == (192, 240, 3)
    page.view.clicked.emit(90, 120)
    assert not page.devices.busy
    press(page, "White balance")
    page.view.clicked.emit(90, 120)
    page.settle()
    gains = page.devices.state.settings.white_balance
    assert gains == pytest.approx(1 / np.array(LAMP), rel=0.01)
    page.devices.do(take_flat)
    page.settle()

    out, station = tmp_path / "out", save_station(description, tmp_path)
    words = ["capture", "-o", out, "--station", station, "--top-um", 5, "--bottom-um", -5]
    assert main(list(map(str, words))) == 0
    recorded = json.loads((out / "capture.json").read_bytes())["camera"]
    assert tuple(recorded["white_balance"]) == gains and (out / "flat.tif").exists()
    red, green, blue = read_result(out).image.mean(axis=(0, 1))
    assert (green, blue) == pytest.approx((red, red), rel=0.02)


@pytest.mark.parametrize(("exposure_us", "why"), [(40e3, "clipped"), (100, "too dark")])
def test_an_area_that_shows_no_colour_is_refused(exposure_us, why):
    with connect(colour_station(exposure_us=exposure_us)) as station:
        change_settings(station, {"white_balance": (1.0, 1.5, 2.0)})
        with pytest.raises(Refused, match=why):
            choose_white(station, 0, 0)
        assert station.camera.settings.white_balance == (1, 1.5, 2)


def test_exposure_and_focus_in_colour():
    with connect(colour_station(exposure_us=20e3)) as station:
        red_only = np.full((8, 8, 3), (255, 9, 9), np.uint8)
        assert View.metered(red_only, 255, 0).meters.clipped == 1
        choose_exposure(station)
        assert np.percentile(station.snap()[..., 0], 99.9) == pytest.approx(204, abs=12)
        station.axis.jog(7)
        autofocus(station, SweepSurvey, lambda *_: None)
        assert station.axis.position_um == pytest.approx(SURFACE_UM, abs=0.5)


def test_the_stored_examples_open(home):
    folder = shutil.copytree(STORED / "capture", home / "capture")
    shutil.copy(STORED / "capture-3.json", folder / "capture.json")
    assert read_capture(folder).sample == "Prüfung 1"
    shutil.copy(STORED / "cameras-2.json", home / "cameras.json")
    kept = last_settings("Simulated camera")
    assert (kept["colour"], kept["white_balance"]) == (True, (1, 1.25, 1.8))
