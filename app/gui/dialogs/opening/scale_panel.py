"""A stack's scale: what is known, with its origin, and a field for what is not."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QComboBox, QWidget

from app.gui.widgets.direction_box import DIRECTION_WORDS, DirectionBox
from app.gui.widgets.layout import button, column, label, row
from app.gui.widgets.optional_number import OptionalNumber
from app.settings.objectives import calibration_of, load_objectives
from fusion_core.errors import InputError
from fusion_core.model.calibration import Calibration, Origin
from fusion_core.model.notes import ORIGIN_WORDS
from fusion_core.model.stack import Stack

_TITLE_PX = 84
_EVEN = 0.05  # of a step; a stage reads back a little off the step that it was given
_IF_UNKNOWN = {
    "pixel_um": "Without it, lengths are in pixels.",
    "step_um": "Without it, heights are in frames.",
    "bottom_up": "Without it, the frames are taken as top-down, and no depth can be measured.",
}
_DIRECTION_DOUBT = " If your microscope's Z grows into the specimen, change it."


class Fact(QWidget):
    """A value as text until the user wants to change it; or else its field."""

    def __init__(self, title: str, field: QWidget) -> None:
        super().__init__()
        self.field, self.value = field, label()
        self.change = button("Change", self._edit, f"Give the {title.lower()} yourself")
        self.hint, self.missing = label(role="hint", wrap=True), label(role="warning", wrap=True)
        self.is_edited = False
        name = label(title)
        name.setFixedWidth(_TITLE_PX)
        field.setAccessibleName(title)
        line = row(name, self.value, self.change, field)
        line.setStretch(1, 1)
        line.setStretch(3, 1)
        self.setLayout(column(line, self.hint, self.missing))

    def show_known(self, text: str, hint: str) -> None:
        self.value.setText(text)
        self._show(hint, "")

    def show_missing(self, consequence: str) -> None:
        self.is_edited = True
        self._show("", consequence)

    def _show(self, hint: str, consequence: str) -> None:
        for line, text in ((self.hint, hint), (self.missing, consequence)):
            line.setText(text)
            line.setVisible(bool(text))
        self.field.setVisible(self.is_edited)
        self.value.setVisible(not self.is_edited)
        self.change.setVisible(not self.is_edited)

    def _edit(self) -> None:
        self.is_edited = True
        self._show(self.hint.text(), "")
        self.field.setFocus()


class ScalePanel(QWidget):
    edited = Signal()
    typing = Signal()  # in a step or a speed, which counts only once it is finished

    def __init__(self) -> None:
        super().__init__()
        self.given = Calibration()  # only what the user has changed
        self.pixel, self.step = OptionalNumber(6, "µm"), OptionalNumber(6, "µm")
        self.speed = OptionalNumber(3, "µm/s")
        self._speed_fact = Fact("Focus speed", self.speed)
        self.direction = DirectionBox("unknown")
        self.objectives = QComboBox(placeholderText="Or choose the objective")
        self.objectives.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.facts = {
            "pixel_um": Fact("Pixel size", self.pixel),
            "step_um": Fact("Z step", self.step),
            "bottom_up": Fact("Frames run", self.direction),
        }
        self.pixel.valueChanged.connect(self._take_pixel)
        self.step.valueChanged.connect(self._take_step)
        self.speed.valueChanged.connect(lambda: self._take(step_um=None))
        for field in (self.step, self.speed):
            field.lineEdit().textEdited.connect(self.typing)
        self.direction.currentIndexChanged.connect(
            lambda: self._take(bottom_up=self.direction.bottom_up())
        )
        self.objectives.activated.connect(self._take_objective)
        self.spacing = label(role="hint", wrap=True)
        pixel, step, direction = self.facts.values()
        layout = column(pixel, self.objectives, step, self._speed_fact, direction, self.spacing)
        layout.setSpacing(12)
        self.setLayout(layout)

    def reset(self) -> None:
        self.given = Calibration()
        self._clear_speed()
        self.objectives.clear()
        with suppress(InputError):  # the Capture page says what is wrong with that file
            for objective in load_objectives().known:
                if objective.pixel_um:
                    self.objectives.addItem(objective.name, calibration_of(objective))
        for fact in self.facts.values():
            fact.is_edited = False

    def finish_typing(self) -> None:
        for field in (self.pixel, self.step, self.speed):
            field.interpretText()

    def show_stack(self, stack: Stack) -> None:
        """The stack has `given` applied."""
        scale, is_stack = stack.calibration, not (stack.is_picture or stack.is_focused_by_hand)
        with QSignalBlocker(self.pixel), QSignalBlocker(self.step), QSignalBlocker(self.direction):
            self.pixel.setValue(scale.pixel_um or 0)
            self.step.setValue(self.given.step_um or scale.step_um or 0)
            self.direction.show_direction(scale.bottom_up)
        for name, fact in self.facts.items():
            value, origin = getattr(scale, name), stack.origin(name)
            hint = f"From {ORIGIN_WORDS[origin]}."
            if value is None:
                fact.show_missing(_IF_UNKNOWN[name])
            elif isinstance(value, bool):
                is_read = origin in (Origin.METADATA, Origin.NAMES)
                fact.show_known(DIRECTION_WORDS[value], hint + _DIRECTION_DOUBT * is_read)
            else:
                fact.show_known(f"{value:g} µm", hint)
            fact.setVisible(is_stack or name == "pixel_um")
        self._show_speed(stack)
        is_asked = stack.origin("pixel_um") in (Origin.UNKNOWN, Origin.OPTION)
        self.objectives.setVisible(is_asked and bool(self.objectives.count()))
        self.spacing.setText(_spacing(stack) if is_stack else "")

    def _show_speed(self, stack: Stack) -> None:
        """A video takes a speed in place of a step; it needs one if its steps cannot be counted."""
        video = None if stack.is_picture else stack.video
        self._speed_fact.setVisible(video is not None)
        self._speed_fact.is_edited = True
        self._speed_fact.show_known("", "In place of the Z step, if the focus moved steadily.")
        step = self.facts["step_um"]
        if stack.speed_um_s:
            step.show_known(f"{stack.calibration.step_um:g} µm", "From the speed.")
        if video and not video.is_count_sure:
            step.hide()
            if not stack.speed_um_s:
                self._speed_fact.show_missing(_IF_UNKNOWN["step_um"])

    def _clear_speed(self) -> None:
        with QSignalBlocker(self.speed):
            self.speed.setValue(0)

    def _take_step(self) -> None:
        self._clear_speed()
        self._take(step_um=self.step.number())

    def _take(self, **changes: float | str | None) -> None:
        self.given = replace(self.given, **changes)  # type: ignore[arg-type]
        self.edited.emit()

    def _take_pixel(self) -> None:
        self.objectives.setCurrentIndex(-1)
        self._take(pixel_um=self.pixel.number(), objective=None)

    def _take_objective(self) -> None:
        self.given = self.given.overridden_by(self.objectives.currentData())
        self.edited.emit()


def _spacing(stack: Stack) -> str:
    """Where each frame's Z comes from, and how far the frames reach."""
    unit, origin = stack.calibration.height_unit, stack.origin("z")
    gaps = np.abs(np.diff(stack.heights))
    source = "the frames' order" if origin is Origin.UNKNOWN else ORIGIN_WORDS[origin]
    if stack.speed_um_s:
        source = "the frame's time"
    words = f"Each Z is from {source}. The stack spans {gaps.sum():.4g} {unit}"
    if np.ptp(gaps) > 2 * _EVEN * np.median(gaps):
        words += f" in uneven steps of {gaps.min():.3g} to {gaps.max():.3g}"
    return f"{words}."
