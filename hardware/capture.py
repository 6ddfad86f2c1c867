"""The capture loop. It needs no window, and ends as completed, stopped or failed."""

import logging
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple

import numpy as np

from hardware.acquisition.plan import Shot, ZPlan
from hardware.camera import Camera, CameraSettings
from hardware.errors import DeviceError, Stopped
from hardware.station import Station
from hardware.station_file import StageSetup

FRAME_OVERHEAD_S = 0.015  # serial exchanges and readout, as tests/benchmarks/capture.py times them

log = logging.getLogger(__name__)


class Frame(NamedTuple):
    number: int  # of its shot, from 0; in a sweep, of the nearest one
    z_um: float  # from the controller's readings
    image: np.ndarray
    exposure_us: float | None = None  # as the camera reported it; a sweep leaves it out


class Ending(StrEnum):
    """The values are stored in `capture.json`."""

    COMPLETED = auto()
    STOPPED = auto()
    FAILED = auto()


@dataclass(frozen=True)
class Outcome:
    ended: Ending
    frames: int  # how many were kept
    error: Exception | None = None


def fit_plan(station: Station, wanted: ZPlan) -> tuple[ZPlan, list[str]]:
    """The plan as this stage will run it, and what to say beforehand. Refuses an unsafe one."""
    axis, notes = station.axis, []
    plan = wanted.for_motor(axis.stage.resolution_um)
    axis.check(plan.top_um)
    axis.check(plan.positions_um[-1])
    if abs(plan.step_um - wanted.step_um) > 1e-6:
        notes.append(
            f"The motor moves in steps of {axis.stage.resolution_um:g} µm, so the frames will be "
            f"{plan.step_um:g} µm apart, not {wanted.step_um:g}."
        )
    run_up_um = axis.run_up_um(plan.top_um)
    if run_up_um < axis.setup.backlash_um:
        notes.append(
            f"There is room for a run-up of only {run_up_um:g} µm above the top, so backlash may "
            f"spoil the first {axis.setup.backlash_um - run_up_um:g} µm of the range."
        )
    return plan, notes


def duration_s(plan: ZPlan, stage: StageSetup, camera: CameraSettings) -> float:
    """A rough forecast."""
    a_frame_s = plan.step_um / stage.speed_um_s + stage.settle_s + camera.exposure_s
    return len(plan) * (a_frame_s + FRAME_OVERHEAD_S)


class Saver:
    """Hands frames to `keep` in order, on another thread. After a failure it saves no more."""

    def __init__(self, keep: Callable[[Frame], None]) -> None:
        self.kept = 0
        self._keep, self._has_failed = keep, False
        self._thread = ThreadPoolExecutor(1, "frame saver")
        self._saving: deque[tuple[Future[None], int]] = deque()  # each with its size

    def add(self, frame: Frame) -> None:
        self._saving.append((self._thread.submit(self._save, frame), frame.image.nbytes))

    def backlog_bytes(self) -> int:
        """This and `wait` raise what `keep` raised."""
        while self._saving and self._saving[0][0].done():
            self._saving.popleft()[0].result()
        return sum(size for _, size in self._saving)

    def wait(self) -> None:
        while self._saving:
            self._saving.popleft()[0].result()

    def close(self) -> None:
        self._thread.shutdown()
        self.wait()

    def _save(self, frame: Frame) -> None:
        if not self._has_failed:
            self._has_failed = True  # stays so if `keep` raises
            self._keep(frame)
            self._has_failed = False
            self.kept += 1


def run_capture(take: Callable[[Saver], None], keep: Callable[[Frame], None]) -> Outcome:
    """However `take` ends, all frames that it gave to the saver are saved first."""
    saver = Saver(keep)
    try:
        with closing(saver):
            take(saver)
    except Stopped, KeyboardInterrupt:
        return Outcome(Ending.STOPPED, saver.kept)
    except Exception as error:
        log.info("The capture failed after %d frames", saver.kept, exc_info=True)
        return Outcome(Ending.FAILED, saver.kept, error)
    return Outcome(Ending.COMPLETED, saver.kept)


def take_frames(station: Station, shots: Sequence[Shot], keep: Callable[[Frame], None]) -> Outcome:
    """Hand each shot's frame to `keep`, and leave the stage where the run ends.

    `keep` runs on another thread during the next move and exposure. The move after that waits
    for it, so a slow disk holds back no more than the frame being written and the one just taken.
    """

    camera, own_us = station.camera, station.camera.settings.exposure_us

    def take(saver: Saver) -> None:
        due = iter(shots)

        def expose() -> tuple[np.ndarray, float | None]:
            if wanted_us := next(due).exposure_us or own_us:
                camera.set_exposure(wanted_us)
            return station.snap(), camera.settings.exposure_us

        with own_exposure_restored(camera):
            steps = station.axis.step_through([shot.z_um for shot in shots], expose)
            for number, (z_um, taken) in enumerate(steps):
                saver.wait()
                saver.add(Frame(number, z_um, *taken))

    return run_capture(take, keep)


@contextmanager
def own_exposure_restored(camera: Camera) -> Iterator[None]:
    """However the block ends, the camera gets back the exposure that it had."""
    own_us = camera.settings.exposure_us
    try:
        yield
    finally:
        if own_us:
            with suppress(DeviceError):  # it would hide why the run failed
                camera.set_exposure(own_us)
