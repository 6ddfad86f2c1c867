"""The Measure page's controls."""

from functools import partial
from pathlib import Path
from typing import cast

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QLabel,
    QLineEdit,
    QMenu,
    QPushButton,
    QWidget,
)

from app.gui.dialogs.scale import ScaleDialog
from app.gui.pages.measure.settings_form import SettingsForm
from app.gui.pages.measure.state import MeasureState
from app.gui.shell.saving import with_suffix
from app.gui.shell.status import open_outside
from app.gui.widgets.layout import button, column, form, label, row, side_panel
from app.gui.widgets.names import MAX_NAME_LETTERS
from app.jobs.exporting import FOLDER, Export, exports
from app.text.measurements import cautions
from app.text.results import scale_facts
from fusion_core.analysis import ANALYSES, get_analysis
from fusion_core.analysis.contract import Field
from fusion_core.errors import InputError
from fusion_core.model.result import Result
from fusion_core.model.units import Units

WIDTH_PX = 300  # as on the other pages


class MeasurePanel(QWidget):
    def __init__(self, state: MeasureState) -> None:
        super().__init__()
        self._state = state
        self.picker = QComboBox()
        for name in ANALYSES:
            self.picker.addItem(get_analysis(name).title, name)
        self._show_name()
        self.picker.currentIndexChanged.connect(lambda: state.choose(self.picker.currentData()))
        self._forms: dict[str, SettingsForm] = {}  # each is made on first use, and then kept
        self._form_holder = column()
        self.scale, self.uncalibrated = label(role="hint", wrap=True), _warning()
        self.calibrate = button("Calibrate…", self._calibrate, "Give or correct the scale")
        self.cautions, self.stale = _warning(), _warning()
        self.sample = QLineEdit(maxLength=MAX_NAME_LETTERS)
        self.operator = QLineEdit(maxLength=MAX_NAME_LETTERS)
        for field in (self.sample, self.operator):
            field.editingFinished.connect(self._take_names)
        self.in_report = QCheckBox("Add to report")
        self.in_report.setToolTip("Keep this analysis in the report while another is on show")
        self.in_report.clicked.connect(state.set_in_report)
        tip = "Write report.pdf and the tables into the result's folder, and open the report"
        self.report = button("Report", self._report, tip, "primary")
        self.export = QPushButton("Export")
        self.export.setMenu(QMenu(self.export))
        self._exports = {
            self.export.menu().addAction(f"{each.title}…", partial(self._export, each)): each
            for each in exports().values()
        }
        self.export.menu().addAction("Report as PDF, Word or Excel…", self._issue_report)

        controls = side_panel(
            *(label("Analysis", "heading"), self.picker, self._form_holder, self.cautions),
            row(label("Scale", "heading"), None, self.calibrate),
            *(self.scale, self.uncalibrated, None),
            width=WIDTH_PX,
        )
        names = form({"Sample": self.sample, "Operator": self.operator})
        actions = column(
            self.stale, names, self.in_report, row(self.report, self.export), margin=10
        )
        self.setLayout(column(controls, actions))
        self.setFixedWidth(WIDTH_PX)
        state.cleared.connect(self._show_analysis)
        state.changed.connect(self._show)
        state.measuring.busy_changed.connect(self._show)
        state.stale_changed.connect(self._show_stale)
        state.reported.connect(self._open_report)

    @property
    def form(self) -> SettingsForm:
        return self._forms[self._state.name]

    def _show_name(self) -> None:
        with QSignalBlocker(self.picker):
            self.picker.setCurrentIndex(self.picker.findData(self._state.name))

    def _show_analysis(self) -> None:
        state = self._state
        self._show_name()
        if state.name not in self._forms:
            self._forms[state.name] = SettingsForm(state)
            self._form_holder.addWidget(self.form)
        self.form.show_settings()
        for each in self._forms.values():
            each.setVisible(each is self.form)
        self.picker.setToolTip(state.analysis.summary)
        if document := state.document:
            self.sample.setText(state.choices.sample or document.title)
            last_operator = str(state.session.settings.value("operator", ""))
            self.operator.setText(state.choices.operator or last_operator)
            self._show_scale()
            self._offer_what_fits(document.result)
        else:
            self.stale.hide()  # it spoke of another result
        self._show()

    def _offer_what_fits(self, result: Result) -> None:
        for index, name in enumerate(ANALYSES):
            reason = get_analysis(name).why_not(Field.of(result))
            item = cast(QStandardItemModel, self.picker.model()).item(index)
            item.setEnabled(not reason)
            item.setToolTip(reason)
        for action, export in self._exports.items():
            action.setVisible(export.takes(result))

    def _show_scale(self) -> None:
        assert self._state.document
        result, analysis = self._state.document.result, self._state.analysis
        self.scale.setText("\n".join(map(": ".join, scale_facts(result).items())))
        units = Units.of(result.calibration)
        used = [units.length, units.height] if analysis.needs_heights else [units.length]
        warning = f"Uncalibrated: sizes are in {' and '.join(used)}."
        missing = analysis.missing_scale(result.calibration)
        # The page itself asks for the direction.
        _say(self.uncalibrated, warning if missing.keys() - {"bottom_up"} else "")

    def _show(self) -> None:
        state = self._state
        self.form.setEnabled(state.document is not None and not state.needs_direction)
        for control in (self.in_report, self.export):
            control.setEnabled(state.shown is not None)
        self.in_report.setChecked(state.name in state.choices.in_report)
        self.report.setEnabled(self._can_report())
        _say(self.cautions, "\n".join(cautions(state.measurement)) if state.shown else "")
        if not state.measuring.busy:  # else a control shows the value that is being tried
            self.form.show_settings()

    def _can_report(self) -> bool:
        if not self._state.shown or self._state.measuring.busy:
            return False
        measurement = self._state.measurement
        missing = measurement.analysis.missing_scale(measurement.field.calibration)
        return not missing and not measurement.findings.refusal

    def _show_stale(self, cause: str) -> None:
        _say(self.stale, f"The saved report and tables are stale: {cause}." if cause else "")

    def _take_names(self) -> None:
        if not (shown := self._state.shown):
            return
        sample, operator = self.sample.text().strip(), self.operator.text().strip()
        self._state.session.settings.setValue("operator", operator)
        is_own = sample == shown.document.title
        self._state.mark(sample="" if is_own else sample, operator=operator)

    def _calibrate(self) -> None:
        ScaleDialog(self, self._state.session).open()

    def _report(self) -> None:
        self._take_names()
        self._state.write_report()

    def _issue_report(self) -> None:
        from app.gui.dialogs.report import show_report_dialog  # the report's writers load slowly

        assert self._state.document
        self._take_names()
        self._state.set_in_report(True)
        show_report_dialog(self, self._state.session, [self._state.document.folder])

    def _open_report(self, path: Path) -> None:
        self._state.session.told.emit(f"Wrote {path}.")
        open_outside(path)

    def _export(self, export: Export) -> None:
        assert self._state.shown
        start = self._state.shown.document.folder / FOLDER / export.file_name
        start.parent.mkdir(exist_ok=True)
        suffix = "".join(start.suffixes)
        name, _ = QFileDialog.getSaveFileName(self, export.title, str(start), f"*{suffix}")
        if not name:
            return
        path = with_suffix(name, suffix)
        for file in export.files(path, self._state.session.crops):
            if file != path and file.exists():  # the dialog asked about `path` alone
                raise InputError(f"{file} exists; choose another name.")
        self._state.export(export, path)


def _warning() -> QLabel:
    warning = label(role="warning", wrap=True)
    warning.hide()
    return warning


def _say(where: QLabel, words: str) -> None:
    where.setText(words)
    where.setVisible(bool(words))
