"""One step of the undo stack."""

import time
from collections.abc import Callable, Hashable

from PySide6.QtGui import QUndoCommand

PAUSE_S = 1.0  # like edits that follow each other more quickly are one drag, or one typed number


class Edit(QUndoCommand):
    """An edit that has been made already, so pushing it does nothing more."""

    def __init__(
        self, text: str, undo: Callable[[], object], redo: Callable[[], object], joins: Hashable
    ) -> None:
        super().__init__(text)
        self._undo, self._redo, self._joins = undo, redo, joins
        self._made_at = time.monotonic()
        self._is_undone = False

    def undo(self) -> None:
        self._is_undone = True
        self._undo()

    def redo(self) -> None:
        if self._is_undone:
            self._is_undone = False
            self._redo()

    def id(self) -> int:
        return -1 if self._joins is None else 0  # Qt offers to merge those of the same id

    def mergeWith(self, other: QUndoCommand) -> bool:
        assert isinstance(other, Edit)
        if other._joins != self._joins or other._made_at - self._made_at > PAUSE_S:
            return False
        self._redo, self._made_at = other._redo, other._made_at
        return True
