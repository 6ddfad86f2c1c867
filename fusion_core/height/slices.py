"""Slices: evenly spaced focal planes, a few to the depth of field.

Usually each frame is one slice. Frames that lie much closer are averaged, and missing ones are
interpolated, so that later stages need know nothing of the step.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import numpy as np

from fusion_core.height.focus_measure import from_log
from fusion_core.imaging.planes import Planes
from fusion_core.parallel import WORKERS, all_in_parallel

# The spread of a focus curve, in slices, above which frames are averaged. The station's own
# curves have 1 to 2.5.
_WIDEST_SPREAD, _AVERAGED_SPREAD = 4.0, 2.0
_FEWEST_SLICES = 12  # to hold a whole curve
_MOST_SLICES_PER_FRAME = 8  # retakes at nearly the same Z would ask for thousands
_SAMPLES_A_SIDE = 40  # the cells that stand for all
_STRONG_SHARE = 0.1  # of those; noise would make the others' curves look narrow
_CUT_SHORT_POWER = 0.2  # a curve of 10,000 times the noise then ranks with one of 6 times
_UNRELATED = 0.1  # a correlation at which the curve has ended; its lobes never fall so low
# How far a peak moves, for each unit of variance that interpolation adds, in spreads. It covers
# rendered metal whose step doubles at the surface.
_SHIFT_PER_BLUR = 0.4
_NEGLIGIBLE = 0.02  # a weight that only rounding of the Z positions has caused


@dataclass(frozen=True, eq=False)
class Slices:
    frame_steps: np.ndarray  # of each frame, from the first
    steps: np.ndarray  # of each slice, likewise
    weights: list[dict[int, float]]  # each slice's frames, and their shares
    spread: float  # the standard deviation of a typical curve of contrast, in slices

    @classmethod
    def of(cls, frame_steps: np.ndarray, contrast: Planes) -> Slices:
        gaps = np.diff(frame_steps)
        spacing = float(np.median(gaps[gaps > 0])) if gaps.any() else 1.0
        curves = sample_curves(contrast)
        if not _are_even(frame_steps):  # the spread is counted in slices
            curves = _resampled(curves, frame_steps, spacing)
        spread, group = curve_spread(curves), 1
        if spread > _WIDEST_SPREAD:
            group = max(min(round(spread / _AVERAGED_SPREAD), len(curves) // _FEWEST_SLICES), 1)
        even = _even_steps(frame_steps, spacing)
        spare = len(even) % group
        groups = even[spare // 2 :][: len(even) - spare].reshape(-1, group)
        indices = np.interp(groups, frame_steps, np.arange(len(frame_steps)))
        shares = [_shares(row) for row in indices]
        return cls(frame_steps, groups.mean(axis=1), shares, spread / group)

    def __len__(self) -> int:
        return len(self.steps)

    @property
    def spacing(self) -> float:
        return float(self.steps[1] - self.steps[0])

    def to_steps(self, position: np.ndarray) -> np.ndarray:
        return position * np.float32(self.spacing) + np.float32(self.steps[0])

    @property
    def frames_per_slice(self) -> float:
        return len(self.frame_steps) / len(self)

    @cached_property
    def are_the_frames(self) -> bool:
        return self.weights == [{index: 1} for index in range(len(self.frame_steps))]

    def to_frames(self, position: np.ndarray) -> np.ndarray:
        """As an index of the frames, between them too."""
        indices = np.arange(len(self.frame_steps))
        if self.are_the_frames:
            return position
        return np.interp(self.to_steps(position), self.frame_steps, indices).astype(np.float32)

    def with_interpolation_error(self, uncertainty: np.ndarray, position: np.ndarray) -> np.ndarray:
        """In slices, as both are. A slice between distant frames flattens one side of a curve."""
        if _are_even(self.frame_steps):
            return uncertainty
        after = np.searchsorted(self.frame_steps, self.steps).clip(1, len(self.frame_steps) - 1)
        below, above = (abs(self.frame_steps[k] - self.steps) for k in (after - 1, after))
        spread = max(self.spread, 1)
        reach = round(2 * spread)
        added = np.pad(below * above / self.spacing**2, reach)  # a variance, in slices
        blur = np.lib.stride_tricks.sliding_window_view(added, 2 * reach + 1).max(axis=1)
        error = np.interp(position, np.arange(len(self)), _SHIFT_PER_BLUR * blur / spread)
        return np.hypot(uncertainty, error, dtype=np.float32)

    def mean(self, index: int, of_frame: Callable[[int], np.ndarray]) -> np.ndarray:
        """A slice's map, from those of its frames. A lone frame's is passed on as it is."""
        shares = self.weights[index]
        if len(shares) == 1:
            return of_frame(next(iter(shares)))
        return np.sum([of_frame(k) * np.float32(share) for k, share in shares.items()], axis=0)


def _are_even(frame_steps: np.ndarray) -> bool:
    return bool(np.ptp(np.diff(frame_steps)) < _NEGLIGIBLE)


def _even_steps(frame_steps: np.ndarray, spacing: float) -> np.ndarray:
    count = max(round((frame_steps[-1] - frame_steps[0]) / spacing) + 1, 2)
    count = min(count, _MOST_SLICES_PER_FRAME * len(frame_steps))
    return np.linspace(frame_steps[0], frame_steps[-1], count)


def _resampled(curves: np.ndarray, frame_steps: np.ndarray, spacing: float) -> np.ndarray:
    indices = np.interp(_even_steps(frame_steps, spacing), frame_steps, np.arange(len(curves)))
    before = np.minimum(indices.astype(int), len(curves) - 2)
    share = (indices - before).astype(np.float32)[:, None]
    return curves[before] * (1 - share) + curves[before + 1] * share


def _shares(frame_indices: np.ndarray) -> dict[int, float]:
    """Linear interpolation at each of the fractional indices, averaged."""
    frames = np.arange(int(frame_indices.min()), int(frame_indices.max()) + 2)
    tents = np.maximum(1 - np.abs(frames[:, None] - frame_indices), 0)
    shares = np.where(tents > _NEGLIGIBLE, tents, 0).sum(axis=1)
    return {int(k): s / shares.sum() for k, s in zip(frames, shares, strict=True) if s}


def sample_curves(planes: Planes) -> np.ndarray:
    """An array (plane, cell) of the `sample_cells`."""
    return np.array([planes.derived(sample_cells, index) for index in range(len(planes))])


def sample_cells(plane: np.ndarray) -> np.ndarray:
    """A row of evenly spread cells, each the mean of a few neighbours."""
    stride = max(min(plane.shape) // _SAMPLES_A_SIDE, 2)
    first = plane[:-2:stride, :-2:stride].astype(np.float32)
    others = (
        plane[:-2:stride, 2::stride],
        plane[2::stride, :-2:stride],
        plane[2::stride, 2::stride],
    )
    return (sum(others, first).ravel() / 4).astype(np.float32)


def curve_spread(log_contrast: np.ndarray) -> float:
    """The standard deviation along Z of a typical curve of contrast, in frames.

    `log_contrast` is from `sample_curves`. The spread comes from the area under the curves'
    autocorrelation, so it needs no peak, and spans both lobes on bare metal.
    """
    curves = from_log(log_contrast)
    # In a short stack, most of a curve lies above the noise, and its median with it.
    floor = np.minimum(np.median(curves, axis=0), 2 * curves.min(axis=0))
    ratio = curves.max(axis=0) / floor
    # A curve that ends high may be cut short, or be a stamp's, so whole ones come first.
    ratio = np.where(
        curves[[0, -1]].max(axis=0) < curves.max(axis=0) / 2, ratio, ratio**_CUT_SHORT_POWER
    )
    excess = np.maximum(curves / floor - 1, 0)[:, ratio >= np.quantile(ratio, 1 - _STRONG_SHARE)]
    excess /= np.linalg.norm(excess, axis=0) + 1e-20
    area = 1.0
    for lag in range(1, len(curves)):
        correlation = float(np.median((excess[lag:] * excess[:-lag]).sum(axis=0)))
        area += 2 * correlation
        if correlation < _UNRELATED:
            break
    return area / (2 * np.sqrt(np.pi))  # as for a Gaussian


def gaussian_kernel(sigma: float) -> np.ndarray:
    offsets = np.arange(-int(2 * sigma), int(2 * sigma) + 1)
    kernel = np.exp(-0.5 * (offsets / sigma) ** 2)
    return kernel / kernel.sum()


def smooth_along_z(
    plane_at: Callable[[int], np.ndarray], count: int, kernel: np.ndarray, dtype: type = np.float32
) -> Planes:
    """Each of `count` float32 planes averaged with its neighbours, as far as there are any.

    `plane_at` is called from several threads, and for a few planes twice.
    """
    reach, smoothed = len(kernel) // 2, Planes(expected=count)

    def smooth(indices: np.ndarray) -> None:
        kept = lru_cache(len(kernel))(plane_at)
        for index in indices.tolist():
            near = range(max(index - reach, 0), min(index + reach + 1, count))
            weights = kernel[near[0] - index + reach :][: len(near)]
            weights = weights / weights.sum()
            total = kept(near[0]) * np.float32(weights[0])
            for other, weight in zip(near[1:], weights[1:], strict=True):
                cv2.scaleAdd(kept(other), weight, total, total)
            smoothed[index] = total.astype(dtype, copy=False)

    all_in_parallel(smooth, np.array_split(np.arange(count), WORKERS))
    return smoothed
