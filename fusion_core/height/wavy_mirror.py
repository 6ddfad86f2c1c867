"""Where a wavy mirror with no fine texture shows only images of the lamp.

Each hollow makes one above the surface and each crest one below it, and each comes to a focus as
paint would. So the peaks jump up and down from wave to wave. A rough surface's peaks jump too, but
it has detail finer than its waves.
"""

import cv2
import numpy as np

from fusion_core.height.focus_curves import FocusCurves
from fusion_core.imaging.grid import enlarge
from fusion_core.imaging.smoothing import blur, extended, laplacian

# The work is done on every second cell, which is enough for means over so wide a window.
_SAMPLED = np.s_[::2, ::2]
_WINDOW_SIGMA = 6  # samples; it holds several waves
_LEAST_PEAKS = 0.2  # of a window; fewer are too few to judge by
_LARGEST_JUMP = 0.5  # focus widths; a few cliffs must not count for more than many waves
# In focus widths a sample. A mirror any steeper returns no light, while a fracture's ridges do.
_STEEPEST = 0.45
_SLOPE_SIGMA, _MARGIN = 3, 8  # samples: which evens out the waves, and how far that reaches
# The peaks' mean distance from their local median, in focus widths. Rendered wavy mirrors give
# 0.27 to 0.4, and textured surfaces mostly under 0.15. An area that is sure somewhere reaches as
# far as the lower figure.
_SURE_SCATTER, _LEAST_SCATTER = 0.26, 0.18
# The energy of fine detail over that of coarse detail, in nats, that shows a texture. On relief
# the change along Z adds to the first.
_PAINT_FINENESS, _RELIEF_FINENESS = 3.3, 5.3
_SURE_LACK = 1.3  # nats less, with which the lower scatter is enough
_COARSE_CELLS = 1.5  # the sigma that evens out the energy of coarse detail


def find_wavy_mirror(
    curves: FocusCurves,
    position: np.ndarray,
    own_peak: np.ndarray,
    log_energy: np.ndarray,
    light: np.ndarray,
) -> np.ndarray:
    """`position` is not smoothed; `log_energy` and `light` are those at each cell's peak."""
    weight = own_peak[_SAMPLED].astype(np.float32)
    coverage = np.maximum(blur(weight, _WINDOW_SIGMA), np.float32(_LEAST_PEAKS))

    def local_mean(cells: np.ndarray) -> np.ndarray:
        return blur(cells * weight, _WINDOW_SIGMA) / coverage

    scatter = local_mean(_jumps(position[_SAMPLED] / np.float32(curves.tolerance)))
    scattered = scatter > _LEAST_SCATTER
    if not scattered.any():
        return np.zeros_like(own_peak)
    lack = local_mean(_lack_of_texture(curves, log_energy, light)[_SAMPLED])
    sure = ((scatter > _SURE_SCATTER) & (lack > 0)) | (scattered & (lack > _SURE_LACK))
    _, labels = cv2.connectedComponents(scattered.view(np.uint8))
    wavy = np.isin(labels, labels[sure & (coverage > _LEAST_PEAKS)])
    return enlarge(wavy.astype(np.float32), 1, position.shape) > 0


def _jumps(position: np.ndarray) -> np.ndarray:
    """How far each peak lies from the median around it, which keeps slopes and cliffs."""
    padded, inner = extended(position, _MARGIN), np.s_[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    jumps = np.minimum(np.abs(padded - cv2.medianBlur(padded, 5)), _LARGEST_JUMP)
    slope = np.hypot(*np.gradient(blur(padded, _SLOPE_SIGMA)))
    return (jumps * (slope < _STEEPEST))[inner]


def _lack_of_texture(curves: FocusCurves, log_energy: np.ndarray, light: np.ndarray) -> np.ndarray:
    """How much less fine detail there is than a texture has, in nats."""
    coarse_energy = blur(np.square(laplacian(blur(light, 1))), _COARSE_CELLS)
    fineness = log_energy - np.log(coarse_energy + np.float32(1e-30))
    return _PAINT_FINENESS + (_RELIEF_FINENESS - _PAINT_FINENESS) * curves.relief.share - fineness
