"""Drift, vibration and focus breathing: as much of the frames' apparent motion as is real."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from fusion_core.imaging.grid import CELL_PX
from fusion_core.imaging.planes import Planes
from fusion_core.model.progress import Progress, part
from fusion_core.prepare.frame_pairs import FramePairs
from fusion_core.prepare.pair_motion import MISMATCH, Step, to_matrix

_SIGNIFICANT = 3.5  # standard deviations; chance reaches that in one stack of 2,000
_BUMP = 7  # standard deviations; a single step is one of hundreds, and its errors have long tails
_NOTICEABLE_PX = 0.15  # less motion harms the picture less than resampling does
# Vibration: a quarter of the steps lie three standard deviations off the steady rate.
_SHAKEN_SHARE, _SHAKEN_SIGMAS = 0.25, 3
_UPPER_QUARTILE_SQUARE = 1.32  # of Gaussian noise with a variance of 1
_LEAST_PARALLAX_PX = 0.06  # of growth or turn; still, gently curved relief showed this much
# The steady motion that still grooves showed beyond that, in pixels a frame. They seem to turn,
# and to shift, the more so in a small field, where fewer of them average out.
_FALSE_TURN_PX = 0.24
_FALSE_SHIFT_BY_DIAGONAL = 20  # the product of both, in pixels


@dataclass(frozen=True, eq=False)
class Motion:
    # For each frame, the 2 x 3 matrix from the reference frame's pixels to its own.
    matrices: np.ndarray | None = None  # None if nothing moved beyond doubt
    unmatched: list[int] = field(default_factory=list)  # frames unlike the one before
    shaken: bool = False  # whether the frames jump about, which is never undone exactly


def find_motion(
    halves: Planes,
    frame_steps: np.ndarray,
    sharpest: np.ndarray,
    textured: np.ndarray,
    spread: float,
    specular: bool,
    reference: int,
    progress: Progress,
    sample_first: bool = False,
) -> Motion:
    """How each frame lies against the one at index `reference`.

    `sharpest` is each cell's best focus as a frame index, where it is `textured`. `spread` is the
    standard deviation of a focus curve, in frames. A `specular` surface mirrors the lamp. With
    `sample_first`, the stack counts as still if a few of its pairs are, which may miss a bump.
    """
    pairs = FramePairs(halves, sharpest, textured, spread, specular)
    gaps = np.maximum(np.diff(frame_steps), 1e-3)
    false_drift = _false_drift(sharpest.shape) if specular else None
    if sample_first:
        sample = pairs.sample(part(progress, 0, 0))
        if not _shrink_steps(sample, gaps, false_drift)[0].any():
            return Motion()
    steps = pairs.steps(progress)
    unmatched = [index for index, step in enumerate(steps, 1) if step is MISMATCH]
    motions, shaken = _shrink_steps(steps, gaps, false_drift)
    if not motions.any():
        return Motion(None, unmatched)
    chain = [np.eye(3)]
    for motion in motions:
        chain.append(to_matrix(motion, sharpest.shape) @ chain[-1])
    matrices = (chain @ np.linalg.inv(chain[reference]))[:, :2] * (1, 1, CELL_PX)
    return Motion(matrices, unmatched, shaken)


def _false_drift(cells: tuple[int, ...]) -> np.ndarray:
    """For each of the four motions of a `Step`, in a field of this many cells."""
    shift_px = _FALSE_SHIFT_BY_DIAGONAL / (CELL_PX * np.hypot(*cells))
    return np.array([shift_px, shift_px, 0, _FALSE_TURN_PX]) / CELL_PX


def _shrink_steps(
    steps: Sequence[Step], gaps: np.ndarray, false_drift: np.ndarray | None
) -> tuple[np.ndarray, bool]:
    """Each step's motion, as far as the evidence carries, and whether the stack shakes.

    Unmeasured steps get the steady rate. `false_drift` is None on a matt surface.
    """
    motion = np.array([step.motion for step in steps])
    variance = np.array([step.variance for step in steps])
    slope_bias = np.abs([step.defocus_bias for step in steps])
    if false_drift is not None:
        slope_bias += np.abs([step.parallax_bias for step in steps])
        slope_bias[:, 2:] += _LEAST_PARALLAX_PX / CELL_PX
    measured = np.isfinite(variance[:, 0])
    shrunk = np.zeros_like(motion)
    if not measured.any():
        return shrunk, False
    rates = motion[measured] / gaps[measured, None]
    bias = slope_bias[measured] / gaps[measured, None]
    steady = bias if false_drift is None else bias + false_drift / gaps[measured, None]
    kinds = zip(rates.T, variance[measured].T, bias.T, steady.T, strict=True)
    fits = [_fit_drift(*each) for each in kinds]
    drift, drift_variance, trust = (np.array(each).T for each in zip(*fits, strict=True))
    significance = drift**2 / drift_variance
    significance[:2] = significance[:2].sum()  # drift may run in any direction
    drift = np.where(significance > _SIGNIFICANT**2, drift, 0)
    shrunk[:] = drift * gaps[:, None]
    shrunk[measured] += (rates - drift) * trust * gaps[measured, None]
    path = np.vstack([np.zeros(4), shrunk.cumsum(axis=0)])
    furthest_px = np.abs(path - path[len(path) // 2]).max(axis=0) * CELL_PX
    return np.where(furthest_px > _NOTICEABLE_PX, shrunk, 0), bool(np.median(trust.max(axis=1)) > 0)


def _fit_drift(
    rates: np.ndarray, variance: np.ndarray, slope_bias: np.ndarray, steady_bias: np.ndarray
) -> tuple[float, float, np.ndarray]:
    """The steady rate of one kind of motion, its variance, and each step's trust.

    That is the share of the step's difference from the steady rate which is real. The
    `steady_bias` is the `slope_bias`, and what else may shift all steps alike.
    """
    # The bias of slopes is much the same from frame to frame, so averaging does not lessen it.
    systematic_variance = len(rates) * (steady_bias / 2) ** 2
    weight = 1 / (variance + systematic_variance)
    typical = np.quantile(rates, 0.5, weights=weight, method="inverted_cdf")
    excess_squared = np.maximum(np.abs(rates - typical) - 2 * slope_bias, 0) ** 2
    least_bump = np.maximum(_BUMP**2 * variance, (2 * _NOTICEABLE_PX / CELL_PX) ** 2)
    jitter_variance = np.where(excess_squared > least_bump, excess_squared, 0)
    if np.mean(excess_squared > _SHAKEN_SIGMAS**2 * variance) > _SHAKEN_SHARE:
        jitter_variance += np.quantile(excess_squared, 0.75) / _UPPER_QUARTILE_SQUARE
    weight = 1 / (variance + jitter_variance + systematic_variance)
    trust = jitter_variance / (jitter_variance + variance + slope_bias**2)
    return float(np.average(rates, weights=weight)), float(1 / weight.sum()), trust
