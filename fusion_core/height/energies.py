"""Both focus measures for each slice, free of flicker and in the result's geometry."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial, reduce

import cv2
import numpy as np

from fusion_core.height.focus_measure import band_pass, from_nats, to_nats
from fusion_core.height.scan import Scan
from fusion_core.height.slices import Slices
from fusion_core.imaging.grid import CELL_PX, enlarge, even_points, warp
from fusion_core.imaging.planes import Planes
from fusion_core.model.progress import Progress, counting
from fusion_core.parallel import WORKERS, all_in_parallel

_NOTICEABLE_PX = 0.2  # a smaller shift between two slices adds under 1 % of contrast to the change
# Noise is not the lamp's: its energy goes with the brightness to a power from 0 (read noise) to
# 1 (shot noise), while that of detail goes with its square.
_NOISE_EXPONENT = 0.5
_BAND_OFFSET = 8 * 255  # makes the band of an 8-bit frame positive


@dataclass(frozen=True, eq=False)
class Energies:
    """One map of cells for each slice."""

    contrast: Planes  # log energy
    change: Planes  # likewise


def measure_energies(
    scan: Scan, slices: Slices, gains: np.ndarray, motion: np.ndarray | None, progress: Progress
) -> Energies:
    """`gains` and `motion` are as in `PreparedFrames`."""
    flickers = bool((gains != 1).any())
    log_noise = _log_noise(scan.contrast) if flickers else None
    is_scanned_already = motion is None and not flickers and slices.are_the_frames
    if is_scanned_already and len(scan.change):
        return Energies(scan.contrast, scan.change)
    energies = Energies(scan.contrast if is_scanned_already else Planes(), Planes())

    def frame_contrast(index: int) -> np.ndarray:
        if log_noise is None:
            return scan.contrast[index]
        return without_flicker(scan.contrast[index], float(gains[index]), log_noise)

    @lru_cache(WORKERS + 3)  # the slices in work, and their neighbours
    def band(index: int) -> np.ndarray:
        return band_pass(_under_steady_lamp(scan.halves.__getitem__, slices, gains, index))

    def matrix(index: int) -> np.ndarray | None:
        return _matrix(slices, motion, index)

    def measure(index: int) -> None:
        middle = max(min(index, len(slices) - 2), 1)  # an end takes its neighbour's change
        pair = middle - 1, min(middle + 1, len(slices) - 1)
        bands, halfway = _registered([(band(k), matrix(k)) for k in pair])
        energies.change[index] = _in_result(scan.log_change(*bands), halfway)
        if not is_scanned_already:
            contrast = _in_result(slices.mean(index, frame_contrast), matrix(index))
            energies.contrast[index] = contrast.astype(np.int16, copy=False)
        tick()

    tick = counting(progress, len(slices), "Measuring focus")
    all_in_parallel(measure, range(len(slices)))
    return energies


def measure_brightness(
    scan: Scan, slices: Slices, gains: np.ndarray, motion: np.ndarray | None, black: float
) -> Planes:
    """Each slice's grey level at the cells."""
    brightness = Planes(expected=len(slices))
    at_cells = partial(scan.halves.derived, even_points)

    def measure(index: int) -> None:
        grey = _under_steady_lamp(at_cells, slices, gains, index, black)
        brightness[index] = _in_result(grey, _matrix(slices, motion, index))

    all_in_parallel(measure, range(len(slices)))
    return brightness


def without_flicker(contrast: np.ndarray, gain: float, log_noise: np.ndarray) -> np.ndarray:
    """The log contrast that the frame would have had under a steady lamp."""
    nats = to_nats(contrast)
    noise_share = np.exp(np.minimum(log_noise - nats, 0))
    exponent = 2 - np.float32(2 - _NOISE_EXPONENT) * noise_share
    return from_nats(nats + exponent * np.float32(np.log(gain)))


def _under_steady_lamp(
    grey_of: Callable[[int], np.ndarray],
    slices: Slices,
    gains: np.ndarray,
    index: int,
    black: float = 0,
) -> np.ndarray:
    """A slice's grey levels, from its frames'. The lamp scales only what lies above `black`."""

    def steady(frame: int) -> np.ndarray:
        return grey_of(frame) * gains[frame] + np.float32(black) * (1 - gains[frame])

    grey = slices.mean(index, steady if (gains != 1).any() else grey_of)
    return grey if slices.are_the_frames else grey.astype(np.float32, copy=False)


def _matrix(slices: Slices, motion: np.ndarray | None, index: int) -> np.ndarray | None:
    return None if motion is None else slices.mean(index, motion.__getitem__)


def _log_noise(contrast: Planes) -> np.ndarray:
    """Each cell's lowest contrast, after pooling that takes most of the chance out of it."""
    lowest = reduce(np.minimum, (cv2.pyrDown(cv2.pyrDown(plane)) for plane in contrast))
    return enlarge(to_nats(lowest), 2, contrast.shape)


def _in_result(cells: np.ndarray, matrix: np.ndarray | None) -> np.ndarray:
    """A map of a frame's cells, in the result's geometry."""
    if matrix is None:
        return cells
    moved = warp(cells.astype(np.float32), matrix / (1, 1, CELL_PX), cells.shape)
    return moved.astype(cells.dtype)


def _registered(
    pair: list[tuple[np.ndarray, np.ndarray | None]],
) -> tuple[list[np.ndarray], np.ndarray | None]:
    """Two bands with their matrices, as bands in one geometry with its matrix.

    Each moves halfway towards the other, so that interpolation blurs them alike.
    """
    (first, first_matrix), (second, second_matrix) = pair
    if first_matrix is None or second_matrix is None:
        return [first, second], None
    halfway = (first_matrix + second_matrix) / 2
    bottom, right = 2 * np.array(first.shape)
    corners = np.array([(0, 0, right, right), (0, bottom, 0, bottom), (1, 1, 1, 1)])
    if np.abs((second_matrix - first_matrix) @ corners).max() < _NOTICEABLE_PX:
        return [first, second], halfway
    from_halfway = np.vstack([cv2.invertAffineTransform(halfway), (0, 0, 1)])
    moved = [
        _moved(band, matrix @ from_halfway / (1, 1, 2))
        for band, matrix in ((first, first_matrix), (second, second_matrix))
    ]
    return moved, halfway


def _moved(band: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """But for a constant, which the change between two bands cancels.

    OpenCV moves unsigned integers fastest. Their rounding is about 1 % of the frames' own.
    """
    if band.dtype != np.int16:
        return warp(band, matrix, band.shape)
    return warp((band + _BAND_OFFSET).view(np.uint16), matrix, band.shape).view(np.int16)
