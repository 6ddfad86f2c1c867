"""Show what was understood of a stack, ask for what is missing, and hand it on to be fused."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QDialog, QWidget

from app.failures import explain
from app.gui.dialogs.opening.choice_form import ChoiceForm
from app.gui.dialogs.opening.frame_list import FrameList
from app.gui.dialogs.opening.scale_panel import ScalePanel
from app.gui.state.session import Session
from app.gui.widgets.layout import button, column, label, row, side_panel
from app.jobs import documents
from app.jobs.reviewing import Reader, Tile, missing_scale, with_scale
from fusion_core.errors import InputError
from fusion_core.files.placing import LeaveOut
from fusion_core.files.series import SERIES
from fusion_core.files.stored import readable
from fusion_core.imaging.pixels import Levels
from fusion_core.model.progress import Cancelled, Progress
from fusion_core.model.stack import Reason, Stack

SHOW_AFTER_MS = 400  # what opens without a question sooner than this shows no dialog
READ_AFTER_MS = 250  # so that a run of ticks reads the headers once


class _Read(NamedTuple):
    stack: Stack | None = None  # None for a result or a file of heights, and after an error
    levels: Levels | None = None
    needs_no_look: bool = False
    error: str = ""
    loose_tiles: Sequence[Tile] = ()


class OpenDialog(QDialog):
    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self.setWindowTitle("Open")
        self._session = session
        self._reading, self._drawing = session.worker(shown=False), session.worker(shown=False)
        self._reader = Reader([])
        self._choice: dict[str, int] = {}
        self._as_read: Stack | None = None  # without the user's scale
        self._scaled: Stack | None = None
        self._read_error = self._scale_error = ""
        self._is_first_read = False
        self._is_current = False  # whether the last reading has the latest ticks and choices
        self._is_accepted = False  # and waiting for it
        self._showing = QTimer(self, singleShot=True, interval=SHOW_AFTER_MS)
        self._showing.timeout.connect(self.show)
        self._rereading = QTimer(self, singleShot=True, interval=READ_AFTER_MS)
        self._rereading.timeout.connect(self._read)

        self.title, self.facts = label(role="title", wrap=True), label(role="hint", wrap=True)
        self.error, self.notes = label(role="warning", wrap=True), label(role="hint", wrap=True)
        self.frames = FrameList(self._drawing)
        self.frames.ticks_changed.connect(self._read_soon)
        self.frames.thumbnails.failed.connect(self._show_state)
        self.choices = ChoiceForm()
        self.choices.chosen.connect(self._choose)
        self.scale = ScalePanel()
        self.scale.edited.connect(self._show_stack)
        self.scale.typing.connect(self._forget_scale_error)
        self.go = button("Fuse", self.accept, role="primary")
        self.go.setDefault(True)
        self.go.setMinimumWidth(110)
        self._keys = label("Select frames and press Space to leave them out.", "hint")
        self._panel = side_panel(self.choices, self.scale, self.notes, None, width=340)
        self._panel.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        buttons = row(self._keys, None, button("Cancel", self.reject), self.go)
        self._nothing = label(role="figure", wrap=True)
        self._nothing.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._nothing.setMargin(60)
        for message in (self.error, self._nothing):
            message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        middle = row(self.frames, self._nothing, self._panel)
        layout = column(self.title, self.facts, self.error, middle, buttons, margin=12)
        layout.setStretch(3, 1)
        self.setLayout(layout)
        self.resize(1140, 660)

    def look_at(self, paths: Sequence[Path]) -> None:
        self._forget()
        self._reader, self._is_first_read = Reader(paths), True
        where = paths[0].absolute() if len(paths) == 1 else paths[0].absolute().parent
        self.title.setText(readable(where.name))
        self.title.setToolTip(readable(str(where)))
        self._session.opening.emit()
        self._showing.start()
        self._read()

    def accept(self) -> None:
        """While the stack is being read again, it goes on once that is done."""
        self.scale.finish_typing()
        self._show_stack()  # what was typed may be the value that was refused before
        self._is_accepted = not self._is_current
        if self._is_current and self._scaled and not self._trouble():
            self._session.open_as_read(self._reader.paths, self._scaled)
            super().accept()

    def done(self, outcome: int) -> None:
        self._forget()
        super().done(outcome)

    def _forget(self) -> None:
        held = [self._reader, self._as_read, self._scaled, self.frames.tiles]
        self._showing.stop()
        self._rereading.stop()
        self._reading.cancel()
        self._reader, self._choice, self._as_read = Reader([]), {}, None
        self._scaled, self._is_accepted = None, False
        self._read_error = self._scale_error = ""
        self.choices.reset()
        self.scale.reset()
        self.frames.ticked = {}
        self.frames.thumbnails.clear()
        self.frames.show_tiles([])
        # Large frames are unpacked to disk, and deleting those files takes seconds.
        self._drawing.submit(lambda _: held.clear(), lambda _: None, supersede=False)

    def _choose(self, choice: dict[str, int]) -> None:
        if choice.get(SERIES) != self._choice.get(SERIES):  # which has its own frames and scale
            self.scale.reset()
            self.frames.ticked = {}
        self._choice = choice
        self._read()

    def _read_soon(self) -> None:
        self._reading.cancel()
        self._is_current = False
        self._rereading.start()

    def _read(self) -> None:
        self._rereading.stop()
        self._is_current = False
        leave_out = tuple(self.frames.ticked.values())
        self._reading.submit(partial(_read, self._reader, self._choice, leave_out), self._take)
        self._show_state()

    def _take(self, read: _Read) -> None:
        is_first, self._is_first_read = self._is_first_read, False
        if is_first and read.needs_no_look:
            if read.stack:
                self._session.open_as_read(self._reader.paths, read.stack)
            else:
                self._session.open(self._reader.paths)
            self.done(QDialog.DialogCode.Accepted)
            return
        self._is_current, self._read_error = True, read.error
        thumbnails = self.frames.thumbnails
        self._choice = self._reader.choice
        self.choices.show_choices(self._reader.choices, self._choice)
        if not self._as_read or self._as_read.choice != self._choice:  # these are other frames
            self._as_read = None
            thumbnails.clear()
            thumbnails.levels = read.levels
            self.frames.show_tiles(read.loose_tiles)
        thumbnails.forget_errors()
        self._as_read = read.stack or self._as_read  # a tick too many must stay in view
        self._show_stack()
        if is_first:
            self._showing.stop()
            self.show()
            self.raise_()
            self.activateWindow()
            self._first_question().setFocus()
        elif self._is_accepted:
            self.accept()

    def _first_question(self) -> QWidget:
        boxes: list[QWidget] = [box for box in self.choices.boxes.values() if box.isVisible()]
        if not self._as_read:
            return [*boxes, self.frames][0]
        fields = [self.scale.facts[name].field for name in missing_scale(self._as_read)]
        offered = [*boxes, *fields, self.scale.speed, self.go]
        return next(widget for widget in offered if widget.isVisible())

    def _show_stack(self) -> None:
        self._scaled, self._scale_error = None, ""
        if stack := self._as_read:
            try:
                stack = with_scale(stack, self.scale.given, self.scale.speed.number())
            except InputError as error:  # such as a speed for a video that pauses
                stack = with_scale(stack, replace(self.scale.given, step_um=None))
                self._scale_error = str(error)
            self._scaled = stack
            rows, columns = stack.shape[:2]
            unit = stack.calibration.height_unit
            self.frames.show_tiles(self._reader.tiles(stack), unit, rows / columns)
            self.scale.show_stack(stack)
            self.notes.setText(readable("\n\n".join(stack.warnings)))
        self._show_state()

    def _forget_scale_error(self) -> None:
        """A disabled button takes no click, which would have finished the typing."""
        self._scale_error = ""
        self._show_state()

    def _trouble(self) -> str:
        """Why the stack cannot be fused as it is."""
        errors, ticked = self.frames.thumbnails.errors, self.frames.ticked
        used = (tile.name for tile in self.frames.tiles if tile.reason in (None, Reason.USER))
        broken = next((errors[name] for name in used if name in errors and name not in ticked), "")
        return self._read_error or self._scale_error or broken

    def _show_state(self) -> None:
        stack, trouble = self._as_read, readable(self._trouble())
        has_tiles, can_tick = bool(self.frames.tiles), len(self.frames.tiles) > 1
        may_help = can_tick and not (self.frames.ticked or self._scale_error)
        advice = " Tick a bad frame to leave it out." if may_help else ""
        self.error.setText(trouble + advice if trouble else "")
        self.error.setVisible(has_tiles and bool(trouble))
        self._nothing.setText(trouble or "Reading…")
        self._nothing.setVisible(not has_tiles)
        self.frames.setVisible(has_tiles)
        if trouble:
            self.facts.setText("This cannot be opened as it is.")
        else:
            self.facts.setText(_facts(stack) if stack else "")
        self._panel.setVisible(stack is not None or not self.choices.isHidden())
        for part in (self.scale, self.notes):
            part.setVisible(stack is not None)
        self._keys.setVisible(can_tick)
        self.go.setText("Open" if stack and stack.is_picture else "Fuse")
        self.go.setEnabled(stack is not None and not trouble)


def _read(reader: Reader, choice: dict[str, int], leave_out: LeaveOut, progress: Progress) -> _Read:
    progress(0, "Reading")  # which ends it here if a newer reading is waiting
    try:
        if documents.needs_no_fusing(reader.paths):
            return _Read(needs_no_look=True)
        stack = reader.read(choice, leave_out, progress)
    except Cancelled:
        raise
    except Exception as error:
        return _Read(error=explain(error), loose_tiles=reader.loose_tiles())
    is_plain_picture = stack.is_picture and not (stack.choices or stack.left_out)
    is_plain = is_plain_picture or documents.capture_folder(reader.paths)
    is_settled = is_plain and not missing_scale(stack)
    return _Read(stack, Levels.of(stack[0]), needs_no_look=bool(is_settled))


def _facts(stack: Stack) -> str:
    rows, columns = stack.shape[:2]
    count = "One picture" if stack.is_picture else f"{len(stack):,} frames"
    kind = "colour" if len(stack.shape) == 3 else "grey"
    words = f"{count} of {columns} × {rows} pixels, {kind}, {8 * stack.dtype.itemsize} bits"
    left_out = f"; {len(stack.left_out):,} left out" if stack.left_out else ""
    return f"{words}{left_out}{'; simulated' if stack.simulated else ''}"


def open_paths(window: QWidget, session: Session, paths: Sequence[Path]) -> None:
    """Open whatever the user points at. Each window has one dialog, which shows if it is needed."""
    if paths:
        (window.findChild(OpenDialog) or OpenDialog(window, session)).look_at(paths)
