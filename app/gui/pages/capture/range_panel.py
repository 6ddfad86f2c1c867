"""Focus, and the range and step of the stack."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import Slot
from PySide6.QtWidgets import QCheckBox, QWidget

from app.gui.pages.capture.jog import Jog
from app.gui.pages.capture.parts import OptionalField
from app.gui.pages.capture.sweep_choice import SweepChoice
from app.gui.state.devices import Devices, ignore
from app.gui.state.session import Session
from app.gui.state.tasks import Task
from app.gui.widgets.layout import NumberField, button, column, form, label, row
from app.jobs.focusing import SweepSurvey
from app.jobs.hdr.metering import MOST_EXPOSURES
from hardware.acquisition.autofocus import NewFinder, Range, Watch, auto_range, autofocus
from hardware.acquisition.plan import ZPlan
from hardware.axis import RETRACT_UM
from hardware.capture import duration_s
from hardware.errors import Refused
from hardware.station import Station


def z_field(tip: str) -> OptionalField:
    return OptionalField(-1e7, 1e7, 3, "µm", tip)


class RangePanel(QWidget):
    def __init__(self, session: Session, devices: Devices) -> None:
        super().__init__()
        self._session, self._devices = session, devices
        self.jog = Jog(devices)
        self.top = z_field("Z of the first frame: just above the highest point")
        self.bottom = z_field("Z of the last frame: just below the deepest point")
        self.step = NumberField(0.01, 1000, 3, "µm")
        self.step.setValue(1)
        self.step.setSingleStep(0.1)
        self.step.setToolTip("Distance between frames. Each objective proposes its own.")
        self.sweep = SweepChoice(session, devices, self.plan)
        self.sweep.box.toggled.connect(self._summarise)
        self.hdr = QCheckBox("HDR")
        self.hdr.setToolTip("Two or three exposures at each Z, for glints and dark pits together")
        self.hdr.toggled.connect(self._summarise)
        # A sweep has no time to change the exposure.
        self.hdr.clicked.connect(lambda: self.sweep.box.setChecked(False))
        self.sweep.box.clicked.connect(lambda: self.hdr.setChecked(False))
        self.summary = label(role="hint", wrap=True)
        for field in (self.top, self.bottom, self.step):
            field.valueChanged.connect(self._summarise)
        devices.changed.connect(self._summarise)

        focus = partial(self._search, autofocus, ignore, Task.FOCUSING)
        find = partial(self._search, auto_range, self._take_range, Task.FINDING_RANGE)
        retract = partial(
            devices.move, lambda station: station.axis.retract(), task=Task.RETRACTING
        )
        ends = {}
        for name, field in (("Top", self.top), ("Bottom", self.bottom)):
            tip = f"Take the present Z as the {name.lower()}"
            mark = button(f"Set {name.lower()}", partial(self._mark, field), tip)
            mark.setFixedWidth(mark.fontMetrics().horizontalAdvance("Set bottom") + 24)
            ends[name] = row(field, mark)
        self.setLayout(
            column(
                label("Focus", "heading"),
                self.jog,
                row(
                    button("Autofocus", focus, "Search near here, and focus on the main level"),
                    button(
                        "Retract", retract, f"Move up to {RETRACT_UM:g} µm away from the specimen"
                    ),
                ),
                label("Range", "heading"),
                form(ends | {"Step": self.step}),
                button("Auto range", find, "Sweep near here, and propose a top and a bottom"),
                self.sweep,
                self.hdr,
                self.summary,
            )
        )

    def plan(self) -> ZPlan:
        top_um, bottom_um = self.top.number(), self.bottom.number()
        if top_um is None or bottom_um is None:
            raise Refused(
                "Focus just above the highest point and press Set top, then just below the "
                "deepest and press Set bottom. Or use Auto range."
            )
        return ZPlan(top_um, bottom_um, self.step.value())

    def set_range(self, top_um: float | None, bottom_um: float | None) -> None:
        self.top.set_number(top_um)
        self.bottom.set_number(bottom_um)

    def _mark(self, field: OptionalField) -> None:
        self._devices.do(lambda station: station.axis.mark_focused(), field.set_number)

    def _search[Found](
        self,
        search: Callable[[Station, NewFinder, Watch], Found],
        done: Callable[[Found], object],
        task: Task,
    ) -> None:
        def job(station: Station) -> Found:
            def watch(share: float, image: np.ndarray) -> None:
                self._devices.progressed.emit(share, station.axis.position_um)
                self._devices.post(self._devices.metered(station, image))

            return search(station, SweepSurvey, watch)

        self._devices.move(job, done, task)

    def _take_range(self, found: Range) -> None:
        self.set_range(found.top_um, found.bottom_um)
        if found.cut_short:
            self._session.failed.emit(
                "Part of the surface seems to lie beyond the sweep; set that end by hand."
            )

    @Slot()
    def _summarise(self) -> None:
        if not (state := self._devices.state) or not self._devices.has_motor:
            return
        try:
            plan = self.plan().for_motor(state.resolution_um)
        except Refused as refusal:
            self.summary.setText(str(refusal))
            return
        seconds = duration_s(plan, state.description.stage, state.settings)
        megabytes = len(plan) * state.settings.frame_bytes / 1e6
        pace = "in one sweep" if self.sweep.box.isChecked() else f"about {seconds:.0f} s"
        text = f"{len(plan)} frames, {pace}, {megabytes:.0f} MB"
        if self.hdr.isChecked():  # the time depends on exposures that are not yet chosen
            text = (
                f"{len(plan)} frames of 2 or 3 exposures, up to {MOST_EXPOSURES * megabytes:.0f} MB"
            )
        if abs(plan.step_um - self.step.value()) > 1e-6:
            text += f". The nearest step that the motor can make is {plan.step_um:g} µm."
        self.summary.setText(text)
