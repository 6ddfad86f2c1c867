"""A filter's cut-off: automatic, off, one of the usual ones, or typed."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox

from app.gui.pages.measure.controls import Control
from app.gui.pages.measure.state import MeasureState
from app.gui.widgets.layout import column
from fusion_core.analysis.parameters import Cutoff
from fusion_core.errors import InputError

USUAL = ("Auto", "Off", "2.5", "8", "25", "80", "250", "800", "2500")


class _Choice(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the panel must not change a filter


class CutoffControl(Control):
    def __init__(self, parameter: Cutoff, state: MeasureState) -> None:
        super().__init__()
        self._parameter, self._state, self._unit = parameter, state, ""
        self.field = _Choice(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.field.setCompleter(None)  # type: ignore[arg-type]
        self.field.addItems(USUAL)
        self.field.setMinimumWidth(130)
        self.field.activated.connect(self._take)
        if typed := self.field.lineEdit():
            typed.editingFinished.connect(self._take)
        self.setLayout(column(self.field))

    def show_setting(self) -> None:
        name, shown = self._parameter.name, self._state.shown
        used = shown.measurement.findings.used.get(name) if shown else None
        if shown:
            self._unit = shown.measurement.field.units.length
        if (cutoff := self._state.settings[name]) is None:
            text = f"Auto: {used}" if used else "Auto"
        else:
            text = f"{cutoff:g} {self._unit}" if cutoff else "Off"
        with QSignalBlocker(self.field):
            self.field.setEditText(text)

    def _take(self) -> None:
        if self._parameter not in self._state.analysis.parameters:
            return  # it has lost the focus because another analysis is shown
        name, text = self._parameter.name, self.field.currentText()
        try:
            cutoff = self._parameter.parse(text.partition(":")[0].strip().removesuffix(self._unit))
        except InputError as error:
            self.show_setting()
            self._state.session.failed.emit(str(error))
            return
        if cutoff != self._state.wanted_settings[name]:
            self._state.edit({name: cutoff})
