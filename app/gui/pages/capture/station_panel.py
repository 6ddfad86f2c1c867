"""Connecting, confirming, homing and setting up."""

from dataclasses import replace
from datetime import datetime

from PySide6.QtCore import Slot
from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from app.gui.pages.capture.jog import home_button
from app.gui.pages.capture.parts import Notice
from app.gui.state.devices import Devices, State
from app.gui.state.session import Session
from app.gui.state.tasks import Task, caption
from app.gui.widgets.layout import button, column, label, row
from app.jobs.diagnosing import save_diagnostics
from app.jobs.setting_up import showing, with_simulated_xy
from app.settings.station_file import saved_description
from hardware.drivers.producers import TRIAL_STAMP, may_stamp
from hardware.station_file import SPECIMENS, default_description, no_motor

_SPECIMEN_NAMES = (
    "Bare-metal coupon",
    "Blackened pits",
    "One pit",
    "Many pits",
    "Fracture",
    "Step of 50 µm",
    "Flat",
    "Etched grains",
    "Porous alloy",
    "Vickers indents",
    "Coating",
)
_LARGE_COUPON = len(SPECIMENS)  # its place in the list; it comes with a simulated XY stage


class StationPanel(QWidget):
    def __init__(self, session: Session, devices: Devices) -> None:
        super().__init__()
        self._session, self._devices = session, devices
        self.notice = Notice()  # the page shows it above the picture
        self._names = label(role="hint", wrap=True)
        self._stamp = label("This producer may stamp a trial notice.", "warning", wrap=True)
        self._stamp.setToolTip(TRIAL_STAMP)
        self.specimens = QComboBox()
        self.specimens.setToolTip("What lies under the simulated objective")
        self.specimens.addItems([f"Specimen: {name.lower()}" for name in _SPECIMEN_NAMES])
        self.specimens.activated.connect(self._change_specimen)
        self.no_motor = QCheckBox("Rehearse with no motor")
        self.no_motor.setToolTip("Focus the simulator with a knob, until you reconnect")
        self.no_motor.clicked.connect(self._change_motor)
        self._home = home_button(self, devices)
        buttons = row(
            button("Set up…", self.set_up, "Choose the camera and the stage, and set its limits"),
            button("Reconnect", self.reconnect, "Read the station file and connect again"),
            self._home,
        )
        tip = (
            "Save the log, the station file and the devices' replies in one file, with no pictures"
        )
        diagnostics = button("Save diagnostics", self._save_diagnostics, tip)
        self.setLayout(
            column(self._names, self._stamp, self.specimens, self.no_motor, buttons, diagnostics)
        )
        devices.changed.connect(self._refresh)

    def reconnect(self) -> None:
        self._devices.open(saved_description)

    def set_up(self) -> None:
        from app.gui.dialogs.setup.wizard import SetupWizard

        if not self._devices.busy:
            SetupWizard(self, self._devices).open()

    def _save_diagnostics(self) -> None:
        path = self._session.save_root / f"diagnostics_{datetime.now():%Y-%m-%d_%H%M%S}.zip"

        def saved(_: None) -> None:
            self.reconnect()
            self._session.told.emit(f"Saved {path}.")

        self._devices.without_station(lambda: save_diagnostics(path), saved, Task.DIAGNOSING)

    @Slot(int)
    def _change_specimen(self, index: int) -> None:
        if not (state := self._devices.state):
            return
        if index == _LARGE_COUPON:
            wanted = with_simulated_xy(state.description)
        else:
            wanted = showing(state.description, SPECIMENS[index])
            wanted = replace(wanted, xy=None) if state.is_simulated else wanted
        self._devices.open(lambda: wanted)

    @Slot(bool)
    def _change_motor(self, has_none: bool) -> None:
        if state := self._devices.state:
            stage = no_motor() if has_none else default_description().stage
            self._devices.open(lambda: replace(state.description, stage=stage, xy=None))

    def _show_specimen(self, state: State) -> None:
        specimen = state.description.camera.specimen
        if not state.is_simulated:
            self.specimens.removeItem(_LARGE_COUPON)
        elif self.specimens.count() == _LARGE_COUPON:
            self.specimens.addItem("Specimen: large coupon, on an XY stage")
        is_large = state.is_simulated and state.place and specimen == "coupon"
        self.specimens.setCurrentIndex(_LARGE_COUPON if is_large else SPECIMENS.index(specimen))

    @Slot()
    def _refresh(self) -> None:
        devices, state = self._devices, self._devices.state
        self._names.setText(state.names if state else caption(devices.task, "Not connected"))
        self._home.setEnabled(state is not None)
        camera = state.description.camera if state else None
        self._stamp.setVisible(bool(camera and may_stamp(camera.producer or "")))
        self.specimens.setVisible(bool(camera and camera.kind.simulated))
        self.no_motor.setVisible(bool(state and state.is_simulated))
        if state:
            self._show_specimen(state)
            self._home.setVisible(devices.has_motor)
            self.no_motor.setChecked(not devices.has_motor)
        if devices.task or devices.setting_up or (state and state.confirmed):
            self.notice.withdraw()
        elif state is None:
            answers = {"Reconnect": self.reconnect, "Set up…": self.set_up}
            self.notice.tell(f"Not connected. {devices.fault}", answers, alarming=True)
        elif state.alarm:
            self.notice.tell(
                f"The stage controller reports {state.alarm}. Remove its cause first.",
                {"Clear alarm": lambda: devices.do(lambda now: now.axis.stage.clear_alarm())},
                alarming=True,
            )
        else:
            self.notice.tell(
                f"{state.question} {state.warning or 'Is that right?'}",
                {"Position and limits are right": lambda: devices.do(lambda now: now.confirm())},
                alarming=bool(state.warning),
            )
