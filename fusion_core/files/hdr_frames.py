"""The frames of a capture in HDR. Each has inside it all that merging needs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fusion_core.errors import InputError
from fusion_core.files.stored import reading
from fusion_core.imaging.hdr import Exposed, Response, merge
from fusion_core.model.stack import Source

type Noted = tuple[Source, Mapping[str, Any]]  # a frame, and the notes in its file


def hdr_notes(z_number: int, exposure_us: float, response: Response) -> dict[str, str]:
    """The frames of one Z share their `z_number`."""
    return {
        "z_number": str(z_number),
        "exposure_us": repr(float(exposure_us)),
        "black_level": " ".join(map(repr, response.black)),
        "white_level": str(response.white),
        "gamma": repr(response.gamma),
    }


def by_z[Frame: Noted](frames: Sequence[Frame]) -> list[list[Frame]]:
    """Those of each Z together. A frame of an ordinary capture is alone."""
    groups = defaultdict(list)
    for frame in frames:
        source, notes = frame
        groups[notes.get("z_number", source.name)].append(frame)
    return list(groups.values())


def merged_source(frames: Sequence[Noted]) -> Source:
    """It has the name of the first."""
    first, notes = frames[0]
    with reading(Path(first.name)):
        black = tuple(map(float, str(notes["black_level"]).split()))
        response = Response(black, float(notes["gamma"]), int(notes["white_level"]))
        exposures = [(source, float(each["exposure_us"])) for source, each in frames]
    return Source(first.name, partial(_load, exposures, response))


def _load(exposures: Sequence[tuple[Source, float]], response: Response) -> np.ndarray:
    pictures = [Exposed(source.load(), exposure_us) for source, exposure_us in exposures]
    if len({(each.image.shape, each.image.dtype) for each in pictures}) > 1:
        names = ", ".join(source.name for source, _ in exposures)
        raise InputError(f"The exposures of one Z differ in size or bit depth: {names}.")
    return merge(pictures, response)
