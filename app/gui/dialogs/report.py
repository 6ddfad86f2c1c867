"""Issue a report on fields, specimens or jobs, or make an issued one again."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QFileDialog,
    QGridLayout,
    QLineEdit,
    QWidget,
)

from app.failures import explain
from app.gui.shell.saving import with_suffix
from app.gui.shell.status import open_outside
from app.gui.state.session import Session
from app.gui.widgets.lab_form import MAX_NAME_LETTERS, LabForm
from app.gui.widgets.layout import Fold, button, column, form, label, row
from app.jobs.reporting import ISSUED, Contents, Issued, issue, issue_again, specimens_in
from app.report.cover import Cover, name_of
from app.report.formats import FORMATS
from app.report.issued import SUFFIX
from app.settings.folders import safe_name
from app.settings.lab import load_lab, save_lab
from fusion_core.analysis import ANALYSES, get_analysis
from fusion_core.errors import InputError
from fusion_core.model.progress import Progress
from fusion_core.model.specimen import Specimen

WIDTH_PX = 520
ANALYSES_PER_ROW = 3


def show_report_dialog(
    window: QWidget, session: Session, folders: Sequence[Path], analysis: str = ""
) -> ReportDialog:
    """There is one for each window, so that a report is still written once it has closed."""
    dialog = window.window().findChild(ReportDialog) or ReportDialog(window.window(), session)
    dialog.offer(folders, analysis)
    return dialog


class ReportDialog(QDialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent)
        self.setWindowTitle("Report")
        self.setMinimumWidth(WIDTH_PX)
        self._session, self._specimens = session, list[Specimen]()
        self.reading, self.writing = session.worker(shown=False), session.worker()
        self.subject, self.problem = label(wrap=True), label(role="warning", wrap=True)
        self.title = QLineEdit(maxLength=MAX_NAME_LETTERS)
        self.operator = QLineEdit(maxLength=MAX_NAME_LETTERS)
        self.format = QComboBox()
        for suffix, each in FORMATS.items():
            self.format.addItem(each.title, suffix)
        self.format.setCurrentText(str(session.settings.value("report/format", "")))
        self.analyses = {name: QCheckBox(get_analysis(name).title) for name in ANALYSES}
        boxes = QGridLayout()
        for number, box in enumerate(self.analyses.values()):
            boxes.addWidget(box, *divmod(number, ANALYSES_PER_ROW))
        hint = label("With none ticked, those that the fields were measured with.", "hint")
        self.field_pages = QCheckBox("A page for each field")
        self.field_pages.setChecked(True)
        self.lab = LabForm()
        self.lab.failed.connect(self.problem.setText)
        self._lab_fold = Fold("The lab, for every report", self.lab)
        tip = "Write an issued report as it was, in the format that is chosen here"
        self.again = button("Issued report again…", lambda: self._trying(self._again), tip)
        self.save = button("Save…", lambda: self._trying(self._save), role="primary")
        self.save.setDefault(True)
        fields = {"Title": self.title, "Operator": self.operator, "Format": self.format}
        choices = form({**fields, "Analyses": column(boxes, hint), "": self.field_pages})
        buttons = row(self.again, None, self.save, button("Cancel", self.reject))
        parts = self.subject, choices, self._lab_fold, None, self.problem, buttons
        self.setLayout(column(*parts, margin=12))

    def offer(self, folders: Sequence[Path], analysis: str) -> None:
        self.problem.clear()
        self.title.clear()
        self.operator.setText(str(self._session.settings.value("operator", "")))
        for name, box in self.analyses.items():
            box.setChecked(name == analysis)
        self._trying(lambda: self.lab.show_lab(load_lab()))
        self._lab_fold.toggle.setChecked(not self.lab.name.text())
        self._show_specimens([])
        self.reading.submit(lambda _: specimens_in(folders), self._show_specimens, self._show_error)
        self.open()

    def _show_specimens(self, specimens: list[Specimen]) -> None:
        self._specimens = specimens
        count = sum(len(each.fields) for each in specimens)
        self.save.setEnabled(count > 0)
        self.field_pages.setEnabled(count > 1)
        fields = "1 field" if count == 1 else f"{count} fields"
        self.subject.setText(f"{name_of(specimens)}: {fields}" if count else "")

    def _show_error(self, error: Exception) -> None:
        self.problem.setText(explain(error))

    def _trying(self, act: Callable[[], None]) -> None:
        try:
            act()
        except (InputError, OSError) as error:
            self._show_error(error)

    def _home(self) -> Path:
        """The folder that holds all that is reported on, so that a copy of it has the report."""
        if not self._specimens:
            return self._session.save_root
        first = self._specimens[0]
        if first.job:
            return first.job.folder
        return first.folder or first.fields[0].folder

    def _save(self) -> None:
        specimens, lab, operator = self._specimens, self.lab.lab(), self.operator.text().strip()
        save_lab(lab)
        self._session.settings.setValue("operator", operator)
        title = self.title.text().strip()
        ticked = [name for name, box in self.analyses.items() if box.isChecked()]
        contents = Contents(ticked, field_pages=self.field_pages.isChecked())
        if path := self._ask_where(self._home() / safe_name(title or name_of(specimens))):
            cover = Cover(lab, title, operator)
            self._write(path, lambda hook: issue(specimens, path, cover, contents, hook))

    def _again(self) -> None:
        start, kind = str(self._home() / ISSUED), f"Issued reports (*{SUFFIX})"
        name, _ = QFileDialog.getOpenFileName(self, "Issued report", start, kind)
        if name and (path := self._ask_where(self._home() / Path(name).stem)):
            self._write(path, lambda hook: issue_again(Path(name), path, hook))

    def _ask_where(self, start: Path) -> Path | None:
        title, suffix = self.format.currentText(), self.format.currentData()
        self._session.settings.setValue("report/format", title)
        kind = f"{title} (*{suffix})"
        name, _ = QFileDialog.getSaveFileName(self, "Save the report", f"{start}{suffix}", kind)
        return with_suffix(name, suffix, also=tuple(FORMATS)) if name else None

    def _write(self, path: Path, job: Callable[[Progress], Issued]) -> None:
        def written(issued: Issued) -> None:
            self._session.told.emit(f"Wrote {path}.")
            if issued.unreadable:
                self._session.failed.emit(issued.unreadable[0])
            open_outside(path)

        self.writing.submit(job, written, supersede=False)
        self.accept()
