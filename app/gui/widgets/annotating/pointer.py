"""What the mouse does with annotations: it places points with a tool, and else drags them."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent

from app.gui.state.annotations import AnnotationList
from app.gui.widgets.annotating.layer import GRIP_PX, AnnotationLayer, Hit
from app.gui.widgets.names import ask_name
from app.gui.widgets.picture_view import PictureView
from fusion_core.imaging.edges import edge_near
from fusion_core.model.annotations import USAGE, Annotation, Place, Tool, free_name
from fusion_core.model.raster import Raster

SNAP_PX = 8  # on the screen, so that zooming in makes it finer
CLICK_PX = 3  # a hand moves this far during a click
LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton


class _Drag(NamedTuple):
    hit: Hit
    annotation: Annotation


class Pointer(QObject):
    tool_changed = Signal()
    menu_wanted = Signal(object)  # a Hit
    name_wanted = Signal(int)

    def __init__(
        self, view: PictureView, annotations: AnnotationList, edges: Callable[[], Raster]
    ) -> None:
        """`edges` gives the data that points snap to, which no display setting has changed."""
        super().__init__(view)
        self._view, self._annotations, self._edges = view, annotations, edges
        self.layer = AnnotationLayer(view, annotations)
        self.tool: Tool | None = None
        self.gives_way = False  # to another use of the mouse, such as a brush
        self._places: list[Place] = []  # too few yet for an annotation
        self._growing: str | None = None  # the last annotation's name, while clicks add to it
        self._drag: _Drag | None = None
        self._pressed_at: QPointF | None = None  # while a press that was taken is held
        view.viewport().installEventFilter(self)
        annotations.changed.connect(self._redraw)
        annotations.selection_changed.connect(self._redraw)

    def choose(self, tool: Tool | None) -> None:
        self.tool = tool
        if tool:
            self.layer.setCursor(Qt.CursorShape.CrossCursor)
        else:
            self.layer.unsetCursor()
        self.layer.hint = _hint(tool)
        self.finish()
        self.tool_changed.emit()

    def finish(self) -> None:
        """The next click begins another annotation."""
        self._places, self._growing, self._drag = [], None, None
        self._redraw()

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if not isinstance(event, QMouseEvent) or self._view.item.picture is None:
            return False
        match event.type():
            case QEvent.Type.MouseMove:
                self._move(event)
                return self._pressed_at is not None
            case QEvent.Type.MouseButtonRelease:
                return self._release(event)
        if self.tool:
            return self._press_with_tool(self.tool, event)
        return not self.gives_way and self._press_on_annotation(event)

    def _press_with_tool(self, tool: Tool, event: QMouseEvent) -> bool:
        is_double = event.type() == QEvent.Type.MouseButtonDblClick
        if event.button() == RIGHT or (is_double and USAGE[tool].takes_more):
            self.finish()
        elif event.button() == LEFT and not is_double:
            self._pressed_at = None if tool is Tool.TEXT else event.position()
            self._add(tool, self._place_at(tool, event))
        return event.button() in (LEFT, RIGHT)

    def _press_on_annotation(self, event: QMouseEvent) -> bool:
        if event.button() not in (LEFT, RIGHT):
            return False
        hit = self.layer.hit_at(event.position())
        self._annotations.select(hit.item if hit else None)
        if hit and event.button() == RIGHT:
            self.menu_wanted.emit(hit)
        elif hit and event.type() == QEvent.Type.MouseButtonDblClick:
            self.name_wanted.emit(hit.item)
        elif hit:
            self._pressed_at = event.position()
            self._drag = _Drag(hit, self._annotations.items[hit.item])
        return hit is not None

    def _move(self, event: QMouseEvent) -> None:
        if self._drag and (self.layer.draft or self._moved_px(event) > CLICK_PX):
            self.layer.draft = self._drag.hit.item, self._dragged(self._drag, event)
        elif self.tool:
            self._preview(self.tool, self._place_at(self.tool, event))
        else:
            return
        self.layer.update()

    def _release(self, event: QMouseEvent) -> bool:
        if self._pressed_at is None or event.button() != LEFT:
            return False
        if self._drag and self.layer.draft:
            self._annotations.change(*self.layer.draft)
        elif self.tool and len(self._places) == 1 and self._moved_px(event) > GRIP_PX:
            self._add(self.tool, self._place_at(self.tool, event))  # drawn in one stroke
        self._pressed_at = self._drag = None
        return True

    def _add(self, tool: Tool, place: Place) -> None:
        annotations, growing = self._annotations, self._growing_annotation()
        earlier = growing.places if growing else self._places
        if earlier and math.dist(earlier[-1].point, place.point) < self.layer.screen_px:
            return
        places, self._places = [*earlier, place], []
        if growing:
            annotations.change(len(annotations.items) - 1, growing.moved_to(places))
        elif len(places) < USAGE[tool].points:
            self._places = places
        elif (name := self._name_for(tool)) is not None:
            annotations.add(Annotation.through(tool, places, name))
            self._growing = name if USAGE[tool].takes_more else None
        self._redraw()

    def _preview(self, tool: Tool, place: Place) -> None:
        layer, count = self.layer, len(self._annotations.items)
        layer.draft, layer.placed = None, [place.point]
        if (growing := self._growing_annotation()) and tool is not Tool.COUNT:
            layer.draft = count - 1, growing.moved_to([*growing.places, place])
        elif self._places and len(self._places) + 1 == USAGE[tool].points:
            layer.draft = count, Annotation.through(tool, [*self._places, place])
        else:
            layer.placed = [each.point for each in (*self._places, place)]

    def _dragged(self, drag: _Drag, event: QMouseEvent) -> Annotation:
        annotation = drag.annotation
        if drag.hit.point is not None:
            places = annotation.places
            places[drag.hit.point] = self._place_at(annotation.tool, event)
            return annotation.moved_to(places)
        assert self._pressed_at is not None
        start, end = map(self.layer.point_at, (self._pressed_at, event.position()))
        points, (low, high) = np.array(annotation.points), self._limits()
        shift = np.subtract(end, start).clip(low - points.min(axis=0), high - points.max(axis=0))
        moved = (points + shift).clip(low, high)  # again, against rounding
        return replace(annotation, points=tuple(map(tuple, moved.tolist())))

    def _place_at(self, tool: Tool, event: QMouseEvent) -> Place:
        """Under the pointer, but inside the picture, and on an edge if one is near."""
        row, column = np.clip(self.layer.point_at(event.position()), *self._limits()).tolist()
        step_px = self.layer.screen_px
        snaps = USAGE[tool].snaps and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if snaps and (edge := edge_near(self._edges(), (row, column), SNAP_PX * step_px)):
            return Place(edge)
        return Place((row, column), max(round(step_px, 2), 1.0))

    def _limits(self) -> tuple[np.ndarray, np.ndarray]:
        area = self._view.item.boundingRect()
        return np.full(2, -0.5), np.array([area.height(), area.width()]) - 0.5

    def _growing_annotation(self) -> Annotation | None:
        """Undo may have taken it away."""
        last = self._annotations.items[-1:]
        return next((a for a in last if (a.tool, a.name) == (self.tool, self._growing)), None)

    def _name_for(self, tool: Tool) -> str | None:
        """None if the user gives a text no words."""
        if tool is Tool.TEXT:
            return ask_name(self._view, "Text") or None
        taken = [each.name for each in self._annotations.items]
        return "" if tool is Tool.ARROW else free_name(USAGE[tool].title, taken)

    def _moved_px(self, event: QMouseEvent) -> float:
        assert self._pressed_at is not None
        return math.dist(event.position().toTuple(), self._pressed_at.toTuple())

    def _redraw(self) -> None:
        self._drag = self.layer.draft = None
        self.layer.placed = [each.point for each in self._places]
        self.layer.update()


def _hint(tool: Tool | None) -> str:
    if tool is None:
        return ""
    usage = USAGE[tool]
    return f"{usage.how}; double-click the last" if usage.takes_more else usage.how
