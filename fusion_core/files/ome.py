"""A stack as one calibrated OME-TIFF."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import tifffile

from fusion_core.files.stored import StrPath, atomic
from fusion_core.model.progress import Progress, silent
from fusion_core.model.stack import Stack

_CLASSIC_TIFF_BYTES = 2**31  # some readers take offsets as signed


def write_ome_tiff(path: StrPath, stack: Stack, progress: Progress = silent) -> None:
    """Planes run top-down at an even step, since that is all that most readers understand.

    The nearest frame stands in for a missing one, so that later planes keep their Z.
    """
    steps = np.asarray(stack.steps)
    frames = [int(np.abs(steps - plane).argmin()) for plane in range(round(steps[-1]) + 1)]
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
            metadata=_metadata(stack, steps[frames]),
        )


def _metadata(stack: Stack, steps: np.ndarray) -> dict[str, Any]:
    calibration = stack.calibration
    remarks = [
        "Planes run top-down" + (" (assumed)." if calibration.bottom_up is None else "."),
        f"Objective {calibration.objective}." if calibration.objective else "",
        "Simulated data." if stack.simulated else "",
        "A neighbour stands in for each missing frame." if len(steps) > len(stack) else "",
    ]
    metadata: dict[str, Any] = {
        "axes": "ZYXS"[: len(stack.shape) + 1],
        "Name": stack.sample,
        "Description": " ".join(filter(None, remarks)),
    }
    if calibration.pixel_um:  # OME's default unit is the µm
        metadata |= {"PhysicalSizeX": calibration.pixel_um, "PhysicalSizeY": calibration.pixel_um}
    if calibration.step_um:
        metadata["PhysicalSizeZ"] = calibration.step_um
        z_um = (steps * calibration.rise_per_step).tolist()
        metadata["Plane"] = {"PositionZ": z_um, "PositionZUnit": ["µm"] * len(z_um)}
    return metadata
