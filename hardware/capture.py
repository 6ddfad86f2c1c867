"""The capture loop. It needs no window, and ends as completed, stopped or failed."""

import logging
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from hardware.acquisition.plan import ZPlan
from hardware.camera import CameraSettings
from hardware.errors import Stopped
from hardware.station import Station
from hardware.station_file import StageSetup

log = logging.getLogger(__name__)


class Frame(NamedTuple):
    number: int  # from 0
    z_um: float  # as the controller reported it
    image: np.ndarray


@dataclass(frozen=True)
class Outcome:
    ended: Literal["completed", "stopped", "failed"]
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
    overhead_s = 0.015
    a_frame_s = plan.step_um / stage.speed_um_s + stage.settle_s + camera.exposure_s + overhead_s
    return len(plan) * a_frame_s


def take_frames(station: Station, plan: ZPlan, keep: Callable[[Frame], None]) -> Outcome:
    """Hand each frame to `keep`, and leave the stage where the run ends.

    `keep` runs on another thread while the stage moves on. The next exposure waits for it, so
    no more than one frame is ever unsaved.
    """
    saving: Future[None] | None = None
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
        return station.snap()

    try:
        with ThreadPoolExecutor(1, "frame saver") as saver:
            try:
                for number, taken in enumerate(station.axis.sweep(plan.positions_um, expose)):
                    saving = saver.submit(save, Frame(number, *taken))
            finally:
                wait_for_save()
    except (Stopped, KeyboardInterrupt):
        return Outcome("stopped", kept)
    except Exception as error:
        log.info("The capture failed after %d frames", kept, exc_info=True)
        return Outcome("failed", kept, error)
    return Outcome("completed", kept)
