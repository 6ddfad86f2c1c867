"""A capture: frames go from the camera to the disk, and the preview follows from there."""

import logging
import shutil
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from pathlib import Path

import numpy as np

from app.failures import explain
from app.jobs.hdr.metering import Bracket
from app.jobs.hdr.response import check_pair
from app.settings import unfinished
from app.settings.checks import latest_checks
from app.settings.flats import load_flat
from app.settings.objectives import calibration_of
from app.settings.positions import remember_position
from fusion_core.errors import InputError
from fusion_core.files.captures import (
    CapturedFrame,
    CaptureWriter,
    begin_capture,
    check_unused,
    merged_frame,
    open_frame,
    read_capture,
)
from fusion_core.files.hdr_frames import hdr_notes
from fusion_core.files.stored import nearest_existing
from fusion_core.fusion import Fusion
from fusion_core.height.preview import LiveFusion
from fusion_core.height.scan import Scan
from fusion_core.imaging.hdr import Exposed
from fusion_core.model.checks import StationRecord
from fusion_core.model.frame_cache import FrameCache
from fusion_core.prepare.shading import shading_gain
from hardware.acquisition.autofocus import depth_of_field_um
from hardware.acquisition.plan import ZPlan
from hardware.camera import CameraSettings
from hardware.capture import Ending, Frame, Outcome, take_frames
from hardware.errors import DeviceError, Stopped
from hardware.simulator import specimens
from hardware.station import Station
from hardware.station_file import Description
from hardware.sweep.plan import Sweep
from hardware.sweep.run import sweep_frames

RESULT_BYTES_A_PIXEL = 21  # a 16-bit colour picture, three float32 maps and three of one byte
SPARE_BYTES = 20_000_000  # the report, the log, and the file system's own needs
CATCH_UP_S = 0.3  # how long the end of a capture waits for a preview that lags
_ENDINGS = {
    Ending.COMPLETED: "The capture is complete",
    Ending.STOPPED: "The capture was stopped",
    Ending.FAILED: "The capture failed",
}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CaptureRequest:
    plan: ZPlan  # as `fit_plan` gave it
    folder: Path
    sample: str = ""
    use_settings: bool = True  # whether the user's flat field, checks and unfinished list count
    sweep: Sweep | None = None  # of that plan; without one, the stage stops for each frame
    hdr: Bracket | None = None  # for a capture in steps

    @property
    def exposures_us(self) -> tuple[float | None, ...]:
        """At each Z. None is the camera's own."""
        return self.hdr.exposures_us if self.hdr else (None,)

    @property
    def frames(self) -> int:
        return len(self.plan) * len(self.exposures_us)


@dataclass(frozen=True)
class Captured:
    request: CaptureRequest
    outcome: Outcome
    cause: str  # of a failure, as a sentence
    scan: Scan | None  # the first pass of the fusion, if the preview kept up
    opened: dict[Path, CapturedFrame]  # the frames that it has read
    merged: FrameCache  # and those that it has merged, in HDR

    @property
    def folder(self) -> Path:
        return self.request.folder

    @property
    def can_be_fused(self) -> bool:
        return self.outcome.frames >= 2 * len(self.request.exposures_us)

    @property
    def summary(self) -> str:
        about = "about " if self.request.sweep else ""
        kept = f"{self.outcome.frames} of {about}{self.request.frames} frames are kept"
        return f"{_ENDINGS[self.outcome.ended]}; {kept}."

    def fusion(self) -> Fusion:
        stack = read_capture(self.folder, self.opened)
        if stack.hdr:
            stack.cache = self.merged
        return Fusion(stack, self.scan)


def default_range(description: Description) -> tuple[float, float] | None:
    """Top and bottom. On a real stage there is no default: a person must set them."""
    if not description.stage.kind.simulated:
        return None
    return specimens.RANGE.top_um, specimens.RANGE.bottom_um


def check_folder(station: Station, frames: int, folder: Path) -> None:
    """Refuse, before anything moves, a folder that has frames or lacks room for the run."""
    check_unused(folder)
    check_room(folder, capture_bytes(station.camera.settings, frames))


def capture_bytes(settings: CameraSettings, frames: int) -> int:
    """Of the frames and their result."""
    return frames * settings.frame_bytes + settings.width * settings.height * RESULT_BYTES_A_PIXEL


def check_room(folder: Path, size_bytes: int) -> None:
    needed = size_bytes + SPARE_BYTES
    free = shutil.disk_usage(nearest_existing(folder)).free
    if free < needed:
        raise InputError(
            f"This capture needs {needed / 1e6:.0f} MB, but the disk of {folder} has only "
            f"{free / 1e6:.0f} MB free."
        )


def capture(
    station: Station,
    request: CaptureRequest,
    saved: Callable[[Frame], None],
    previewed: Callable[[np.ndarray], None] | None = None,
    ended: Callable[[Captured], None] | None = None,
) -> Captured:
    """Take and save the frames. After a completed run, and only then, return to the top.

    `saved` and `previewed` are called from other threads. `ended` is called before the stage
    returns, so that fusion need not wait for it. A fault on the way back is in the answer.
    """
    captured = _take(station, request, saved, previewed)
    if ended:
        ended(captured)
    try:
        if captured.outcome.ended is Ending.COMPLETED:
            with suppress(Stopped):
                station.axis.go_to(request.plan.top_um)
    except DeviceError as error:
        outcome = replace(captured.outcome, error=error)
        captured = replace(captured, outcome=outcome, cause=explain(error))
    remember_position(station.axis)
    return captured


