"""Snap, Start and Stop, and what follows a capture."""

import math
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Event

import numpy as np
from PySide6.QtCore import Signal, Slot
from PySide6.QtWidgets import QProgressBar, QWidget

from app.gui.pages.capture.parts import Notice, ask
from app.gui.state.devices import Devices
from app.gui.state.session import Session
from app.gui.state.tasks import Task, caption
from app.gui.widgets.layout import button, column, row
from app.jobs.capturing import Captured, CaptureRequest, capture, snap
from app.jobs.documents import Document, fuse_document, fuse_new_stack
from app.jobs.filing import PICTURE, Destination
from app.jobs.hdr.metering import Bracket, choose_bracket
from app.jobs.knob import KnobCapture, capture_by_knob
from app.jobs.live_view import View
from app.jobs.sweeping import offered_sweep
from app.settings import unfinished
from fusion_core.model.progress import silent
from fusion_core.model.result import Recipe
from hardware.acquisition.plan import ZPlan
from hardware.capture import Ending, Frame, fit_plan
from hardware.errors import DeviceError
from hardware.knob import MOST_FRAMES
from hardware.station import Station

SNAP_KEY = "F2"


class Run(QWidget):
    snapped = Signal()  # its result is now the open one
    _captured = Signal(object, object)  # what takes a completed capture, and the capture

    def __init__(
        self,
        session: Session,
        devices: Devices,
        start: Callable[[], None],
        snap: Callable[[], None],
    ) -> None:
        super().__init__()
        self._session, self._devices = session, devices
        self._task: Task | None = None
        self._began = 0.0
        self.count("Frame", 0)
        self.offer = Notice()  # the page shows it above the picture
        self.bar = QProgressBar()
        self.bar.setRange(0, 1000)
        self.start_button = button("Start", start, "Capture the stack and fuse it", "primary")
        self.stop_button = button("Stop", devices.stop, "Halt the stage (Escape)", "danger")
        self.snap_button = button("Snap", snap, f"Take one calibrated picture ({SNAP_KEY})")
        self.snap_button.setMinimumHeight(self.start_button.sizeHint().height())
        self._finish = Event()
        self.finish_button = button("Finish", self._finish.set, "Make the sharp picture", "primary")
        buttons = row(self.snap_button, self.start_button, self.finish_button, self.stop_button)
        self.setLayout(column(self.bar, buttons, margin=10))
        self._captured.connect(self._follow_up)
        devices.changed.connect(self._refresh)
        devices.progressed.connect(self._show_progress)
        self._refresh()
        self._offer_unfinished()

    def count(self, what: str, total: int) -> None:
        """What the bar counts in the capture that is about to begin."""
        self._counted, self._total = what, total

    def begin(
        self,
        wanted: ZPlan,
        to: Destination,
        taker: Callable[[Captured], None] | None = None,
        refocus: bool = False,
        sweep: bool = False,
        hdr: bool = False,
    ) -> None:
        """A completed capture is fused and shown, unless there is a `taker` for it.

        With `refocus`, the stage then returns to where it stood, so that the live view is sharp.
        """

        def fitted(answer: tuple[ZPlan, list[str]]) -> None:
            plan, notes = answer
            if notes:
                ask(self, "\n\n".join(notes), "Start", partial(start, plan))
            elif not self._devices.stopped:
                start(plan)

        def start(plan: ZPlan) -> None:
            take = partial(self._capture, plan, to, taker, refocus, sweep)
            if hdr:
                self._meter(plan, take)
            else:
                take(None)

        self._devices.move(partial(fit_plan, wanted=wanted), fitted)

    def begin_by_knob(
        self, to: Destination, taker: Callable[[KnobCapture], None] | None = None
    ) -> None:
        """With no motor: frames are kept until Finish is pressed."""
        devices, root = self._devices, self._session.save_root

        def job(station: Station) -> None:
            def saved(frame: Frame) -> None:
                devices.progressed.emit((frame.number + 1) / MOST_FRAMES, frame.z_um)

            def previewed(image: np.ndarray) -> None:
                devices.post(View.plain(image, station.camera.settings.white))

            folder = to.new_folder(root)
            taken = capture_by_knob(station, folder, to.sample, self._finish, saved, previewed)
            self._captured.emit(taker or self._fuse, taken)
            if isinstance(taken.outcome.error, DeviceError):
                raise taken.outcome.error  # which disconnects
            if taken.outcome.frames == MOST_FRAMES:
                self._session.told.emit(f"The capture ended at its limit of {MOST_FRAMES} frames.")

        if not devices.task:
            self._finish.clear()
            self.offer.withdraw()
            devices.do(job, task=Task.CAPTURING)

    def snap(self, to: Destination) -> None:
        """The result is saved, and waits on the other pages while the live view goes on."""
        state, task = self._devices.state, self._devices.task
        if task or not state:  # a picture that waited its turn would be of another focus
            self._session.told.emit(f"{caption(task, 'Not connected')}, so no picture was taken.")
            return
        root = self._session.save_root

        def job(station: Station) -> Document:
            folder = to.new_folder(root, PICTURE)
            return fuse_document(snap(station, folder, to.sample), Recipe(), folder, silent)

        def done(document: Document) -> None:
            self._session.show(document, turn=False)
            self.snapped.emit()
            self._session.told.emit(f"Saved {document.folder}.")

        self._devices.do(job, done)

    def _meter(self, plan: ZPlan, take: Callable[[Bracket], None]) -> None:
        def job(station: Station) -> Bracket:
            def watch(share: float, image: np.ndarray) -> None:
                self._devices.progressed.emit(share, station.axis.position_um)
                self._devices.post(View.plain(image, station.camera.settings.white))

            return choose_bracket(station, plan, watch)

        def done(bracket: Bracket) -> None:
            if not self._devices.stopped:
                self._session.told.emit(f"Each frame has {bracket}.")
                take(bracket)

        self._devices.do(job, done, Task.CHOOSING_EXPOSURE)

    def _capture(
        self,
        plan: ZPlan,
        to: Destination,
        taker: Callable[[Captured], None] | None,
        refocus: bool,
        sweep: bool,
        hdr: Bracket | None,
    ) -> None:
        self.count("Frame", len(plan))
        self.offer.withdraw()
        root = self._session.save_root
        job = partial(self._job, plan, to, root, taker or self._fuse, refocus, sweep, hdr)
        self._devices.do(job, task=Task.CAPTURING)

    def _job(
        self,
        plan: ZPlan,
        to: Destination,
        root: Path,
        taker: Callable[[Captured], None],
        refocus: bool,
        sweep: bool,
        hdr: Bracket | None,
        station: Station,
    ) -> None:
        swept = offered_sweep(station, plan) if sweep else None
        # Named only now, since a snap that was queued before may have taken a name.
        request = CaptureRequest(plan, to.new_folder(root), to.sample, sweep=swept, hdr=hdr)

        def saved(frame: Frame) -> None:
            self._devices.progressed.emit((frame.number + 1) / request.frames, frame.z_um)

        def previewed(image: np.ndarray) -> None:
            white = station.camera.settings.white
            self._devices.post(View.merged(image) if hdr else View.plain(image, white))

        focus_um = station.axis.position_um
        captured = capture(
            station, request, saved, previewed, ended=partial(self._captured.emit, taker)
        )
        if isinstance(captured.outcome.error, DeviceError):
            raise captured.outcome.error  # which disconnects
        if refocus and captured.outcome.ended is Ending.COMPLETED:
            station.axis.go_to(focus_um)

    def _fuse(self, captured: Captured | KnobCapture) -> None:
        session, recipe = self._session, self._session.next_recipe
        session.fusing.submit(
            lambda progress: fuse_new_stack(captured.fusion(), recipe, captured.folder, progress),
            session.show,
            supersede=False,
        )

    @Slot(object, object)
    def _follow_up(self, taker: Callable[..., None], captured: Captured | KnobCapture) -> None:
        session, outcome = self._session, captured.outcome
        if outcome.ended is Ending.COMPLETED:
            self._devices.hold_view()
            taker(captured)
            return
        if outcome.error and not isinstance(outcome.error, DeviceError):
            session.failed.emit(captured.cause)
        if captured.can_be_fused:
            self._offer(captured.folder, captured.summary)

    def _offer_unfinished(self, but: Path | None = None) -> None:
        self.offer.withdraw()
        for folder in unfinished.unfinished_captures():
            if but is None or folder != but.resolve():
                self._offer(folder, f"The capture {folder.name} has frames but no result yet.")
                break

    def _offer(self, folder: Path, text: str) -> None:
        def fuse() -> None:
            self._session.open([folder])
            self._offer_unfinished(but=folder)

        def dismiss() -> None:
            unfinished.dismiss(folder)
            self._offer_unfinished(but=folder)

        self.offer.tell(text, {"Fuse the frames": fuse, "Dismiss": dismiss})

    @Slot()
    def _refresh(self) -> None:
        state, task = self._devices.state, self._devices.task
        self.start_button.setEnabled(bool(state and state.confirmed and not task))
        is_turning = task is Task.CAPTURING and not self._devices.has_motor
        self.start_button.setVisible(not is_turning)
        self.finish_button.setVisible(is_turning)
        self.snap_button.setEnabled(bool(state and not task))
        self.stop_button.setEnabled(state is not None)
        if task != self._task or not task:
            self._task, self._began = task, time.monotonic()
            self.bar.setValue(0)
            self.bar.setFormat(caption(task))

    @Slot(float, float)
    def _show_progress(self, done: float, z_um: float) -> None:
        self.bar.setValue(round(done * 1000))
        if not self._devices.has_motor:
            self.bar.setFormat(f"Frame {round(done * MOST_FRAMES)} of at most {MOST_FRAMES}")
        elif self._task == Task.CAPTURING:
            left_s = (time.monotonic() - self._began) * (1 - done) / done
            left = f"{left_s:.0f} s" if left_s < 120 else f"{left_s / 60:.0f} min"
            number = math.ceil(round(done * self._total, 6))
            self.bar.setFormat(f"{self._counted} {number} of {self._total}, {left} left")
