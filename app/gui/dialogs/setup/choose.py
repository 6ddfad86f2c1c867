"""The first step: which camera and which controller."""

from dataclasses import replace

from PySide6.QtCore import Slot
from PySide6.QtWidgets import QComboBox, QFileDialog, QLayout, QWidget

from app.gui.dialogs.setup.choose_xy import ChooseXY
from app.gui.dialogs.setup.fields import editable, port_field, usual_field
from app.gui.pages.capture.parts import OptionalField
from app.gui.state.devices import Devices
from app.gui.state.tasks import Task
from app.gui.widgets.layout import NumberField, button, column, form, label, row
from app.jobs.setting_up import NO_LIMIT_UM
from hardware.drivers import CAMERAS, STAGES
from hardware.drivers.producers import TRIAL_STAMP, find_producers, may_stamp
from hardware.errors import Refused
from hardware.station import find_cameras
from hardware.station_file import (
    LAST_INDEX,
    CameraSetup,
    Description,
    StageSetup,
    default_description,
    no_motor,
)

_CONTROLLERS = [(driver, model) for driver, kind in STAGES.items() for model in kind.titles]
_USB = 1  # its place among the types of camera


def _driver_with(key: str) -> str:
    return next(name for name, kind in CAMERAS.items() if kind.named_by == key)


def _identity(camera: CameraSetup) -> tuple[object, ...]:
    return camera.driver, camera.producer, camera.serial, camera.index or 0


