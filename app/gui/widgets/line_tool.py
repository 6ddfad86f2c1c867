import pyqtgraph as pg
from PySide6.QtCore import QObject, Signal

from app.gui.widgets.picture_view import PictureView
from fusion_core.analysis.geometry import Line


class LineTool(QObject):
    """A line on a picture, to be dragged whole or by either end."""

    moved = Signal(object)  # a Line, when the user lets go

    def __init__(self, view: PictureView, colour: str) -> None:
        super().__init__(view)
        self.roi = pg.LineSegmentROI(
            [(0, 0), (1, 1)],
            pen=pg.mkPen(colour, width=2),
            hoverPen=pg.mkPen(colour, width=4),
            handlePen=pg.mkPen(colour, width=2),
        )
        self.roi.hide()
        self.roi.sigRegionChangeFinished.connect(lambda: self.moved.emit(self.line()))
        view.box.addItem(self.roi, ignoreBounds=True)

    def line(self) -> Line:
        first, second = (self.roi.mapToParent(end.pos()) for end in self.roi.getHandles())
        return (first.y() - 0.5, first.x() - 0.5), (second.y() - 0.5, second.x() - 0.5)

    def set_line(self, line: Line | None) -> None:
        """None hides it."""
        self.roi.setVisible(line is not None)
        for end, (row, column) in zip(self.roi.getHandles(), line or (), strict=False):
            self.roi.movePoint(end, (column + 0.5, row + 0.5), finish=False)
