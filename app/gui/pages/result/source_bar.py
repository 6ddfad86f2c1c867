"""The slider that picks a source frame to wipe against the result."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QCheckBox, QSlider, QWidget

from app.gui.state.session import Session
from app.gui.widgets.layout import label, row
from app.jobs.documents import Document
from fusion_core.imaging.pixels import to_display
from fusion_core.model.progress import Progress


class SourceBar(QWidget):
    changed = Signal(object)  # an 8-bit frame, or None

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._worker = session.worker(shown=False)
        self._asked: tuple[Document, int] | None = None
        self._worker.busy_changed.connect(self._catch_up)
        self.switch = QCheckBox("Source frame")
        self.switch.setToolTip("Show one frame to the left of a line that you can drag")
        self.switch.toggled.connect(self._load)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setToolTip("Which frame (Left, Right)")
        self.slider.valueChanged.connect(self._slid)
        self._place = label(role="hint")
        self._place.setMinimumWidth(self.fontMetrics().horizontalAdvance("100 of 100, -100.0 µm"))
        self.setLayout(row(self.switch, self.slider, self._place))
        for key, step in (("Left", -1), ("Right", 1)):
            QShortcut(QKeySequence(key), self, partial(self._step, step))
        session.document_changed.connect(self._reset)

    def _reset(self) -> None:
        document = self._session.document
        assert document
        self.setVisible(document.result.has_frames)
        self.setEnabled(document.has_frames)
        count = len(document.fusion.stack) if document.fusion else document.result.frame_count
        self.slider.setRange(0, count - 1)
        self.slider.setValue(count // 2)
        self._name_frame()
        self.switch.setChecked(False)

    def _step(self, step: int) -> None:
        self.slider.setValue(self.slider.value() + step)

    def _slid(self) -> None:
        self._name_frame()
        self.switch.setChecked(True)
        self._load()

    def _name_frame(self) -> None:
        document, index = self._session.document, self.slider.value()
        text = f"{index + 1} of {self.slider.maximum() + 1}"
        if document and document.fusion and document.fusion.stack.calibration.step_um:
            text += f", {document.fusion.stack.heights[index]:.1f} µm"
        self._place.setText(text)

    def _load(self) -> None:
        document = self._session.document
        if not (self.switch.isChecked() and document and document.has_frames):
            self._asked = None
            self._worker.cancel()
            self.changed.emit(None)
        elif not self._worker.busy:  # else when it is done, so that a moving slider shows frames
            self._asked = document, self.slider.value()
            self._worker.submit(partial(_frame, *self._asked), self.changed.emit, supersede=False)

    def _catch_up(self, busy: bool) -> None:
        if not busy and self._asked != (self._session.document, self.slider.value()):
            self._load()


def _frame(document: Document, index: int, progress: Progress) -> np.ndarray:
    assert document.fusion
    document.fusion.survey(document.result.recipe.align, progress)
    image = document.fusion.source(index, document.result.recipe.align)
    return to_display(image, document.levels)
