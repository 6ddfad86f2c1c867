import gc
import json
import shutil
import tracemalloc
from pathlib import Path
from threading import Event

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication, QDialog, QMessageBox

from app.gui.pages.capture.page import CapturePage
from app.gui.pages.measure.page import MeasurePage
from app.gui.state.pages import PageId
from fusion_core import read_stack
from fusion_core.files.results import write_result
from hardware.simulator.specimens import make_specimen
from hardware.station_file import Description
from tests.support.emulators import Az, Motor, Scx11
from tests.support.stations import press, small_camera, small_simulator
from tests.support.surfaces import TILTED, result_of
from tests.support.tlsimu import frame_number, tlsimu

CONFIRM = "Position and limits are right"


@pytest.fixture
def scx():
    with Scx11() as controller:
        yield controller


def ready(open_page, controller, camera=None, **changes):
    """A real stage, confirmed, with its top where it stands and its bottom 99 µm lower."""
    page = open_page(Description(camera or small_camera(), controller.setup(**changes)))
    for name in (CONFIRM, "Set top"):
        press(page, name)
        page.settle()
    page.range.bottom.setValue(-99)
    return page


def capture(page, qtbot):
    with qtbot.waitSignal(page.session.document_changed, timeout=60_000):
        press(page, "Start")
    page.settle()
    return page.session.document


def key(page, qtbot, which):
    page.window().activateWindow()
    qtbot.waitUntil(page.window().isActiveWindow)
    qtbot.keyClick(page.window(), which)


def next_view(page, qtbot):
    for _ in range(2):
        with qtbot.waitSignal(page.devices.viewed) as seen:
            pass
    return seen.args[0]


def test_start_gives_the_known_surface(open_page, qtbot):
    page = open_page(small_simulator(width=640, height=512))
    page.specimen.name.setText("../a:b")
    document = capture(page, qtbot)
    error_um = document.result.height - make_specimen("pit", (512, 640)).height_um
    assert np.nanmedian(np.abs(error_um)) < 0.2
    assert (document.result.frame_count, document.result.sample) == (100, "../a:b")
    assert document.folder.parent == page.session.save_root
    assert page.window().tabs.currentWidget().title == "Result"
    assert "Simulated" in page.window().station.text()
    assert page.devices.state.position_um == 0


def test_start_waits_for_the_connection(open_page, qtbot):
    page = open_page()
    page.station.reconnect()
    with qtbot.waitSignal(page.session.document_changed, timeout=60_000):
        page.start()


def test_start_is_not_lost_behind_a_camera_setting(open_page, qtbot):
    page = open_page()
    page.range.set_range(-10, -14)
    page.camera.exposure.setValue(7)
    folder = capture(page, qtbot).folder
    assert json.loads((folder / "capture.json").read_bytes())["camera"]["exposure_us"] == 7000


def test_jogging_moves_the_focus(open_page, qtbot):
    page = open_page()
    sharp = next_view(page, qtbot).meters.sharpness
    key(page, qtbot, Qt.Key.Key_PageUp)
    page.settle()
    assert page.range.jog.position.text() == "Z  -7.00 µm"
    assert next_view(page, qtbot).meters.sharpness < sharp / 2
    press(page, "Autofocus")
    page.settle()
    assert page.devices.state.position_um == pytest.approx(-12, abs=1)
    press(page, "Auto range")
    page.settle()
    assert -100 < page.range.bottom.value() < -84 < -11 < page.range.top.value() < 0


def test_clipping_is_shown_and_auto_exposure_ends_it(open_page, qtbot):
    page = open_page()
    page.camera.gain.setValue(3)
    page.settle()
    next_view(page, qtbot)
    assert "clipped" in page.camera.clipped.text()
    press(page, "Auto")
    page.settle()
    next_view(page, qtbot)
    assert (page.camera.clipped.text(), page.camera.exposure.value() < 4) == ("", True)
    page.window().close()
    assert open_page().camera.gain.value() == 3


