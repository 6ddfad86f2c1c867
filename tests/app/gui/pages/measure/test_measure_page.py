from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog

from app.gui.dialogs.scale import ScaleDialog
from app.gui.pages.measure.page import MeasurePage
from fusion_core.files.results import read_result, write_result
from fusion_core.model.calibration import Calibration
from tests.support.surfaces import CALIBRATED, TILTED, bowl, l_shape, result_of

LEFT = Qt.MouseButton.LeftButton
TWO = TILTED - l_shape() - bowl(150, 250, 50, 12)


class User:
    """Works the Measure page of a real window."""

    def __init__(self, qtbot, window, folder):
        self.qtbot, self.window, self.folder = qtbot, window, folder
        self.page = window.page(MeasurePage)
        self.state, self.space = self.page.state, self.page.workspace
        self.panel = self.space.panel

    def open(self, result=None):
        if result:
            write_result(result, self.folder)
        self.window.session.open([self.folder])
        self.settle()
        self.window.tabs.setCurrentWidget(self.page)
        self.settle()
        return self

    def settle(self):
        self.qtbot.waitUntil(
            lambda: not any(w.busy for w in self.window.session.workers), timeout=30_000
        )
        self.qtbot.wait(1)

    def at(self, row, column):
        view = self.space.map
        return view.mapFromScene(view.box.mapViewToScene(QPointF(column + 0.5, row + 0.5)))

    def click(self, *pixels):
        for pixel in pixels:
            self.qtbot.mouseClick(self.space.map.viewport(), LEFT, pos=self.at(*pixel))
        self.settle()

    def drag(self, view, start, end):
        self.qtbot.mouseMove(view.viewport(), start + QPoint(0, 1))
        self.qtbot.wait(20)
        self.qtbot.mouseMove(view.viewport(), start)
        self.qtbot.mousePress(view.viewport(), LEFT, pos=start)
        for point in ((start + end) / 2, end):
            self.qtbot.wait(20)  # pyqtgraph drops moves that come faster
            self.qtbot.mouseMove(view.viewport(), point)
        self.qtbot.mouseRelease(view.viewport(), LEFT, pos=end)
        self.settle()

    def type(self, field, text):
        field.selectAll()
        self.qtbot.keyClicks(field, text)
        self.qtbot.keyClick(field, Qt.Key.Key_Return)
        self.settle()

    def figures(self):
        return {name.text(): value.text() for name, value in self.space.figures}


@pytest.fixture
def user(qtbot, window, tmp_path, monkeypatch):
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: True)
    return User(qtbot, window, tmp_path / "result")


def test_a_row_and_its_outline_select_each_other(user):
    table = user.open(result_of(TWO)).space.table.view
    user.click((95, 100))
    assert [index.row() for index in table.selectionModel().selectedRows()] == [1]
    table.selectRow(0)
    centre = user.space.map.highlight.path().boundingRect().center()
    assert centre.toTuple() == pytest.approx((250.5, 150.5), abs=1)


def test_strikes_limits_and_tools_come_back_in_a_new_window(user, new_window):
    user.open(result_of(TWO)).click((170, 250))
    user.space.table.strike.click()
    user.type(user.panel.limits["threshold"], "2,5")
    user.space.ruler.click()
    user.click((200, 20), (200, 120))
    assert user.figures()["Pits"] == "1"
    user.window.close()

    again = User(user.qtbot, new_window(), user.folder).open()
    assert again.figures() == user.figures()
    assert again.panel.limits["threshold"].value() == 2.5
    assert again.space.map.ruler.line() == ((200, 20), (200, 120))


def test_the_profile_follows_its_line_and_its_cursors(user):
    user.open(result_of(TWO)).space.line.click()
    user.click((50, 10), (50, 110))
    assert user.space.profile.curve.getData()[1].min() == pytest.approx(-8, abs=0.2)
    user.drag(user.space.map, user.at(50, 110), user.at(50, 210))
    assert user.state.measurement.profile.distance[-1] == pytest.approx(80, abs=0.5)

    plot = user.space.profile.plot
    places = (user.space.profile.cursors[1].value(), 70)
    user.drag(
        plot, *(plot.mapFromScene(plot.plotItem.vb.mapViewToScene(QPointF(x, -2))) for x in places)
    )
    profile = user.state.measurement.profile
    assert profile.distance[profile.cursors[1]] == pytest.approx(70, abs=0.5)
    assert abs(profile.cursor_rise) < 0.2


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
    assert user.panel.ask.isVisible() and not user.panel.report.isEnabled()
    assert user.figures()["Pits"] == "–"
    user.click((6, 6), (6, 352), (232, 6))
    assert user.state.measurement.deepest == pytest.approx(30, abs=0.25)
    assert user.panel.report.isEnabled() and not user.panel.ask.isVisible()


def test_useless_points_leave_the_level_as_it_was(user):
    user.open(result_of(TWO)).panel.points_wanted.emit()
    user.click((220, 20), (220, 100), (220, 180))
    assert "one line" in user.window.banner.text.text()
    assert (user.panel.form.currentText(), user.figures()["Pits"]) == ("Automatic", "2")


def test_an_uncalibrated_result_says_so_and_can_be_calibrated(user):
    user.open(result_of(TWO, Calibration(bottom_up=False)))
    assert user.figures()["Deepest"] == "12.0 frames"
    assert "px and frames" in user.panel.uncalibrated.text() and not user.panel.report.isEnabled()
    user.panel.calibrate.click()
    dialog = user.window.findChild(ScaleDialog)
    dialog.pixel.setValue(0.4)
    dialog.step.setValue(0.5)
    dialog.accept()
    user.settle()
    assert user.state.measurement.deepest == pytest.approx(6, abs=0.1)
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
    user.open(result_of(TWO)).space.ruler.click()
    user.window.activateWindow()
    qtbot.waitUntil(user.window.isActiveWindow)
    qtbot.keyClick(user.window.windowHandle(), Qt.Key.Key_Escape)
    user.click((50, 50), (100, 100))
    assert user.state.measurement.choices.ruler is None


def test_without_opengl_a_relief_takes_the_3d_view_s_place(user, monkeypatch):
    monkeypatch.setattr("app.gui.pages.measure.solid_view.has_opengl", lambda: False)
    user.open(result_of(TWO)).space.in_3d.click()
    user.settle()
    relief = user.space.solid.relief
    assert relief.isVisible()
    assert relief.item.picture[150, 250, 1] < 50 < relief.item.picture[20, 300, 1]
