"""Which check is made, by whom and on what."""

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from app.gui.dialogs.station_check.guides import GUIDES
from app.gui.widgets.layout import column, form, label
from app.gui.widgets.optional_number import OptionalNumber
from fusion_core.model.checks import Quantity, Standard
from hardware.simulator.specimens import STEP_UM

# The simulated step is exact, but a certificate always states an uncertainty.
SIMULATED_STEP = Standard("Simulated step", STEP_UM, 0.01)
SIMULATED_FLAT = Standard("Simulated flat")


class Particulars(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._simulated = False
        self.check = QComboBox()
        self.check.addItems([guide.title for guide in GUIDES.values()])
        self.check.currentIndexChanged.connect(self._renew)
        self.person = QLineEdit(maxLength=80)
        self.name = QLineEdit(placeholderText="Serial and certificate number", maxLength=80)
        self.value = OptionalNumber(4, "µm", "From the certificate")
        self.uncertainty = OptionalNumber(4, "µm", "From the certificate, at 95 % (k = 2)")
        self._needs, self._value_title = label(role="hint", wrap=True), label()
        fields = form({"Checked by": self.person, "Standard": self.name})
        fields.addRow(self._value_title, self.value)
        fields.addRow("Its uncertainty (95 %)", self.uncertainty)
        self.setLayout(column(self.check, self._needs, fields))
        self._renew()

    @property
    def quantity(self) -> Quantity:
        return list(GUIDES)[self.check.currentIndex()]

    @property
    def standard(self) -> Standard:
        return Standard(self.name.text().strip(), self.value.number(), self.uncertainty.number())

    def set_simulated(self, simulated: bool) -> None:
        if simulated != self._simulated:
            self._simulated = simulated
            self._renew()

    def _renew(self) -> None:
        """One standard's certificate must not pass for another's."""
        guide, standard = GUIDES[self.quantity], Standard()
        if self._simulated:
            standard = SIMULATED_STEP if self.quantity is Quantity.Z_SCALE else SIMULATED_FLAT
        self._needs.setText(guide.needs)
        self._value_title.setText(guide.certified)
        self.name.setText(standard.name)
        self.value.setValue(standard.value_um or 0)
        self.uncertainty.setValue(standard.uncertainty_um or 0)