def _take(
    station: Station,
    request: CaptureRequest,
    saved: Callable[[Frame], None],
    previewed: Callable[[np.ndarray], None] | None,
) -> Captured:
    plan, axis, sweep, hdr = request.plan, station.axis, request.sweep, request.hdr
    check_folder(station, request.frames, request.folder)
    flat = flat_of(station) if request.use_settings else None
    if hdr and flat is not None:
        flat = hdr.response.light(flat)  # as the merged frames are
    with begin_record(
        station, request.folder, request.sample, flat, plan, request.use_settings, sweep, hdr
    ) as writer:
        if request.use_settings:
            unfinished.note_begun(request.folder)
        low_um, high_um = (sweep.end_um, sweep.start_um) if sweep else (plan.bottom_um, plan.top_um)
        remember_position(axis, low_um, high_um + axis.setup.backlash_um)
        preview = Preview(LiveFusion(depth_of_field_um(station) / plan.step_um, flat), previewed)
        preview.merged.expect(len(plan))
        save = _HdrSaver(writer, hdr, preview).save if hdr else None

        def keep(frame: Frame) -> None:
            if save:
                save(frame)
            else:
                preview.add([writer.add(frame.image, frame.z_um)])
            saved(frame)

        try:
            if sweep:
                outcome = sweep_frames(station, sweep, keep)
            else:
                outcome = take_frames(station, plan.shots(request.exposures_us), keep)
        finally:
            scan = preview.finish()
        cause = explain(outcome.error) if outcome.error else ""
        with suppress(OSError):  # on a full disk: the frames open without the manifest's ending
            writer.finish(outcome.ended, cause)
    return Captured(request, outcome, cause, scan, preview.opened, preview.merged)


def snap(station: Station, folder: Path, sample: str) -> Fusion:
    """Save one picture as a capture of one frame, and return it to be made a result."""
    flat, image = flat_of(station), station.snap()
    with begin_record(station, folder, sample, flat) as writer:
        writer.add(image, station.z_um)
        writer.finish(Ending.COMPLETED)
    return Fusion(read_capture(folder))


def flat_of(station: Station) -> np.ndarray | None:
    flat = load_flat(station.objective.name)
    if flat is not None:
        shading_gain(flat, station.camera.settings.shape)  # refuses one of another size
    return flat


def begin_record(
    station: Station,
    folder: Path,
    sample: str,
    flat: np.ndarray | None,
    plan: ZPlan | None = None,  # one picture has none
    use_checks: bool = True,
    sweep: Sweep | None = None,
    hdr: Bracket | None = None,
) -> AbstractContextManager[CaptureWriter]:
    camera, axis = station.camera, station.motor
    objective, started = station.objective, datetime.now().astimezone()
    details = {
        "started": started.isoformat(timespec="seconds"),
        "plan": asdict(plan) if plan else None,
        "sweep_um_s": sweep.speed_um_s if sweep else None,
        "hdr": asdict(hdr) if hdr else None,
        "camera": {"name": camera.name, **asdict(camera.settings)},
        "stage": {"name": axis.stage.name, **asdict(axis.setup)} if axis else None,
    }
    checks = latest_checks(station.name, objective) if use_checks else ()
    step_um = plan.step_um if plan else None
    record = StationRecord(station.name, objective.name, str(started.date()), step_um, checks)
    calibration = calibration_of(objective)
    if plan:
        calibration = replace(calibration, step_um=record.step_um, bottom_up=False)
    return begin_capture(folder, calibration, sample, station.simulated, flat, details, record)


class _HdrSaver:
    """Saves each exposure as it comes, and gives the preview those of a Z once it has them all."""

    def __init__(self, writer: CaptureWriter, bracket: Bracket, preview: Preview) -> None:
        self._writer, self._bracket, self._preview = writer, bracket, preview
        self._paths: list[Path] = []

    def save(self, frame: Frame) -> None:
        count, response = len(self._bracket.exposures_us), self._bracket.response
        assert frame.exposure_us
        picture = Exposed(frame.image, frame.exposure_us)
        if self._paths:
            check_pair(self._last, picture, response)
        notes = hdr_notes(frame.number // count, frame.exposure_us, response)
        self._paths.append(self._writer.add(frame.image, frame.z_um, **notes))
        self._last: Exposed = picture
        if len(self._paths) == count:
            self._preview.add(self._paths)
            self._paths = []


class Preview:
    """Fuses in its own thread, from the disk, so that lag costs neither time nor memory."""

    def __init__(self, live: LiveFusion, show: Callable[[np.ndarray], None] | None) -> None:
        self._live: LiveFusion | None = live
        self.opened: dict[Path, CapturedFrame] = {}
        self.merged = FrameCache()
        self._show = show
        self._thread = ThreadPoolExecutor(1, "preview")
        self._last: list[Future[None]] = []

    def add(self, paths: list[Path]) -> None:
        """The frames of one Z."""
        self._last = [self._thread.submit(self._fuse, paths)]

    def finish(self) -> Scan | None:
        wait(self._last, CATCH_UP_S)
        self._thread.shutdown(cancel_futures=True)
        return self._live.scan if self._live else None

    def _fuse(self, paths: list[Path]) -> None:
        if not self._live:
            return
        try:
            self.opened |= {path: open_frame(path) for path in paths}
            source = merged_frame([self.opened[path] for path in paths]).source
            source = source._replace(number=len(self._live.scan) + 1)  # as the stack will have it
            frame = self.merged.get(source.key, source.load)
            if self._show:
                self._live.add(frame)
                self._show(self._live.preview())
            else:
                self._live.scan.add(frame)
        except Exception:
            log.exception("The preview failed; the capture goes on without it")
            self._live = None
