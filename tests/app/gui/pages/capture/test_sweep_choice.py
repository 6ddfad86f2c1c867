from PySide6.QtWidgets import QMessageBox

from app.settings.sweep_checks import SweepCheck, conditions_of, keep_sweep_check
from fusion_core.files.captures import read_manifest
from hardware.station_file import Description
from tests.support.clock import Clock
from tests.support.emulators import Az
from tests.support.stations import press, small_camera, small_simulator


def test_the_simulator_is_checked_and_swept(open_page, qtbot, monkeypatch):
    page = open_page(small_simulator("step", width=128, height=96))
    page.devices.watch(False)
    page.devices.do(lambda _: Clock(monkeypatch))
    page.settle()
    page.range.set_range(-2, -72)
    assert not page.range.sweep.box.isChecked()
    press(page, "Check sweep…")
    page.settle()
    with qtbot.waitSignal(page.session.told, timeout=60_000) as told:
        press(page.findChild(QMessageBox), "Check")
    assert "are offered" in told.args[0]
    page.range.sweep.box.click()
    with qtbot.waitSignal(page.session.document_changed, timeout=60_000):
        page.start()
    assert read_manifest(page.session.document.folder)["sweep_um_s"] == 45


def test_a_real_stage_is_offered_the_sweep_after_its_check(open_page):
    with Az() as az:
        page = open_page(Description(small_camera(), az.setup()))
        page.devices.do(lambda station: station.confirm())
        page.settle()
        assert not page.range.sweep.box.isEnabled()
        now = page.devices.state
        conditions = conditions_of(now.station, now.description.stage, now.settings, now.objective)
        keep_sweep_check(SweepCheck(conditions, "2027-01-09", 45, 1, 0.05, 0.05, 0.15))
        page.devices.changed.emit()
        assert page.range.sweep.box.isEnabled()
        page.window().close()
