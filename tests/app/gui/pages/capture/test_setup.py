from dataclasses import replace
from zipfile import ZipFile

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog

from app.failures import log_path
from app.gui.dialogs.setup.steps import Scale
from app.settings.station_file import save_description, saved_description, station_path
from tests.support.clock import Clock
from tests.support.emulators import Scx11, Tango
from tests.support.stations import press, small_simulator
from tests.support.tlsimu import SERIAL, tlsimu


@pytest.fixture
def scx():
    with Scx11() as controller:
        yield controller


@pytest.fixture
def page(open_page, monkeypatch):
    monkeypatch.delenv("GENICAM_GENTL64_PATH", raising=False)
    return open_page()


@pytest.fixture
def wizard(page, scx):
    press(page, "Set up…")
    wizard = page.window().findChild(QDialog)
    wizard.choose.port.setCurrentText(scx.url)
    return wizard


def test_setting_up_a_reversed_stage_whose_scale_is_wrong(page, wizard, scx, qtbot):
    def do(*names):
        for name in names:
            press(wizard, name)
            page.settle()
            qtbot.wait(1)

    wizard.choose.producer.setCurrentText(tlsimu().producer)
    do("Find cameras", "Next")
    assert "travel per controller unit" in wizard.message.text()
    wizard.choose.scale.setValue(1000)
    do("Next", "Next")
    assert (wizard.step.trial.isEnabled(), scx.moves_um) == (False, [])
    wizard.step.clear.click()
    do("Move by 50 µm (0.05 units)")
    assert scx.moves_um == [50]
    wizard.step.together.click()
    do("Next")

    do("Set upper limit", "Home…", "The specimen is away: home")
    assert (scx.motor.homings, wizard.step.high.number()) == (1, None)
    wizard.step.jog.distance.setValue(100)
    do("▲ Away", "Set upper limit", "Next")
    assert "both limits" in wizard.message.text()
    do("▼ Toward", "▼ Toward", "Set lower limit", "Next", "▼ Toward")
    assert "outside the travel limits" in wizard.message.text()

    wizard.step.jog.distance.setValue(40)
    do("Lower face is sharp", "▲ Away", "Upper face is sharp")
    wizard.step.known.setValue(20)
    assert "40.00 µm" in wizard.step.verdict.text()
    do("Finish")

    station = saved_description()
    assert station.camera.serial == SERIAL
    stage = station.stage
    assert (stage.um_per_unit, stage.min_um, stage.max_um, stage.backlash_um) == (-500, -50, 50, 10)
    assert (page.devices.state.position_um, page.devices.state.warning) == (-30, None)


@pytest.mark.parametrize("keep", [False, True])
def test_a_rehearsal_runs_to_the_end_and_replaces_the_station_only_if_asked(page, scx, qtbot, keep):
    def do(*names):
        for name in names:
            press(wizard, name)
            page.settle()
            qtbot.wait(1)

    real = replace(saved_description(), stage=scx.setup())
    save_description(real)
    before = station_path().read_bytes()
    press(page, "Set up…")
    wizard = page.window().findChild(QDialog)
    wizard.choose.controller.setCurrentText("Simulated stage")
    do("Next")
    wizard.step.clear.click()
    do("Move by 50 µm (50 units)")
    wizard.step.apart.click()
    do("Next")
    wizard.step.jog.distance.setValue(100)
    assert wizard.step.jog.up.autoRepeat()
    for field, text in ((wizard.step.high, "20000"), (wizard.step.low, "-80,5")):
        field.selectAll()
        qtbot.keyClicks(field, text + "\r")
    do("Next")
    stage = page.devices.state.description.stage
    assert (stage.min_um, stage.max_um) == (-80.5, 20000)
    wizard.step.skip.click()
    wizard.keep.setChecked(keep)
    do("Finish")
    assert (station_path().read_bytes() == before) != keep
    assert page.devices.state.description == saved_description()
    assert (saved_description().stage.kind.simulated, scx.moves_um) == (keep, [])
    assert saved_description().camera == real.camera and saved_description().stage.max_um < 20000


def test_an_xy_stage_is_measured_from_the_picture_and_given_limits(page, wizard, qtbot):
    def do(*names):
        for name in names:
            press(wizard, name)
            page.settle()
            qtbot.wait(1)

    with Tango() as tango:
        wizard.choose.scale.setValue(1000)
        wizard.choose.xy.controller.setCurrentText("Simulated stage")
        do("Next")
        assert "both be real" in wizard.message.text()
        wizard.choose.xy.controller.setCurrentText("Märzhäuser Tango")
        wizard.choose.xy.port.setCurrentText(tango.url)
        do("Next")
        wizard.step.clear.click()
        do("Move by 50 µm (0.05 units)")
        wizard.step.apart.click()
        do("Next")
        wizard.step.high.setValue(100)
        wizard.step.low.setValue(-100)
        do("Next")
        wizard.step.skip.click()
        do("Next", "Next")
        assert ("press Measure" in wizard.message.text(), tango.motor.moves) == (True, [])
        wizard.step.jog.distance.setValue(62)
        do("▼ Toward", "Measure")
        wizard.step.pixel.setValue(0.55)
        assert wizard.step.correct.isChecked()
        do("Next", "◀", "▲", "Set left limit", "Set top limit", "▶", "▶", "Set right limit")
        do("Finish")
        assert "all four" in wizard.message.text()
        do("▼", "Set bottom limit", "Finish")
        station = saved_description()
        assert page.devices.state.warning is None
        assert "The Y stage stands at" in page.devices.state.question
        page.devices.shut_down()
    x, y = station.xy
    assert (x.um_per_unit, y.um_per_unit) == pytest.approx((2, 2), rel=0.02)
    assert (x.min_um, x.max_um, y.min_um, y.max_um) == (-500, 500, -500, 0)
    assert station.camera.rotation_deg == pytest.approx(0.8, abs=0.3)


def test_escape_stops_the_stage_and_cancel_changes_nothing(page, wizard, scx, qtbot):
    before = saved_description()
    wizard.choose.scale.setValue(1000)
    press(wizard, "Next")
    page.settle()
    wizard.step.clear.click()
    scx.motor.instant, scx.replies["VR"], scx.speed = False, "", 0.001
    wizard.step.trial.click()
    qtbot.waitUntil(lambda: scx.motor.moving)
    wizard.activateWindow()
    qtbot.waitUntil(wizard.isActiveWindow)
    qtbot.keyClick(wizard, Qt.Key.Key_Escape)
    page.settle()
    assert (scx.motor.moving, wizard.isVisible()) == (False, True)
    press(wizard, "Cancel")
    page.settle()
    assert saved_description() == page.devices.state.description == before


def test_the_measured_settling_time_goes_into_the_station(open_page, monkeypatch):
    page = open_page(small_simulator("flat"))
    page.devices.watch(False)
    page.devices.do(lambda _: Clock(monkeypatch))
    page.settle()
    step = Scale(page.devices, page.devices.state.description)
    step.show()
    step.skip.click()
    press(step, "Measure settling")
    page.settle()
    assert step.description().stage.settle_s == 0.01


def test_one_click_saves_diagnostics_and_reconnects(page, qtbot):
    log_path().parent.mkdir(parents=True, exist_ok=True)
    log_path().touch()
    press(page, "Save diagnostics")
    page.settle()
    (path,) = page.session.save_root.glob("diagnostics_*.zip")
    with ZipFile(path) as bundle:
        assert {"metalfocus.log", "station.toml", "check.txt"} <= set(bundle.namelist())
    assert page.devices.state
