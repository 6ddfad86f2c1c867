"""Which of the stacks in a file to take."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from app.gui.widgets.layout import form
from fusion_core.files.series import CHOICES, SERIES


class ChoiceForm(QWidget):
    chosen = Signal(object)  # the whole choice, as `StackOptions` takes it

    def __init__(self) -> None:
        super().__init__()
        self.boxes = {axis: QComboBox(minimumContentsLength=8) for axis in CHOICES}
        self._choice: dict[str, int] = {}
        self._has_colour = False
        for axis, box in self.boxes.items():
            box.setSizeAdjustPolicy(box.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.activated.connect(lambda _, axis=axis: self._choose(axis))
        self._form = form({axis.capitalize(): box for axis, box in self.boxes.items()})
        self.setLayout(self._form)

    def reset(self) -> None:
        self._choice, self._has_colour = {}, False
        self.hide()

    def show_choices(self, choices: Mapping[str, Sequence[str]], choice: Mapping[str, int]) -> None:
        self._choice = dict(choice)
        for axis, box in self.boxes.items():
            names = choices.get(axis, ())
            is_merged = bool(names) and axis not in choice
            was_merged = self._has_colour and box.findData(0) == 0
            self._has_colour |= is_merged
            box.clear()
            if is_merged or was_merged:
                box.addItem("All three, as colour", 0)
            for number, name in enumerate(names, 1):
                box.addItem(name, number)
            box.setCurrentIndex(box.findData(choice.get(axis, 0)))
            self._form.setRowVisible(box, bool(names))
        self.setVisible(bool(choices))

    def _choose(self, axis: str) -> None:
        number = self.boxes[axis].currentData()
        if number == self._choice.get(axis, 0):
            return
        if axis == SERIES:  # another series has channels and times of its own
            self._choice, self._has_colour = {}, False
        self._choice = {name: n for name, n in (self._choice | {axis: number}).items() if n}
        self.chosen.emit(self._choice)
