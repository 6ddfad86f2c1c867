"""The capture loop. It needs no window, and ends as completed, stopped or failed."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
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
    number: int  # of its shot, from 0
    z_um: float  # as the controller reported it
    image: np.ndarray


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


def take_frames(station: Station, shots: Sequence[Shot], keep: Callable[[Frame], None]) -> Outcome:
    """Hand each shot's frame to `keep`, and leave the stage where the run ends.

    `keep` runs on another thread while the stage moves on. The next exposure waits for it, so
    no more than one frame is ever unsaved.
    """
    saving: Future[None] | None = None
    due = iter(shots)
    kept = 0

    def save(frame: Frame) -> None:
        nonlocal kept
        keep(frame)
        kept += 1

    def wait_for_save() -> None:
        if saving:
            saving.result()

    def expose() -> np.ndarray:
        wait_for_save()
        set_exposure(next(due).exposure_us)
        return station.snap()

    try:
        with (
            _exposures(station.camera) as set_exposure,
            ThreadPoolExecutor(1, "frame saver") as saver,
        ):
            try:
                sweep = station.axis.sweep([shot.z_um for shot in shots], expose)
                for number, taken in enumerate(sweep):
                    saving = saver.submit(save, Frame(number, *taken))
            finally:
                wait_for_save()
    except Stopped, KeyboardInterrupt:
        return Outcome(Ending.STOPPED, kept)
    except Exception as error:
        log.info("The capture failed after %d frames", kept, exc_info=True)
        return Outcome(Ending.FAILED, kept, error)
    return Outcome(Ending.COMPLETED, kept)


@contextmanager
def _exposures(camera: Camera) -> Iterator[Callable[[float | None], None]]:
    """Yield a function that sets the exposure. The camera gets its own back at the end."""
    own_us = current_us = camera.settings.exposure_us

    def set_exposure(wanted_us: float | None) -> None:
        nonlocal current_us
        wanted_us = wanted_us or own_us
        if wanted_us != current_us:  # a camera stops its stream for every change
            current_us = wanted_us
            camera.apply(replace(camera.settings, exposure_us=wanted_us))

    try:
        yield set_exposure
    finally:
        with suppress(DeviceError):  # it would hide why the run failed
            set_exposure(own_us)
