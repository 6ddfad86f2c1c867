"""The frames as thumbnails, each with its Z and a tick to leave it out."""

import html
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import (
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QSize,
    QStringListModel,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPalette
from PySide6.QtWidgets import (
    QAbstractItemView,
    QListView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionButton,
    QStyleOptionViewItem,
    QToolTip,
)

from app.gui.dialogs.opening.thumbnails import Thumbnails
from app.gui.shell import theme
from app.gui.state.worker import Worker
from app.gui.widgets.picture_item import to_qimage
from app.jobs.reviewing import Tile
from fusion_core.files.stored import readable
from fusion_core.model.stack import Reason

FRAME_PX = 136  # five columns beside the panel, on the smallest screen
LONE_SIZE = QSize(740, 460)  # a picture by itself fills the list there
MARGIN_PX, LINE_PX = 6, 19
_LEFT_OUT_OPACITY = 0.25
_REASONS = {
    Reason.USER: "Left out by you",
    Reason.RETAKE: "Retake: same Z",
    Reason.UNRELATED: "Not named like the rest",
}

type Index = QModelIndex | QPersistentModelIndex


class FrameList(QListView):
    """Click a tick, or select frames and press Space."""

    ticks_changed = Signal()

    def __init__(self, worker: Worker) -> None:
        super().__init__()
        self.tiles: list[Tile] = []
        self.unit = ""
        self.picture_size = QSize(FRAME_PX, FRAME_PX)
        self.ticked: dict[str, int | str] = {}  # by the tile's name, as `leave_out` takes it
        self.thumbnails = Thumbnails(self, worker, self._is_in_view)
        self.thumbnails.arrived.connect(self.viewport().update)
        self._names = QStringListModel(self)
        self.setModel(self._names)
        self.setItemDelegate(_TilePainter(self))
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setUniformItemSizes(True)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setStyleSheet(f"QListView {{ background: {theme.CANVAS}; border: 0; }}")
        self.setAccessibleName("Frames")
        self._rows: dict[str, int] = {}

    def show_tiles(self, tiles: Sequence[Tile], unit: str = "", aspect: float = 0.75) -> None:
        """`aspect` is the frames' height over their width."""
        self.tiles, self.unit = list(tiles), unit
        self._rows = {tile.name: row for row, tile in enumerate(tiles)}
        usual = QSize(FRAME_PX, round(FRAME_PX * min(max(aspect, 0.5), 1)))
        self.picture_size = LONE_SIZE if len(tiles) == 1 else usual
        names = _short_names(tiles)
        if names != self._names.stringList():  # else the selection and the scrolling stay
            self._names.setStringList(names)
        self.doItemsLayout()

    def can_tick(self, tile: Tile) -> bool:
        return len(self.tiles) > 1 and tile.reason in (None, Reason.USER)

    def toggle(self, rows: Sequence[int]) -> None:
        """Tick them all, or if they are all ticked, none."""
        tiles = [self.tiles[row] for row in rows if self.can_tick(self.tiles[row])]
        if all(tile.name in self.ticked for tile in tiles):
            for tile in tiles:
                del self.ticked[tile.name]
        else:
            self.ticked |= {tile.name: tile.number or Path(tile.name).name for tile in tiles}
        if tiles:
            self.viewport().update()
            self.ticks_changed.emit()

    def caption(self, tile: Tile) -> tuple[str, str]:
        """What stands under a tile's name, and its colour."""
        if tile.name in self.ticked:
            return _REASONS[Reason.USER], theme.WARNING
        if tile.reason not in (None, Reason.USER):
            return _REASONS[tile.reason], theme.WARNING
        if tile.height is None or len(self.tiles) == 1:
            return "", theme.TEXT
        return f"Z {round(tile.height, 3):g} {self.unit}".replace("-", "−"), theme.TEXT

    def _is_in_view(self, tile: Tile) -> bool:
        index = self._names.index(self._rows.get(tile.name, -1))
        return self.visualRect(index).intersects(self.viewport().rect())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Delete):
            indexes = self.selectedIndexes() or [self.currentIndex()]
            self.toggle([index.row() for index in indexes if index.isValid()])
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        index = self.indexAt(point)
        if index.isValid() and _line(self.visualRect(index), 2).contains(point):
            selected = self.selectedIndexes()
            self.toggle([each.row() for each in selected] if index in selected else [index.row()])
        else:
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)  # a quick second click takes the tick off again


