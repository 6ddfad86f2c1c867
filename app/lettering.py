"""Text in any script, from the computer's fonts. The font that pictures use lacks many letters."""

import sys

import numpy as np


def start_qt() -> None:
    """Fonts need it. A command must call this on its main thread."""
    from PySide6.QtWidgets import QApplication

    if not QApplication.instance():
        # Linux may have no display. Windows always has, and its offscreen platform lacks fonts.
        platform = ["-platform", "offscreen"] if sys.platform == "linux" else []
        QApplication(["metalfocus", *platform])


def system_lettering(text: str, size_px: int) -> np.ndarray:
    """Black on white, in 8-bit grey."""
    from PySide6.QtCore import Qt
    from PySide6.QtGui import QFont, QFontMetrics, QImage, QPainter

    start_qt()
    font = QFont()
    font.setPixelSize(size_px)
    size = QFontMetrics(font).size(Qt.TextFlag.TextSingleLine, text)
    plate = np.full((size.height(), size.width() + size_px // 2), 255, np.uint8)
    rows, columns = plate.shape
    image = QImage(plate.data, columns, rows, columns, QImage.Format.Format_Grayscale8)
    with QPainter(image) as painter:
        painter.setFont(font)
        painter.setPen(Qt.GlobalColor.black)
        painter.drawText(image.rect(), Qt.AlignmentFlag.AlignCenter, text)
    return plate
