"""The peak of each cell's focus curve."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.height.focus_measure import to_nats
from fusion_core.imaging.planes import Planes


class Peaks(NamedTuple):
    position: np.ndarray  # in slices, between them too
    top: np.ndarray  # log energy there
    prominence: np.ndarray  # above the higher shoulder. The glow of a blurred edge has little.


def find_peaks(
    curves: Planes, shoulder: int, index: np.ndarray | None = None, two_sided: bool = False
) -> Peaks:
    """The peaks of log-energy curves: the highest, or else those at the slices `index`.

    The shoulders are `shoulder` slices to either side. Near an end of the stack one is cut short,
    and only counts if `two_sided`.
    """
    index = highest(curves) if index is None else index
    early, before, top, after, late = to_nats(curves.around(index, (-shoulder, -1, 0, 1, shoulder)))
    early_room = np.minimum(index, shoulder)
    late_room = np.minimum(len(curves) - 1 - index, shoulder)
    enough = 1 if two_sided else np.maximum(early_room, late_room)
    early[early_room < enough] = -np.inf
    late[late_room < enough] = -np.inf
    inner = (early_room > 0) & (late_room > 0)
    position = index + np.where(inner, parabola_offset(before, top, after), np.float32(0))
    return Peaks(position, top, top - np.maximum(early, late))


def highest(
    planes: Iterable[np.ndarray], allowed: Iterable[np.ndarray] | None = None
) -> np.ndarray:
    """For each point, the index of the first plane in which it is highest.

    `allowed` has a mask for each plane of log energy. Elsewhere, that plane does not count.
    """
    source = iter(planes)
    if allowed is not None:
        source = map(_where_allowed, planes, allowed, strict=True)
    top = next(source).copy()
    index = np.zeros(top.shape, np.int16)
    for number, plane in enumerate(source, 1):
        # The numbers only grow, so the larger is the newer; this is faster than a masked copy.
        np.maximum(index, np.multiply(plane > top, number, dtype=np.int16), out=index)
        np.maximum(top, plane, out=top)
    return index


def _where_allowed(plane: np.ndarray, mask: np.ndarray) -> np.ndarray:
    lowest = np.full_like(plane, np.iinfo(np.int16).min)
    return cv2.copyTo(plane, mask.view(np.uint8), lowest)  # several times as fast as `np.where`


def parabola_offset(before: np.ndarray, top: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Where the parabola through three values peaks, from -0.5 to 0.5 about the middle one."""
    rise, fall = np.maximum(top - before, 0), np.maximum(top - after, 0)
    return (rise - fall) / (2 * (rise + fall) + np.float32(1e-9))
