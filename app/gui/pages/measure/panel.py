"""The Measure page's controls."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QComboBox,
    QFileDialog,
    QLabel,
    QLineEdit,
    QMenu,
    QPushButton,
    QWidget,
)

from app.gui.dialogs.scale import ScaleDialog
from app.gui.pages.measure.state import MeasureState
from app.gui.shell.saving import with_suffix
from app.gui.shell.status import open_outside
from app.gui.widgets.layout import Fold, button, column, form, holder, label, row, side_panel
from app.gui.widgets.optional_number import OptionalNumber
from app.jobs.exporting import EXPORTS, FOLDER, Export
from app.jobs.measuring import missing_scale
from app.report import wording
from fusion_core.errors import InputError

FORMS = {
    "auto": "Automatic",
    "plane": "Plane",
    "curved": "Curved, as on a tube",
    "points": "By three points…",
    "none": "Not levelled",
}
LIMITS = {
    "threshold": ("Depth threshold", "A pit is at least this deep"),
    "min_diameter": ("Smallest diameter", "Narrower pits are left out"),
    "outline_depth": ("Outline depth", "Where the outline runs; deeper parts pits that touch"),
}
ASK = "Too little flat surface is in view. Click three points on it, or choose Not levelled."


class MeasurePanel(QWidget):
    points_wanted = Signal()

    def __init__(self, state: MeasureState) -> None:
        super().__init__()
        self._state = state
        self.scale, self.uncalibrated = label(role="hint", wrap=True), _warning()
        self.calibrate = button("Calibrate…", self._calibrate, "Give or correct the scale")
        self.form = QComboBox()
        self.form.setToolTip("The shape of the unpitted surface, from which depths count")
        self.form.addItems(list(FORMS.values()))
        self.form.activated.connect(self._choose_form)
        self.level, self.ask = label(role="hint", wrap=True), _warning()
        self.limits = {name: self._limit_field(name) for name in LIMITS}
        self.cautions, self.stale = _warning(), _warning()
        self.names = {name: QLineEdit(maxLength=200) for name in ("sample", "operator")}
        for field in self.names.values():
            field.editingFinished.connect(self._take_names)
        tip = "Write report.pdf and pits.csv into the result's folder, and open the report"
        self.report = button("Report", self._report, tip, "primary")
        self.export = QPushButton("Export")
        self.export.setMenu(QMenu(self.export))
        for export in EXPORTS.values():
            self.export.menu().addAction(f"{export.title}…", partial(self._export, export))

        limits = [(LIMITS[name][0], field) for name, field in self.limits.items()]
        controls = side_panel(
            row(label("Scale", "heading"), None, self.calibrate),
            *(self.scale, self.uncalibrated),
            *(label("Level", "heading"), self.form, self.level, self.ask),
            *(label("Pits", "heading"), _form(limits[:2]), Fold("More", _form(limits[2:]))),
            *(self.cautions, None),
        )
        names = _form([(name.title(), field) for name, field in self.names.items()])
        actions = column(self.stale, names, row(self.report, self.export), margin=10)
        self.setLayout(column(controls, actions))
        self.setFixedWidth(300)
        state.measured.connect(self._show)
        state.changed.connect(self._show_cautions)
        state.measuring.busy_changed.connect(self._show)
        state.stale_changed.connect(self._show_stale)
        state.reported.connect(self._open_report)

    def _limit_field(self, name: str) -> OptionalNumber:
        field = OptionalNumber(2, tip=f"{LIMITS[name][1]}. 0 is automatic.")
        field.setMinimumWidth(130)
        field.valueChanged.connect(self._take_limits)
        return field

    def _show(self) -> None:
        state = self._state
        self.report.setEnabled(False)
        if not state.shown or state.measuring.busy:
            return
        m, missing = state.measurement, missing_scale(state.measurement.result.calibration)
        self.scale.setText("\n".join(f"{k}: {v}" for k, v in wording.optics(m.result)[:4]))
        units = " and ".join({m.units.length: 0, m.units.height: 0})
        _say(self.uncalibrated, f"Uncalibrated: sizes are in {units}." * bool(missing))
        self.form.setCurrentText(FORMS[state.choices.form])
        self.level.setText(f"{wording.levelling(m)}.")
        _say(self.ask, ASK * state.needs_points)
        for name, field in self.limits.items():
            unit = m.units.length if name == "min_diameter" else m.units.height
            field.blockSignals(True)
            field.setSuffix(f" {unit}")
            field.setSpecialValueText(f"Auto: {getattr(m.limits, name):.2f} {unit}")
            field.setValue(getattr(m.choices, name) or 0)
            field.blockSignals(False)
            field.setEnabled(m.levelled)
        self.report.setEnabled(not missing and not state.needs_points)

    def show_names(self) -> None:
        """For a result that has just been opened."""
        m, settings = self._state.measurement, self._state.session.settings
        self.names["sample"].setText(m.choices.sample or m.result.sample)
        self.names["operator"].setText(m.choices.operator or str(settings.value("operator", "")))

    def _show_cautions(self) -> None:
        _say(self.cautions, "\n".join(wording.cautions(self._state.measurement)))

    def _show_stale(self, cause: str) -> None:
        _say(self.stale, cause and f"The saved report and pit table are stale: {cause}.")

    def _choose_form(self, index: int) -> None:
        if (chosen := list(FORMS)[index]) == "points":
            self.points_wanted.emit()
        else:
            self._state.remeasure(form=chosen)

    def _take_limits(self) -> None:
        self._state.remeasure(**{name: f.number() for name, f in self.limits.items()})

    def _take_names(self) -> None:
        if not self._state.shown:
            return
        sample, operator = (field.text().strip() for field in self.names.values())
        self._state.session.settings.setValue("operator", operator)
        is_own = sample == self._state.measurement.result.sample
        self._state.mark(sample="" if is_own else sample, operator=operator)

    def _calibrate(self) -> None:
        ScaleDialog(self, self._state.session).open()

    def _report(self) -> None:
        self._take_names()
        self._state.write_report()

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


def _say(where: QLabel, text: str) -> None:
    where.setText(text)
    where.setVisible(bool(text))


def _form(rows: Sequence[tuple[str, QWidget]]) -> QWidget:
    return holder(form(dict(rows)))