def _short_names(tiles: Sequence[Tile]) -> list[str]:
    """The pages of one file are only "page 1" and so on."""
    names = [readable(Path(tile.name).name) for tile in tiles]
    files = {name.rpartition(", ")[0] for name in names}
    return [name.rpartition(", ")[2] for name in names] if len(files) == 1 < len(names) else names


def _line(cell: QRect, number: int) -> QRect:
    """Of the three under the picture: name, Z and tick."""
    top = cell.bottom() - MARGIN_PX - (3 - number) * LINE_PX
    return QRect(cell.left() + MARGIN_PX, top, cell.width() - 2 * MARGIN_PX, LINE_PX)


class _TilePainter(QStyledItemDelegate):
    def __init__(self, view: FrameList) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._view.picture_size + QSize(2 * MARGIN_PX, 3 * MARGIN_PX + 3 * LINE_PX)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, cell = self._view, option.rect
        tile = view.tiles[index.row()]
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(cell.adjusted(1, 1, -1, -1), QColor(theme.FIELD))
        if option.state & QStyle.StateFlag.State_HasFocus:
            painter.setPen(QColor(theme.ACCENT))
            painter.drawRect(cell.adjusted(1, 1, -2, -2))
        corner = cell.adjusted(MARGIN_PX, MARGIN_PX, 0, 0).topLeft()
        self._paint_picture(painter, QRect(corner, view.picture_size), tile)
        for number, (text, colour) in enumerate([(index.data(), theme.DIM), view.caption(tile)]):
            line = _line(cell, number)
            painter.setPen(QColor(colour))
            fitting = option.fontMetrics.elidedText(text, Qt.TextElideMode.ElideLeft, line.width())
            painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, fitting)
        if view.can_tick(tile):
            self._paint_tick(painter, _line(cell, 2), tile.name in view.ticked)
        painter.restore()

    def _paint_picture(self, painter: QPainter, area: QRect, tile: Tile) -> None:
        view = self._view
        picture = view.thumbnails.get(tile, round(area.width() * view.devicePixelRatioF()))
        if picture is None:
            painter.fillRect(area, QColor(theme.WINDOW))
            if tile.name in view.thumbnails.errors:
                painter.setPen(QColor(theme.WARNING))
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, "Cannot be used")
            elif not tile.load:
                painter.setPen(QColor(theme.DIM))
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, "Not read")
            return
        image = to_qimage(picture)
        size = image.size().scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio)
        target = QRect(area.topLeft(), size)
        target.moveCenter(area.center())
        is_out = tile.name in view.ticked or tile.reason not in (None, Reason.USER)
        painter.setOpacity(_LEFT_OUT_OPACITY if is_out else 1)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(target, image)
        painter.setOpacity(1)

    def _paint_tick(self, painter: QPainter, area: QRect, is_ticked: bool) -> None:
        box = QStyleOptionButton()
        box.rect, box.text, box.palette = area, "Leave out", self._view.palette()
        box.palette.setColor(QPalette.ColorRole.WindowText, QColor(theme.DIM))
        box.palette.setColor(QPalette.ColorRole.Base, QColor(theme.LINE))
        state = QStyle.StateFlag
        box.state = state.State_Enabled | (state.State_On if is_ticked else state.State_Off)
        self._view.style().drawControl(QStyle.ControlElement.CE_CheckBox, box, painter)

    def helpEvent(
        self, event: QHelpEvent, view: QAbstractItemView, option: QStyleOptionViewItem, index: Index
    ) -> bool:
        if not index.isValid():
            return False
        name = self._view.tiles[index.row()].name
        tip = readable(self._view.thumbnails.errors.get(name, name))
        QToolTip.showText(event.globalPos(), f"<p>{html.escape(tip)}</p>", view)
        return True
