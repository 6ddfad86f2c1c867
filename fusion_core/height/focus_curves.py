"""Each cell's focus curve, as one map of log energy for each slice."""

from dataclasses import dataclass

import cv2
import numpy as np

from fusion_core.height.energies import Energies
from fusion_core.height.focus_measure import envelope, from_log, log_change_weight, log_envelope
from fusion_core.height.relief import Relief
from fusion_core.height.slices import (
    curve_spread,
    gaussian_kernel,
    sample_cells,
    sample_curves,
    smooth_along_z,
)
from fusion_core.imaging.planes import Planes
from fusion_core.model.progress import Progress, counting

_SIGNIFICANT = 7.0  # standard deviations; the highest of many noisy values often reaches 4 or 5
_NOISE = 0.22  # the standard deviation of pooled log energy, measured on white noise
_SMOOTHING = 0.6  # of the width. More helps faint paint and harms relief; this is between the two
_LONGEST_SMOOTHING = 1 / 16  # of the stack; more would draw peaks towards its ends
_SHOULDER_WIDTHS = 3  # where a Gaussian has fallen to a hundredth
_STEADY_PROMINENCE = 0.1  # noise itself changes by this much with the brightness of a blur
_FLICKER_SHARE = 0.5  # of the log gains' range: the most by which the noise's exponent can be wrong
_LEAST_RELIEF = 0.02  # of the cells; fewer are too few to show a spread, and may be chance
_STRONG_SHARE = 0.3  # of the cells; these show the width


@dataclass(frozen=True, eq=False)
class FocusCurves:
    own: Planes  # of each cell alone, to place a peak; not smoothed along Z
    pooled: Planes  # with its neighbours, and smoothed along Z, to find one
    kernel: np.ndarray  # of that smoothing
    width: float  # in slices from a typical peak to where the log energy has fallen by a half
    spread: float  # of the contrast alone, in slices; on relief it spans both lobes
    shoulder: int  # how many slices from a real peak its curve has clearly fallen
    min_prominence: float  # what a pooled peak needs, not to be chance
    steady_prominence: float  # and what any needs, however wide its window
    relief: Relief
    visible: Planes | None  # where each slice shows the specimen; None if all do
    foreign: np.ndarray  # the cells that show something else in the middle frame

    def __len__(self) -> int:
        return len(self.own)

    @property
    def tolerance(self) -> float:
        """Two positions further apart than this, in slices, are not the same focus."""
        return max(self.width, 0.9)  # however sharp the peak, the slices are one apart


def make_curves(
    energies: Energies,
    relief: Relief,
    spread: float,
    gains: np.ndarray,
    visible: Planes | None,
    foreign: np.ndarray,
    progress: Progress,
) -> FocusCurves:
    """Without any relief, `energies.change` is not read."""
    count, has_relief = len(energies.contrast), relief.share.any()
    own = Planes(expected=count) if has_relief else energies.contrast
    tick = counting(progress, count, "Finding heights")

    def pooled_plane(index: int) -> np.ndarray:
        plane = energies.contrast[index]
        if has_relief:
            own[index] = plane = log_envelope(plane, energies.change[index], log_weight)
        tick()
        # Pooled as logs, so that one bright speck does not outvote the cells around it.
        return cv2.GaussianBlur(plane.astype(np.float32), (5, 5), 1)

    log_contrast = sample_curves(energies.contrast)
    relief_samples = sample_cells(relief.share)
    # On a mixed field, paint may have set a narrower spread.
    if np.mean(relief_samples == 1) > _LEAST_RELIEF:
        spread = max(spread, curve_spread(log_contrast[:, relief_samples == 1]))
    samples = from_log(log_contrast)
    if has_relief:
        change = from_log(sample_curves(energies.change))
        samples = envelope(samples, change, spread, relief_samples)
    width = peak_width(np.log(samples))
    log_weight = log_change_weight(spread, relief.share)
    kernel = gaussian_kernel(min(_SMOOTHING * width, _LONGEST_SMOOTHING * count))
    pooled = smooth_along_z(pooled_plane, count, kernel, np.int16)
    return FocusCurves(
        own=own,
        pooled=pooled,
        kernel=kernel,
        width=width,
        spread=spread,
        shoulder=max(round(_SHOULDER_WIDTHS * max(width, spread)), 2),
        min_prominence=_SIGNIFICANT * _NOISE * float(np.linalg.norm(kernel)),
        steady_prominence=_STEADY_PROMINENCE + _FLICKER_SHARE * float(np.ptp(np.log(gains))),
        relief=relief,
        visible=visible,
        foreign=foreign,
    )


def peak_width(curves: np.ndarray) -> float:
    """The sigma of the Gaussian that falls like the stronger of the log `curves` (slice, cell)."""
    count = len(curves)
    prominence = curves.max(axis=0) - np.median(curves, axis=0)
    strong = prominence >= np.quantile(prominence, 1 - _STRONG_SHARE)
    curves, wanted_fall = curves[:, strong], min(1.0, float(np.median(prominence[strong])) / 2)
    peak, cells = curves.argmax(axis=0), np.arange(curves.shape[1])
    padded = np.pad(curves, ((1, 1), (0, 0)), constant_values=np.nan)
    fall = 0.0
    for distance in range(1, count // 2 + 1):
        sides = padded[np.clip([peak + 1 - distance, peak + 1 + distance], 0, count + 1), cells]
        falls = curves[peak, cells] - sides
        last_fall, fall = fall, float(np.median(falls[np.isfinite(falls)]))
        if fall >= wanted_fall > 0:
            # A Gaussian's log falls with the square of the distance, and by 1 at √2 deviations.
            roots = np.sqrt([last_fall, fall])
            return float(np.interp(np.sqrt(wanted_fall), roots, [distance - 1, distance]) / 2**0.5)
    return max(count / 3, 0.5)
