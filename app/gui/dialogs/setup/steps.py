"""The steps in which the focus drive moves: direction, limits and scale."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Slot
from PySide6.QtWidgets import QCheckBox, QLayout, QRadioButton, QWidget

from app.gui.pages.capture.jog import LARGEST_REPEATED_UM, Jog, home_button
from app.gui.pages.capture.knob_panel import KnobPanel
from app.gui.pages.capture.parts import OptionalField
from app.gui.pages.capture.range_panel import z_field
from app.gui.state.devices import Devices
from app.gui.state.tasks import Task
from app.gui.widgets.layout import button, column, form, label, row, side_panel
from app.gui.widgets.picture_view import PictureView
from app.jobs.live_view import View
from app.jobs.setting_up import TRIAL_MOVE_UM, rescaled, scale_factor
from fusion_core.errors import InputError
from hardware.acquisition.settling import measure_settling_s
from hardware.axis import LARGEST_JOG_UM
from hardware.errors import Refused
from hardware.station_file import Description, StageSetup


class Step(QWidget):
    title: str

    def __init__(self, devices: Devices, station: Description) -> None:
        super().__init__()
        self._devices, self._station = devices, station

    def description(self) -> Description:
        """The station with what this step has found. Refuses while something is missing."""
        raise NotImplementedError

    def _with_stage(self, stage: StageSetup) -> Description:
        return replace(self._station, stage=stage)


class LiveStep(Step):
    """The live view, with controls beside it."""

    def lay_out(self, hint: str, *controls: QWidget | QLayout) -> None:
        self.view = PictureView()
        self.panel = column(label(hint, wrap=True), *controls, None)
        self.setLayout(row(self.view, side_panel(self.panel, width=330)))
        self._devices.viewed.connect(self._show)

    @Slot(object)
    def _show(self, view: View) -> None:
        self.view.set_picture(view.picture)


class Picture(LiveStep):
    """The only further step of a station with no motor."""

    title = "Is this the microscope's picture?"

    def __init__(self, devices: Devices, station: Description) -> None:
        super().__init__(devices, station)
        hint = (
            "Turn the focus knob: the picture should follow. If it is from another camera, "
            "start again and choose the next."
        )
        self.lay_out(hint, KnobPanel(devices, says_how=False))

    def description(self) -> Description:
        return self._station


class Direction(Step):
    """Its connection has the scale as typed, which is positive."""

    title = "Which way is away?"

    def __init__(self, devices: Devices, station: Description) -> None:
        super().__init__(devices, station)
        stage = station.stage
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

    def description(self) -> Description:
        if not (self.apart.isChecked() or self.together.isChecked()):
            raise Refused("Make the small move, and say which way it went.")
        sign = 1 if self.apart.isChecked() else -1
        stage = self._station.stage
        return self._with_stage(replace(stage, um_per_unit=sign * stage.um_per_unit))

    def _move(self) -> None:
        def moved(_: None) -> None:
            self.apart.setEnabled(True)
            self.together.setEnabled(True)

        self._devices.move(lambda station: station.axis.jog(TRIAL_MOVE_UM), moved)


class _Marking(LiveStep):
    """The jog buttons, for taking two positions."""

    largest_repeated_um = LARGEST_REPEATED_UM

    def ask_for(self, hint: str, names: tuple[str, str], *more: QWidget) -> None:
        devices = self._devices
        self.jog = Jog(devices, self.largest_repeated_um)
        self.high, self.low = (z_field("Type a Z, or take it with the button") for _ in range(2))
        rows = []
        for name, field in zip(names, (self.high, self.low), strict=True):
            mark = partial(devices.do, lambda now: now.axis.mark_focused(), field.set_number)
            rows.append(row(button(name, mark), field))
        self.lay_out(hint, self.jog, *rows, *more)


class Limits(_Marking):
    title = "Travel limits"
    largest_repeated_um = LARGEST_JOG_UM  # the travel may be 20 mm; letting go ends the move

    def __init__(self, devices: Devices, station: Description) -> None:
        super().__init__(devices, station)
        hint = (
            "If the stage has a home sensor, home it first. "
            "Jog as far away as the stage should ever go, and set the upper limit. Then jog to "
            "the lowest focus that any specimen needs, well short of the objective touching "
            "anything, and set the lower limit. Hold a jog button to go far, "
            "or type a limit that you know."
        )
        self.ask_for(hint, ("Set upper limit", "Set lower limit"))
        self.panel.insertWidget(1, home_button(self, devices, self._forget))

    def _forget(self) -> None:
        """Homing moves the zero."""
        self.high.set_number(None)
        self.low.set_number(None)

    def description(self) -> Description:
        upper_um, lower_um = self.high.number(), self.low.number()
        if upper_um is None or lower_um is None or upper_um <= lower_um:
            raise Refused("Set both limits, the upper one further from the specimen.")
        return self._with_stage(replace(self._station.stage, min_um=lower_um, max_um=upper_um))


class Scale(_Marking):
    title = "Z scale and settling"

    def __init__(self, devices: Devices, station: Description) -> None:
        super().__init__(devices, station)
        self.known = OptionalField(0, 1e5, 3, "µm", "The step's height, from its certificate")
        self.verdict = label(role="warning", wrap=True)
        self.correct = QCheckBox("Correct the scale to match")
        self.skip = QCheckBox("Leave the scale unchecked for now")
        self.settling = label(f"Wait after each move: {station.stage.settle_s:g} s.", wrap=True)
        tip = "With fine detail in focus: step in Z, and watch the picture come to rest"
        measure = button("Measure settling", self._measure_settling, tip)
        known = QWidget()
        known.setLayout(form({"Known height": self.known}))
        hint = "Jog away, and put in a step of known height. Focus on each face in turn."
        names = "Upper face is sharp", "Lower face is sharp"
        self.ask_for(
            hint, names, known, self.verdict, self.correct, self.skip, self.settling, measure
        )
        for field in (self.high, self.low, self.known):
            field.valueChanged.connect(self._judge)

    def description(self) -> Description:
        if self.skip.isChecked():
            return self._station
        if (factor := self._factor()) is None:
            raise Refused(
                "Take both faces and give the known height, or leave the scale unchecked."
            )
        return self._with_stage(
            rescaled(self._station.stage, factor if self.correct.isChecked() else 1)
        )

    def _measure_settling(self) -> None:
        def measured(settle_s: float) -> None:
            self._station = self._with_stage(replace(self._station.stage, settle_s=settle_s))
            self.settling.setText(f"Wait after each move: {settle_s:g} s, as measured.")

        self._devices.move(measure_settling_s, measured, Task.SETTLING)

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