def test_camera_settings_that_the_first_version_kept_still_apply(open_page, home):
    shutil.copy(Path(__file__).parents[4] / "stored/window.ini", home)
    assert open_page().camera.gain.value() == 2


def test_a_new_specimen_has_no_range(open_page):
    page = open_page()
    press(page, "New…")
    dialog = page.findChild(QDialog)
    dialog.name.setText("weld 7")
    press(dialog, "Begin")
    page.settle()
    press(page, "Start")
    assert page.specimen.name.text() == "weld 7"
    assert "Set top" in page.window().banner.text.text()
    assert page.specimen.picker.parent() is page.specimen


def test_the_wheel_changes_no_z_field(open_page):
    panel = open_page().range
    for field in (panel.top, panel.bottom, panel.step, panel.jog.distance):
        before, at = field.value(), QPointF(5, 5)
        field.setFocus()
        turn = QWheelEvent(
            at, at, QPoint(), QPoint(0, 120), Qt.NoButton, Qt.NoModifier, Qt.NoScrollPhase, False
        )
        QApplication.sendEvent(field, turn)
        assert field.value() == before


def test_a_hundred_frames_on_the_real_drivers(open_page, qtbot):
    with Az() as az:
        page = ready(open_page, az, tlsimu())
        folder = capture(page, qtbot).folder
        page.window().close()
    assert az.moves_um == [10, *range(0, -100, -1), 10, 0]
    assert json.loads((folder / "capture.json").read_bytes())["z_um"] == list(range(0, -100, -1))
    assert set(np.diff([frame_number(frame) for frame in read_stack(folder)]) % 256) == {1}


def test_nothing_moves_until_confirmed_and_a_lost_position_is_warned_of(open_page, qtbot):
    with Scx11(Motor(0.3)) as scx:
        page = open_page(Description(small_camera(), scx.setup()))
        key(page, qtbot, Qt.Key.Key_PageDown)
        assert not page.run.start_button.isEnabled()
        assert "stands at 300 µm" in page.station.notice.text.text()
        press(page, CONFIRM)
        page.settle()
        assert (page.range.top.number(), page.station.notice.isVisible()) == (None, False)
        scx.motor.place(0)
        press(page, "▼ Toward")
        page.settle()
        assert "switched off" in page.station.notice.text.text()
        press(page.station.notice, "Reconnect")
        page.settle()
        assert "last known at 300 µm" in page.station.notice.text.text()
        assert scx.moves_um == []


def test_an_alarm_is_cleared_before_confirming(open_page, scx):
    scx.motor.alarm = 0x66
    page = open_page(Description(small_camera(), scx.setup()))
    press(page, "Clear alarm")
    page.settle()
    press(page, CONFIRM)
    page.settle()
    assert page.run.start_button.isEnabled()


def test_a_failed_connection_is_no_simulation(open_page, scx, tmp_path):
    page = open_page(Description(small_camera(), scx.setup(port=str(tmp_path / "COM9"))))
    assert "Cannot open" in page.station.notice.text.text()
    assert (page.view.item.picture, page.run.start_button.isEnabled()) == (None, False)


def test_key_repeats_do_not_queue_and_escape_halts(open_page, qtbot, scx):
    page = ready(open_page, scx, speed_um_s=1.0)
    scx.motor.instant = False
    for _ in range(10):
        key(page, qtbot, Qt.Key.Key_PageDown)
    qtbot.waitUntil(lambda: scx.motor.moving)
    page.session.page_wanted.emit(PageId.RESULT)
    key(page, qtbot, Qt.Key.Key_Escape)
    page.settle()
    assert (scx.moves_um, scx.motor.halts, scx.motor.moving) == ([5], 1, False)  # its run-up


