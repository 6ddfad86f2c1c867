from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from app.gui.dialogs.scale import ScaleDialog
from fusion_core.files.results import read_result
from fusion_core.model.calibration import Calibration
from tests.support.surfaces import CALIBRATED, TILTED, bowl, l_shape, result_of

TWO = TILTED - l_shape() - bowl(150, 250, 50, 12)


def test_a_row_and_its_outline_select_each_other(user):
    table = user.open(result_of(TWO)).table("pits").view
    user.click((95, 100))
    assert [index.row() for index in table.selectionModel().selectedRows()] == [1]
    table.selectRow(0)
    centre = user.space.map.highlight.path().boundingRect().center()
    assert centre.toTuple() == pytest.approx((250.5, 150.5), abs=1)


def test_strikes_and_limits_come_back_in_a_new_window(user, restart):
    user.open(result_of(TWO)).click((170, 250))
    user.table("pits").strike.click()
    user.type(user.field("threshold_um"), "2,5")
    assert user.figures()["Pits"] == "1"
    figures = user.figures()

    again = restart()
    assert again.figures() == figures
    assert again.field("threshold_um").value() == 2.5


def test_a_struck_row_stays_selected_and_can_be_counted_again(user):
    strike = user.open(result_of(TWO)).table("pits").strike
    user.click((170, 250))
    for count, offer in (("1", "Count again"), ("2", "Strike out")):
        strike.click()
        user.settle()
        assert (user.figures()["Pits"], strike.text()) == (count, offer)
        assert not user.space.map.highlight.path().isEmpty()


def test_edits_in_quick_succession_all_count(user):
    user.open(result_of(TWO)).field("threshold_um").setValue(9)
    user.field("min_diameter_um").setValue(3)
    user.settle()
    assert (user.figures()["Pits"], user.field("min_diameter_um").value()) == ("1", 3)


def test_the_height_under_the_pointer(user):
    user.open(result_of(TWO)).space.map.hovered.emit(150, 250)
    assert user.space.readout.text() == "X 100.2, Y 60.2 µm; height -12.0 µm"


def test_it_asks_before_measuring_in_an_assumed_direction(user):
    user.open(result_of(-50 - TWO, replace(CALIBRATED, bottom_up=None)))
    assert user.page.question.isVisible() and user.state.shown is None
    user.page.bottom_up.click()
    user.settle()
    assert user.figures()["Pits"] == "2"
    assert read_result(user.folder).calibration.bottom_up is True


def test_it_asks_for_three_points_rather_than_guess(user):
    user.open(result_of(TILTED - bowl(120, 180, 185, 30)))
    assert user.space.findings.refusal.isVisible() and not user.panel.report.isEnabled()
    assert user.figures()["Pits"] == "–"
    user.click((6, 6), (6, 352), (232, 6))
    assert user.figures()["Deepest"] == "≥ 29.7 µm"
    assert user.panel.report.isEnabled() and not user.space.findings.refusal.isVisible()


def test_useless_points_leave_the_level_as_it_was(user):
    user.open(result_of(TWO)).field("level").setCurrentText("By three points…")
    user.click((220, 20), (220, 100), (220, 180))
    assert "one line" in user.window.banner.text.text()
    assert (user.field("level").currentText(), user.figures()["Pits"]) == ("Automatic", "2")


def test_an_uncalibrated_result_says_so_and_can_be_calibrated(user):
    user.open(result_of(TWO, Calibration(bottom_up=False)))
    assert user.figures()["Deepest"] == "12.012 ± 0.097 frames"
    assert "px and frames" in user.panel.uncalibrated.text() and not user.panel.report.isEnabled()
    user.panel.calibrate.click()
    dialog = user.window.findChild(ScaleDialog)
    dialog.pixel.setValue(0.4)
    dialog.step.setValue(0.5)
    dialog.accept()
    user.settle()
    assert float(user.cells("pits")[0][1]) == pytest.approx(6, abs=0.1)
    assert read_result(user.folder).corrections and user.panel.report.isEnabled()


def test_a_report_is_marked_stale_once_the_stack_is_fused_again(opened, user):
    session = opened.session
    opened.tabs.setCurrentWidget(user.page)
    user.settle()
    user.panel.report.click()
    user.settle()
    assert (session.document.folder / "report.pdf").exists() and not user.panel.stale.isVisible()
    session.set_recipe(replace(session.recipe, align=False))
    session.apply()
    user.settle()
    assert "another fusion" in user.panel.stale.text()
    user.panel.report.click()
    user.settle()
    assert not user.panel.stale.isVisible()


def test_export_from_the_menu(user, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "mine"), ""))
    actions = user.open(result_of(TWO)).panel.export.menu().actions()
    next(action for action in actions if "X3P" in action.text()).trigger()
    user.settle()
    assert (tmp_path / "mine.x3p").exists()


@pytest.mark.parametrize(("kind", "name"), [("X3P", "mine.x3p"), ("Crops", "mine_2.png")])
def test_a_completed_name_replaces_nothing_unasked(user, tmp_path, monkeypatch, qtbot, kind, name):
    (tmp_path / name).write_text("kept")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "mine"), ""))
    actions = user.open(result_of(TWO)).panel.export.menu().actions()
    with qtbot.captureExceptions() as raised:
        next(action for action in actions if kind in action.text()).trigger()
    user.settle()
    assert (tmp_path / name).read_bytes() == b"kept"
    assert f"{name} exists" in str(raised[0][1])


def test_escape_ends_picking(user, qtbot):
    user.open(result_of(TWO)).state.line_wanted.emit()
    user.window.activateWindow()
    qtbot.waitUntil(user.window.isActiveWindow)
    qtbot.keyClick(user.window.windowHandle(), Qt.Key.Key_Escape)
    user.click((50, 50), (100, 100))
    assert user.state.line.ends is None


def test_a_depths_uncertainty_and_flags_show_without_scrolling(user):
    view = user.open(result_of(TWO, range_um=12)).table("pits").view
    header = view.horizontalHeader()
    titles = [view.model().headerData(n, header.orientation()) for n in range(header.count())]
    assert user.cells("pits")[0][titles.index("Flags")]
    for number in map(titles.index, ("Depth ±\nµm", "Flags")):
        assert header.sectionPosition(number) + header.sectionSize(number) < view.viewport().width()
