"""A capture: frames go from the camera to the disk, and the preview follows from there."""

import logging
import shutil
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

import numpy as np

from app.failures import explain
from app.jobs.station import flat_for, remember_position
from app.settings import unfinished
from fusion_core.errors import InputError
from fusion_core.files.captures import CaptureWriter, check_unused
from fusion_core.files.images import read_image
from fusion_core.files.stacks import read_stack
from fusion_core.fusion import Fusion
from fusion_core.height.live import LiveFusion
from fusion_core.height.scan import Scan
from fusion_core.model.calibration import Calibration
from fusion_core.prepare.shading import shading_gain
from hardware.acquisition.plan import ZPlan
from hardware.capture import Frame, Outcome, take_frames
from hardware.errors import Stopped
from hardware.station import Station

RESULT_BYTES_A_PIXEL = 16
SPARE_BYTES = 20_000_000
CATCH_UP_S = 0.3  # how long the end of a capture waits for a preview that lags

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Order:
    plan: ZPlan  # as `fit_plan` gave it
    folder: Path
    sample: str = ""
    use_settings: bool = True  # whether the user's flat-field and unfinished list take part


@dataclass(frozen=True)
class Captured:
    folder: Path
    outcome: Outcome
    cause: str  # of a failure, as a sentence
    scan: Scan | None  # the first pass of the fusion, if the preview kept up

    def fusion(self) -> Fusion:
        return Fusion(read_stack(self.folder), self.scan)


def check_folder(station: Station, plan: ZPlan, folder: Path) -> None:
    """Refuse, before anything moves, a folder that has frames or lacks room for the run."""
    check_unused(folder)
    settings = station.camera.settings
    needed = len(plan) * settings.frame_bytes + SPARE_BYTES
    needed += settings.width * settings.height * RESULT_BYTES_A_PIXEL
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    free = shutil.disk_usage(nearest).free
    if free < needed:
        raise InputError(
            f"This capture needs {needed / 1e6:.0f} MB, but the disk of {folder} has only "
            f"{free / 1e6:.0f} MB free."
        )


def capture(
    station: Station,
    order: Order,
    saved: Callable[[Frame], None],
    previewed: Callable[[np.ndarray], None] | None = None,
) -> Captured:
    """Take and save the frames. The callbacks are called from other threads.

    The stage stays where the run ends, so that fusion need not wait for `return_to_top`.
    """
    plan, axis = order.plan, station.axis
    check_folder(station, plan, order.folder)
    flat = flat_for(station) if order.use_settings else None
    if flat is not None:
        shading_gain(flat, (station.camera.settings.height, station.camera.settings.width))
    writer = _writer(station, order, flat)
    if order.use_settings:
        unfinished.note_begun(order.folder)
    remember_position(axis, plan.bottom_um, plan.top_um + axis.setup.backlash_um)
    preview = _Preview(flat, previewed)

    def keep(frame: Frame) -> None:
        preview.add(writer.add(frame.image, frame.z_um))
        saved(frame)

    try:
        outcome = take_frames(station, plan, keep)
    finally:
        scan = preview.finish()
    cause = explain(outcome.error) if outcome.error else ""
    with suppress(OSError):  # on a full disk: the frames open without the manifest's ending
        writer.finish(outcome.ended, cause)
    return Captured(order.folder, outcome, cause, scan)


def return_to_top(station: Station, plan: ZPlan, outcome: Outcome) -> None:
    """Only a completed run moves again."""
    if outcome.ended == "completed":
        with suppress(Stopped):
            station.axis.go_to(plan.top_um)
    remember_position(station.axis)


def _writer(station: Station, order: Order, flat: np.ndarray | None) -> CaptureWriter:
    camera, axis, optics = station.camera, station.axis, station.optics
    details = {
        "started": datetime.now().astimezone().isoformat(timespec="seconds"),
        "plan": asdict(order.plan),
        "camera": {"name": camera.name, **asdict(camera.settings)},
        "stage": {"name": axis.stage.name, **asdict(axis.setup)},
    }
    calibration = Calibration(optics.pixel_um, order.plan.step_um, False, optics.name)
    return CaptureWriter(order.folder, calibration, order.sample, station.simulated, flat, details)


class _Preview:
    """Fuses in its own thread, from the disk, so that lag costs neither time nor memory."""

    def __init__(self, flat: np.ndarray | None, show: Callable[[np.ndarray], None] | None) -> None:
        self._live: LiveFusion | None = LiveFusion(flat)
        self._show = show
        self._thread = ThreadPoolExecutor(1, "preview")
        self._last: list[Future[None]] = []

    def add(self, path: Path) -> None:
        self._last = [self._thread.submit(self._fuse, path)]

    def finish(self) -> Scan | None:
        wait(self._last, CATCH_UP_S)
        self._thread.shutdown(cancel_futures=True)
        return self._live.scan if self._live else None

    def _fuse(self, path: Path) -> None:
        try:
            if self._live and self._show:
                self._live.add(read_image(path))
                self._show(self._live.preview())
            elif self._live:
                self._live.scan.add(read_image(path))
        except Exception:
            log.exception("The preview failed; the capture goes on without it")
            self._live = None
