"""Drift, vibration and focus breathing, from frame to frame.

Neighbouring frames are compared only where the surface is nearly sharp in both. Elsewhere a change
of blur looks like motion, and would spoil a stack that never moved.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from fusion_core.imaging.cells import CELL_PX, spread
from fusion_core.imaging.planes import Planes
from fusion_core.model.progress import Progress
from fusion_core.prepare.pair_motion import BORDER, MISMATCH, Cells, Step, measure_step, to_matrix

_ENOUGH_CELLS, _MOST_CELLS = 500, 5000  # for a pair of frames
_SURE = 3.5  # standard deviations
_NOTICEABLE_PX = 0.15  # less motion harms the picture less than resampling does


def find_motion(
    thumbnails: Planes,
    steps: np.ndarray,
    sharpest: np.ndarray,
    known: np.ndarray,
    width: float,
    progress: Progress,
) -> tuple[np.ndarray | None, list[int]]:
    """For each frame, the 3 x 3 matrix from the first frame's cells to its own; None if still.
    Also the frames that should have matched the one before, and did not.

    `sharpest` is each cell's best focus as a frame index, where `known`.
    """
    count, shape = len(thumbnails), sharpest.shape
    smooth = cv2.GaussianBlur(sharpest, (0, 0), 1.5)
    slope = np.array(np.gradient(smooth)[::-1])
    rough = ~known | (np.abs(sharpest - smooth) + np.hypot(*slope) > max(0.75 * width, 1))
    usable = np.zeros(shape, bool)
    inner = np.s_[BORDER:-BORDER, BORDER:-BORDER]
    usable[inner] = ~spread(rough, 1)[inner]
    found = np.flatnonzero(usable)
    found = found[np.argsort(smooth.ravel()[found])]
    focus = smooth.ravel()[found]

    reach = max(0.8 * width, 1.0)
    measured = []
    for k in range(count - 1):
        progress(k / count, "Checking for drift")
        start, stop = np.searchsorted(focus, [k + 0.5 - reach, k + 0.5 + reach])
        most = int(np.clip((stop - start) // 5, _ENOUGH_CELLS, _MOST_CELLS))
        near = np.sort(found[start : stop : (stop - start) // most + 1])
        rows, columns = np.divmod(near, shape[1])
        cells = Cells(rows, columns, smooth[rows, columns] - (k + 0.5), slope[:, rows, columns])
        measured.append(measure_step(thumbnails[k], thumbnails[k + 1], cells))

    unmatched = [k + 1 for k, step in enumerate(measured) if step is MISMATCH]
    motions = _believable(measured, np.maximum(np.diff(steps), 1e-3))
    if not motions.any():
        return None, unmatched
    chain = [np.eye(3)]
    for motion in motions:
        chain.append(to_matrix(motion, shape) @ chain[-1])
    return np.array(chain), unmatched


def relative_to(chain: np.ndarray, reference: int) -> np.ndarray:
    """For each frame, the 2 x 3 matrix from the reference frame's pixels to its own."""
    return (chain @ np.linalg.inv(chain[reference]))[:, :2] * (1, 1, CELL_PX)


def _believable(measured: Sequence[Step], gaps: np.ndarray) -> np.ndarray:
    """Each step's motion, as far as the evidence carries. Unmeasured steps get the steady rate."""
    motion, variance, illusion = (np.array([step[n] for step in measured]) for n in range(3))
    seen = np.isfinite(variance[:, 0])
    believed = np.zeros_like(motion)
    for n in range(4) if seen.any() else ():
        rates, doubt = motion[seen, n] / gaps[seen], np.abs(illusion[seen, n]) / gaps[seen]
        steady, own = _pool(rates, variance[seen, n], doubt)
        believed[:, n] = steady * gaps
        believed[seen, n] += own * gaps[seen]
    path = np.vstack([np.zeros(4), believed.cumsum(axis=0)])
    furthest_px = np.abs(path - path[len(path) // 2]).max(axis=0) * CELL_PX
    return believed * (furthest_px > _NOTICEABLE_PX)


def _pool(rates: np.ndarray, variance: np.ndarray, doubt: np.ndarray) -> tuple[float, np.ndarray]:
    """Split the measurements of one kind of motion into a steady rate and each step's own."""
    # The doubt about slopes is much the same from frame to frame, so averaging does not lessen it.
    lasting = len(rates) * (doubt / 2) ** 2

    def beyond_doubt(rate: float) -> np.ndarray:
        return np.sign(rates - rate) * np.maximum(np.abs(rates - rate) - 2 * doubt, 0)

    typical = np.quantile(rates, 0.5, weights=1 / (variance + lasting), method="inverted_cdf")
    odd = beyond_doubt(float(typical)) ** 2
    own = odd * (odd > 50 * variance) * (odd > (2 * _NOTICEABLE_PX / CELL_PX) ** 2)  # a bump
    if np.median(odd / variance) > 2:  # vibration; noise alone gives 0.45
        own += np.median(odd) / 0.45
    weight = 1 / (variance + own + lasting)
    steady = float(np.average(rates, weights=weight))
    if steady**2 < _SURE**2 / weight.sum():
        steady = 0.0
    return steady, (rates - steady) * own / (own + variance + doubt**2)
