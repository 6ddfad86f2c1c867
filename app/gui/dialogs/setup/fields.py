"""Fields of the first step."""

from PySide6.QtWidgets import QComboBox

from app.gui.pages.capture.parts import OptionalField
from hardware.drivers.port import list_ports


def editable(items: list[str], hint: str) -> QComboBox:
    combo = QComboBox(editable=True)
    combo.addItems(items)
    combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    if line := combo.lineEdit():
        line.setPlaceholderText(hint)
    return combo


def port_field() -> QComboBox:
    ports = list_ports()
    field = editable(list(ports), "Such as COM3")
    field.setToolTip("\n".join(f"{name}: {what}" for name, what in ports.items()))
    return field


def usual_field(high: float, tip: str) -> OptionalField:
    """A whole number that the driver chooses unless it is given."""
    field = OptionalField(0, high, 0, "", tip)
    field.setSpecialValueText("usual")
    return field