def test_escape_halts_the_stage_on_every_page(open_page, qtbot, scx, tmp_path):
    page = ready(open_page, scx, speed_um_s=1.0)
    window = page.window()
    write_result(result_of(TILTED), tmp_path / "result")
    with qtbot.waitSignal(page.session.document_changed, timeout=30_000):
        page.session.open([tmp_path / "result"])
    measuring = window.page(MeasurePage)
    window.tabs.setCurrentWidget(measuring)
    qtbot.waitUntil(measuring.workspace.isVisible, timeout=30_000)
    scx.motor.instant = False
    for halts, other in enumerate(window.tabs.pages, 1):
        window.tabs.setCurrentWidget(page)
        key(page, qtbot, Qt.Key.Key_PageDown)
        qtbot.waitUntil(lambda: scx.motor.moving)
        window.tabs.setCurrentWidget(other)
        qtbot.keyClick(window.windowHandle(), Qt.Key.Key_Escape)
        page.settle()
        assert (scx.motor.halts, scx.motor.moving) == (halts, False), other.title


def test_escape_halts_the_stage_while_a_dialog_has_the_keyboard(open_page, qtbot, scx):
    page = ready(open_page, scx, speed_um_s=1.0)
    scx.motor.instant = False
    key(page, qtbot, Qt.Key.Key_PageDown)
    qtbot.waitUntil(lambda: scx.motor.moving)
    dialog = QMessageBox(page)
    dialog.open()
    dialog.activateWindow()
    qtbot.waitUntil(dialog.isActiveWindow)
    qtbot.keyClick(dialog.windowHandle(), Qt.Key.Key_Escape)
    page.settle()
    assert (scx.motor.halts, scx.motor.moving) == (1, False)


def test_a_step_that_the_motor_cannot_make_is_asked_about(open_page, scx):
    page = ready(open_page, scx)
    page.range.step.setValue(1.6)
    assert "can make is 2 µm" in page.range.summary.text()
    press(page, "Start")
    page.settle()
    assert "2 µm apart, not 1.6" in page.findChild(QMessageBox).text()
    assert scx.moves_um == []


def start_until_frame_five(page, qtbot, scx):
    """Then the stage creeps toward the sixth."""
    creeping = Event()

    def on_move(count):
        if count == 7:
            scx.motor.instant = False
            creeping.set()

    scx.motor.on_move = on_move
    page.range.step.setValue(5)
    press(page, "Start")
    qtbot.waitUntil(creeping.is_set, timeout=30_000)


def test_stop_keeps_the_frames_and_offers_them(open_page, qtbot, scx):
    page = ready(open_page, scx, speed_um_s=1.0)
    start_until_frame_five(page, qtbot, scx)
    press(page, "Stop")
    page.settle()
    with qtbot.waitSignal(page.session.document_changed, timeout=60_000):
        press(page, "Fuse the frames")
    assert page.session.document.result.frame_count == 5
    assert (scx.moves_um[-1], scx.motor.moving) == (-25, False)


def test_closing_halts_and_the_next_start_offers_the_capture(open_page, new_window, qtbot, scx):
    page = ready(open_page, scx, speed_um_s=1.0)
    start_until_frame_five(page, qtbot, scx)
    page.window().close()
    assert (scx.moves_um[-1], scx.motor.moving) == (-25, False)
    page = new_window().page(CapturePage)
    with qtbot.waitSignal(page.session.document_changed, timeout=60_000):
        press(page, "Fuse the frames")
    assert page.session.document.result.frame_count == 5


@pytest.mark.slow
def test_twenty_captures_leave_memory_flat(open_page, qtbot):
    page = open_page(small_simulator(width=160, height=128))
    page.range.set_range(-6, -18)
    page.range.step.setValue(2)

    def bytes_held_after(captures):
        for _ in range(captures):
            page.session.page_wanted.emit(PageId.CAPTURE)
            capture(page, qtbot)
        qtbot.waitUntil(lambda: not any(worker.busy for worker in page.session.workers))
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    bytes_held_after(14)
    tracemalloc.start()  # late, as it halves the speed
    try:
        before, after = bytes_held_after(2), bytes_held_after(4)
    finally:
        tracemalloc.stop()
    assert after - before < page.session.document.result.height.nbytes * 2
