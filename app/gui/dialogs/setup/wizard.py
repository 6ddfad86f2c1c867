"""Leads through the steps. The station file is written only at the end."""

from dataclasses import replace

from PySide6.QtCore import Qt, Slot
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QCheckBox, QDialog, QWidget

from app.failures import explain
from app.gui.dialogs.setup.choose import Choose
from app.gui.dialogs.setup.steps import Direction, Limits, Picture, Scale, Step
from app.gui.dialogs.setup.xy_steps import XYDirection, XYLimits
from app.gui.state.devices import Devices
from app.gui.widgets.layout import button, column, label, row
from app.jobs.setting_up import for_rehearsal, for_trial_move, showing
from app.settings.positions import remember_position
from app.settings.station_file import save_description, saved_description
from fusion_core.errors import InputError
from hardware.errors import Refused
from hardware.station import Station
from hardware.station_file import Description, default_description

_Z_STEPS = (Direction, Limits, Scale)
_XY_STEPS = (XYDirection, XYLimits)
_REHEARSAL = (
    "This is a rehearsal on the simulated stage: its direction, limits and scale are not saved. "
    "Its trial move goes apart, and for the Z scale the camera shows a step of 50 µm."
)


def _is_rehearsal(station: Description) -> bool:
    return station.stage.kind.simulated or station.is_simulated


def _remember_positions(station: Station) -> None:
    for axis in station.axes:
        remember_position(axis)


class SetupWizard(QDialog):
    def __init__(self, parent: QWidget, devices: Devices) -> None:
        super().__init__(parent.window())
        self.setWindowTitle("Set up the station")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(900, 600)
        self._devices, self._closed = devices, False
        devices.setting_up = True
        try:
            self._description = saved_description()
        except Refused:  # a damaged file is one reason to set up again
            self._description = default_description()
        self.choose = Choose(devices, self._description)
        self.step: Step | None = None
        self._title, self.message = label(role="title"), label(role="warning", wrap=True)
        self._simulated = self._description  # as chosen in the first step, before any rehearsal
        self._rehearsal = label(_REHEARSAL, "hint", wrap=True)
        self.keep = QCheckBox()
        self._back = button("Start again", self._start_again)
        self.next_button = button("Next", self._next, role="primary")
        stop = button("Stop", devices.stop, "Halt the stage (Escape)", "danger")
        buttons = row(stop, None, button("Cancel", self.reject), self._back, self.next_button)
        self._layout = column(
            self._title, self.choose, self._rehearsal, self.keep, self.message, buttons, margin=14
        )
        self._layout.setStretch(1, 1)
        self.setLayout(self._layout)
        QShortcut(QKeySequence("Escape"), self, devices.stop)
        devices.failed.connect(self.message.setText)
        devices.changed.connect(self._refresh)
        for controller in (self.choose.controller, self.choose.xy.controller):
            controller.currentIndexChanged.connect(self._show_title)
        self._show(None)

    def done(self, result: int) -> None:
        """Whether finished or cancelled, go back to the station that the file describes."""
        if not self._closed:
            self._closed = True
            self._devices.stop()
            self._devices.setting_up = False
            self._devices.open(saved_description)
        super().done(result)

    @property
    def _steps(self) -> tuple[type[Step], ...]:
        """Those after the first."""
        if not self.choose.has_motor:
            return (Picture,)
        return (*_Z_STEPS, *_XY_STEPS) if self.choose.xy.is_chosen else _Z_STEPS

    @property
    def _number(self) -> int:
        return self._steps.index(type(self.step)) + 1 if self.step else 0

    def _start_again(self) -> None:
        self._devices.stop()
        self._show(None)

    def _next(self) -> None:
        self.message.clear()
        try:
            chosen = (self.step or self.choose).description()
        except (Refused, InputError) as refusal:
            self.message.setText(str(refusal))
            return
        if not self.step and _is_rehearsal(chosen):
            self._simulated, chosen = chosen, for_rehearsal(chosen)
        self._description = chosen
        if self._number == len(self._steps):
            self._devices.open(lambda: chosen, lambda: self._finish(chosen))
            return
        kind = self._steps[self._number]
        if kind in _XY_STEPS:
            chosen = showing(chosen, "coupon")  # the one simulated specimen that moves sideways
        trial = chosen if self.step else replace(chosen, stage=for_trial_move(chosen.stage))
        self._devices.open(
            lambda: trial,
            lambda: None if self._closed else self._show(kind(self._devices, chosen)),
        )

    def _finish(self, description: Description) -> None:
        if self._closed:
            return
        try:
            if not _is_rehearsal(description):
                save_description(description)
            elif self.keep.isChecked():
                save_description(self._simulated)
        except OSError as error:
            self.message.setText(explain(error))
            return
        self._devices.do(_remember_positions)
        self.accept()

    def _show(self, step: Step | None) -> None:
        if self.step:
            self.step.hide()
            self.step.deleteLater()
        self.step = step
        self.choose.setVisible(step is None)
        if step:
            self._layout.insertWidget(1, step, 1)
        self._show_title()
        is_last = self._number == len(self._steps)
        self.next_button.setText("Finish" if is_last else "Next")
        rehearsing = step is not None and _is_rehearsal(self._description)
        has_motor = self._description.has_motor
        self._rehearsal.setVisible(rehearsing and has_motor)
        stage = "the simulated stage" if has_motor else "no motor"
        self.keep.setText(f"Replace my station with this camera and {stage}")
        self.keep.setVisible(rehearsing and is_last)
        self._back.setVisible(step is not None)

    @Slot()
    def _show_title(self) -> None:
        title = self.step.title if self.step else "Camera and stage"
        self._title.setText(f"{self._number + 1} of {len(self._steps) + 1}: {title}")

    @Slot()
    def _refresh(self) -> None:
        self.next_button.setEnabled(not self._devices.busy)
        if self.step and not self._devices.state and not self._devices.busy:
            self._show(None)  # after a fault, the positions taken so far cannot be trusted
