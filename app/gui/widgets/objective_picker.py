"""Choose, add, calibrate and remove objectives."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QMenu, QMessageBox, QPushButton, QWidget

from app.failures import explain
from app.gui.dialogs.objective import ObjectiveDialog
from app.gui.widgets.layout import column, label, row
from app.settings.checks import forget_objective
from app.settings.objectives import Objectives, load_objectives, save_objectives
from fusion_core.errors import InputError
from hardware.objective import Objective


class ObjectivePicker(QWidget):
    changed = Signal()

    def __init__(self, picture: Callable[[], np.ndarray | None], at_station: bool = True) -> None:
        """`picture` gives the full-size frame to calibrate on, if there is one.

        Unless `at_station`, choosing an objective leaves the one in use as it is.
        """
        super().__init__()
        self._picture, self._at_station = picture, at_station
        self._objectives, self._fixed = Objectives(), False
        self.combo = QComboBox(placeholderText="No objective chosen", minimumContentsLength=8)
        self.combo.setSizeAdjustPolicy(
            self.combo.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.combo.activated.connect(self._choose)
        self.edit = QPushButton("Edit", autoDefault=False)
        self.edit.setToolTip("Add or calibrate an objective")
        self.edit.setMenu(menu := QMenu(self.edit))
        self.add = menu.addAction("New objective…", lambda: self._open_dialog(None))
        self.calibrate = menu.addAction("Calibrate…", lambda: self._open_dialog(self.objective()))
        self.remove = menu.addAction("Remove…", self._remove)
        self.facts = label(role="hint", wrap=True)
        line = row(self.combo, self.edit)
        line.setStretch(0, 1)
        self.setLayout(column(line, self.facts))
        self._reload()

    def objective(self) -> Objective | None:
        return self._objectives.current

    def set_fixed(self, objective: Objective | None) -> None:
        """Show only this one, as for the simulator. None brings back the user's own."""
        self._fixed = objective is not None
        if objective:
            self._show(Objectives((objective,), objective.name))
        else:
            self._reload()

    def showEvent(self, event: object) -> None:
        if not self._fixed:
            self._reload()  # another picker may have changed the list

    def _reload(self) -> None:
        try:
            stored = load_objectives()
        except InputError as error:
            self._show(Objectives())
            self.facts.setText(explain(error))
            return
        self._show(stored if self._at_station else replace(stored, in_use=self._objectives.in_use))

    def _show(self, objectives: Objectives) -> None:
        before, self._objectives = self.objective(), objectives
        current = objectives.current
        self.combo.clear()
        self.combo.addItems([each.name for each in objectives.known])
        self.combo.setCurrentIndex(objectives.known.index(current) if current else -1)
        self.edit.setVisible(not self._fixed)
        self.calibrate.setEnabled(current is not None)
        self.remove.setEnabled(current is not None)
        self.facts.setText(
            _describe(current) if current else "Edit adds and calibrates objectives."
        )
        if current != before:
            self.changed.emit()

    def _store(self, change: Callable[[Objectives], Objectives]) -> None:
        stored = load_objectives()
        new = change(stored)
        save_objectives(new if self._at_station else replace(new, in_use=stored.in_use))
        self._show(new)

    def _choose(self, index: int) -> None:
        if not self._fixed:
            name = self._objectives.known[index].name
            self._store(lambda stored: replace(stored, in_use=name))

    def _open_dialog(self, old: Objective | None) -> None:
        def keep(new: Objective) -> None:
            self._store(lambda stored: stored.adding(new, old.name if old else None))

        ObjectiveDialog(self, old, self._picture(), keep).open()

    def _remove(self) -> None:
        name = self.combo.currentText()
        question = "Remove this objective and its calibration? Results keep theirs."
        if QMessageBox.question(self, name, question) == QMessageBox.StandardButton.Yes:
            self._store(lambda stored: replace(stored.without(name), in_use=None))
            forget_objective(name)


def _describe(objective: Objective) -> str:
    pixel = f"{objective.pixel_um:.4g} µm a pixel" if objective.pixel_um else "Not calibrated"
    depth_um = objective.depth_of_field_um
    return f"{pixel}; depth of field {depth_um:g} µm" if depth_um else pixel
