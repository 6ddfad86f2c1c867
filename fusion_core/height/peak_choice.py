"""Which of the peaks in a cell's curve is its focus. Usually that is the highest."""

import numpy as np

from fusion_core.height.focus_curves import FocusCurves
from fusion_core.height.focus_measure import to_nats
from fusion_core.height.glow import Glow
from fusion_core.height.peaks import Peaks, find_peaks, highest
from fusion_core.imaging.morphology import dilate, erode
from fusion_core.imaging.planes import Planes
from fusion_core.imaging.smoothing import weighted_mean
from fusion_core.parallel import both

_GLARE_CELLS = 4  # how far beyond a saturated area its blurred edge still outshines a texture
_TIED_NATS = 1.0  # an end of the stack needs nearly three times the energy of a whole peak
_LEAST_REACH = 2  # slices of the smoothing along Z; a shorter one hardly moves a peak
_STRONG = 2  # times the least prominence; the noise of fainter curves could pass for a rise
_END_POOL_CELLS = 3  # a sigma, since the rise before such a peak is small
_LEAST_CURVATURE = 0.4  # of a typical peak's; the flank of one beyond the end is straighter
_INSIDE_WIDTHS = 0.2  # from the end; no rendered surface beyond it came out so far inside


def choose_peaks(
    curves: FocusCurves, brightness: Planes, white: float, glow: Glow | None = None
) -> tuple[Peaks, np.ndarray]:
    """Each cell's peak, and the mask of the cells that glare leaves with none.

    Grey levels from `white` up are saturated. A `glow` counts as glare.
    """
    index, glare = both(
        lambda: _preferring_whole_peaks(curves, highest(curves.pooled, curves.visible)),
        lambda: _glare(brightness, white),
    )
    if glow:
        glare = Planes(map(np.maximum, glare, glow.lit, strict=True)) if glare else glow.lit
    dazzled = np.zeros(index.shape, bool)
    if glare:
        cells = np.flatnonzero(glare.around(index, (0,))[0])
        clear_index, is_clear = _highest_clear_peak(curves, glare, cells)
        index.ravel()[cells[is_clear]] = clear_index[is_clear]
        dazzled.ravel()[cells[~is_clear]] = True
    peaks = find_peaks(curves.pooled, curves.shoulder, index)
    peaks.prominence[dazzled] = 0
    for inwards in (range(len(curves)), range(len(curves))[::-1]):
        peaks = peaks._replace(position=_placed_near_end(curves, peaks, inwards))
    return peaks, dazzled


def _placed_near_end(curves: FocusCurves, peaks: Peaks, inwards: range) -> np.ndarray:
    """Smoothing along Z is one-sided at an end, and draws a wide peak onto it from some way inside.

    A parabola through the unsmoothed curves, pooled among such cells, tells where the peak is.
    """
    position, reach = peaks.position, len(curves.kernel) // 2
    is_strong = peaks.prominence > _STRONG * curves.min_prominence
    at_end = (position == inwards[0]) & is_strong & (curves.relief.share == 0)
    if reach < _LEAST_REACH or not at_end.any():
        return position
    nats = to_nats(np.array([curves.own[index] for index in inwards[: reach + 2]]))
    fit = np.linalg.pinv(np.vander(np.arange(len(nats)), 3)).astype(np.float32)
    bend, slope = (
        weighted_mean(np.tensordot(row, nats, 1), at_end.astype(np.float32), _END_POOL_CELLS)
        for row in fit[:2]
    )
    is_peak = -2 * bend > _LEAST_CURVATURE / curves.width**2
    inside = slope / np.where(is_peak, -2 * bend, np.inf)
    is_inside = at_end & (inside > _INSIDE_WIDTHS * curves.width) & (inside < reach)
    return np.where(is_inside, position + inwards.step * inside, position)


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


def _glare(brightness: Planes, white: float) -> Planes | None:
    """For each slice, the cells in or beside a saturated area; None if there is none.

    The edge of a glint's blur makes a strong peak wherever it passes. Specks do not count, since on
    metal they saturate exactly when they are in focus.
    """
    if not erode(brightness.reduce(np.maximum) >= white, 1).any():
        return None
    glare = (dilate(erode(plane >= white, 1), _GLARE_CELLS + 1) for plane in brightness)
    return Planes(plane.view(np.uint8) for plane in glare)


def _highest_clear_peak(
    curves: FocusCurves, glare: Planes, cells: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For some cells, the slice of the highest peak outside the glare, and whether there is one."""
    energy = Planes(to_nats(plane.take(cells)) for plane in curves.pooled)
    reach = max(curves.shoulder // 2, 1)  # the glare may lie on the shoulders themselves

    def clear_peaks(index: int) -> np.ndarray:
        own = energy[index]
        is_peak = (own >= energy.nearest(index - 1)) & (own >= energy.nearest(index + 1))
        flanks = np.maximum(energy.nearest(index - reach), energy.nearest(index + reach))
        is_prominent = own > flanks + curves.min_prominence / 2
        return np.where(is_peak & is_prominent & (glare[index].take(cells) == 0), own, -np.inf)

    candidates = Planes(map(clear_peaks, range(len(curves))))
    return highest(candidates), np.isfinite(candidates.reduce(np.maximum))
