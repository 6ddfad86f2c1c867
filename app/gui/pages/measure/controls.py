"""A control for each kind of parameter, but the library's."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QComboBox, QWidget

from app.gui.pages.measure.state import MeasureState
from app.gui.shell.theme import crop_colour
from app.gui.widgets.layout import button, column, row
from app.gui.widgets.optional_number import OptionalNumber
from app.gui.widgets.parameter_form import field_for, set_value, value_of
from fusion_core.analysis.parameters import Box, Pixels, Size, Strokes
from fusion_core.model.annotations import Crop
from fusion_core.model.parameters import Parameter, settle

SWATCH_PX = 12


class Control(QWidget):
    """It edits one setting of the state's analysis."""

    is_wide = False  # whether it stands under its title, not beside it

    def show_setting(self) -> None:
        raise NotImplementedError


class PlainControl(Control):
    """A number, a switch or a choice."""

    def __init__(self, parameter: Parameter, state: MeasureState) -> None:
        super().__init__()
        self._parameter, self._state = parameter, state
        self.field = field_for(parameter, self._take)
        self.setLayout(column(self.field))

    def show_setting(self) -> None:
        with QSignalBlocker(self.field):
            set_value(self.field, self._state.settings[self._parameter.name])

    def _take(self) -> None:
        name, value = self._parameter.name, value_of(self.field)
        for other in self._state.analysis.parameters:
            if isinstance(other, Pixels) and other.only_with == (name, value):
                self.show_setting()  # the choice is made by clicking the pixels
                self._state.pixels_wanted.emit(other)
                return
            if isinstance(other, Strokes) and other.only_with == (name, value):
                self._state.draw(other)
                if not self._state.wanted_settings[other.name]:
                    self.show_setting()  # likewise, by the first stroke
                    return
        self._state.edit({name: value})


class SizeControl(Control):
    def __init__(self, parameter: Size, state: MeasureState) -> None:
        super().__init__()
        self._parameter, self._state = parameter, state
        self.field = OptionalNumber(decimals=2)
        self.field.setMinimumWidth(130)
        self.field.valueChanged.connect(lambda size: state.edit({parameter.name: size}))
        self.setLayout(column(self.field))

    def show_setting(self) -> None:
        name, shown = self._parameter.name, self._state.shown
        used = shown.measurement.findings.used.get(name) if shown else None
        with QSignalBlocker(self.field):
            self.field.setSpecialValueText(f"Auto: {used}" if used else "Auto")
            self.field.setValue(self._state.settings[name])
            if shown:
                self.field.setSuffix(f" {self._parameter.unit_in(shown.measurement.field.units)}")


class PixelsControl(Control):
    def __init__(self, parameter: Pixels, state: MeasureState) -> None:
        super().__init__()
        text = "Click them…" if parameter.count > 1 else "Click it…"
        self.field = button(text, lambda: state.pixels_wanted.emit(parameter))
        self.setLayout(column(self.field))

    def show_setting(self) -> None:
        """The map shows them."""


class StrokesControl(Control):
    def __init__(self, parameter: Strokes, state: MeasureState) -> None:
        super().__init__()
        self._parameter, self._state = parameter, state
        self.field = button("Draw", self._toggle, parameter.help)
        self.field.setCheckable(True)
        self.undo = button("Undo", self._undo, "Take the last stroke back")
        self.setLayout(row(self.field, self.undo))
        state.drawing_changed.connect(self.show_setting)

    def show_setting(self) -> None:
        self.field.setChecked(self._state.drawing is self._parameter)
        self.undo.setEnabled(bool(self._state.settings.get(self._parameter.name)))

    def _toggle(self) -> None:
        self._state.draw(self._parameter if self.field.isChecked() else None)

    def _undo(self) -> None:
        changes = {self._parameter.name: self._state.wanted_settings[self._parameter.name][:-1]}
        if self._parameter.only_with and not changes[self._parameter.name]:
            chooser = self._parameter.only_with[0]  # whose choice has nothing left to rest on
            changes[chooser] = settle(self._state.analysis.parameters, {})[chooser]
        self._state.edit(changes)


class BoxControl(Control):
    """The whole field, or one of the crops. Moving a crop's box also chooses it."""

    def __init__(self, parameter: Box, state: MeasureState) -> None:
        super().__init__()
        self._parameter, self._state = parameter, state
        self._crops: list[Crop] = []
        self.field = QComboBox()
        self.field.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.field.activated.connect(self._take)
        self.setLayout(column(self.field))
        state.session.crops_changed.connect(self._follow_crops)

    def show_setting(self) -> None:
        regions = [crop.region for crop in self._state.session.crops]
        box = self._state.settings[self._parameter.name]
        if box is None:
            self._list_crops(None)
        else:
            self._list_crops(regions.index(box) if box in regions else self._chosen)

    def showEvent(self, event: object) -> None:
        self._take()  # the box may have been moved on another page

    def _follow_crops(self) -> None:
        crops = self._state.session.crops
        moved = (index for index, crop in enumerate(crops) if crop not in self._crops)
        is_searching = self._chosen is None and not self.isVisible()  # another page has moved it
        self._list_crops(None if is_searching else next(moved, self._chosen))
        if self.isVisible():
            self._take()

    @property
    def _chosen(self) -> int | None:
        """The index of the crop; None for the whole field, which is listed first."""
        return self.field.currentIndex() - 1 if self.field.currentIndex() > 0 else None

    def _list_crops(self, chosen: int | None) -> None:
        self._crops = list(self._state.session.crops)
        self.field.clear()
        self.field.addItem("The whole field")
        for index, (name, region) in enumerate(self._crops):
            swatch = QPixmap(SWATCH_PX, SWATCH_PX)
            swatch.fill(QColor(crop_colour(index)))
            self.field.addItem(QIcon(swatch), f"{name}, {region.shape[1]} × {region.shape[0]} px")
        self.field.setCurrentIndex(0 if chosen is None else min(chosen + 1, len(self._crops)))

    def _take(self) -> None:
        box = None if self._chosen is None else self._crops[self._chosen].region
        if self._state.shown and box != self._state.wanted_settings[self._parameter.name]:
            self._state.edit({self._parameter.name: box})
