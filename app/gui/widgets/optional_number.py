from PySide6.QtCore import QTimer
from PySide6.QtGui import QFocusEvent

from app.gui.widgets.layout import NumberField


class OptionalNumber(NumberField):
    """Its lowest value, usually 0, stands for none and shows as a word that typing replaces."""

    def __init__(self, decimals: int, unit: str = "", tip: str = "") -> None:
        super().__init__(0, 1e5, decimals, unit)
        self.setSpecialValueText("unknown")
        self.setToolTip(tip)

    def number(self) -> float | None:
        return None if self.value() == self.minimum() else self.value()

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        QTimer.singleShot(0, self, self.selectAll)  # after the click has placed the cursor
