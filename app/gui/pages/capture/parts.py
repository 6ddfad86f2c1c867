"""Small widgets of the Capture page."""

from collections.abc import Callable, Mapping

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QMessageBox, QProgressBar, QWidget

from app.gui.shell import theme
from app.gui.widgets.layout import button, label, row
from app.gui.widgets.optional_number import OptionalNumber


def ask(parent: QWidget, question: str, go: str, act: Callable[[], object]) -> None:
    """Call `act` if the user presses the button named `go`. Enter alone cancels."""
    box = QMessageBox(QMessageBox.Icon.Question, "MetalFocus", question, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.addButton(go, QMessageBox.ButtonRole.AcceptRole).clicked.connect(lambda: act())
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.open()


class OptionalField(OptionalNumber):
    """A number that has no default, and says so until it is given."""

    def __init__(self, low: float, high: float, decimals: int, unit: str, tip: str) -> None:
        super().__init__(decimals, unit, tip)
        self.setRange(low, high)
        self.setButtonSymbols(self.ButtonSymbols.NoButtons)
        self.setSpecialValueText("not set")
        self.setMinimumWidth(70)
        self.set_number(None)

    def set_number(self, value: float | None) -> None:
        self.setValue(self.minimum() if value is None else value)

    def stepBy(self, steps: int) -> None:
        if self.number() is not None:
            super().stepBy(steps)


class Notice(QFrame):
    """A sentence above the picture, with the buttons that answer it."""

    def __init__(self) -> None:
        super().__init__()
        self.text, self._buttons = label(wrap=True), row()
        layout = row(self.text, self._buttons, margin=8)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    def tell(
        self, text: str, answers: Mapping[str, Callable[[], object]], alarming: bool = False
    ) -> None:
        if text != self.text.text():
            self.text.setText(text)
            self.setStyleSheet(f"Notice {{ background: {'#5c4410' if alarming else '#1f3354'}; }}")
            while item := self._buttons.takeAt(0):
                if old := item.widget():
                    old.hide()
                    old.deleteLater()
            for name, act in answers.items():
                self._buttons.addWidget(answer := button(name, act))
                answer.show()
        self.show()

    def withdraw(self) -> None:
        self.text.clear()
        self.hide()


class Histogram(QWidget):
    """Grey levels from black to white. The root of each count shows a few glints too."""

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(56)
        self.setToolTip("Grey levels of the live picture, from black to white")
        self._heights, self._clipped = np.zeros(1), False

    def show_counts(self, counts: np.ndarray, clipped: bool) -> None:
        self._heights, self._clipped = np.sqrt(counts / counts.max()), clipped
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        painter = QPainter(self)
        painter.fillRect(self.rect(), QColor(theme.CANVAS))
        width, height, colour = self.width() / len(self._heights), self.height(), QColor(theme.DIM)
        for index, share in enumerate(self._heights.tolist()):
            if self._clipped and index == len(self._heights) - 1:
                share, colour = 1, QColor(theme.DANGER)
            painter.fillRect(QRectF(index * width, height * (1 - share), width, height), colour)
        painter.end()


class SharpnessMeter(QProgressBar):
    """Sharpness as a share of the best seen lately."""

    def __init__(self) -> None:
        super().__init__()
        self.setToolTip(
            "Highest at true focus. On bare metal, jog by about half the depth of field. "
            "The bar is full at the best seen lately."
        )
        self.setFormat("Sharpness")
        self.setValue(0)
        self._best = 0.0

    def show_sharpness(self, sharpness: float) -> None:
        self._best = max(self._best * 0.9995, sharpness, 1e-6)
        self.setValue(round(100 * sharpness / self._best))
        self.setFormat(f"Sharpness {sharpness:.1f}")
