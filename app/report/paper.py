"""A4 pages that fill from the top. All text is plain, and all lengths are in mm."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PySide6.QtCore import QBuffer, QMarginsF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPageSize, QPainter, QPdfWriter, QPen, QTextOption
from PySide6.QtWidgets import QApplication

from fusion_core.files.stored import atomic
from fusion_core.version import VERSION

DOTS_PER_MM = 20
LEFT, WIDTH, TOP, BOTTOM = 18, 174, 16, 277
INK, FAINT, RULE, TINT, ACCENT = "#1b1f24", "#5c6670", "#c9ced4", "#f1f3f5", "#1668a8"
Align = Qt.AlignmentFlag


class Paper:
    def __init__(self, writer: QPdfWriter, painter: QPainter, footer: str) -> None:
        self._writer, self._painter, self._footer = writer, painter, footer
        self._page, self.y = 0, float(TOP)
        self._start_page()

    def make_room(self, height: float) -> bool:
        """Turn the page if this much does not fit, and say whether it was turned."""
        if self.y + height <= BOTTOM:
            return False
        self._writer.newPage()
        self._start_page()
        return True

    def _start_page(self) -> None:
        self._page, self.y = self._page + 1, TOP
        self.line([(LEFT, BOTTOM + 4), (LEFT + WIDTH, BOTTOM + 4)], RULE)
        self.text(self._footer, LEFT, BOTTOM + 5, WIDTH - 20, 7, FAINT)
        self.text(f"Page {self._page}", LEFT, BOTTOM + 5, WIDTH, 7, FAINT, align=Align.AlignRight)

    def text(
        self,
        text: str,
        x: float,
        y: float,
        width: float,
        points: float = 9,
        colour: str = INK,
        bold: bool = False,
        align: Qt.AlignmentFlag = Align.AlignLeft,
    ) -> None:
        box = self._box_for(text, x, y, width, points, bold)
        self._painter.setPen(QColor(colour))
        self._painter.drawText(box, text, _wrapping(align))

    def text_height(self, text: str, width: float, points: float = 9, bold: bool = False) -> float:
        return self._box_for(text, 0, 0, width, points, bold).height() / DOTS_PER_MM

    def _box_for(
        self, text: str, x: float, y: float, width: float, points: float, bold: bool
    ) -> QRectF:
        font = QFont(["Segoe UI", "Helvetica Neue", "Noto Sans", "DejaVu Sans"])
        font.setPointSizeF(points)
        font.setBold(bold)
        self._painter.setFont(font)
        box = _dots(x, y, width, BOTTOM)
        box.setHeight(self._painter.boundingRect(box, text, _wrapping(Align.AlignLeft)).height())
        return box

    def paragraph(
        self, text: str, points: float = 9, colour: str = INK, bold: bool = False
    ) -> None:
        height = self.text_height(text, WIDTH, points, bold)
        self.make_room(height)
        self.text(text, LEFT, self.y, WIDTH, points, colour, bold)
        self.y += height + 1

    def heading(self, text: str, following: float) -> None:
        """Kept on one page with so many mm of what follows."""
        self.y += 3
        self.make_room(7 + following)
        self.paragraph(text, 11, ACCENT, bold=True)

    def facts(
        self, facts: Sequence[tuple[str, str]], x: float, width: float, name_width: float
    ) -> None:
        for name, value in facts:
            height = self.text_height(value, width - name_width, 8.5)
            self.make_room(height)
            self.text(name, x, self.y, name_width, 8.5, FAINT)
            self.text(value, x + name_width, self.y, width - name_width, 8.5)
            self.y += height + 0.8

    def line(
        self, points: Sequence[Sequence[float]] | np.ndarray, colour: str, width: float = 0.2
    ) -> None:
        self._painter.setPen(QPen(QColor(colour), width * DOTS_PER_MM))
        self._painter.drawPolyline([QPointF(x * DOTS_PER_MM, y * DOTS_PER_MM) for x, y in points])

    def fill(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        self._painter.fillRect(_dots(x, y, width, height), QColor(colour))

    def picture(self, rgb: np.ndarray, x: float, y: float, width: float) -> None:
        rgb = np.ascontiguousarray(rgb)
        rows, columns = rgb.shape[:2]
        image = QImage(rgb.data, columns, rows, 3 * columns, QImage.Format.Format_RGB888)
        self._painter.drawImage(_dots(x, y, width, width * rows / columns), image)


def _wrapping(align: Qt.AlignmentFlag) -> QTextOption:
    option = QTextOption(align | Align.AlignAbsolute)
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    return option


def _dots(*mm: float) -> QRectF:
    return QRectF(*(length * DOTS_PER_MM for length in mm))


@contextmanager
def open_paper(path: Path, title: str, footer: str) -> Iterator[Paper]:
    """Qt lays out the text, since it finds a font for every script that the computer has."""
    if not QApplication.instance():
        # Linux may have no display. Windows always has, and its offscreen platform lacks fonts.
        QApplication(["metalfocus", *(["-platform", "offscreen"] * (sys.platform == "linux"))])
    content = QBuffer()  # Qt would keep quiet about a full disk
    content.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(content)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF())
    writer.setResolution(round(DOTS_PER_MM * 25.4))
    writer.setTitle(title)
    writer.setCreator(f"MetalFocus {VERSION}")
    with QPainter(writer) as painter:
        yield Paper(writer, painter, footer)
    with atomic(path) as draft:
        draft.write_bytes(content.data().data())
