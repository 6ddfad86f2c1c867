"""Both focus measures for each slice, free of flicker and in the result's geometry."""

from dataclasses import dataclass
from functools import lru_cache, reduce

import cv2
import numpy as np

from fusion_core.height.focus_measure import (
    band_pass,
    change_energy,
    from_nats,
    to_log,
    to_nats,
)
from fusion_core.height.scan import Scan
from fusion_core.height.slices import Slices
from fusion_core.imaging.grid import CELL_PX, enlarge, warp
from fusion_core.imaging.planes import Planes
from fusion_core.model.progress import Progress
from fusion_core.parallel import WORKERS, in_parallel

_NOTICEABLE_PX = 0.2  # a smaller shift between two slices adds under 1 % of contrast to the change
# Noise is not the lamp's: its energy goes with the brightness to a power from 0 (read noise) to
# 1 (shot noise), while that of detail goes with its square.
_NOISE_EXPONENT = 0.5


@dataclass(frozen=True, eq=False)
class Energies:
    """Log energy, one map of cells for each slice."""

    contrast: Planes
    change: Planes
    brightness: Planes  # in grey levels


def measure_energies(
    scan: Scan,
    slices: Slices,
    gains: np.ndarray,
    motion: np.ndarray | None,
    progress: Progress,
) -> Energies:
    """`gains` and `motion` are as in `PreparedFrames`."""
    matrices = slice_motion(slices, motion)
    log_noise = _log_noise(scan.contrast) if (gains != 1).any() else None

    def frame_contrast(index: int) -> np.ndarray:
        return without_flicker(scan.contrast[index], float(gains[index]), log_noise)

    def frame_half(index: int) -> np.ndarray:
        return scan.halves[index] if (gains == 1).all() else scan.halves[index] * gains[index]

    def frame_brightness(index: int) -> np.ndarray:
        sample = np.ascontiguousarray(scan.halves[index][::2, ::2])
        return sample if (gains == 1).all() else sample * gains[index]

    @lru_cache(WORKERS + 3)
    def band(index: int) -> np.ndarray:
        return band_pass(slices.mean(index, frame_half))

    def measure(index: int) -> tuple[np.ndarray, ...]:
        light = slices.mean(index, frame_brightness)
        contrast = slices.mean(index, frame_contrast).astype(np.int16, copy=False)
        # An end has no slice on one side, so it takes the change of its neighbour.
        middle = max(min(index, len(slices) - 2), 1)
        pair = [middle - 1, min(middle + 1, len(slices) - 1)]
        if matrices is None:
            return contrast, to_log(change_energy(*map(band, pair)) + scan.least_energy / 2), light
        bands = _registered([band(k) for k in pair], matrices[pair])
        change = to_log(change_energy(*bands) + scan.least_energy / 2)
        return (
            in_result(contrast, matrices[index]),
            in_result(change, matrices[pair].mean(axis=0)),
            in_result(light, matrices[index]),
        )

    energies = Energies(Planes(), Planes(), Planes())
    for contrast, change, light in in_parallel(measure, range(len(slices))):
        energies.contrast.append(contrast)
        energies.change.append(change)
        energies.brightness.append(light)
        progress(len(energies.change) / len(slices), "Measuring focus")
    return energies


def slice_motion(slices: Slices, motion: np.ndarray | None) -> np.ndarray | None:
    if motion is None:
        return None
    return np.array([slices.mean(index, motion.__getitem__) for index in range(len(slices))])


def in_result(cells: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """A map of a frame's cells, in the result's geometry."""
    moved = warp(cells.astype(np.float32), matrix / (1, 1, CELL_PX), cells.shape)
    return moved.astype(cells.dtype)


def _log_noise(contrast: Planes) -> np.ndarray:
    """Each cell's lowest contrast, after pooling that takes most of the chance out of it."""
    lowest = reduce(np.minimum, (cv2.pyrDown(cv2.pyrDown(plane)) for plane in contrast))
    return enlarge(to_nats(lowest), 2, contrast.shape)


def without_flicker(contrast: np.ndarray, gain: float, log_noise: np.ndarray | None) -> np.ndarray:
    """The log contrast that the frame would have had under a steady lamp."""
    if log_noise is None:
        return contrast
    nats = to_nats(contrast)
    noise_share = np.exp(np.minimum(log_noise - nats, 0))
    exponent = 2 - np.float32(2 - _NOISE_EXPONENT) * noise_share
    return from_nats(nats + exponent * np.float32(np.log(gain)))


def _registered(bands: list[np.ndarray], matrices: np.ndarray) -> list[np.ndarray]:
    """Both bands moved halfway towards each other, so that interpolation blurs them alike."""
    rows, columns = bands[0].shape
    corners = np.array([(0, 0, 2 * columns, 2 * columns), (0, 2 * rows, 0, 2 * rows), (1,) * 4])
    if np.abs((matrices[1] - matrices[0]) @ corners).max() < _NOTICEABLE_PX:
        return bands
    from_halfway = np.vstack([cv2.invertAffineTransform(matrices.mean(axis=0)), (0, 0, 1)])
    return [
        warp(band.astype(np.float32), matrix @ from_halfway / (1, 1, 2), band.shape)
        for band, matrix in zip(bands, matrices, strict=True)
    ]
