"""The station in its worker thread. The GUI thread sees only snapshots of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from threading import Event
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal, Slot

from app.failures import explain
from app.gui.state.session import Session
from app.gui.state.tasks import Task
from app.jobs.camera import connect_as_last_used
from app.jobs.live_view import View
from app.jobs.sharpness import Sharpness
from app.settings.positions import position_summary, position_warning, remember_position
from hardware.acquisition.autofocus import depth_of_field_um
from hardware.camera import CameraLimits, CameraSettings
from hardware.errors import DeviceError, Stopped
from hardware.objective import Objective
from hardware.simulator.knob import SimulatedKnob
from hardware.station import Station
from hardware.station_file import Description

HOLD_MS = 3000  # a slow PC fuses the usual stack in half of this
LIVE_WAIT_S = 0.05  # the longest that a command waits behind the live view


def ignore(*_: object) -> None:
    """For a job whose answer is not needed."""


@dataclass(frozen=True)
class State:
    description: Description
    names: str
    station: str  # as calibrations name it
    settings: CameraSettings
    limits: CameraLimits
    objective: Objective
    position_um: float  # this and the next are 0 with no motor
    resolution_um: float
    confirmed: bool
    place: tuple[float, float] | None  # of the XY stage, if there is one
    knob: SimulatedKnob | None  # the one part that the GUI thread may touch
    question: str = ""  # what to confirm, while the stage is not confirmed
    warning: str | None = None
    alarm: str | None = None

    @property
    def is_simulated(self) -> bool:
        return self.description.is_simulated

    @classmethod
    def of(cls, station: Station, description: Description) -> State:
        camera, axis = station.camera, station.motor
        state = cls(
            description,
            f"{camera.name}, {axis.stage.name}" if axis else station.name,
            station.name,
            camera.settings,
            camera.limits,
            station.objective,
            axis.position_um if axis else 0.0,
            axis.stage.resolution_um if axis else 0.0,
            all(each.confirmed for each in station.axes),
            station.xy.place if station.xy else None,
            station.knob,
        )
        if state.confirmed or not axis:
            return state
        question, warning = position_summary(*station.axes), position_warning(*station.axes)
        return replace(state, question=question, warning=warning, alarm=axis.stage.status().alarm)


class Devices(QObject):
    """Runs one job at a time on the station, and the live view in between.

    A device fault disconnects, since the stage's position cannot be trusted after one.
    """

    changed = Signal()  # `state`, `task` or `fault`
    connected = Signal()
    viewed = Signal(object)  # a View
    failed = Signal(str)
    progressed = Signal(float, float)  # the share done, and Z
    _posted = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.state: State | None = None
        self.fault = ""  # why there is no connection
        self.view: View | None = None
        self.setting_up = False  # while it is set, a new connection needs no confirmation
        self._worker = session.worker(shown=False)
        self._station: Station | None = None  # this and the next three belong to the worker
        self._description: Description | None = None
        self._on_trial = False
        self._sharpness = Sharpness()
        self._stop = Event()
        self._jobs: list[Task | None] = []  # a short job has no task
        self._moving = 0  # how many jobs must end before the pending move has
        self._watched = self._grabbing = False
        self._newest: View | None = None
        self._posted.connect(self._show_posted)
        self._hold = QTimer(self, singleShot=True, interval=HOLD_MS)
        self._hold.timeout.connect(self._grab)

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    @property
    def task(self) -> Task | None:
        """The long job under way."""
        return next(filter(None, self._jobs), None)

    @property
    def has_motor(self) -> bool:
        """Taken to be so while there is no connection."""
        return self.state is None or self.state.description.has_motor

    @property
    def stopped(self) -> bool:
        return self._stop.is_set()

    def open(
        self, describe: Callable[[], Description], then: Callable[[], object] = ignore
    ) -> None:
        """Connect anew. `then` is called if that succeeds."""
        on_trial = self.setting_up

        def job() -> None:
            self._description, self._on_trial = describe(), on_trial
            self._station = connect_as_last_used(self._description, self._stop)
            if on_trial:  # the person at the set-up dialog vouches for each move
                self._station.confirm()

        def done(_: None) -> None:
            self.connected.emit()
            then()

        self.without_station(job, done, Task.CONNECTING)

    def without_station[Answer](
        self, job: Callable[[], Answer], done: Callable[[Answer], object], task: Task
    ) -> None:
        """Disconnect first: a producer or a port can be open only once."""

        def disconnected() -> Answer:
            self._disconnect()
            return job()

        self.state, self.view, self.fault = None, None, ""
        self._submit(disconnected, done, task)

    def do[Answer](
        self,
        job: Callable[[Station], Answer],
        done: Callable[[Answer], object] = ignore,
        task: Task | None = None,
    ) -> None:
        """Queue a job that moves nothing."""

        def on_station() -> Answer:
            if self._station is None:
                raise Stopped
            return job(self._station)

        if self.state:
            self._submit(on_station, done, task)

    def move[Answer](
        self,
        job: Callable[[Station], Answer],
        done: Callable[[Answer], object] = ignore,
        task: Task | None = None,
    ) -> None:
        """Moves never queue: one asked for during another, or during a long job, is dropped."""
        if self.state and not self._moving and not self.task:
            self._moving = len(self._jobs) + 1
            self.do(job, done, task)

    @Slot()
    def stop(self) -> None:
        if self.busy:
            self._stop.set()
        else:  # nothing should be moving, but a person who presses Stop may know better
            self.do(lambda station: station.halt())

    def watch(self, watched: bool) -> None:
        """The live view runs only while somebody can see it."""
        self._watched = watched
        self._grab()

    def hold_view(self) -> None:
        """Leave the last picture up for a moment, and the processor to the fusion."""
        self._hold.start()

    def post(self, view: View) -> None:
        """Show a long job's picture. Any thread may; only the newest is drawn."""
        self._newest = view
        self._posted.emit()

    def metered(self, station: Station, image: np.ndarray) -> View:
        """In the worker: the view of a picture that was taken where the stage now stands."""
        settings, z_um = station.camera.settings, station.z_um if station.motor else 0.0
        sharpness = self._sharpness.read(image, z_um, depth_of_field_um(station), settings)
        return View.metered(image, settings.white, sharpness)

    def shut_down(self) -> None:
        self._stop.set()
        self._worker.submit(lambda _: self._disconnect(), ignore)
        self._worker.close()
        self.state = None

    def _submit(
        self, job: Callable[[], Any], done: Callable[[Any], object], task: Task | None
    ) -> None:
        if not self.busy:
            self._stop.clear()
        self._jobs.append(task)
        self._worker.submit(lambda _: self._run(job), partial(self._ended, done), supersede=False)
        self.changed.emit()

    def _run(self, job: Callable[[], Any]) -> tuple[Any, Exception | None, State | None]:
        """In the worker: the job's answer or error, and the state that it leaves."""
        answer, error, state = None, None, None
        try:
            answer = job()
        except Exception as raised:
            error = raised
        if self._station and self._description:
            if not self._on_trial:  # a scale on trial gives no position to remember
                for axis in self._station.axes:
                    remember_position(axis)
            try:
                if not isinstance(error, DeviceError):
                    state = State.of(self._station, self._description)
            except DeviceError as raised:
                error = raised
        if state is None:
            self._disconnect()
        return answer, error, state

    def _ended(self, done: Callable[[Any], object], ending: tuple[Any, ...]) -> None:
        answer, error, self.state = ending
        self._jobs.pop(0)
        self._moving = max(self._moving - 1, 0)
        if error and not isinstance(error, Stopped):
            sentence = explain(error)
            self.fault = "" if self.state else sentence
            self.failed.emit(sentence)
        self.changed.emit()
        if not error:
            done(answer)
        self._grab()

    def _disconnect(self) -> None:
        station, self._station = self._station, None
        self._sharpness = Sharpness()
        if station:
            station.close()

    def _grab(self) -> None:
        occupied = self._grabbing or self.busy or self._hold.isActive()
        if self._watched and self.state and not occupied:
            self._grabbing = True
            self._worker.submit(lambda _: self._live(), self._grabbed, self._lost, supersede=False)

    def _live(self) -> View | None:
        if self._station is None:
            return None
        try:
            image = self._station.camera.live(LIVE_WAIT_S)
        except Exception:
            self._disconnect()
            raise
        return None if image is None else self.metered(self._station, image)

    def _grabbed(self, view: View | None) -> None:
        self._grabbing = False
        self._grab()  # so that the next picture is taken while this one is drawn
        if view:
            self.view = view
            self.viewed.emit(view)

    def _lost(self, error: Exception) -> None:
        self._grabbing, self.state, self.fault = False, None, explain(error)
        self.failed.emit(self.fault)
        self.changed.emit()

    @Slot()
    def _show_posted(self) -> None:
        newest, self._newest = self._newest, None
        if newest:
            self.viewed.emit(newest)
