"""A narrow strip with a button for each measuring tool."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QActionGroup, QColor, QIcon, QPainter, QPen, QPixmap, QPolygonF
from PySide6.QtWidgets import QToolBar

from app.gui.shell import theme
from app.gui.widgets.annotating.pointer import Pointer
from fusion_core.analysis.annotations.shapes import shape_of
from fusion_core.model.annotations import USAGE, Annotation, Tool
from fusion_core.model.calibration import Calibration
from fusion_core.model.units import Units

ICON_PX = 20
SHARPNESS = 3  # icons are drawn this much larger, for scaled screens
# Each icon is a small annotation of its own kind.
_EXAMPLES = {
    Tool.LENGTH: ((15, 4), (5, 16)),
    Tool.POLYLINE: ((16, 3), (6, 7), (14, 12), (4, 17)),
    Tool.PARALLEL: ((11, 2), (2, 11), (13.5, 13.5)),
    Tool.ANGLE: ((3, 13), (16, 3), (16, 18)),
    Tool.CIRCLE: ((10, 2), (2, 10), (10, 18)),
    Tool.RECTANGLE: ((5, 3), (15, 17)),
    Tool.POLYGON: ((8, 2), (3, 11), (8, 18), (17, 14), (16, 5)),
    Tool.COUNT: ((5, 5), (8, 15), (15, 8)),
    Tool.ARROW: ((17, 3), (3, 17)),
}
_LETTER_T = [np.array([(4, 4), (4, 16)]), np.array([(4, 10), (17, 10)])]
_MOUSE_ARROW = [np.array([(2, 5), (16, 5), (12, 9), (18, 12), (11, 10), (11, 15), (2, 5)])]


class ToolBar(QToolBar):
    def __init__(self, pointer: Pointer) -> None:
        super().__init__()
        self.setOrientation(Qt.Orientation.Vertical)
        self.setIconSize(QSize(ICON_PX, ICON_PX))
        self.setStyleSheet(
            "QToolBar { border: 0; padding: 0; spacing: 0; }"
            "QToolButton { border: 1px solid transparent; border-radius: 4px; padding: 1px; }"
            f"QToolButton:hover {{ border-color: {theme.ACCENT}; }}"
            "QToolButton:checked { background: #27497c; }"
        )
        group = QActionGroup(self)
        self.choices = {}
        for tool in (None, *Tool):
            action = self.choices[tool] = self.addAction(_icon(tool), _title(tool))
            action.setToolTip(_tip(tool))
            action.setCheckable(True)
            action.triggered.connect(partial(lambda tool, _=False: pointer.choose(tool), tool))
            group.addAction(action)
        self.choices[None].setChecked(True)
        pointer.tool_changed.connect(lambda: self.choices[pointer.tool].setChecked(True))


def _title(tool: Tool | None) -> str:
    return USAGE[tool].title if tool else "Select"


def _tip(tool: Tool | None) -> str:
    if tool is None:
        return "Select (Escape): drag a point or a line; right-click to rename or delete"
    snapping = "\nPoints snap to edges, unless you hold Shift." if USAGE[tool].snaps else ""
    return f"{_title(tool)}: {USAGE[tool].how.lower()}.{snapping}"


def _icon(tool: Tool | None) -> QIcon:
    if tool in _EXAMPLES:
        paths = shape_of(Annotation(tool, _EXAMPLES[tool]), Units.of(Calibration()), 2.5).paths
    else:
        paths = _LETTER_T if tool else _MOUSE_ARROW
    picture = QPixmap(SHARPNESS * ICON_PX, SHARPNESS * ICON_PX)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(SHARPNESS, SHARPNESS)
        painter.setPen(QPen(QColor(theme.TEXT), 1.3))
        for path in paths:
            painter.drawPolyline(QPolygonF([QPointF(x, y) for y, x in path.tolist()]))
    return QIcon(picture)
