"""File > Stitch: choose the tiles, and give what their files do not say."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QWidget

from app.failures import explain
from app.gui.shell import opening
from app.gui.state.mosaics import show_mosaic
from app.gui.state.session import Session
from app.gui.widgets.direction_box import DirectionBox
from app.gui.widgets.layout import button, column, form, label, row
from app.gui.widgets.optional_number import OptionalNumber
from app.jobs.stitching import kinds_of, stitch_and_save
from app.settings.folders import new_folder
from fusion_core.files.stored import readable
from fusion_core.model.calibration import Calibration
from fusion_core.mosaic.tile import Kind

_HINT = "Choose overlapping pictures, stacks or results, in any order."
_TABLES = "Tables (*.csv *.tsv *.txt);;All files (*)"


class StitchDialog(QDialog):
    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self.setWindowTitle("Stitch")
        self._session, self._reading = session, session.worker(shown=False)
        self._paths: Sequence[Path] = ()
        self.facts, self.error = label(_HINT, wrap=True), label(role="warning", wrap=True)
        self.positions = QLineEdit(placeholderText="None: the overlaps tell")
        self.positions.setToolTip("A table of name, x and y. Blank or repetitive tiles need one.")
        self.positions.setClearButtonEnabled(True)
        self.pixel = OptionalNumber(6, "µm", "Without it, lengths are in pixels")
        self.step = OptionalNumber(6, "µm", "Without it, heights are in frames")
        self.direction = DirectionBox("unknown")
        folder = button("Folder…", self._choose_folder, "All the tiles in one folder")
        self._form = form(
            {
                "Tiles": row(folder, button("Files…", self._choose_files), None),
                "Positions": row(self.positions, button("Choose…", self._choose_positions)),
                "Pixel size": self.pixel,
                "Z step": self.step,
                "Frames run": self.direction,
            }
        )
        self.go = button("Stitch", self.accept, role="primary")
        self.go.setDefault(True)
        buttons = row(None, button("Cancel", self.reject), self.go)
        self.setLayout(column(self.facts, self._form, self.error, None, buttons, margin=12))
        self.resize(520, 260)
        self._ask_for([])

    def look_at(self, paths: Sequence[Path]) -> None:
        self._paths = paths
        self.facts.setText("Reading…")
        self.error.clear()
        self.positions.clear()
        self._ask_for([])
        self._reading.submit(partial(kinds_of, paths), self._show, self._refuse)

    def accept(self) -> None:
        for field in (self.pixel, self.step):
            field.interpretText()
        scale = Calibration(self.pixel.number(), self.step.number(), self.direction.bottom_up())
        table = self.positions.text().strip().strip('"')  # as Windows copies a path
        folder = new_folder(self._session.save_root, self._name())
        positions = Path(table) if table else None
        stitch = partial(stitch_and_save, self._paths, folder, scale=scale, positions=positions)
        self._session.opening.emit()
        show_mosaic(self._session, folder, stitch)
        super().accept()

    def _name(self) -> str:
        first = self._paths[0].absolute()
        return readable((first if len(self._paths) == 1 else first.parent).name)

    def _show(self, kinds: Sequence[Kind]) -> None:
        rows, columns = kinds[0].shape[:2]
        heights = "with" if kinds[0].has_heights else "without"
        self.facts.setText(
            f"{self._name()}: {len(kinds)} tiles of {columns} × {rows} pixels, {heights} heights."
        )
        self._ask_for(kinds)

    def _refuse(self, error: Exception) -> None:
        self.facts.setText(_HINT)
        self.error.setText(explain(error))

    def _ask_for(self, kinds: Sequence[Kind]) -> None:
        """Only for what some tile lacks. What was typed for other tiles is forgotten."""
        self.pixel.setValue(0)
        self.step.setValue(0)
        self.direction.show_direction(None)
        in_z = [kind.calibration for kind in kinds if kind.has_heights]
        self._form.setRowVisible(self.pixel, any(not kind.calibration.pixel_um for kind in kinds))
        self._form.setRowVisible(self.step, any(not scale.step_um for scale in in_z))
        self._form.setRowVisible(self.direction, any(scale.bottom_up is None for scale in in_z))
        self.go.setEnabled(bool(kinds))

    def _choose_folder(self) -> None:
        start = opening.last_folder(self._session)
        if name := QFileDialog.getExistingDirectory(self, "The folder of tiles", start):
            self.look_at([Path(name)])

    def _choose_files(self) -> None:
        start = opening.last_folder(self._session)
        if names := QFileDialog.getOpenFileNames(self, "The tiles", start, opening.STACK_FILES)[0]:
            self.look_at([Path(name) for name in names])

    def _choose_positions(self) -> None:
        start = str(self._paths[0].parent) if self._paths else opening.last_folder(self._session)
        if name := QFileDialog.getOpenFileName(self, "The tiles' positions", start, _TABLES)[0]:
            self.positions.setText(name)


def show_stitch_dialog(window: QWidget, session: Session) -> None:
    """It keeps its choices, so that after a refusal only the missing part need be added."""
    (window.findChild(StitchDialog) or StitchDialog(window, session)).open()
