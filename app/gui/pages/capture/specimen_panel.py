"""The specimen's name and the objective."""

import numpy as np
from PySide6.QtCore import Qt, Signal, Slot
from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from app.gui.state.devices import Devices
from app.gui.widgets.layout import button, column, form, label, row
from app.gui.widgets.objective_picker import ObjectivePicker
from app.settings.objectives import all_objectives, save_objectives
from hardware.objective import Objective
from hardware.station import Station


class SpecimenPanel(QWidget):
    renewed = Signal()  # another specimen or objective, so the range no longer holds

    def __init__(self, devices: Devices) -> None:
        super().__init__()
        self._devices = devices
        self.name = QLineEdit(placeholderText="Sample name")
        self.name.setToolTip("Goes into the folder's name and the report")
        self.picker = ObjectivePicker(self._picture)
        self.picker.changed.connect(self._mount)
        new = button("New…", self.ask_for_new, "New specimen: name it, and clear top and bottom")
        self._layout = column(row(self.name, new), self.picker)
        self.setLayout(self._layout)
        devices.connected.connect(self._on_connect)

    def ask_for_new(self) -> None:
        """The dialog borrows the picker, so that there is only one choice of objective."""
        dialog = QDialog(self)
        dialog.setWindowTitle("New specimen")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        name, begin = QLineEdit(), button("Begin", dialog.accept, role="primary")
        begin.setDefault(True)
        hint = label("Top and bottom will be cleared. Focus on the new specimen by hand.", "hint")
        fields = form({"Name": name, "Objective": self.picker})
        buttons = row(None, button("Cancel", dialog.reject), begin)
        dialog.setLayout(column(fields, hint, buttons, margin=14))
        dialog.finished.connect(lambda _: self._layout.addWidget(self.picker))
        dialog.accepted.connect(lambda: self._begin(name.text()))
        dialog.open()

    def _begin(self, name: str) -> None:
        self.name.setText(name)
        self._devices.do(Station.change_specimen)
        self.renewed.emit()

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
