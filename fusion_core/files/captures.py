"""A capture on disk: `capture.json`, and `frames/` with one TIFF a frame, its Z inside."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fusion_core.errors import InputError
from fusion_core.files import tiff
from fusion_core.files.hdr_frames import by_z, merged_source
from fusion_core.files.images import is_picture, open_image, read_image, read_notes
from fusion_core.files.ordering import order_frames
from fusion_core.files.placing import LeaveOut, place_frames, recorded
from fusion_core.files.result_folder import ResultFolder
from fusion_core.files.stored import read_json, reading, write_json
from fusion_core.model.calibration import Calibration, Origin
from fusion_core.model.checks import StationRecord
from fusion_core.model.notes import warning
from fusion_core.model.stack import Source, Stack, check_count

FORMAT_VERSION = 4
MANIFEST = "capture.json"
FRAMES = "frames"
FLAT = "flat.tif"
RUNNING = "running"  # the outcome that a killed process leaves behind


def check_unused(folder: Path) -> None:
    if frame_paths(folder):
        raise InputError(f"{folder} already holds captured frames; choose a new folder.")


@contextmanager
def begin_capture(
    folder: Path,
    calibration: Calibration,
    sample: str = "",
    simulated: bool = False,
    flat: np.ndarray | None = None,
    details: Mapping[str, Any] | None = None,  # plan, camera settings and so on
    station: StationRecord | None = None,
) -> Iterator[CaptureWriter]:
    """Claim a folder that has no frames, and keep other writers out until the block ends."""
    with ResultFolder(folder).lock(wait_s=0):
        check_unused(folder)
        if flat is None:
            (folder / FLAT).unlink(missing_ok=True)  # of a run that ended before its first frame
        else:
            tiff.write_tiff(folder / FLAT, flat)
        manifest = {"sample": sample, "simulated": simulated, **(details or {})}
        manifest["calibration"] = asdict(calibration)
        manifest["station"] = asdict(station or StationRecord())
        writer = CaptureWriter(folder, manifest)
        writer.finish(RUNNING)
        yield writer


class CaptureWriter:
    """Writes each frame atomically, after the manifest, so that any prefix can be fused."""

    def __init__(self, folder: Path, manifest: dict[str, Any]) -> None:
        self.folder, self._manifest = folder, manifest
        self._z_um: list[float | None] = []

    def add(self, frame: np.ndarray, z_um: float, **notes: str) -> Path:
        path = self.folder / FRAMES / f"z{len(self._z_um):04d}.tif"
        notes |= {"z_um": repr(float(z_um)), **tiff.origin_notes(self._manifest["simulated"])}
        tiff.write_tiff(path, frame, self._manifest["calibration"]["pixel_um"], **notes)
        self._z_um.append(None if math.isnan(z_um) else float(z_um))  # NaN: there is no motor
        return path

    def finish(self, outcome: str, cause: str = "") -> None:
        ending = {"outcome": outcome, "cause": cause, "z_um": self._z_um}
        write_json(self.folder / MANIFEST, FORMAT_VERSION, self._manifest | ending)


def read_manifest(folder: Path) -> dict[str, Any]:
    return read_json(folder / MANIFEST, FORMAT_VERSION)


def frame_paths(folder: Path) -> list[Path]:
    return [path for path in (folder / FRAMES).glob("*") if is_picture(path)]


class CapturedFrame(NamedTuple):
    source: Source
    notes: dict[str, Any]


def open_frame(path: Path) -> CapturedFrame:
    return CapturedFrame(Source(str(path), open_image(path)), read_notes(path))


def merged_frame(exposures: Sequence[CapturedFrame]) -> CapturedFrame:
    """The one frame that those of a Z make."""
    first = exposures[0]
    return first if len(exposures) == 1 else first._replace(source=merged_source(exposures))


def read_capture(
    folder: Path, opened: Mapping[Path, CapturedFrame] | None = None, leave_out: LeaveOut = ()
) -> Stack:
    """The frames that are there, placed by the Z inside each: the manifest may be unfinished.

    The headers of frames that were `opened` during the capture are not read again.
    """
    manifest = read_manifest(folder)
    paths = [path for path in frame_paths(folder) if path.match("z[0-9]*[0-9].tif")]
    if manifest.get("outcome") == RUNNING:  # a power cut leaves the newest files empty
        paths = [path for path in paths if path.stat().st_size]
    check_count(str(folder), len(paths))
    order = order_frames(paths)
    frames = [(opened or {}).get(path) or open_frame(path) for path in order.paths]
    with reading(folder / MANIFEST):
        if manifest["outcome"] != "completed":
            order.warnings.append(warning("capture_ended_early", frames=len(paths)))
        scale = Calibration(**manifest["calibration"])
        station = StationRecord.from_record(manifest.get("station", {}))
        sample, simulated = manifest["sample"], manifest["simulated"]
    stack = place_captured(str(folder), frames, scale, leave_out, station.z_scale)
    stack.paths, stack.sample, stack.station = (str(folder.resolve()),), sample, station
    stack.warnings = (*order.warnings, *stack.warnings)
    stack.simulated |= simulated
    if (folder / FLAT).exists():
        use_flat(stack, folder / FLAT)
    return stack


def use_flat(stack: Stack, path: Path) -> None:
    stack.flat, stack.flat_path = read_image(path), str(path.resolve())


def is_captured(path: Path) -> bool:
    return path.suffix.lower() in tiff.SUFFIXES and "z_um" in read_notes(path)


def place_captured(
    name: str,
    frames: Sequence[CapturedFrame],
    scale: Calibration,
    leave_out: LeaveOut,
    z_scale: float = 1.0,
) -> Stack:
    """A stack of captured frames, with the step, direction and spacing that is inside them."""
    if lost := [frame.source.name for frame in frames if "z_um" not in frame.notes]:
        raise InputError(f"{lost[0]} has lost its Z position; another program has saved over it.")
    groups = by_z(frames)
    most = max(map(len, groups))
    # With an exposure missing, a frame's noise or clipping would pass for detail.
    incomplete = [Path(one.source.name).name for each in groups if len(each) < most for one in each]
    frames = [merged_frame(each) for each in groups if len(each) == most]
    if all("place" in frame.notes for frame in frames):
        frames = _in_order_of_focus(frames)
    z_um = [frame.notes["z_um"] * z_scale for frame in frames]  # frames hold what the stage counted
    sources = [frame.source for frame in frames]
    positions = recorded(z_um, Origin.CAPTURE)
    stack = place_frames(name, sources, scale, positions, leave_out, origin=Origin.CAPTURE)
    if not stack.is_picture and np.isnan(z_um).any():
        stack.warnings += (warning("focused_by_hand"),)
    stack.simulated = frames[0].notes.get("source") == "simulated"
    stack.hdr = most > 1
    if incomplete:
        stack.warnings += (warning("exposures_missing", files=incomplete),)
    return stack


def _in_order_of_focus(frames: Sequence[CapturedFrame]) -> list[CapturedFrame]:
    """A frame that was focused by hand notes its place among those that were taken before it."""
    ordered: list[CapturedFrame] = []
    for frame in frames:
        ordered.insert(frame.notes["place"], frame)
    return ordered
