"""Smoothing with a window that adapts to each place.

A thin plate gives the widest window that the surface allows. What it misses is added back band by
band, from coarse to fine, wherever that band stands out of the noise: a local Wiener filter.
The constants gave the least error over twelve rendered scenes.
"""

from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.height.focus_curves import FocusCurves
from fusion_core.height.raw_heights import WINDOW_VARIANCE, RawHeights
from fusion_core.height.regularise import fit_plate
from fusion_core.imaging.morphology import dilate
from fusion_core.imaging.smoothing import blur, sharpening

# Neighbouring cells share their noise, so so many count as one for the plate.
_PAINT_CELLS_AS_ONE, _RELIEF_CELLS_AS_ONE = 5, 25
_POOLED_WEIGHT = 3  # of a cell whose height is a wider window's, in 1 / focus widths²
_EDGE_CELLS = 3  # how far from a cliff the plate rings
_BAND_SIGMAS = (2, 1, 0)  # cells
_BAND_CELLS_AS_ONE = 2
MOST_SHARPENING = 0.1  # slices; enough for the finest waves that the window passes
_POWER_SIGMA = 5  # cells over which a band's power is measured
_PAINT_THRESHOLD, _RELIEF_THRESHOLD = 0.75, 2.25  # times the noise's power


class SmoothHeights(NamedTuple):
    """Maps of cells, in slices."""

    position: np.ndarray
    detail_variance: np.ndarray  # of the detail that stands out, but only in part
    curvature: np.ndarray  # of the plate, in focus widths


def smooth_adaptively(
    curves: FocusCurves, raw: RawHeights, found: np.ndarray, edges: np.ndarray
) -> SmoothHeights:
    """Cells that are `found` have a height, from their own peak or a wider window's."""
    width, relief = np.float32(curves.tolerance), curves.relief.share
    weight = np.where(found & (raw.weight == 0), _POOLED_WEIGHT / width**2, raw.weight)
    as_one = _PAINT_CELLS_AS_ONE + (_RELIEF_CELLS_AS_ONE - _PAINT_CELLS_AS_ONE) * relief
    plate = fit_plate(raw.position / width, weight * width**2 / as_one)

    position, detail_variance = plate.height * width, np.zeros_like(weight)
    if edges.any():  # a cliff would pass for detail in every band, and let the noise in beside it
        near_edge = np.minimum(2 * blur(dilate(edges, _EDGE_CELLS).astype(np.float32), 1.5), 1)
        position += near_edge * (cv2.medianBlur(raw.position, 5) - position)
        position[edges], weight[edges] = raw.position[edges], 0
    threshold = _PAINT_THRESHOLD + (_RELIEF_THRESHOLD - _PAINT_THRESHOLD) * relief
    for sigma in _BAND_SIGMAS:
        band, information = _band(raw.position - position, weight, sigma)
        power = blur(np.square(band) * information, _POWER_SIGMA)
        signal = np.maximum(power - threshold, 0) / (blur(information, _POWER_SIGMA) + 1e-9)
        signal_to_noise = signal * information
        position += band * signal_to_noise / (signal_to_noise + 1)
        detail_variance += signal / (signal_to_noise + 1)
    position += np.where(
        dilate(edges, 1), 0, sharpening(position, WINDOW_VARIANCE, MOST_SHARPENING)
    )
    return SmoothHeights(position, detail_variance, plate.curvature)


def _band(residual: np.ndarray, weight: np.ndarray, sigma: float) -> tuple[np.ndarray, np.ndarray]:
    """The weighted mean of `residual` in a Gaussian window, and 1 over its noise's variance."""
    if not sigma:
        return residual, weight
    mean_weight = blur(weight, sigma)
    independent_cells = np.float32(1 + 4 * np.pi * sigma**2 / _BAND_CELLS_AS_ONE)
    band = blur(residual * weight, sigma) / (mean_weight + np.float32(1e-9))
    return band, mean_weight * independent_cells
