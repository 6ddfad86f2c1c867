"""Connecting, confirming, homing and setting up."""

from dataclasses import replace

from PySide6.QtCore import Slot
from PySide6.QtWidgets import QComboBox, QWidget

from app.gui.pages.capture.jog import home_button
from app.gui.pages.capture.parts import Notice
from app.gui.state.devices import Devices
from app.gui.state.tasks import caption
from app.gui.widgets.layout import button, column, label, row
from app.settings.station_file import saved_description
from hardware.drivers.producers import TRIAL_STAMP, may_stamp
from hardware.station_file import SPECIMENS

_SPECIMEN_NAMES = ("Bare-metal coupon", "One pit", "Many pits", "Fracture", "Step of 50 µm")


class StationPanel(QWidget):
    def __init__(self, devices: Devices) -> None:
        super().__init__()
        self._devices = devices
        self.notice = Notice()  # the page shows it above the picture
        self._names = label(role="hint", wrap=True)
        self._stamp = label("This producer may stamp a trial notice.", "warning", wrap=True)
        self._stamp.setToolTip(TRIAL_STAMP)
        self.specimens = QComboBox()
        self.specimens.setToolTip("What lies under the simulated objective")
        self.specimens.addItems([f"Specimen: {name.lower()}" for name in _SPECIMEN_NAMES])
        self.specimens.activated.connect(self._change_specimen)
        self._home = home_button(self, devices)
        buttons = row(
            button("Set up…", self.set_up, "Choose the camera and the stage, and set its limits"),
            button("Reconnect", self.reconnect, "Read the station file and connect again"),
            self._home,
        )
        self.setLayout(column(self._names, self._stamp, self.specimens, buttons))
        devices.changed.connect(self._refresh)

    def reconnect(self) -> None:
        self._devices.open(saved_description)

    def set_up(self) -> None:
        from app.gui.dialogs.setup.wizard import SetupWizard

        if not self._devices.busy:
            SetupWizard(self, self._devices).open()

    @Slot(int)
    def _change_specimen(self, index: int) -> None:
        if state := self._devices.state:
            camera = replace(state.description.camera, specimen=SPECIMENS[index])
            self._devices.open(lambda: replace(state.description, camera=camera))

    @Slot()
    def _refresh(self) -> None:
        devices, state = self._devices, self._devices.state
        self._names.setText(state.names if state else caption(devices.task, "Not connected"))
        self._home.setEnabled(state is not None)
        camera = state.description.camera if state else None
        self._stamp.setVisible(bool(camera and may_stamp(camera.producer or "")))
        self.specimens.setVisible(bool(camera and camera.kind.simulated))
        if camera:
            self.specimens.setCurrentIndex(SPECIMENS.index(camera.specimen))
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
