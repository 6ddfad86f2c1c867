"""The part of the first step that asks for an XY stage."""

from dataclasses import replace

from PySide6.QtWidgets import QComboBox, QLayout, QWidget

from app.gui.dialogs.setup.fields import port_field, usual_field
from app.gui.pages.capture.parts import OptionalField
from app.gui.widgets.layout import row
from app.jobs.setting_up import unlimited
from hardware.drivers import XY_STAGES
from hardware.errors import Refused
from hardware.station_file import SidewaysSetup, simulated_xy

_CONTROLLERS = [(driver, model) for driver, kind in XY_STAGES.items() for model in kind.titles]


class ChooseXY:
    """One kind of controller on one port for both axes; the station file allows more."""

    def __init__(self, old: tuple[SidewaysSetup, SidewaysSetup] | None) -> None:
        self._old = old
        self.controller = QComboBox()
        self.controller.addItem("None")
        self.controller.addItems([XY_STAGES[name].titles[model] for name, model in _CONTROLLERS])
        self.port = port_field()
        self.baud = usual_field(1e6, "Usually 9600 for ASI, 57600 for Tango")
        tip = "On ASI and Tango, 1 is the controller's X and 2 its Y"
        self.addresses = [OptionalField(0, 247, 0, "", tip) for _ in "XY"]
        self.scale = OptionalField(0, 1e6, 6, "µm", "Roughly; a later step measures it")
        self.rows: dict[str, QWidget | QLayout] = {
            "XY controller": self.controller,
            "XY port, baud rate": row(self.port, self.baud),
            "Addresses of X and Y": row(*self.addresses),
            "XY travel per unit": self.scale,
        }
        self.controller.currentIndexChanged.connect(self._propose)
        self._propose()
        if old:
            x = old[0]
            self.controller.setCurrentIndex(_CONTROLLERS.index((x.driver, x.model_in_use)) + 1)
            self.port.setCurrentText(x.port or "")
            self.baud.set_number(x.baud)
            self.scale.set_number(abs(x.um_per_unit))
            for field, axis in zip(self.addresses, old, strict=True):
                field.set_number(axis.address)

    @property
    def is_chosen(self) -> bool:
        return self.controller.currentIndex() > 0

    def setups(self) -> tuple[SidewaysSetup, SidewaysSetup] | None:
        """A real stage has no limits yet. What is not asked is kept from the old station."""
        if not self.is_chosen:
            return None
        if XY_STAGES[self._chosen[0]].simulated:
            return simulated_xy()
        return self._setup(0), self._setup(1)

    @property
    def _chosen(self) -> tuple[str, str | None]:
        return _CONTROLLERS[self.controller.currentIndex() - 1]

    def _setup(self, index: int) -> SidewaysSetup:
        (driver, model), port = self._chosen, self.port.currentText().strip()
        scale, address = self.scale.number(), int(self.addresses[index].value())
        if not port or scale is None or not address:
            raise Refused("Give the XY stage's port, its addresses and its travel per unit.")
        setup = SidewaysSetup(driver, scale, 0, 1, port, address=address)
        if self._old and self._old[index].driver == driver:
            setup = replace(self._old[index], um_per_unit=scale, port=port, address=address)
        return replace(unlimited(setup), model=model, baud=int(self.baud.value()) or None)

    def _propose(self) -> None:
        kind = XY_STAGES[self._chosen[0]]
        is_real = self.is_chosen and not kind.simulated
        for field in (self.port, self.baud, *self.addresses, self.scale):
            field.setEnabled(is_real)
        self.scale.set_number(kind.defaults.get("um_per_unit") if is_real else None)
        for address, field in enumerate(self.addresses, 1):
            field.set_number(address if is_real else None)
