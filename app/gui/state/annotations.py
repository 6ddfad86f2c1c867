"""The annotations on one picture, which several views may show and edit."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from fusion_core.model.annotations import USAGE, Annotation, Tool
from fusion_core.model.calibration import Calibration
from fusion_core.model.result import Result


class AnnotationList(QObject):
    changed = Signal()  # the annotations, or what they lie on
    edited = Signal()  # by the user; undo and redo too
    selection_changed = Signal()

    def __init__(self, parent: QObject, record: Callable[..., None]) -> None:
        """`record` is `Session.record`."""
        super().__init__(parent)
        self._record = record
        self.items: tuple[Annotation, ...] = ()
        self.subject: Result | Calibration = Calibration()  # of a live picture, only its scale
        self.selected: int | None = None

    @property
    def scale(self) -> Calibration:
        return self.subject if isinstance(self.subject, Calibration) else self.subject.calibration

    def show(self, subject: Result | Calibration, items: tuple[Annotation, ...]) -> None:
        if items != self.items:
            self.selected = None
        self.subject, self.items = subject, items
        self.changed.emit()

    def select(self, index: int | None) -> None:
        if index != self.selected:
            self.selected = index
            self.selection_changed.emit()

    def add(self, annotation: Annotation) -> None:
        self._edit(f"add {_title(annotation)}", (*self.items, annotation))
        self.select(len(self.items) - 1)

    def change(self, index: int, annotation: Annotation) -> None:
        items = (*self.items[:index], annotation, *self.items[index + 1 :])
        self._edit(f"change {_title(annotation)}", items)

    def rename(self, index: int, name: str) -> None:
        """Only an arrow can do without a name."""
        if name or self.items[index].tool is Tool.ARROW:
            self.change(index, replace(self.items[index], name=name))

    def remove(self, index: int) -> None:
        items = self.items[:index] + self.items[index + 1 :]
        self._edit(f"delete {_title(self.items[index])}", items)

    def _edit(self, text: str, items: tuple[Annotation, ...]) -> None:
        if items != (before := self.items):
            self._set(items)
            self._record(text, partial(self._set, before), partial(self._set, items))

    def _set(self, items: tuple[Annotation, ...]) -> None:
        if len(items) != len(self.items):
            self.selected = None
        self.items = items
        self.changed.emit()
        self.edited.emit()


def _title(annotation: Annotation) -> str:
    return USAGE[annotation.tool].title.lower()
