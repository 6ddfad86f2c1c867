"""An analysis's settings, made from its parameters."""

import html

from PySide6.QtWidgets import QFormLayout, QLabel, QWidget

from app.gui.pages.measure.controls import (
    BoxControl,
    Control,
    PixelsControl,
    PlainControl,
    SizeControl,
    StrokesControl,
)
from app.gui.pages.measure.cutoff_control import CutoffControl
from app.gui.pages.measure.examples_control import ExamplesControl
from app.gui.pages.measure.library_control import LibraryControl
from app.gui.pages.measure.state import MeasureState
from app.gui.widgets.layout import Fold, column, form, holder, label
from fusion_core.analysis.parameters import (
    Box,
    Cutoff,
    Examples,
    Library,
    Pixels,
    Placed,
    Size,
    Strokes,
)
from fusion_core.model.parameters import Parameter

CONTROLS: dict[type[Parameter], type] = {
    Parameter: PlainControl,
    Size: SizeControl,
    Cutoff: CutoffControl,
    Pixels: PixelsControl,
    Strokes: StrokesControl,
    Box: BoxControl,
    Examples: ExamplesControl,
    Library: LibraryControl,
}


class SettingsForm(QWidget):
    """For the analysis that the state has when the form is made."""

    def __init__(self, state: MeasureState) -> None:
        super().__init__()
        self._state = state
        self.controls: dict[str, Control] = {}
        self._outcomes: dict[str, QLabel] = {}  # what a setting came to, under its control
        self._usual, self._expert = form({}), form({})
        for parameter in state.analysis.parameters:
            self._add(parameter)
        fold = Fold("More", holder(self._expert))
        self.setLayout(column(self._usual, fold))
        fold.setVisible(bool(self._expert.rowCount()))

    def show_settings(self) -> None:
        state = self._state
        used = state.measurement.findings.used if state.shown else {}
        for parameter in state.analysis.parameters:
            control, rows = self.controls[parameter.name], self._rows_of(parameter)
            control.show_setting()
            if isinstance(parameter, Placed):
                rows.setRowVisible(control, parameter.applies(state.settings))
            if outcome := self._outcomes.get(parameter.name):
                outcome.setText(used.get(parameter.name, ""))
                rows.setRowVisible(outcome, parameter.name in used)

    def _rows_of(self, parameter: Parameter) -> QFormLayout:
        return self._expert if parameter.expert else self._usual

    def _add(self, parameter: Parameter) -> None:
        control = CONTROLS[type(parameter)](parameter, self._state)
        self.controls[parameter.name], rows = control, self._rows_of(parameter)
        title = label(parameter.label, "heading" if control.is_wide else "")
        # `describe` tells how to type pixels and boxes, which are clicked and dragged here.
        tip = parameter.help if isinstance(parameter, Placed | Box) else parameter.describe()
        for widget in (title, control):
            widget.setToolTip(f"<p>{html.escape(tip)}</p>")
        if control.is_wide:
            rows.addRow(title)
            rows.addRow(control)
        else:
            rows.addRow(title, control)
        if not isinstance(parameter, Size):  # which shows it in its field
            self._outcomes[parameter.name] = label(role="hint", wrap=True)
            rows.addRow(self._outcomes[parameter.name])
