from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QSlider, QWidget

from app.gui.widgets.layout import NumberField, row

_STEPS = 200  # about one for each pixel of the slider


class SliderField(QWidget):
    """A number to drag or to type."""

    edited = Signal(float)  # by the user

    def __init__(self, low: float, high: float, decimals: int, unit: str, tip: str) -> None:
        super().__init__()
        self.setToolTip(tip)
        self._ends = low, high
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(_STEPS)
        self.slider.valueChanged.connect(self._slid)
        self.field = NumberField(low, high, decimals, unit)
        self.field.setFixedWidth(self.fontMetrics().horizontalAdvance("-100.0 frames") + 24)
        self.field.valueChanged.connect(self._typed)
        self.setLayout(row(self.slider, self.field))

    def rescale(
        self, ends: tuple[float, float], limits: tuple[float, float], decimals: int, unit: str
    ) -> None:
        """The slider runs between the `ends`, and the field takes all within the `limits`."""
        self._ends = ends
        with QSignalBlocker(self.field):
            self.field.setDecimals(decimals)
            self.field.setRange(*limits)
            self.field.setSuffix(f" {unit}")

    def value(self) -> float:
        return self.field.value()

    def show_value(self, value: float) -> None:
        low, high = self._ends
        with QSignalBlocker(self.field), QSignalBlocker(self.slider):
            self.field.setValue(value)
            self.slider.setValue(round(_STEPS * min(max((value - low) / (high - low), 0), 1)))

    def _slid(self, step: int) -> None:
        low, high = self._ends
        with QSignalBlocker(self.field):
            self.field.setValue(low + (high - low) * step / _STEPS)
        self.edited.emit(self.value())

    def _typed(self, value: float) -> None:
        self.show_value(value)
        self.edited.emit(value)
