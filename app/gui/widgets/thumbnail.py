import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from app.gui.widgets.picture_item import to_qimage


class Thumbnail(QWidget):
    """An 8-bit picture as large as fits, over a caption in plain text."""

    def __init__(self) -> None:
        super().__init__()
        self.picture: np.ndarray | None = None
        self.caption: list[str] = []
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(48, 64)

    def show_picture(self, picture: np.ndarray | None, *caption: str) -> None:
        self.picture = None if picture is None else np.ascontiguousarray(picture)
        self.caption = list(caption)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.picture is None:
            return
        metrics = self.fontMetrics()
        caption_height = len(self.caption) * metrics.height()
        rows, columns = self.picture.shape[:2]
        zoom = min(self.width() / columns, (self.height() - caption_height) / rows)
        area = QRectF((self.width() - zoom * columns) / 2, 0, zoom * columns, zoom * rows)
        lines = (
            metrics.elidedText(t, Qt.TextElideMode.ElideRight, self.width()) for t in self.caption
        )
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, zoom < 1.5)
            painter.drawImage(area, to_qimage(self.picture))
            below = QRectF(0, area.bottom(), self.width(), caption_height)
            painter.drawText(below, Qt.AlignmentFlag.AlignCenter, "\n".join(lines))
