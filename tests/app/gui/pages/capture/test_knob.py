"""The Capture page and the set-up on a station with no motor."""

from PySide6.QtWidgets import QDialog

from app.gui.pages.capture.area_panel import Area
from app.gui.pages.result.page import ResultPage
from app.settings.station_file import saved_description
from tests.support.knob import knob_station, turn, uneven_turn
from tests.support.stations import press
from tests.support.usb_camera import UsbCamera

LONG = {"timeout": 60_000}


def test_start_turn_and_finish(open_page, qtbot):
    page = open_page()
    page.station.no_motor.click()
    page.settle()
    assert page.knob.isVisible() and not page.range.isVisible()
    press(page, "Start")
    for count in range(1, 5):
        qtbot.waitUntil(lambda n=count: f"Frame {n} of" in page.run.bar.format(), **LONG)
        page.knob.slider.setValue(page.knob.slider.value() - 8)
    with qtbot.waitSignal(page.session.document_changed, **LONG):
        press(page, "Finish")
    result = page.session.document.result
    assert result.frame_count >= 4 and not result.has_heights and result.simulated
    form = page.window().page(ResultPage).panel.form
    assert form.method.isVisibleTo(form) and not form.smoothing.isVisibleTo(form)


def test_a_stack_by_the_knob_is_a_tile_of_a_mosaic(open_page, qtbot):
    page, turned = open_page(knob_station("flat")), []
    page.devices.watch(False)
    page.area.choose(Area.STACKS)
    page.devices.do(lambda now: turn(now, uneven_turn(-6, -18), lambda: turned.append(True)))
    page.snap()
    qtbot.waitUntil(lambda: bool(turned), **LONG)
    page.snap()
    qtbot.waitUntil(lambda: len(page.area.hand.map.tiles) == 1, **LONG)
    assert page.area.hand.mosaic.tiles[0].result.has_frames


def test_a_usb_camera_is_set_up_snapped_and_unplugged(open_page, qtbot, monkeypatch):
    usb, page = UsbCamera("windows"), open_page()
    usb.plug_in(monkeypatch)
    press(page, "Set up…")
    wizard = page.window().findChild(QDialog)
    wizard.choose.kind.setCurrentText("USB (UVC)")
    wizard.choose.controller.setCurrentText("No motor: focus by hand")
    assert not wizard.choose.port.isVisible()
    for name in ("Next", "Finish"):
        press(wizard, name)
        page.settle()
        qtbot.wait(1)
    page.settle()
    assert (saved_description().camera.driver, saved_description().has_motor) == ("uvc", False)
    with qtbot.waitSignal(page.session.document_changed, **LONG):
        press(page, "Snap")
    assert page.session.document.result.image.shape == (120, 160, 3)
    with qtbot.waitSignal(page.session.failed, check_params_cb=lambda s: "cable" in s, **LONG):
        usb.is_plugged_in = False
    assert page.devices.state is None and not usb.is_open