class Choose(QWidget):
    def __init__(self, devices: Devices, old: Description) -> None:
        super().__init__()
        self._devices, self._old = devices, old
        self.kind = QComboBox()
        self.kind.addItems(["GenICam, through a producer", "USB (UVC)"])
        self.index = NumberField(0, LAST_INDEX, 0)
        self.index.setToolTip("0 is the first, and may be a built-in one. Try the next if so")
        self.producer = editable(list(map(str, find_producers())), "None: the simulated camera")
        self.serial = editable([], "Serial number; not needed with one camera")
        self.controller = QComboBox()
        self.controller.addItems([STAGES[driver].titles[model] for driver, model in _CONTROLLERS])
        self.port = port_field()
        self.baud = usual_field(1e6, "Usually 9600 for SCX11, 115200 for Modbus")
        self.address = usual_field(247, "Usually none for SCX11, 1 for Modbus")
        self.xy = ChooseXY(old.xy)
        self.scale = OptionalField(0, 1e6, 6, "µm", "1000 for a controller that counts in mm")
        self.resolution = OptionalField(0, 100, 6, "µm", "Not set: 0.001 units, or one Modbus step")
        self._stamp = label(role="warning", wrap=True)
        self.producer.currentTextChanged.connect(self._warn)
        find = button("Find cameras", self._find, "Ask the producer, which searches the network")
        camera = {
            "Producer (.cti)": row(self.producer, button("Browse…", self._browse)),
            "Camera": row(self.serial, find),
        }
        for line in camera.values():
            line.setStretch(0, 1)
        self._genicam_rows = list(camera.values())
        stage: dict[str, QWidget | QLayout] = {
            "Port": self.port,
            "Baud rate, address": row(self.baud, self.address),
            "Travel per controller unit": self.scale,
            "Smallest step (optional)": self.resolution,
        }
        hint = (
            "A unit is one motor step on Modbus. On an SCX11 it is what the controller was set to "
            "count in, often a millimetre, which is 1000 µm."
        )
        self._motor_rows = [*stage.values(), *self.xy.rows.values()]
        usb = {"Camera type": self.kind, "Camera number": self.index}
        self._form = form({**usb, **camera, "Controller": self.controller, **stage, **self.xy.rows})
        self._hint = label(hint, "hint", True)
        self.setLayout(column(self._form, self._hint, self._stamp, None))
        self._fill(old)
        for choice in (self.kind, self.controller):
            choice.currentIndexChanged.connect(self._show_rows)
        self._show_rows()

    @property
    def has_motor(self) -> bool:
        return STAGES[_CONTROLLERS[self.controller.currentIndex()][0]].has_motor

    def description(self) -> Description:
        """With no limits yet. What the dialog does not ask is kept from the old station."""
        old, camera = self._old, self._camera()
        if _identity(camera) == _identity(old.camera):
            camera = old.camera
        if not self.has_motor:
            return replace(old, camera=camera, stage=no_motor(), xy=None)
        driver, model = _CONTROLLERS[self.controller.currentIndex()]
        xy = self.xy.setups()
        if xy and xy[0].kind.simulated != STAGES[driver].simulated:
            raise Refused("The focus drive and the XY stage must both be real, or both simulated.")
        if STAGES[driver].simulated:
            return replace(old, camera=camera, stage=default_description().stage, xy=xy)
        port, scale = self.port.currentText().strip(), self.scale.number()
        if not port or scale is None:
            raise Refused("Give the port, and the travel per controller unit.")
        stage = replace(
            old.stage if old.stage.driver == driver else StageSetup(driver, 1, 0, 1, port),
            um_per_unit=scale,
            min_um=-NO_LIMIT_UM,
            max_um=NO_LIMIT_UM,
            port=port,
            model=model,
            baud=int(self.baud.value()) or None,
            address=int(self.address.value()) or None,
            resolution_um=self.resolution.number(),
        )
        return replace(old, camera=camera, stage=stage, xy=xy)

    def _camera(self) -> CameraSetup:
        if self.kind.currentIndex() == _USB:
            return CameraSetup(_driver_with("index"), index=int(self.index.value()))
        producer = self.producer.currentText().strip().strip('"')
        if not producer:
            return default_description().camera
        serial = self.serial.currentText().strip() or None
        return CameraSetup(_driver_with("producer"), producer, serial)

    @Slot()
    def _show_rows(self) -> None:
        is_usb = self.kind.currentIndex() == _USB
        self._form.setRowVisible(self.index, is_usb)
        for line in self._genicam_rows:
            self._form.setRowVisible(line, not is_usb)
        for field in self._motor_rows:
            self._form.setRowVisible(field, self.has_motor)
        if not self.has_motor:
            self.xy.controller.setCurrentIndex(0)
        self._hint.setVisible(self.has_motor)
        self._stamp.setVisible(not is_usb)

    def _fill(self, old: Description) -> None:
        if old.camera.kind.named_by == "index":
            self.kind.setCurrentIndex(_USB)
            self.index.setValue(old.camera.index or 0)
        if not old.has_motor:
            self.controller.setCurrentIndex(_CONTROLLERS.index((old.stage.driver, None)))
        if old.camera.producer:
            self.producer.setCurrentText(old.camera.producer)
            self.serial.setCurrentText(old.camera.serial or "")
        if (stage := old.stage).port:
            self.controller.setCurrentIndex(_CONTROLLERS.index((stage.driver, stage.model_in_use)))
            self.port.setCurrentText(stage.port)
            self.baud.set_number(stage.baud)
            self.address.set_number(stage.address)
            self.scale.set_number(abs(stage.um_per_unit))
            self.resolution.set_number(stage.resolution_um)
        self._warn(self.producer.currentText())

    @Slot(str)
    def _warn(self, producer: str) -> None:
        self._stamp.setText(TRIAL_STAMP if may_stamp(producer) else "")

    def _browse(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "GenTL producer", "", "Producers (*.cti)")[0]:
            self.producer.setCurrentText(path)

    def _find(self) -> None:
        setup = self._camera()

        def job() -> dict[str, str]:
            cameras = find_cameras(setup)
            if not cameras:
                raise Refused(
                    "No camera was found; check the producer, the cable and the firewall."
                )
            return cameras

        def found(cameras: dict[str, str]) -> None:
            self.serial.clear()
            self.serial.addItems(list(cameras))
            self.serial.setToolTip("\n".join(f"{key}: {model}" for key, model in cameras.items()))

        self._devices.without_station(job, found, Task.FINDING_CAMERAS)
