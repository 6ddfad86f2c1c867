"""Focusing by hand."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Slot
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from app.gui.pages.capture.parts import SharpnessMeter, ask
from app.gui.state.devices import Devices, ignore
from app.gui.state.tasks import Task
from app.gui.widgets.layout import NumberField, button, column, form, label, row
from app.jobs.live_view import View
from hardware.axis import LARGEST_JOG_UM
from hardware.station import Station

LARGEST_REPEATED_UM = 10.0  # a held key repeats only small jogs
FINE = 0.2  # with Shift

_HOMING = (
    "The controller will search for its home sensor, and the travel limits do not apply "
    "meanwhile. Take the specimen away first."
)


def home_button(
    parent: QWidget,
    devices: Devices,
    then: Callable[[], object] = ignore,
    job: Callable[[Station], None] = lambda station: station.axis.home(),
) -> QWidget:
    def home() -> None:
        devices.move(job, task=Task.HOMING)
        then()

    question = partial(ask, parent, _HOMING, "The specimen is away: home", home)
    return button("Home…", question, "Send the stage to its home sensor, if it has one")


class Jog(QWidget):
    def __init__(self, devices: Devices, largest_repeated_um: float = LARGEST_REPEATED_UM) -> None:
        super().__init__()
        self._devices, self._largest_repeated_um = devices, largest_repeated_um
        self.position, self._meter = label("Z", "title"), SharpnessMeter()
        self.distance = NumberField(0.01, LARGEST_JOG_UM, 2, "µm")
        self.distance.setToolTip(f"How far one jog goes, up to {LARGEST_JOG_UM:g} µm")
        self.up = button("▲ Away", partial(self._jog, 1), "Raise the focus (Page Up)")
        self.down = button("▼ Toward", partial(self._jog, -1), "Lower the focus (Page Down)")
        self._keys = []
        for keys, share in (
            ("PgUp", 1),
            ("PgDown", -1),
            ("Shift+PgUp", FINE),
            ("Shift+PgDown", -FINE),
        ):
            self._keys.append(QShortcut(QKeySequence(keys), self, partial(self._jog, share)))
        self.distance.valueChanged.connect(self._allow_repeats)
        self.distance.setValue(5)
        self.position.setAlignment(Qt.AlignmentFlag.AlignCenter)
        distance = form({"Jog by": self.distance})
        self.setLayout(column(self.position, self._meter, row(self.up, self.down), distance))
        devices.changed.connect(self._refresh)
        devices.progressed.connect(self._show_z)
        devices.viewed.connect(self._show)
        self._refresh()

    def _jog(self, share: float) -> None:
        if state := self._devices.state:
            distance_um = max(abs(share) * self.distance.value(), state.resolution_um)
            distance_um *= 1 if share > 0 else -1
            self._devices.move(lambda station: station.axis.jog(distance_um))

    @Slot(float)
    def _allow_repeats(self, distance_um: float) -> None:
        repeats = distance_um <= self._largest_repeated_um
        for control in (*self._keys, self.up, self.down):
            control.setAutoRepeat(repeats)  # type: ignore[attr-defined]

    @Slot()
    def _refresh(self) -> None:
        if (state := self._devices.state) and not self._devices.task:
            self._show_z(0, state.position_um)
        else:
            self.position.setText("Z  …")

    @Slot(float, float)
    def _show_z(self, done: float, z_um: float) -> None:
        self.position.setText(f"Z  {z_um:.2f} µm")

    @Slot(object)
    def _show(self, view: View) -> None:
        if view.meters:
            self._meter.show_sharpness(view.meters.sharpness)
