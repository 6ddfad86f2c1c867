"""Which peaks are the surface's own."""

import cv2
import numpy as np

from fusion_core.height.focus_curves import FocusCurves
from fusion_core.height.peaks import Peaks
from fusion_core.imaging.morphology import closing, dilate, remove_small_objects
from fusion_core.imaging.smoothing import blur

MIN_ISLAND_CELLS = 8  # pooling spreads one chance peak over about five
_HALO_SIGMA_CELLS = 3  # further from an edge, its glow is too wide along Z to be prominent
_HALO_ENERGY_RATIO = 6  # a textured cell is seldom so much weaker than those around it


def reliable_peak_mask(peaks: Peaks, curves: FocusCurves) -> np.ndarray:
    """Where a cell's peak stands out of the noise, and is not another cell's light."""
    halo = halo_mask(peaks, curves.tolerance)
    prominent = without_specks(peaks.prominence > curves.min_prominence) & ~halo
    # On a steep wall peaks are blunt. Between clear ones that agree with it, a blunt one will do;
    # and so it will beside them on relief, which fades into the dark as it tilts.
    beside = closing(prominent, 2) | (dilate(prominent, 1) & (curves.relief.share > 0))
    agrees = np.abs(peaks.position - cv2.medianBlur(peaks.position, 5)) < curves.tolerance / 2
    blunt = peaks.prominence > curves.min_prominence / 2
    return prominent | (beside & agrees & blunt & ~halo)


def without_specks(mask: np.ndarray) -> np.ndarray:
    return remove_small_objects(mask, min(MIN_ISLAND_CELLS, mask.size))


def halo_mask(peaks: Peaks, tolerance: float) -> np.ndarray:
    """A strong edge, once blurred, makes a faint peak beside it at the wrong height."""
    energy = np.exp(peaks.top - peaks.top.max()) + np.float32(1e-20)
    neighbour_energy = blur(energy, _HALO_SIGMA_CELLS)
    neighbour_position = blur(energy * peaks.position, _HALO_SIGMA_CELLS) / neighbour_energy
    elsewhere = np.abs(peaks.position - neighbour_position) > tolerance
    return elsewhere & (energy * _HALO_ENERGY_RATIO < neighbour_energy)
