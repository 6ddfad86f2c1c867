"""Small widgets and layouts that every page uses."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QLocale, Qt
from PySide6.QtGui import QValidator, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QFrame,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QToolButton,
    QWidget,
)

Part = QWidget | QLayout | None  # None is stretchable space


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """Plain text, whatever a user typed. Roles: title, figure, heading, hint, warning."""
    made = QLabel(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setProperty("role", role)
    made.setWordWrap(wrap)
    made.setMinimumWidth(int(wrap))  # so that one long word cannot widen a panel
    return made


def button(text: str, act: Callable[[], object], tip: str = "", role: str = "") -> QPushButton:
    """Roles: primary, danger."""
    made = QPushButton(text)
    made.setToolTip(tip)
    made.setProperty("role", role)
    made.setAutoDefault(False)
    made.clicked.connect(lambda: act())
    return made


def row(*parts: Part, margin: int = 0) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, parts, margin)


def column(*parts: Part, margin: int = 0) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, parts, margin)


def _box(direction: QBoxLayout.Direction, parts: tuple[Part, ...], margin: int) -> QBoxLayout:
    box = QBoxLayout(direction)
    box.setContentsMargins(margin, margin, margin, margin)
    box.setSpacing(6)
    for part in parts:
        if part is None:
            box.addStretch()
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    return box


def form(rows: Mapping[str, QWidget | QLayout]) -> QFormLayout:
    made = QFormLayout()
    made.setContentsMargins(0, 0, 0, 0)
    made.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for name, part in rows.items():
        made.addRow(name, part)
    return made


def dialog_buttons(dialog: QDialog, yes: QDialogButtonBox.StandardButton) -> QDialogButtonBox:
    """`yes` accepts the dialog, and Cancel rejects it."""
    made = QDialogButtonBox(yes | QDialogButtonBox.StandardButton.Cancel)
    made.accepted.connect(dialog.accept)
    made.rejected.connect(dialog.reject)
    return made


def holder(layout: QLayout) -> QWidget:
    made = QWidget()
    made.setLayout(layout)
    return made


def scrolled(layout: QLayout) -> QScrollArea:
    area = QScrollArea()
    area.setWidget(holder(layout))
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return area


def side_panel(*parts: Part, width: int = 300) -> QScrollArea:
    """A page's controls. It scrolls where the screen is short."""
    area = scrolled(column(*parts, margin=10))
    area.setFixedWidth(width)
    return area


def empty_state(title: str, hint: str, *buttons: QWidget) -> QWidget:
    """What a page shows while it has nothing to show."""
    texts = label(title, "title"), label(hint, "hint", wrap=True)
    for text in texts:
        text.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return holder(column(None, *texts, row(None, *buttons, None), None, margin=20))


class Fold(QWidget):
    """A heading that hides its content until it is clicked."""

    def __init__(self, title: str, content: QWidget) -> None:
        super().__init__()
        self.toggle = QToolButton()
        self.toggle.setText(title)
        self.toggle.setCheckable(True)
        self.toggle.setProperty("role", "fold")
        self.toggle.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toggle.toggled.connect(self._show)
        self._content = content
        self.setLayout(column(self.toggle, content))
        self._show(False)

    def _show(self, shown: bool) -> None:
        self._content.setVisible(shown)
        self.toggle.setArrowType(Qt.ArrowType.DownArrow if shown else Qt.ArrowType.RightArrow)


class NumberField(QDoubleSpinBox):
    """Takes a decimal point or comma in any locale. The mouse wheel never changes it."""

    def __init__(self, low: float, high: float, decimals: int, unit: str = "") -> None:
        super().__init__()
        self.setLocale(QLocale.c())
        self.setDecimals(decimals)
        self.setRange(low, high)
        self.setSuffix(f" {unit}" if unit else "")
        self.setKeyboardTracking(False)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        return super().validate(text.replace(",", "."), position)  # type: ignore[return-value]

    def textFromValue(self, value: float) -> str:
        text = super().textFromValue(value)
        return text.rstrip("0").rstrip(".") if "." in text else text

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()
