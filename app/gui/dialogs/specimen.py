"""The dialogs in which a job's and a specimen's details are typed."""

from collections.abc import Callable, Mapping
from dataclasses import astuple
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QCompleter, QDialog, QLineEdit, QPlainTextEdit, QWidget

from app.failures import explain
from app.gui.widgets.layout import button, column, form, label, row
from app.jobs.filing import Destination, add_job, add_specimen, jobs_in, specimens_in
from fusion_core.errors import InputError
from fusion_core.files.specimens import write_details
from fusion_core.model.specimen import Job, JobDetails, Specimen, SpecimenDetails

WIDTH_PX = 460


class _SavingDialog(QDialog):
    """Stays open, with the reason, if what was typed cannot be saved."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(WIDTH_PX)
        self.problem = label(role="warning", wrap=True)

    def lay_out(self, rows: Mapping[str, QWidget], go: str, save: Callable[[], None]) -> None:
        def finish() -> None:
            try:
                save()
            except (InputError, OSError) as error:
                self.problem.setText(explain(error))
            else:
                self.accept()

        self.rows, yes = form(rows), button(go, finish, role="primary")
        yes.setDefault(True)
        buttons = row(None, button("Cancel", self.reject), yes)
        self.setLayout(column(self.rows, self.problem, None, buttons, margin=14))


class SpecimenDialog(_SavingDialog):
    """Names a specimen, new or not, in a job, new or not."""

    chosen = Signal(object)  # a Destination

    def __init__(
        self, parent: QWidget, title: str, go: str, root: Path, job: Path | None, loose: bool
    ) -> None:
        """`job` is the folder of the one that is offered first. With `loose`, none is needed."""
        super().__init__(parent, title)
        self._root, self._specimens = root, dict[str, Specimen]()
        self.name, self.number, self.customer = QLineEdit(), QLineEdit(), QLineEdit()
        self.material, self.treatment, self.job = QLineEdit(), QLineEdit(), QComboBox()
        jobs = jobs_in(root)
        self._jobs: list[Job | None] = [*[None] * loose, None, *jobs]
        self._new = int(loose)  # the place of "New job" in that list
        self.job.addItems([*["No job"] * loose, "New job", *(each.title for each in jobs)])
        self.job.setSizeAdjustPolicy(
            self.job.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        folders = [each and each.folder for each in self._jobs]
        self.job.setCurrentIndex(folders.index(job) if job in folders else 0)
        self.customer.setCompleter(QCompleter(sorted({j.details.customer for j in jobs}), self))
        rows = {"Job": self.job, "Job number": self.number, "Customer": self.customer}
        rows |= {"Specimen": self.name, "Material": self.material, "Treatment": self.treatment}
        self.lay_out(rows, go, self._save)
        self.job.currentIndexChanged.connect(self._show_job)
        self.name.textChanged.connect(self._show_name)
        self._show_job()
        self.name.setFocus()

    def _show_job(self) -> None:
        index = self.job.currentIndex()
        for part in (self.number, self.customer):
            self.rows.setRowVisible(part, index == self._new)
        for part in (self.material, self.treatment):
            self.rows.setRowVisible(part, index >= self._new)
        job = self._jobs[index]
        specimens = specimens_in(job) if job else []
        self._specimens = {each.name: each for each in specimens}
        self.name.setCompleter(QCompleter(list(self._specimens), self))
        self._offer(specimens[0].details if specimens else SpecimenDetails())
        self._show_name()

    def _show_name(self) -> None:
        known = self._specimens.get(self.name.text().strip())
        self.problem.setText("The job has this specimen; fields are added to it." if known else "")
        for part in (self.material, self.treatment):
            part.setDisabled(bool(known))

    def _offer(self, last: SpecimenDetails) -> None:
        """A job's specimens mostly share these. What the user has typed stays."""
        for part, text in ((self.material, last.material), (self.treatment, last.treatment)):
            if not part.isModified():
                part.setText(text)

    def _save(self) -> None:
        index, name = self.job.currentIndex(), self.name.text().strip()
        job = self._jobs[index]
        if index == self._new:
            job = add_job(self._root, JobDetails(*_typed(self.number, self.customer)))
        if job is None:
            self.chosen.emit(Destination(name))
        else:
            details = SpecimenDetails(name, *_typed(self.material, self.treatment))
            self.chosen.emit(Destination.of(add_specimen(job, details)))


class DetailsDialog(_SavingDialog):
    """Edits a job, a specimen, or both. Their folders keep their names."""

    def __init__(self, parent: QWidget, job: Job | None, specimen: Specimen | None) -> None:
        super().__init__(parent, "Details")
        self.inputs: dict[str, QLineEdit | QPlainTextEdit] = {}
        self._edited: list[tuple[Path, JobDetails | SpecimenDetails, tuple[str, ...]]] = []
        if job:
            self._add(job.folder, job.details, "Job number", "Customer", "Job's notes")
        if specimen and specimen.folder:
            titles = "Specimen", "Material", "Treatment", "Specimen's notes"
            self._add(specimen.folder, specimen.details, *titles)
        self.lay_out(self.inputs, "Save", self._save)

    def _add(self, folder: Path, details: JobDetails | SpecimenDetails, *titles: str) -> None:
        """`titles` are those of the details' fields, of which the last is the notes."""
        *lines, notes = astuple(details)
        inputs: list[QLineEdit | QPlainTextEdit] = [QLineEdit(line) for line in lines]
        inputs.append(QPlainTextEdit(notes, tabChangesFocus=True))
        inputs[-1].setFixedHeight(70)
        self.inputs.update(zip(titles, inputs, strict=True))
        self._edited.append((folder, details, titles))

    def _save(self) -> None:
        for folder, before, titles in self._edited:
            details = type(before)(*_typed(*(self.inputs[title] for title in titles)))
            if details != before:
                write_details(folder, details)


def _typed(*inputs: QLineEdit | QPlainTextEdit) -> list[str]:
    texts = (each.text() if isinstance(each, QLineEdit) else each.toPlainText() for each in inputs)
    return [text.strip() for text in texts]
