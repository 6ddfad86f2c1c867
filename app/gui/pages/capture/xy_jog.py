"""Moving the XY stage by hand."""

from functools import partial

from PySide6.QtCore import Slot
from PySide6.QtWidgets import QWidget

from app.gui.state.devices import Devices
from app.gui.widgets.layout import NumberField, button, column, label, row
from app.jobs.tiles.planning import xy_of
from hardware.xy_stage import LARGEST_JOG_UM

_WAYS = (("◀", "left", -1, 0), ("▶", "right", 1, 0), ("▲", "up", 0, -1), ("▼", "down", 0, 1))


class XYJog(QWidget):
    def __init__(self, devices: Devices, repeats: bool = False) -> None:
        """A held button `repeats` only where no specimen is in the way."""
        super().__init__()
        self._devices = devices
        self.position = label()
        self.distance = NumberField(1, LARGEST_JOG_UM, 0, "µm")
        self.distance.setToolTip(f"How far one jog goes, up to {LARGEST_JOG_UM:g} µm")
        self.distance.setValue(500)
        arrows = [
            button(arrow, partial(self._jog, right, down), f"Move the view {way}")
            for arrow, way, right, down in _WAYS
        ]
        for arrow in arrows:
            arrow.setAutoRepeat(repeats)
        self.setLayout(column(self.position, row(*arrows, self.distance)))
        devices.changed.connect(self._refresh)
        self._refresh()

    def _jog(self, right: int, down: int) -> None:
        way_um = self.distance.value()
        self._devices.move(lambda station: xy_of(station).jog(right * way_um, down * way_um))

    @Slot()
    def _refresh(self) -> None:
        state = self._devices.state
        if state and state.place and not self._devices.task:
            self.position.setText("X  {:.0f} µm    Y  {:.0f} µm".format(*state.place))
        else:
            self.position.setText("X  …    Y  …")
