"""The steps in which the stage moves: direction, limits and scale."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Slot
from PySide6.QtWidgets import QCheckBox, QRadioButton, QWidget

from app.gui.pages.capture.jog import LARGEST_REPEATED_UM, Jog, home_button
from app.gui.pages.capture.parts import OptionalField
from app.gui.pages.capture.range_panel import z_field
from app.gui.state.devices import Devices
from app.gui.widgets.layout import button, column, form, label, row, side_panel
from app.gui.widgets.picture_view import PictureView
from app.jobs.live_view import View
from app.jobs.setting_up import TRIAL_MOVE_UM, rescaled, scale_factor
from fusion_core.errors import InputError
from hardware.axis import LARGEST_JOG_UM
from hardware.errors import Refused
from hardware.station_file import StageSetup


class Direction(QWidget):
    """Its connection has the scale as typed, which is positive."""

    def __init__(self, devices: Devices, stage: StageSetup) -> None:
        super().__init__()
        self._devices, self._stage = devices, stage
        self.clear = QCheckBox("The specimen is away, and the objective has room on both sides")
        text = f"Move by {TRIAL_MOVE_UM:g} µm ({TRIAL_MOVE_UM / stage.um_per_unit:g} units)"
        self.trial = button(text, self._move, "Press it again if the move was too small to see")
        self.apart = QRadioButton("Objective and specimen holder moved apart")
        self.together = QRadioButton("They moved toward each other")
        for later in (self.trial, self.apart, self.together):
            later.setEnabled(False)
        self.clear.toggled.connect(self.trial.setEnabled)
        hint = label(
            "Watch the stage, or the scale of the fine-focus knob. If it moved much more or less "
            "than that, start again and correct the travel per controller unit.",
            "hint",
            wrap=True,
        )
        self.setLayout(
            column(self.clear, row(self.trial, None), hint, self.apart, self.together, None)
        )

    def stage(self) -> StageSetup:
        if not (self.apart.isChecked() or self.together.isChecked()):
            raise Refused("Make the small move, and say which way it went.")
        sign = 1 if self.apart.isChecked() else -1
        return replace(self._stage, um_per_unit=sign * self._stage.um_per_unit)

    def _move(self) -> None:
        def moved(_: None) -> None:
            self.apart.setEnabled(True)
            self.together.setEnabled(True)

        self._devices.move(lambda station: station.axis.jog(TRIAL_MOVE_UM), moved)


class _Marking(QWidget):
    """The live view and the jog buttons, for taking two positions."""

    largest_repeated_um = LARGEST_REPEATED_UM

    def __init__(self, devices: Devices, hint: str, names: tuple[str, str], *more: QWidget) -> None:
        super().__init__()
        self.view, self.jog = PictureView(), Jog(devices, self.largest_repeated_um)
        self.high, self.low = (z_field("Type a Z, or take it with the button") for _ in range(2))
        rows = []
        for name, field in zip(names, (self.high, self.low), strict=True):
            mark = partial(devices.do, lambda now: now.axis.mark_focused(), field.set_number)
            rows.append(row(button(name, mark), field))
        self.panel = column(label(hint, wrap=True), self.jog, *rows, *more, None)
        self.setLayout(row(self.view, side_panel(self.panel, width=330)))
        devices.viewed.connect(self._show)

    @Slot(object)
    def _show(self, view: View) -> None:
        self.view.set_picture(view.picture)


class Limits(_Marking):
    largest_repeated_um = LARGEST_JOG_UM  # the travel may be 20 mm; letting go ends the move

    def __init__(self, devices: Devices, stage: StageSetup) -> None:
        hint = (
            "If the stage has a home sensor, home it first. "
            "Jog as far away as the stage should ever go, and set the upper limit. Then jog to "
            "the lowest focus that any specimen needs, well short of the objective touching "
            "anything, and set the lower limit. Hold a jog button to go far, "
            "or type a limit that you know."
        )
        super().__init__(devices, hint, ("Set upper limit", "Set lower limit"))
        self._stage = stage
        self.panel.insertWidget(1, home_button(self, devices, self._forget))

    def _forget(self) -> None:
        """Homing moves the zero."""
        self.high.set_number(None)
        self.low.set_number(None)

    def stage(self) -> StageSetup:
        upper_um, lower_um = self.high.number(), self.low.number()
        if upper_um is None or lower_um is None or upper_um <= lower_um:
            raise Refused("Set both limits, the upper one further from the specimen.")
        return replace(self._stage, min_um=lower_um, max_um=upper_um)


class Scale(_Marking):
    def __init__(self, devices: Devices, stage: StageSetup) -> None:
        self.known = OptionalField(0, 1e5, 3, "µm", "The step's height, from its certificate")
        self.verdict = label(role="warning", wrap=True)
        self.correct = QCheckBox("Correct the scale to match")
        self.skip = QCheckBox("Leave the scale unchecked for now")
        known = QWidget()
        known.setLayout(form({"Known height": self.known}))
        hint = "Jog away, and put in a step of known height. Focus on each face in turn."
        names = "Upper face is sharp", "Lower face is sharp"
        super().__init__(devices, hint, names, known, self.verdict, self.correct, self.skip)
        self._stage = stage
        for field in (self.high, self.low, self.known):
            field.valueChanged.connect(self._judge)

    def stage(self) -> StageSetup:
        if self.skip.isChecked():
            return self._stage
        if (factor := self._factor()) is None:
            raise Refused(
                "Take both faces and give the known height, or leave the scale unchecked."
            )
        return rescaled(self._stage, factor) if self.correct.isChecked() else self._stage

    def _factor(self) -> float | None:
        upper_um, lower_um, known_um = (f.number() for f in (self.high, self.low, self.known))
        if upper_um is None or lower_um is None or known_um is None:
            return None
        return scale_factor(upper_um, lower_um, known_um)

    @Slot()
    def _judge(self) -> None:
        try:
            if factor := self._factor():
                measured_um = self.known.value() / factor
                self.verdict.setText(
                    f"The stage measures {measured_um:.2f} µm ({1 / factor - 1:+.1%})."
                )
                self.correct.setChecked(abs(factor - 1) > 0.05)  # focusing by eye is no finer
        except InputError as error:
            self.verdict.setText(str(error))
