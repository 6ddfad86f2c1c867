"""A stack as one calibrated OME-TIFF."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import tifffile

from fusion_core.files.ome_metadata import ASSUMED
from fusion_core.files.stored import StrPath, atomic, readable
from fusion_core.model.progress import Progress, silent
from fusion_core.model.stack import Stack

_CLASSIC_TIFF_BYTES = 2**31  # some readers take offsets as signed
_OFF_STEP = 0.1  # of a step: a frame this close to its place is as good as evenly spaced


def write_ome_tiff(path: StrPath, stack: Stack, progress: Progress = silent) -> None:
    """Planes run top-down, each with its own Z."""
    frames = list(range(len(stack)))
    if stack.calibration.bottom_up:
        frames.reverse()

    def planes() -> Iterator[np.ndarray]:
        for done, frame in enumerate(frames):
            progress(done / len(frames), "Writing the stack")
            yield stack[frame]

    shape = (len(frames), *stack.shape)
    with atomic(path) as draft:
        tifffile.imwrite(
            draft,
            planes(),
            shape=shape,
            dtype=stack.dtype,
            ome=True,
            bigtiff=math.prod(shape) * stack.dtype.itemsize > _CLASSIC_TIFF_BYTES,
            photometric="rgb" if len(stack.shape) == 3 else "minisblack",
            metadata=_metadata(stack, frames),
        )


def _metadata(stack: Stack, frames: list[int]) -> dict[str, Any]:
    calibration = stack.calibration
    is_even = np.abs(np.subtract(stack.steps, range(len(stack)))).max() <= _OFF_STEP
    remarks = [
        ASSUMED if calibration.bottom_up is None else "Planes run top-down.",
        f"Objective {calibration.objective}." if calibration.objective else "",
        "Simulated data." if stack.simulated else "",
        "" if is_even else "The steps are uneven; see each plane's PositionZ.",
    ]
    metadata: dict[str, Any] = {
        "axes": "ZYXS"[: len(stack.shape) + 1],
        "Name": readable(stack.sample),
        "Description": " ".join(filter(None, remarks)),
    }
    if calibration.pixel_um:  # OME's default unit is the µm
        metadata |= {"PhysicalSizeX": calibration.pixel_um, "PhysicalSizeY": calibration.pixel_um}
    if calibration.step_um and is_even:  # most readers would apply it to every plane
        metadata["PhysicalSizeZ"] = calibration.step_um
    unit = "µm" if calibration.step_um else "reference frame"
    heights = np.array(stack.heights)[frames].tolist()
    metadata["Plane"] = {"PositionZ": heights, "PositionZUnit": [unit] * len(frames)}
    return metadata
