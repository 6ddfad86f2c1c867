import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QLabel

from app.gui.pages.measure.page import MeasurePage
from fusion_core.files.results import write_result

LEFT = Qt.MouseButton.LeftButton


class User:
    """Works the Measure page of a real window."""

    def __init__(self, qtbot, window, folder):
        self.qtbot, self.window, self.folder = qtbot, window, folder
        self.page = window.page(MeasurePage)
        self.state, self.space = self.page.state, self.page.workspace
        self.panel = self.page.panel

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

    def take(self, tool):
        self.space.tools.bar.choices[tool].trigger()
        return self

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
        texts = [each.text() for each in self.space.findings.figures.findChildren(QLabel)]
        return dict(zip(texts[::2], texts[1::2], strict=True))

    def choose(self, name):
        self.panel.picker.setCurrentIndex(self.panel.picker.findData(name))
        self.settle()
        return self

    def field(self, name):
        return self.panel.form.controls[name].field

    def table(self, name):
        return self.space.findings.tables[name]

    def cells(self, name):
        model = self.table(name).view.model()
        columns = range(model.columnCount())
        return [[model.index(row, c).data() for c in columns] for row in range(model.rowCount())]


@pytest.fixture
def user(qtbot, window, tmp_path, monkeypatch):
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: True)
    return User(qtbot, window, tmp_path / "result")


@pytest.fixture
def restart(user, new_window):
    """Closes the user's window, and opens the same result in a new one."""

    def again():
        user.window.close()
        return User(user.qtbot, new_window(), user.folder).open()

    return again
