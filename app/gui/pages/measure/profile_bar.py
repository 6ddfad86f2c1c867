"""The controls that choose, add and remove profiles, and set their width."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox, QWidget

from app.gui.pages.measure.state import MeasureState
from app.gui.widgets.layout import NumberField, button, label, row
from fusion_core.analysis.topography.profile import MAX_PROFILES, MAX_WIDTH_PX

WIDTH_DECIMALS = 3  # nanometres, so that the width of one pixel can be told
FIELD_PX = 110  # room for "275.275 µm"; Qt does not make room for a unit that is set later


class ProfileBar(QWidget):
    def __init__(self, state: MeasureState) -> None:
        super().__init__()
        self._state = state
        self.picker = QComboBox()
        self.picker.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.picker.setToolTip("The profile on show. An automatic one follows the chosen row")
        self.picker.activated.connect(state.choose_profile)
        tip = f"Click the two ends of a new profile; there can be {MAX_PROFILES}"
        self.add = button("Add line", state.line_wanted.emit, tip)
        self.remove = button("Remove", state.remove_profile, "Remove the profile on show")
        self.band = NumberField(0, MAX_WIDTH_PX, WIDTH_DECIMALS)
        self.band.setMinimumWidth(FIELD_PX)
        self.band.setToolTip("Average the heights across a band this wide, in whole pixels")
        self.band.valueChanged.connect(self._set_width)
        self.setLayout(row(self.picker, self.add, self.remove, None, label("Width"), self.band))
        state.changed.connect(self._show)

    def _show(self) -> None:
        lines, index = self._state.choices.profiles, self._state.profile_index
        self.picker.clear()
        for number, line in enumerate(lines, 1):
            self.picker.addItem(f"Profile {number}" if line.ends else "Automatic")
        self.picker.setCurrentIndex(index)
        self.add.setEnabled(len(lines) < MAX_PROFILES)
        self.remove.setEnabled(lines[index].ends is not None)
        units = self._state.measurement.field.units
        with QSignalBlocker(self.band):
            self.band.setMaximum(MAX_WIDTH_PX * units.pixel)
            self.band.setSingleStep(units.pixel)
            self.band.setSuffix(f" {units.length}")
            self.band.setValue(lines[index].width_px * units.pixel)

    def _set_width(self, width: float) -> None:
        width_px = round(width / self._state.measurement.field.units.pixel)
        self._state.change_profile(width_px=min(max(width_px, 1), MAX_WIDTH_PX))
