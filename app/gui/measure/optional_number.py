from PySide6.QtCore import QTimer
from PySide6.QtGui import QFocusEvent

from app.gui.widgets import NumberField


class OptionalNumber(NumberField):
    """A positive number, or 0 for none, which shows as a word that typing replaces."""

    def __init__(self, decimals: int, unit: str = "", tip: str = "") -> None:
        super().__init__(0, 1e5, decimals, unit)
        self.setSpecialValueText("unknown")
        self.setToolTip(tip)

    def number(self) -> float | None:
        return self.value() or None

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        QTimer.singleShot(0, self, self.selectAll)  # after the click has placed the cursor
