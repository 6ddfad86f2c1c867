import cv2
import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter


def to_qimage(picture: np.ndarray) -> QImage:
    """Shares the memory of a contiguous 8-bit picture, which must outlive it."""
    kind = QImage.Format.Format_RGB888 if picture.ndim == 3 else QImage.Format.Format_Grayscale8
    return QImage(picture.data, picture.shape[1], picture.shape[0], picture.strides[0], kind)


class PictureItem(pg.GraphicsObject):
    """An 8-bit picture, averaged when shrunk and in crisp pixels when enlarged.

    pyqtgraph's ImageItem either aliases grinding marks or averages slowly.
    """

    def __init__(self) -> None:
        super().__init__()
        self.picture: np.ndarray | None = None
        self._area = QRectF()
        self._halved: list[np.ndarray] = []
        self._right_edge = np.inf

    def set_picture(self, picture: np.ndarray | None, top: int = 0, left: int = 0) -> None:
        self.prepareGeometryChange()
        self.picture = None if picture is None else np.ascontiguousarray(picture)
        self._halved = [] if self.picture is None else [self.picture]
        self._area = QRectF() if picture is None else QRectF(left, top, *picture.shape[1::-1])
        self.update()

    def hide_right_of(self, x: float) -> None:
        self._right_edge = x
        self.update()

    def boundingRect(self) -> QRectF:
        return self._area

    def paint(self, painter: QPainter, *_: object) -> None:
        if not self._halved:
            return
        zoom = abs(painter.deviceTransform().m11())
        level = int(
            np.clip(-np.log2(max(zoom, 1e-3)) + 0.2, 0, np.log2(min(self._area.size().toTuple())))
        )
        while len(self._halved) <= level:
            last = self._halved[-1]
            size = last.shape[1] // 2, last.shape[0] // 2
            self._halved.append(cv2.resize(last, size, interpolation=cv2.INTER_AREA))
        shown = QRectF(self._area)
        shown.setRight(max(min(shown.right(), self._right_edge), shown.left()))
        painter.save()
        painter.setClipRect(shown, pg.QtCore.Qt.ClipOperation.IntersectClip)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, zoom < 3)
        painter.drawImage(self._area, to_qimage(self._halved[level]))
        painter.restore()
