"""The Defects page's controls."""

from collections import Counter
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFileDialog, QWidget

from app.gui.shell.status import open_outside
from app.gui.state.session import Session
from app.gui.widgets.layout import Fold, button, column, label, row, side_panel
from app.gui.widgets.parameter_form import ParameterForm
from app.jobs.defects import Study
from app.settings.folders import captures_folder
from fusion_core.features.classifier import PARAMETERS

_LIBRARY_KEY = "defects/library"


class DefectsPanel(QWidget):
    asked = Signal()
    added = Signal()
    undone = Signal()
    library_changed = Signal()  # another folder, or other settings

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.crop = QComboBox()
        self.crop.setToolTip("The box to use; moving a box also chooses it")
        self.ask = button("What is this?", self.asked.emit, "Find the nearest examples", "primary")
        self.name = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.name.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.name.setCompleter(None)  # type: ignore[arg-type]  # "pit" must not become "pitting"
        if typed := self.name.lineEdit():
            typed.setPlaceholderText("Name, such as scratch")
            typed.returnPressed.connect(self.added)
        self.add = button("Add", self.added.emit, "Keep this crop in the library under this name")
        self.undo = button("Undo", self.undone.emit, "Take the crop just added out again")
        self.undo.setEnabled(False)
        self.folder_name, self.counts = label(wrap=True), label(role="hint", wrap=True)
        self.notes = label(role="warning", wrap=True)
        self.form = ParameterForm()
        self.form.show_values(PARAMETERS, {})
        self.form.edited.connect(self.library_changed)
        choose = button(
            "Choose…", self._choose, "A folder with a subfolder of crops for each class"
        )
        self.browse = button(
            "Open folder", lambda: open_outside(self.folder), "To rename classes or delete examples"
        )
        self.setLayout(
            column(
                side_panel(
                    label("Crop", "heading"),
                    self.crop,
                    self.ask,
                    label("Teach the library", "heading"),
                    self.name,
                    row(self.add, self.undo),
                    label("Library", "heading"),
                    self.folder_name,
                    row(choose, self.browse),
                    self.notes,
                    self.counts,
                    Fold("Expert settings", self.form),
                    None,
                )
            )
        )
        self.setFixedWidth(300)

    @property
    def folder(self) -> Path:
        chosen = self._session.settings.value(_LIBRARY_KEY)
        return Path(str(chosen)) if chosen else captures_folder() / "Defect library"

    def use_library(self, folder: Path) -> None:
        self._session.settings.setValue(_LIBRARY_KEY, str(folder))
        self.library_changed.emit()

    def show_study(self, study: Study) -> None:
        counts = Counter(example.label for example in study.examples)
        self.folder_name.setText(self.folder.name)
        self.browse.setEnabled(self.folder.is_dir())
        self.counts.setText("\n".join(f"{name}: {count}" for name, count in counts.items()))
        self.notes.setText("\n".join(study.notes))
        self.notes.setVisible(bool(study.notes))
        if list(counts) != [self.name.itemText(index) for index in range(self.name.count())]:
            typed = self.name.currentText()
            self.name.clear()
            self.name.addItems(list(counts))
            self.name.setEditText(typed)

    def _choose(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Defect library", str(self.folder)):
            self.use_library(Path(folder))
