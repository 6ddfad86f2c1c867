"""The specimen that captures go into, and the objective."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import Signal, Slot
from PySide6.QtWidgets import QLineEdit, QWidget

from app.gui.dialogs.specimen import SpecimenDialog
from app.gui.state.devices import Devices
from app.gui.state.session import Session
from app.gui.widgets.layout import button, column, label, row
from app.gui.widgets.objective_picker import ObjectivePicker
from app.jobs.filing import Destination
from app.settings.objectives import all_objectives, save_objectives
from fusion_core.errors import InputError
from fusion_core.files.specimens import read_specimen
from hardware.objective import Objective
from hardware.station import Station

_KEYS = ("capture/sample", "capture/specimen", "capture/job")  # of a `Destination`'s fields


class SpecimenPanel(QWidget):
    renewed = Signal()  # another specimen or objective, so the range no longer holds

    def __init__(self, session: Session, devices: Devices) -> None:
        super().__init__()
        self._session, self._devices = session, devices
        self.name = QLineEdit(placeholderText="Sample name")
        self.name.setToolTip("Goes into the folder's name and the report")
        self.job = label(role="hint", wrap=True)
        self.picker = ObjectivePicker(self._picture)
        self.picker.changed.connect(self._mount)
        new = button("New…", self.ask_for_new, "New specimen: name it, and clear top and bottom")
        self._layout = column(row(self.name, new), self.job, self.picker)
        self.setLayout(self._layout)
        devices.connected.connect(self._on_connect)
        session.specimen_chosen.connect(self._resume)
        sample, folder, job = (str(session.settings.value(key, "")) for key in _KEYS)
        self._show(Destination(sample, Path(folder) if folder else None, job))

    def destination(self) -> Destination:
        """Raises `InputError` if the specimen's folder is gone, rather than capture elsewhere."""
        if not self.refresh():
            raise InputError(
                f"The folder {self._current.folder} is gone; press New… to choose the specimen."
            )
        return self._current

    def refresh(self) -> bool:
        """Follow new names, of the specimen or of its folders. Whether it is still there."""
        typed = replace(self._current, sample=self.name.text().strip())
        if found := typed.found(self._session.save_root):
            self._show(found)
        return bool(found)

    def remember(self) -> None:
        values = self.name.text(), str(self._current.folder or ""), self._current.job
        for key, value in zip(_KEYS, values, strict=True):
            self._session.settings.setValue(key, value)

    def ask_for_new(self) -> None:
        """The dialog borrows the picker, so that there is only one choice of objective."""
        self.refresh()
        root, job = self._session.save_root, self._current.folder and self._current.folder.parent
        dialog = SpecimenDialog(self, "New specimen", "Begin", root, job, loose=True)
        hint = "Top and bottom will be cleared. Focus on the new specimen by hand."
        dialog.rows.addRow("Objective", self.picker)
        dialog.rows.addRow(label(hint, "hint", wrap=True))
        dialog.finished.connect(lambda _: self._layout.addWidget(self.picker))
        dialog.chosen.connect(self._begin)
        dialog.open()

    @Slot(Path)
    def _resume(self, folder: Path) -> None:
        self._begin(Destination.of(read_specimen(folder)))

    @Slot(object)
    def _begin(self, destination: Destination) -> None:
        self._show(destination)
        self.remember()
        self._devices.do(Station.change_specimen)
        self.renewed.emit()

    def _show(self, destination: Destination) -> None:
        self._current = destination
        self.name.setText(destination.sample)
        self.name.setReadOnly(destination.folder is not None)  # Details renames a job's specimen
        self.job.setText(f"Job: {destination.job}")
        self.job.setVisible(bool(destination.job))

    def _picture(self) -> np.ndarray | None:
        return self._devices.view.image if self._devices.view else None

    @Slot()
    def _on_connect(self) -> None:
        if state := self._devices.state:
            if state.description.objectives:
                save_objectives(all_objectives(state.description))
            simulated = state.description.camera.kind.simulated
            self.picker.set_fixed(state.objective if simulated else None)
            self._mount()

    @Slot()
    def _mount(self) -> None:
        objective, state = self.picker.objective() or Objective(), self._devices.state
        if state and objective != state.objective:
            self._devices.do(lambda station: station.mount(objective))
            if objective.name != state.objective.name:
                self.renewed.emit()
