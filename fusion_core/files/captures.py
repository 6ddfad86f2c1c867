"""A capture on disk: `capture.json`, and `frames/` with one TIFF a frame, its Z inside."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from fusion_core.calibration import Calibration
from fusion_core.errors import InputError
from fusion_core.files import tiff
from fusion_core.files.images import is_picture, open_image, read_image
from fusion_core.files.ordering import order_frames
from fusion_core.files.stored import read_json, reading, write_json
from fusion_core.stack import Source, Stack, check_count

FORMAT_VERSION = 1
MANIFEST = "capture.json"
FRAMES = "frames"
FLAT = "flat.tif"
RUNNING = "running"  # the outcome that a killed process leaves behind


class CaptureWriter:
    """Writes the manifest at once and each frame atomically, so that any prefix can be fused."""

    def __init__(
        self,
        folder: Path,
        calibration: Calibration,
        sample: str = "",
        simulated: bool = False,
        flat: np.ndarray | None = None,
        details: Mapping[str, Any] | None = None,  # plan, camera settings and so on
    ) -> None:
        if frame_paths(folder):
            raise InputError(f"{folder} already holds captured frames; choose a new folder.")
        self.folder, self._pixel_um = folder, calibration.pixel_um
        self._z_um: list[float] = []
        self._manifest = {"sample": sample, "simulated": simulated, **(details or {})}
        self._manifest["calibration"] = asdict(calibration)
        if flat is not None:
            tiff.write_tiff(folder / FLAT, flat)
        self.finish(RUNNING)

    def add(self, frame: np.ndarray, z_um: float) -> Path:
        path = self.folder / FRAMES / f"z{len(self._z_um):04d}.tif"
        notes = {"z_um": repr(float(z_um))}
        if self._manifest["simulated"]:
            notes["source"] = "simulated"
        tiff.write_tiff(path, frame, self._pixel_um, **notes)
        self._z_um.append(float(z_um))
        return path

    def finish(self, outcome: str, cause: str = "") -> None:
        ending = {"outcome": outcome, "cause": cause, "z_um": self._z_um}
        write_json(self.folder / MANIFEST, FORMAT_VERSION, self._manifest | ending)


def read_manifest(folder: Path) -> dict[str, Any]:
    return read_json(folder / MANIFEST, FORMAT_VERSION)


def frame_paths(folder: Path) -> list[Path]:
    return [path for path in (folder / FRAMES).glob("*") if is_picture(path)]


def read_capture(folder: Path) -> Stack:
    """The frames that are there, placed by the Z inside each: the manifest may be unfinished."""
    manifest = read_manifest(folder)
    paths = [path for path in frame_paths(folder) if path.match("z[0-9]*[0-9].tif")]
    check_count(str(folder), len(paths))
    order = order_frames(paths)
    frames = [Source(str(path), open_image(path)) for path in order.paths]
    z_um = np.array([_z_um(path) for path in order.paths])
    with reading(folder / MANIFEST):
        calibration = Calibration(**manifest["calibration"])
        if manifest["outcome"] != "completed":
            order.warnings.append(f"The capture ended early, after {len(frames)} frames.")
        step_um = calibration.step_um or float(np.median(np.abs(np.diff(z_um))))
        return Stack(
            frames,
            calibration.overridden_by(Calibration(None, step_um, bool(z_um[-1] > z_um[0]))),
            steps=(np.abs(z_um - z_um[0]) / step_um).tolist(),
            paths=(str(folder.resolve()),),
            flat=read_image(folder / FLAT) if (folder / FLAT).exists() else None,
            warnings=tuple(order.warnings),
            sample=manifest["sample"],
            simulated=manifest["simulated"],
        )


def _z_um(path: Path) -> float:
    with tiff.decoding(path), tifffile.TiffFile(path) as file:
        notes = file.imagej_metadata or {}
    if "z_um" not in notes:
        raise InputError(f"{path} has lost its Z position; another program has saved over it.")
    return float(notes["z_um"])
