"""The control for a library of examples: choose it, and teach it a box or a finding."""

from collections import Counter
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QFileDialog

from app.gui.pages.measure.controls import Control
from app.gui.pages.measure.state import MeasureState
from app.gui.shell.status import open_outside
from app.gui.widgets.layout import button, column, label, row
from app.jobs.teaching import CHOOSE_AN_EXAMPLE, add_crop
from fusion_core.analysis.findings import Row
from fusion_core.analysis.parameters import Box, Library
from fusion_core.features.library import Example, list_examples


class LibraryControl(Control):
    is_wide = True

    def __init__(self, parameter: Library, state: MeasureState) -> None:
        super().__init__()
        self._parameter, self._state = parameter, state
        self._worker = state.session.worker(shown=False)
        self._added: list[Example] = []
        self._selected: Row | None = None
        self.folder = state.library_folder(parameter)
        self.folder_name, self.counts = label(wrap=True), label(role="hint", wrap=True)
        self.choose = button("Choose…", self._choose, parameter.help)
        self.browse = button(
            "Open folder", lambda: open_outside(self.folder), "To rename classes or delete examples"
        )
        self.name = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.name.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.name.setCompleter(None)  # type: ignore[arg-type]  # "pit" must not become "pitting"
        if typed := self.name.lineEdit():
            typed.setPlaceholderText("Name, such as scratch")
            typed.returnPressed.connect(self._add)
        self.add = button("Add", self._add, "Keep the box, or the selected defect, under this name")
        self.undo = button("Undo", self._undo, "Take the crop just added out again")
        self.undo.setEnabled(False)
        teaching = self.name, row(self.add, self.undo)
        self.setLayout(
            column(self.folder_name, row(self.choose, self.browse), *teaching, self.counts)
        )
        state.measured.connect(self._count)
        state.selected.connect(self._select)

    def show_setting(self) -> None:
        self.folder = self._state.library_folder(self._parameter)
        self.folder_name.setText(self.folder.name)

    def showEvent(self, event: object) -> None:
        if self._state.shown:
            self._state.refresh()  # the folder may have been edited outside

    def _select(self, entry: Row | None) -> None:
        self._selected = entry

    def _count(self) -> None:
        if self._parameter in self._state.analysis.parameters:
            folder = self._state.library_folder(self._parameter)
            self._worker.submit(lambda _: list_examples(folder), self._show_counts)

    def _show_counts(self, examples: list[Example]) -> None:
        counts = Counter(example.label for example in examples)
        lines = "\n".join(f"{name}: {count}" for name, count in counts.items())
        self.counts.setText(lines or "Put a box on an example, type its name and press Add.")
        self.browse.setEnabled(self.folder.is_dir())
        if list(counts) != [self.name.itemText(index) for index in range(self.name.count())]:
            typed = self.name.currentText()
            self.name.clear()
            self.name.addItems(list(counts))
            self.name.setEditText(typed)

    def _choose(self) -> None:
        title = self._parameter.label
        if folder := QFileDialog.getExistingDirectory(self, title, str(self.folder)):
            self.counts.clear()
            self._state.use_library(self._parameter, Path(folder))

    def _add(self) -> None:
        if not (document := self._state.document):
            return
        settings, parameters = self._state.wanted_settings, self._state.analysis.parameters
        box = next((settings[each.name] for each in parameters if isinstance(each, Box)), None)
        tables = self._state.measurement.findings.tables if self._state.shown else ()
        found = [entry for table in tables for entry in table.rows if entry.crop]
        if found and not box:
            box = next((entry.crop for entry in found if entry is self._selected), None)
            if not box:
                self._state.session.failed.emit(CHOOSE_AN_EXAMPLE)
                return
        what = self.folder, self.name.currentText(), document.result, box
        self._worker.submit(lambda _: add_crop(*what), self._note_added, supersede=False)

    def _note_added(self, example: Example) -> None:
        self._added.append(example)
        self._edited(f"Added the crop to '{example.label}'.")

    def _undo(self) -> None:
        name, path = self._added.pop()
        self.undo.setEnabled(bool(self._added))
        self._worker.submit(
            lambda _: path.unlink(missing_ok=True),
            lambda _: self._edited(f"Took the last crop out of '{name}'."),
            supersede=False,
        )

    def _edited(self, note: str) -> None:
        self.undo.setEnabled(bool(self._added))
        self._state.session.told.emit(note)
        self._state.refresh()
