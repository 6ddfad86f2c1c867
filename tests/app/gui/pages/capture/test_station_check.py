import pytest
from PySide6.QtCore import Qt

from app.gui.dialogs.station_check.dialog import show_check_dialog
from app.gui.dialogs.station_check.guides import GUIDES
from app.settings.checks import load_history
from fusion_core.model.checks import Quantity
from hardware.station_file import Description
from tests.support.emulators import Scx11
from tests.support.stations import press, small_camera


@pytest.fixture
def begin(open_page, qtbot):
    def make(quantity, page=None):
        page = page or open_page()
        dialog = show_check_dialog(page.window(), page.session)
        dialog.particulars.check.setCurrentIndex(list(GUIDES).index(quantity))
        dialog.particulars.person.setText("<b>Ann")

        def settle():
            for _ in range(2):  # one job may start another
                qtbot.waitUntil(
                    lambda: not (page.devices.busy or dialog.worker.busy), timeout=60_000
                )

        def capture():
            press(dialog, "Capture")
            settle()

        dialog.page, dialog.settle, dialog.take = page, settle, capture
        return dialog

    return make


@pytest.mark.parametrize(
    ("quantity", "low", "high"),
    [
        (Quantity.NOISE, 0.001, 0.05),
        (Quantity.FLATNESS, 0.001, 0.2),
        (Quantity.Z_SCALE, 0.998, 1.002),
    ],
)
def test_a_guided_check_on_the_simulator_reaches_the_next_result(begin, qtbot, quantity, low, high):
    dialog = begin(quantity)
    press(dialog, "Begin")
    assert not dialog.keep.isEnabled()
    for number in (1, 2, 3):
        dialog.settle()
        assert f"Capture {number} of" in dialog.instruction.text()
        dialog.take()
        assert dialog.problem.text() == ""
    qtbot.keyClick(dialog, Qt.Key.Key_Escape)
    press(dialog, "Keep")
    (entry,) = load_history()
    assert low < entry.check.value < high
    assert dialog.history.topLevelItem(0).text(4) == "<b>Ann"
    if quantity is Quantity.NOISE:
        dialog.settle()
        with qtbot.waitSignal(dialog.page.session.document_changed, timeout=60_000):
            dialog.page.start()
        result = dialog.page.session.document.result
        assert result.checks == {quantity: entry.check}
        assert result.height[result.confidence > 0].min() < -60  # the pit is back


def test_an_unfit_capture_does_not_count(begin):
    dialog = begin(Quantity.NOISE)
    press(dialog, "Begin")
    dialog.page.range.set_range(-30, -40)
    dialog.settle()
    dialog.take()
    assert "does not count" in dialog.problem.text()
    assert "Capture 1 of" in dialog.instruction.text()


def test_a_real_stage_must_be_focused_on_the_standard_before_it_moves(begin, open_page):
    with Scx11() as controller:
        page = open_page(Description(small_camera(), controller.setup()))
        page.devices.do(lambda station: (station.axis.confirm(), station.axis.mark_focused()))
        page.range.set_range(5, -5)
        page.settle()
        dialog = begin(Quantity.NOISE, page)
        press(dialog, "Begin")
        assert "Name the standard" in dialog.problem.text()
        dialog.particulars.name.setText("Flat 3")
        press(dialog, "Begin")
        dialog.settle()
        dialog.take()
        assert "Set top" in dialog.problem.text()
        page.range.set_range(5, -5)
        dialog.take()
        assert page.window().banner.isVisible()
        assert (dialog.series.folders, controller.motor.carriage) == ([], 0)
        page.window().close()
