"""A form made from parameter declarations."""

import html
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QWidget

from app.gui.widgets.layout import NumberField, label
from fusion_core.model.parameters import Parameter, Settings

Field = QCheckBox | QComboBox | NumberField


class ParameterForm(QWidget):
    edited = Signal()  # by the user, not by `show_values`

    def __init__(self) -> None:
        super().__init__()
        self.fields: dict[str, Field] = {}
        self._parameters: Sequence[Parameter] = ()
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)

    def show_values(self, parameters: Sequence[Parameter], values: Mapping[str, Any]) -> None:
        if parameters != self._parameters:
            self._build(parameters)
        self.blockSignals(True)
        for parameter in parameters:
            set_value(self.fields[parameter.name], values.get(parameter.name, parameter.default))
        self.blockSignals(False)

    def values(self) -> Settings:
        return {p.name: p.parse(value_of(self.fields[p.name])) for p in self._parameters}

    def _build(self, parameters: Sequence[Parameter]) -> None:
        while self._form.rowCount():
            self._form.removeRow(0)
        self._parameters = parameters
        self.fields = {p.name: field_for(p, self.edited.emit) for p in parameters}
        for parameter in parameters:
            name = label(parameter.label)
            for widget in (name, self.fields[parameter.name]):
                widget.setToolTip(f"<p>{html.escape(parameter.describe())}</p>")
            self._form.addRow(name, self.fields[parameter.name])


def field_for(parameter: Parameter, on_edit: Callable[[], None]) -> Field:
    default = parameter.default
    if isinstance(default, bool):
        switch = QCheckBox()
        switch.toggled.connect(lambda: on_edit())
        return switch
    if isinstance(default, str):
        choice = QComboBox()
        for name, title in parameter.choice_labels.items():
            choice.addItem(title, name)
        choice.currentIndexChanged.connect(lambda: on_edit())
        return choice
    whole = isinstance(default, int)
    number = NumberField(parameter.low, parameter.high, 0 if whole else 12, parameter.unit)
    size = abs(default) or parameter.high / 10
    number.setSingleStep(1 if whole else 10 ** math.floor(math.log10(size / 2)))
    number.setMinimumWidth(80)
    number.valueChanged.connect(lambda: on_edit())
    return number


def set_value(field: Field, value: Any) -> None:
    if isinstance(field, QCheckBox):
        field.setChecked(value)
    elif isinstance(field, QComboBox):
        field.setCurrentIndex(field.findData(value))
    else:
        field.setValue(value)


def value_of(field: Field) -> object:
    if isinstance(field, QCheckBox):
        return field.isChecked()
    return field.currentData() if isinstance(field, QComboBox) else field.value()
