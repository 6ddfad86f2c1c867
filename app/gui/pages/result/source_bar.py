"""The slider that picks a source frame to wipe against the result, or to paint from."""

from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QCheckBox, QSlider, QWidget

from app.gui.state.session import Session
from app.gui.widgets.layout import label, row
from fusion_core.fusion import Fusion
from fusion_core.model.progress import Progress
from fusion_core.model.raster import Pyramid, Raster
from fusion_core.retouching import frame_number, paintable_frames


class SourceFrame(NamedTuple):
    pixels: Raster  # in the result's geometry and pixel type
    number: int
    is_fused: bool


class _Choice(NamedTuple):
    fusion: Fusion
    align: bool
    position: int  # of the slider


class SourceBar(QWidget):
    changed = Signal()  # the frame, or the switch

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.frame: SourceFrame | None = None
        self._fusion: Fusion | None = None
        self._kept_loaded = False
        self._worker = session.worker(shown=False)
        self._asked: _Choice | None = None
        self._worker.busy_changed.connect(self._load)
        self.switch = QCheckBox("Source frame")
        self.switch.setToolTip("Show one frame to the left of a line that you can drag")
        self.switch.toggled.connect(self._load)
        self.switch.toggled.connect(self.changed)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setToolTip("Which frame (Left, Right)")
        self.slider.valueChanged.connect(self._slid)
        self._place = label(role="hint")
        self._place.setMinimumWidth(self.fontMetrics().horizontalAdvance("100 of 100, -100.0 µm"))
        self.setLayout(row(self.switch, self.slider, self._place))
        for key, step in (("Left", -1), ("Right", 1)):
            QShortcut(QKeySequence(key), self, partial(self._step, step))
        session.document_changed.connect(self._follow)

    def keep_loaded(self, kept: bool) -> None:
        """Have the frame at hand without the wipe, which would hide what a brush does."""
        self._kept_loaded = kept
        self._load()
        if kept:
            self.switch.setChecked(False)

    def _follow(self) -> None:
        """The chosen frame stays when the same stack is retouched or fused again."""
        document = self._session.document
        assert document
        self.setVisible(document.result.has_frames)
        self.setEnabled(document.has_frames)
        if document.fusion is None or document.fusion is not self._fusion:
            self._fusion = document.fusion
            self._unload()
            count = len(document.fusion.stack) if document.fusion else document.result.frame_count
            with QSignalBlocker(self.slider):
                self.slider.setRange(0, count - 1)
                self.slider.setValue(count // 2)
            self.switch.setChecked(False)
        self._name_frame()
        self._load()

    def _step(self, step: int) -> None:
        self.slider.setValue(self.slider.value() + step)

    def _slid(self) -> None:
        self._name_frame()
        if not self._kept_loaded:
            self.switch.setChecked(True)
        self._load()

    def _name_frame(self) -> None:
        document, index = self._session.document, self.slider.value()
        text = f"{index + 1} of {self.slider.maximum() + 1}"
        if document and document.fusion and document.fusion.stack.calibration.step_um:
            text += f", {document.fusion.stack.heights[index]:.1f} µm"
        self._place.setText(text)

    def _wanted(self) -> _Choice | None:
        document = self._session.document
        needed = self.switch.isChecked() or self._kept_loaded
        if not (needed and document and document.fusion and document.has_frames):
            return None
        return _Choice(document.fusion, document.result.recipe.align, self.slider.value())

    def _load(self) -> None:
        if (wanted := self._wanted()) is None:
            self._unload()
        # If it is busy, then when it is done, so that a moving slider shows frames.
        elif wanted != self._asked and not self._worker.busy:
            self._asked = wanted
            self._worker.submit(partial(_read_frame, *wanted), self._show, supersede=False)

    def _unload(self) -> None:
        self._asked = None
        self._worker.cancel()
        self._show(None)

    def _show(self, frame: SourceFrame | None) -> None:
        self.frame = frame
        self.changed.emit()


def _read_frame(fusion: Fusion, align: bool, index: int, progress: Progress) -> SourceFrame:
    is_fused = index in paintable_frames(fusion, align, progress).values()
    pixels = Pyramid(fusion.source(index, align)).prepared()
    return SourceFrame(pixels, frame_number(fusion.stack, index), is_fused)
