"""The rule of `dwt` and `nsct` (Li, Manjunath and Mitra 1995).

Approximations are averaged. In each detail band, the coefficient with the largest magnitude nearby
wins, and a majority vote checks that choice against its neighbours. Frames are merged in pairs.
"""

from collections.abc import Callable, Iterable, Iterator

import cv2
import numpy as np

from fusion_core.imaging.pixels import luminance
from fusion_core.methods.contract import Task
from fusion_core.model.parameters import Parameter, Settings
from fusion_core.model.progress import Progress
from fusion_core.model.region import Region
from fusion_core.parallel import in_parallel

RULE = (
    Parameter("activity_radius", 1, "How far around a coefficient its activity is taken.", 0, 8),
    Parameter("vote_radius", 2, "Radius of the consistency vote; 0 for none.", 0, 8),
)
GROUPS = 4  # of frames, merged side by side; fixed, so that every machine gives the same picture

# Yields a picture's detail bands, and then its approximation.
Decomposition = Callable[[np.ndarray], Iterator[np.ndarray]]
_Band = tuple[np.ndarray, np.ndarray | None]  # coefficients and, for details, their activity


def fuse_bands(
    task: Task, box: Region, decompose: Decomposition, detail_count: int, progress: Progress
) -> list[np.ndarray]:
    """The fused detail bands of a box of the frames, and then their mean approximation."""
    count, done = len(task.frames), 0
    window = np.ones((2 * task.settings["activity_radius"] + 1,) * 2, np.uint8)

    def bands_of(index: int) -> Iterator[_Band]:
        for number, band in enumerate(decompose(task.frames.read(index, box))):
            progress(done / count, "Choosing coefficients")
            band = np.ascontiguousarray(band)
            is_detail = number < detail_count
            yield band, cv2.dilate(np.abs(luminance(band)), window) if is_detail else None

    def merge_group(indices: np.ndarray) -> list[_Band]:
        nonlocal done
        kept: list[_Band] = []
        for index in indices.tolist():
            _merge(kept, bands_of(index), task.settings)
            done += 1
        return kept

    fused: list[_Band] = []
    for group in in_parallel(merge_group, np.array_split(np.arange(count), min(GROUPS, count))):
        _merge(fused, group, task.settings)
    *details, approximation = (band for band, _ in fused)
    return [*details, approximation / count]


def _merge(kept: list[_Band], new: Iterable[_Band], settings: Settings) -> None:
    if not kept:
        kept.extend(new)
        return
    for (band, activity), (new_band, new_activity) in zip(kept, new, strict=True):
        if activity is None or new_activity is None:
            band += new_band
            continue
        better = (new_activity > activity).view(np.uint8)
        better = cv2.medianBlur(better, 2 * settings["vote_radius"] + 1)
        cv2.copyTo(new_band, better, band)
        cv2.copyTo(new_activity, better, activity)
