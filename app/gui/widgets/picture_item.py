import math
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from fusion_core.errors import InputError
from fusion_core.model.raster import Pyramid, Raster
from fusion_core.model.region import Region

_LEVEL_BIAS = 0.2  # halve a little early: slight blur looks better than aliased grinding marks
_CRISP_ZOOM = 3  # from here on, pixels are drawn as squares
_MARGIN_PX = 128  # read around what is in view, so that a short pan needs no new read
_FORMATS: dict[tuple[int, ...], QImage.Format] = {  # by the channels
    (): QImage.Format.Format_Grayscale8,
    (3,): QImage.Format.Format_RGB888,
    (4,): QImage.Format.Format_RGBA8888,
}


class _Tile(NamedTuple):
    region: Region
    level: int
    pixels: np.ndarray


def to_qimage(picture: np.ndarray) -> QImage:
    """Shares the memory of a contiguous 8-bit picture, which must outlive it."""
    kind = _FORMATS[picture.shape[2:]]
    return QImage(picture.data, picture.shape[1], picture.shape[0], picture.strides[0], kind)


def region_of(area: QRectF, shape: tuple[int, int]) -> Region:
    """The pixels of a picture that `area` touches."""
    box = area.toAlignedRect()  # whose bottom and right lie inside it
    return Region(box.top(), box.left(), box.bottom() + 1, box.right() + 1).grown(0, shape)


def level_for(painter: QPainter, raster: Raster) -> int:
    return int(np.clip(_LEVEL_BIAS - math.log2(_zoom(painter)), 0, raster.coarsest_level))


def draw_pixels(painter: QPainter, pixels: np.ndarray, region: Region, level: int) -> None:
    """Draw what a raster gave for this region and level, where it belongs."""
    zoom, covered = _zoom(painter), region.at_level(level).scaled(2**level)
    # At 100 %, smoothing would blur every pixel after a pan by a fraction of one.
    crisp = zoom >= _CRISP_ZOOM or math.isclose(zoom, 1, rel_tol=1e-4)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, not crisp)
    painter.drawImage(QRectF(covered.left, covered.top, *covered.shape[::-1]), to_qimage(pixels))


def _zoom(painter: QPainter) -> float:
    return abs(painter.deviceTransform().m11()) or 1


class PictureItem(pg.GraphicsObject):
    """An 8-bit picture, averaged when shrunk and in crisp pixels when enlarged.

    It reads only the region and level in view.
    pyqtgraph's ImageItem either aliases grinding marks or averages slowly.
    """

    def __init__(self) -> None:
        super().__init__()
        self.picture: Raster | np.ndarray | None = None
        self._raster: Raster | None = None
        self._tile: _Tile | None = None
        self._area = QRectF()
        self._right_edge = np.inf

    def set_picture(self, picture: Raster | np.ndarray | None, top: int = 0, left: int = 0) -> None:
        self.prepareGeometryChange()
        self.picture, self._tile = picture, None
        self._raster = Pyramid(picture) if isinstance(picture, np.ndarray) else picture
        self._area = QRectF(left, top, *self._raster.shape[::-1]) if self._raster else QRectF()
        self.update()

    def hide_right_of(self, x: float) -> None:
        self._right_edge = x
        self.update()

    def boundingRect(self) -> QRectF:
        return self._area

    def paint(self, painter: QPainter, *_: object) -> None:
        shown = self._area.intersected(self.getViewBox().viewRect())
        if self._raster is None or shown.isEmpty():
            return
        corner = self._area.topLeft()
        needed = region_of(shown.translated(-corner), self._raster.shape)
        try:
            tile = self._read(self._raster, needed, level_for(painter, self._raster))
        except InputError:  # a mosaic's files were replaced, and the new picture follows
            return
        clip = QRectF(self._area)
        clip.setRight(max(min(clip.right(), self._right_edge), clip.left()))
        painter.save()
        painter.setClipRect(clip, pg.QtCore.Qt.ClipOperation.IntersectClip)
        painter.translate(corner)
        draw_pixels(painter, tile.pixels, tile.region, tile.level)
        painter.restore()

    def _read(self, raster: Raster, needed: Region, level: int) -> _Tile:
        tile = self._tile
        if tile is None or tile.level != level or not tile.region.contains(needed):
            # A new picture gets no margin, since a moving slider replaces it at once.
            region = needed.grown(_MARGIN_PX * 2**level if tile else 0, raster.shape)
            pixels = np.ascontiguousarray(raster.read(region, level))
            tile = self._tile = _Tile(region, level, pixels)
        return tile
