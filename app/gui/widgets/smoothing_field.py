"""The choice of how the heights are smoothed."""

from enum import Enum, auto

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QComboBox, QWidget

from app.gui.widgets.layout import NumberField, label, row
from fusion_core.fusion import MAX_SMOOTHING_UM

_FIRST_CUTOFF_UM = 8.0  # a standard cut-off, and about 30 pixels at 20x
_LEAST_CUTOFF_UM = 0.01  # far below any pixel of a light microscope


class Smoothing(Enum):
    AUTOMATIC = auto()
    GAUSSIAN = auto()
    OFF = auto()


_TITLES = {Smoothing.AUTOMATIC: "Automatic", Smoothing.GAUSSIAN: "Gaussian", Smoothing.OFF: "Off"}


class SmoothingField(QWidget):
    edited = Signal(object)  # as `Recipe.smoothing_um`

    def __init__(self) -> None:
        super().__init__()
        self.kind = QComboBox()
        for kind, title in _TITLES.items():
            self.kind.addItem(title, kind)
        self.kind.setToolTip(
            "Of the heights, not the picture. Automatic adapts its window to each place; "
            "Gaussian has one stated cut-off."
        )
        self.cutoff = NumberField(_LEAST_CUTOFF_UM, MAX_SMOOTHING_UM, 2, "µm")
        self.cutoff.setValue(_FIRST_CUTOFF_UM)
        self.cutoff.setToolTip("The wavelength of which the filter keeps half the amplitude")
        self.cutoff.setFixedWidth(self.fontMetrics().horizontalAdvance("000.00 µm") + 24)
        self.kind.currentIndexChanged.connect(self._announce)
        self.cutoff.valueChanged.connect(self._announce)
        layout = row(label("Smoothing"), self.kind, self.cutoff)
        layout.setStretchFactor(self.kind, 1)
        self.setLayout(layout)

    def show_smoothing(self, smoothing_um: float | None) -> None:
        kind = Smoothing.AUTOMATIC
        if smoothing_um is not None:
            kind = Smoothing.GAUSSIAN if smoothing_um else Smoothing.OFF
        with QSignalBlocker(self):  # the field rounds, and that is no edit
            self.kind.setCurrentIndex(self.kind.findData(kind))
            if smoothing_um:
                self.cutoff.setValue(smoothing_um)
        self.cutoff.setVisible(kind is Smoothing.GAUSSIAN)

    def _announce(self) -> None:
        lengths_um = {
            Smoothing.AUTOMATIC: None,
            Smoothing.GAUSSIAN: self.cutoff.value(),
            Smoothing.OFF: 0.0,
        }
        self.edited.emit(lengths_um[self.kind.currentData()])
