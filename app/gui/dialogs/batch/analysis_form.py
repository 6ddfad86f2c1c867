"""The analysis that a batch runs on each stack, and its settings."""

import html

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFileDialog, QLayout, QLineEdit, QWidget

from app.gui.widgets.layout import Fold, button, column, form, holder, label, row
from app.gui.widgets.parameter_form import Field, field_for, set_value, value_of
from fusion_core.analysis import ANALYSES, get_analysis
from fusion_core.analysis.parameters import Box, Folder, Placed, Size
from fusion_core.model.parameters import Parameter


class AnalysisForm(QWidget):
    """There is no picture to click on, so all but numbers and choices are typed as for `--set`."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.kind = QComboBox()
        self.kind.addItem("None", "")
        for name in ANALYSES:
            self.kind.addItem(get_analysis(name).title, name)
        self.kind.currentIndexChanged.connect(self._build)
        self.fields: dict[str, Field | QLineEdit] = {}
        self._settings = QWidget()
        self._layout = column(self.kind, self._settings)
        self.setLayout(self._layout)

    def analyses(self) -> dict[str, dict[str, object]]:
        """As a batch's `Request` takes them: with only the settings that the user has changed."""
        if not (name := self.kind.currentData()):
            return {}
        changes: dict[str, object] = {}
        for parameter in get_analysis(name).parameters:
            field = self.fields[parameter.name]
            value = field.text().strip() if isinstance(field, QLineEdit) else value_of(field)
            if value not in ("", parameter.default):
                changes[parameter.name] = value
        return {name: changes}

    def _build(self) -> None:
        name, self.fields = self.kind.currentData(), {}
        usual, expert = form({}), form({})
        for parameter in get_analysis(name).parameters if name else ():
            title, control = label(parameter.label, wrap=True), self._control_for(parameter)
            for widget in (title, self.fields[parameter.name]):
                widget.setToolTip(f"<p>{html.escape(parameter.describe())}</p>")
            is_rare = parameter.expert or isinstance(parameter, Placed | Box)
            (expert if is_rare else usual).addRow(title, control)
        fold = Fold("More", holder(expert))
        old, self._settings = self._settings, holder(column(usual, fold))
        fold.setVisible(bool(expert.rowCount()))
        self._layout.replaceWidget(old, self._settings)
        old.deleteLater()
        self.edited.emit()

    def _control_for(self, parameter: Parameter) -> QWidget | QLayout:
        if type(parameter) is Parameter:
            field = self.fields[parameter.name] = field_for(parameter, self.edited.emit)
            set_value(field, parameter.default)
            return field
        typed = self.fields[parameter.name] = QLineEdit()
        typed.textChanged.connect(self.edited)
        if isinstance(parameter, Size):
            typed.setPlaceholderText("Auto, or µm")
        if isinstance(parameter, Folder):
            return row(typed, button("Choose…", lambda: self._choose(typed, parameter)))
        return typed

    def _choose(self, typed: QLineEdit, parameter: Folder) -> None:
        if folder := QFileDialog.getExistingDirectory(self, parameter.label, typed.text()):
            typed.setText(folder)
