import numpy as np
import pytest
from PySide6.QtCore import QPointF, QRectF, Qt

from app.gui.widgets.display_bar import ZoomBox
from app.gui.widgets.picture_view import PictureView
from fusion_core.model.raster import Raster


class Halves(Raster):
    """Ten gigapixels: black on the left, and white from column 60,001 on."""

    shape = (100_000, 100_000)
    largest_read = 0

    def _read(self, region, level):
        covered = region.at_level(level)
        self.largest_read = max(self.largest_read, *covered.shape)
        assert self.largest_read < 2000
        columns = np.arange(covered.left, covered.right) * 2**level
        return np.tile(np.uint8(np.where(columns > 60_000, 255, 0)), (covered.shape[0], 1))


def grey_at(view, column, row):
    place = view.mapFromScene(view.box.mapViewToScene(QPointF(column, row)))
    return view.grab().toImage().pixelColor(place).red()


def test_only_the_region_and_level_in_view_are_read(qtbot):
    view = PictureView()
    qtbot.addWidget(view)
    view.resize(400, 400)
    view.show()
    view.set_picture(Halves())
    assert (grey_at(view, 58_000, 50_000), grey_at(view, 62_000, 50_000)) == (0, 255)
    for row in (50_000, 70_000):
        view.box.setRange(QRectF(59_990, row - 10, 20, 20), padding=0)
        assert (grey_at(view, 60_000.5, row), grey_at(view, 60_001.5, row)) == (0, 255)


class Scaled(PictureView):
    """As on a screen at 150 %."""

    def devicePixelRatioF(self):
        return 1.5


def test_the_zoom_is_shown_and_typed_in_physical_pixels(qtbot):
    view = Scaled()
    box = ZoomBox(view)
    qtbot.addWidget(view)
    qtbot.addWidget(box)
    view.resize(400, 400)
    view.show()
    view.set_picture(np.zeros((1200, 1200), np.uint8))
    view.grab()
    assert box.currentText() == "50 %"
    for typed, shown in (("12,5", "12 %"), ("fit", "50 %"), ("100%", "100 %"), ("big", "100 %")):
        box.lineEdit().selectAll()
        qtbot.keyClicks(box, typed)
        qtbot.keyClick(box, Qt.Key.Key_Return)
        assert box.currentText() == shown
    view.resize(300, 500)
    view.grab()
    assert (box.currentText(), view.box.viewRect().width()) == ("100 %", pytest.approx(450))
