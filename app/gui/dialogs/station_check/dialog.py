"""The dialog stays beside the Capture page, whose controls focus, set the range and stop."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Slot
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QWidget

from app.failures import explain
from app.gui.dialogs.station_check.guides import GUIDES, SIMULATED
from app.gui.dialogs.station_check.history import History
from app.gui.dialogs.station_check.particulars import Particulars
from app.gui.pages.capture.page import CapturePage
from app.gui.state.pages import PageId
from app.gui.state.session import Session
from app.gui.widgets.layout import button, column, label, row
from app.jobs import calibrating
from app.jobs.capturing import Captured, default_range
from app.jobs.filing import Destination
from app.jobs.fusing import Existing, fuse_and_save
from app.settings.checks import Entry
from app.text.checks import TITLES, value_text
from fusion_core.analysis.station.series import TooFew
from fusion_core.errors import InputError
from fusion_core.model.checks import Quantity, Standard
from fusion_core.model.progress import Progress
from fusion_core.model.result import Recipe
from hardware.errors import Refused
from hardware.station import Station


@dataclass(eq=False)
class Series:
    """A check under way."""

    quantity: Quantity
    person: str
    standard: Standard
    folders: list[Path] = field(default_factory=list)  # of the captures that count
    entry: Entry | None = None  # once there are enough


class CheckDialog(QDialog):
    def __init__(self, window: QWidget, session: Session, page: CapturePage) -> None:
        super().__init__(window)
        self.setWindowTitle("Check the station")
        self._session, self._page, self._devices = session, page, page.devices
        self.series: Series | None = None
        self._listed: object = None  # whose history is shown
        self.worker = session.worker()
        self.particulars, self.history = Particulars(), History()
        self.instruction, self.outcome = label(wrap=True), label(role="heading", wrap=True)
        self.problem, self._whose = label(role="warning", wrap=True), label(role="hint", wrap=True)
        self.begin = button("Begin", self._begin, "Top and bottom will be cleared", "primary")
        self.capture = button("Capture", self._capture, "This moves the stage", "primary")
        self.keep = button("Keep", self._keep, "Put this check in force for later captures")
        self.discard = button("Discard", self._end, "The captures stay in their folders")
        buttons = row(self.begin, self.capture, self.keep, self.discard, None)
        buttons.addWidget(button("Close", self.close))
        stage = self.instruction, self.outcome, self.problem, buttons
        past = label("History", "heading"), self._whose, self.history
        self.setLayout(column(self.particulars, *stage, *past, margin=12))
        self.resize(600, 560)
        self.finished.connect(self._end)
        self.worker.busy_changed.connect(self._draw)
        self._devices.changed.connect(self._draw)

    def showEvent(self, event: object) -> None:
        self._listed = None
        self._draw()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Escape stops the stage. It must not also throw away the captures so far."""
        if not (self.series and event.key() == Qt.Key.Key_Escape):
            super().keyPressEvent(event)

    def _begin(self) -> None:
        given, state = self.particulars, self._devices.state
        series = Series(given.quantity, given.person.text().strip(), given.standard)
        try:
            if not (state and state.objective.name):
                raise InputError("Choose an objective first: each has its own checks.")
            calibrating.check_particulars(series.quantity, series.person, series.standard)
        except InputError as error:
            self.problem.setText(explain(error))
            return
        self.series = series
        self.problem.clear()
        self._change_specimen()
        self._lay_standard(series)
        if self._simulated:
            plan = calibrating.simulated_range(series.quantity)
            self._page.range.set_range(plan.top_um, plan.bottom_um)

    def _change_specimen(self) -> None:
        """A standard is another height than the specimen, so the old focus and range are unsafe."""
        self._page.range.set_range(None, None)
        self._devices.do(Station.change_specimen)

    def _lay_standard(self, series: Series) -> None:
        quantity, taken = series.quantity, len(series.folders)
        self._devices.do(
            partial(calibrating.lay_simulated_standard, quantity=quantity, taken=taken)
        )

    def _capture(self) -> None:
        assert self.series
        self.problem.clear()
        sample, taker = f"{TITLES[self.series.quantity]} check", partial(self._judge, self.series)
        try:
            self._page.run.begin(self._page.range.plan(), Destination(sample), taker)
        except Refused as refusal:
            self.problem.setText(str(refusal))

    def _judge(self, series: Series, captured: Captured) -> None:
        folders = [*series.folders, captured.folder]

        def job(progress: Progress) -> Entry | None:
            fuse_and_save(captured.fusion(), Recipe(), captured.folder, Existing.REFUSE, progress)
            try:
                return calibrating.evaluate(
                    series.quantity, folders, series.person, series.standard
                )
            except TooFew:
                return None

        def done(entry: Entry | None) -> None:
            series.folders, series.entry = folders, entry
            if series is self.series and series.quantity is Quantity.FLATNESS:
                self._lay_standard(series)
            self._draw()

        def failed(error: Exception) -> None:
            self.problem.setText(f"This capture does not count. {explain(error)}")

        self.worker.submit(job, done, failed)

    def _keep(self) -> None:
        assert self.series and self.series.entry
        try:
            calibrating.keep(self.series.entry)
        except (InputError, OSError) as error:
            self.problem.setText(explain(error))
            return
        self._session.told.emit("The check is in force for later captures.")
        self._listed = None
        self._end()

    def _end(self) -> None:
        series, self.series = self.series, None
        if series and (state := self._devices.state):
            self._change_specimen()
            name = state.description.camera.specimen
            self._devices.do(partial(calibrating.lay_own_specimen, name=name))
            if default := default_range(state.description):
                self._page.range.set_range(*default)
        self.problem.clear()
        self._draw()

    @property
    def _simulated(self) -> bool:
        """A range is set for the user only where nothing real can move."""
        if not (state := self._devices.state):
            return False
        return state.description.camera.kind.simulated and state.description.stage.kind.simulated

    @Slot()
    def _draw(self) -> None:
        state, series = self._devices.state, self.series
        idle = not self._devices.task and not self.worker.busy
        if state:
            self.particulars.set_simulated(self._simulated)
        self.particulars.setEnabled(not series)
        self.begin.setVisible(not series)
        self.begin.setEnabled(bool(state and idle and self._devices.has_motor))
        for each in (self.capture, self.keep, self.discard):
            each.setVisible(bool(series))
        self.capture.setEnabled(bool(state and state.confirmed and idle))
        self.keep.setEnabled(bool(series and series.entry and idle))
        self.discard.setEnabled(idle)
        self.instruction.setText(self._instruction())
        self.outcome.setText(_outcome(series.entry) if series and series.entry else "")
        self._list_history()

    def _instruction(self) -> str:
        state, series = self._devices.state, self.series
        if not (state and state.confirmed):
            return "Connect the station and confirm its position on the Capture page."
        if not self._devices.has_motor:
            return "These checks measure heights, which need a focus motor."
        if not series:
            return "Choose a check, fill in the rest, and press Begin."
        if self._devices.task or self.worker.busy:
            return "Wait. Stop on the Capture page, or Escape, halts the stage."
        guide, taken = GUIDES[series.quantity], len(series.folders)
        if series.entry and taken >= guide.advised:
            return f"{taken} captures are enough. Press Keep to put the check in force."
        task = SIMULATED if self._simulated else guide.further if taken else guide.first
        sooner = ", or Keep to end sooner" if series.entry else ""
        return f"Capture {taken + 1} of {guide.advised}. {task} Press Capture{sooner}."

    def _list_history(self) -> None:
        state = self._devices.state
        if state and self.isVisible() and self._listed != (state.station, state.objective):
            self._listed = state.station, state.objective
            self._whose.setText(f"{state.objective.name or 'No objective'} on {state.station}")
            try:
                self.history.show_for(state.station, state.objective)
            except InputError as error:
                self.problem.setText(explain(error))


def _outcome(entry: Entry) -> str:
    return f"{TITLES[entry.check.quantity]}: {value_text(entry.check)} ({entry.check.conditions})"


def show_check_dialog(window: QWidget, session: Session) -> CheckDialog:
    page = window.findChild(CapturePage)
    assert page
    dialog = window.findChild(CheckDialog) or CheckDialog(window, session, page)
    session.page_wanted.emit(PageId.CAPTURE)
    dialog.show()
    dialog.raise_()
    return dialog
