"""Choosing each cell's peak among those that other places' light makes in its curve.

The blur of a bright or dark feature makes a peak as its edge sweeps over a cell. Around a true
focus, the cell's mean brightness is the same to either side. Under a sweeping edge it steps up or
down, by more than the edge has contrast.
"""

import numpy as np

from fusion_core.height.focus_curves import FocusCurves
from fusion_core.height.focus_measure import from_log, to_nats
from fusion_core.height.peaks import Peaks, find_peaks, highest
from fusion_core.imaging.morphology import dilate, erode
from fusion_core.imaging.planes import Planes
from fusion_core.imaging.smoothing import blur

# The step in brightness over the root of the energy. Rendered relief gives up to 0.3, and the
# blur of a hole's rim over 1.
_SWEPT_RATIO = 0.6
_GLARE_CELLS = 4  # how far beyond a saturated area its blurred edge still outshines a texture
_TIED_NATS = 1.0  # an end of the stack needs nearly three times the energy of a whole peak


def choose_peaks(curves: FocusCurves, brightness: Planes, white: float) -> tuple[Peaks, np.ndarray]:
    """Each cell's highest peak that is no halo. Where all are, the prominence is 0.

    Grey levels from `white` up are saturated. The mask is of the cells that glare leaves no peak.
    """
    index = _preferring_whole_peaks(curves, highest(curves.pooled, curves.visible))
    reach = max(curves.shoulder // 2, 1)
    before, after = brightness.around(index, (-reach, reach)).astype(np.float32)
    top = from_log(curves.pooled.around(index, (0,))[0])
    discredited = _is_swept(blur(after - before, 1), top)
    glare = _glare(brightness, white)
    dazzled = glare.around(index, (0,))[0].view(bool) if glare else np.zeros_like(discredited)
    discredited |= dazzled
    if len(cells := np.flatnonzero(discredited)):
        other, is_clear = _highest_clear_peak(curves, brightness, glare, reach, cells)
        index.ravel()[cells[is_clear]] = other[is_clear]
        discredited.ravel()[cells[is_clear]] = False
    peaks = find_peaks(curves.pooled, curves.shoulder, index)
    peaks.prominence[discredited] = 0
    return peaks, dazzled & discredited


def _glare(brightness: Planes, white: float) -> Planes | None:
    """For each slice, the cells in or beside a saturated area; None if there is none.

    Specks do not count, since on metal they saturate exactly when they are in focus.
    """
    if brightness.reduce(np.maximum).max() < white:
        return None
    glare = (dilate(erode(plane >= white, 1), _GLARE_CELLS + 1) for plane in brightness)
    return Planes(plane.view(np.uint8) for plane in glare)


def _is_swept(brightness_step: np.ndarray, energy: np.ndarray) -> np.ndarray:
    return np.square(brightness_step) > _SWEPT_RATIO**2 * energy


def _preferring_whole_peaks(curves: FocusCurves, index: np.ndarray) -> np.ndarray:
    """On relief, an end of the stack gives way to a peak well inside it that is about as high.

    Far from focus, coarse relief can gain as much contrast as fine relief has near it.
    """
    margin, last = curves.shoulder // 2 + 1, len(curves) - 1
    at_an_end = ((index < margin) | (index > last - margin)) & (curves.relief.share > 0)
    if last <= 2 * margin or not at_an_end.any():
        return index
    inner = margin + highest(curves.pooled[k] for k in range(margin, last - margin + 1))
    end_top, inner_top = (to_nats(curves.pooled.around(each, (0,))[0]) for each in (index, inner))
    is_whole = (inner > margin) & (inner < last - margin)
    return np.where(at_an_end & is_whole & (inner_top > end_top - _TIED_NATS), inner, index)


def _highest_clear_peak(
    curves: FocusCurves, brightness: Planes, glare: Planes | None, reach: int, cells: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For some cells, the slice of the highest prominent peak with no halo or glare, if any."""
    energy = Planes(to_nats(plane.take(cells)) for plane in curves.pooled)
    light = Planes(blur(plane.astype(np.float32), 1).take(cells) for plane in brightness)

    def clear_peaks(index: int) -> np.ndarray:
        own = energy[index]
        is_peak = (own >= energy.nearest(index - 1)) & (own >= energy.nearest(index + 1))
        shoulder = np.maximum(energy.nearest(index - reach), energy.nearest(index + reach))
        swept = _is_swept(light.nearest(index + reach) - light.nearest(index - reach), np.exp(own))
        is_clear = is_peak & (own > shoulder + curves.min_prominence / 2) & ~swept
        if glare:
            is_clear &= glare[index].take(cells) == 0
        return np.where(is_clear, own, -np.inf)

    candidates = Planes(map(clear_peaks, range(len(curves))))
    return highest(candidates), np.isfinite(candidates.reduce(np.maximum))
