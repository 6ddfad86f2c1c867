"""The control for a taught setting: choose one, or save the painted strokes as one."""

from pathlib import Path

from PySide6.QtWidgets import QComboBox, QFileDialog, QInputDialog

from app.gui.pages.measure.controls import Control
from app.gui.pages.measure.state import MeasureState
from app.gui.widgets.layout import button, row
from app.jobs.teaching import save_strokes, taught_folders
from fusion_core.analysis.parameters import Examples


class ExamplesControl(Control):
    is_wide = True

    def __init__(self, parameter: Examples, state: MeasureState) -> None:
        super().__init__()
        self._parameter, self._state = parameter, state
        self._worker = state.session.worker(shown=False)
        self.field = QComboBox()
        self.field.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.field.activated.connect(self._take)
        self.save = button("Save…", self._ask_name, "Keep the strokes, for other specimens")
        layout = row(self.field, self.save)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def show_setting(self) -> None:
        settings = self._state.settings
        chosen = settings[self._parameter.name]
        self.field.clear()
        self.field.addItem("None", "")
        for folder in dict.fromkeys(filter(None, [*map(str, taught_folders()), chosen])):
            self.field.addItem(Path(folder).name, folder)
        self.field.addItem("Other folder…")
        self.field.setCurrentIndex(self.field.findData(chosen))
        self.save.setEnabled(any(settings[name] for name in self._parameter.brushes))

    def _take(self) -> None:
        folder = self.field.currentData()
        if folder is None:
            folder = QFileDialog.getExistingDirectory(self, self._parameter.label) or None
        self.show_setting()  # until the choice has been measured
        if folder is not None:
            self._state.edit({self._parameter.name: folder})

    def _ask_name(self) -> None:
        prompt = "Name. Under that of an earlier setting, this picture is added to it."
        usual = Path(self._state.settings[self._parameter.name]).name
        name, is_given = QInputDialog.getText(self, self._parameter.label, prompt, text=usual)
        if is_given and self._state.shown:
            strokes = [self._state.settings[brush] for brush in self._parameter.brushes]
            field = self._state.measurement.field
            self._worker.submit(
                lambda _: save_strokes(name, field, strokes), self._note_saved, supersede=False
            )

    def _note_saved(self, folder: Path) -> None:
        self._state.session.told.emit(f"Saved in {folder}. Choose it for other fields.")
        self.show_setting()
