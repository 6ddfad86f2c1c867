"""What can be done with the chosen specimens and fields."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMenu, QPushButton, QWidget

from app.gui.dialogs.specimen import DetailsDialog, SpecimenDialog
from app.gui.pages.specimens.state import SpecimensState
from app.gui.pages.specimens.table import FigureTable
from app.gui.pages.specimens.tree import JobRow, SpecimenTree
from app.gui.shell.saving import with_suffix
from app.gui.shell.status import open_outside
from app.gui.state.pages import PageId
from app.gui.widgets.layout import button, row
from fusion_core.analysis.specimen_figures import shared_settings
from fusion_core.model.specimen import FieldEntry, Job, Specimen


class Actions(QWidget):
    def __init__(self, state: SpecimensState, tree: SpecimenTree, table: FigureTable) -> None:
        super().__init__()
        self._state, self._tree, self._table = state, tree, table
        self.details = button("Details…", self._edit, "Customer, material, treatment and notes")
        self.report = button("Report…", self._report, "One report on the chosen specimens")
        self.export = button("Export…", self._export, "The figures as a CSV file")
        self.menu = menu = QMenu(self)
        self.resume = menu.addAction("Capture more fields of this specimen", self._resume)
        self.alike = menu.addAction("Measure all with this field's settings", self._measure_alike)
        self.refile = menu.addAction("Move to a specimen…", self._move)
        self.add = menu.addAction("Add a copy of a result…", self._add)
        self.folder = menu.addAction("Show the folder", lambda: open_outside(self._folder()))
        more = QPushButton("More")
        more.setMenu(menu)
        self.setLayout(row(self.details, self.report, self.export, more))
        state.changed.connect(self._refresh)
        state.working.busy_changed.connect(self._refresh)
        for view in (tree, table):
            view.itemSelectionChanged.connect(self._refresh)
            view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
            view.addActions(menu.actions())
        self._refresh()

    def _refresh(self) -> None:
        state, specimen, field = self._state, self._specimen(), self._table.chosen_field()
        idle = not state.working.busy
        ready = idle and any(each.fields for each in state.figures or ())
        self.details.setEnabled(bool(specimen or self._job()))
        self.report.setEnabled(ready)
        self.export.setEnabled(ready)
        self.resume.setEnabled(bool(specimen))
        self.alike.setEnabled(ready and bool(field and field.settings))
        self.refile.setEnabled(idle and bool(self._fields()))
        self.add.setEnabled(idle and bool(specimen))
        self.folder.setEnabled(bool(state.chosen))

    def _job(self) -> Job | None:
        """The job of all that is chosen, if there is one."""
        jobs = {each.job for each in self._state.chosen}
        return jobs.pop() if len(jobs) == 1 else None

    def _specimen(self) -> Specimen | None:
        """The one specimen that is chosen, in the table or else in the list, if it has a folder."""
        chosen = self._table.chosen_specimens() or self._state.chosen
        return chosen[0] if len(chosen) == 1 and chosen[0].folder else None

    def _fields(self) -> list[FieldEntry]:
        """Likewise the fields. A whole job is not moved into one specimen."""
        if field := self._table.chosen_field():
            return [field.field]
        if specimens := self._table.chosen_specimens():
            return specimens[0].fields
        rows = [each for each in self._tree.chosen() if not isinstance(each, JobRow)]
        return list(dict.fromkeys(field for each in rows for field in each.matches[0].fields))

    def _folder(self) -> Path:
        """Of the least that holds what is chosen."""
        fields, owner = self._fields(), self._specimen() or self._job()
        if len(fields) == 1:
            return fields[0].folder
        return (owner and owner.folder) or self._state.session.save_root

    def _edit(self) -> None:
        specimen = self._specimen()
        dialog = DetailsDialog(self, specimen.job if specimen else self._job(), specimen)
        dialog.accepted.connect(self._state.reload)
        dialog.accepted.connect(self._state.session.reread)  # the open field's name may be new
        dialog.open()

    def _report(self) -> None:
        from app.gui.dialogs.report import show_report_dialog  # the report's writers load slowly

        state = self._state
        folders = [field.folder for each in state.chosen for field in each.fields]
        show_report_dialog(self, state.session, folders, state.analysis)

    def _export(self) -> None:
        job = self._job()
        start = (job.folder if job else self._state.session.save_root) / self._state.analysis
        if name := QFileDialog.getSaveFileName(self, "Export", f"{start}.csv", "CSV (*.csv)")[0]:
            self._state.export(with_suffix(name, ".csv"))

    def _resume(self) -> None:
        if specimen := self._specimen():
            self._state.session.specimen_chosen.emit(specimen.folder)
            self._state.session.page_wanted.emit(PageId.CAPTURE)

    def _measure_alike(self) -> None:
        if (field := self._table.chosen_field()) and field.settings:
            self._state.measure(shared_settings(self._state.analysis, field.settings))

    def _move(self) -> None:
        fields, job, root = self._fields(), self._job(), self._state.session.save_root
        title = f"Move {fields[0].name if len(fields) == 1 else f'{len(fields)} fields'}"
        dialog = SpecimenDialog(self, title, "Move", root, job.folder if job else None, loose=False)
        dialog.name.setText("" if job else fields[0].sample)
        dialog.chosen.connect(lambda to: self._state.move([f.folder for f in fields], to.folder))
        dialog.open()

    def _add(self) -> None:
        specimen = self._specimen()
        assert specimen and specimen.folder
        if name := QFileDialog.getExistingDirectory(self, "The result to add a copy of"):
            self._state.add_copy(Path(name), specimen.folder)
