"""How far a surface must be shifted before it no longer resembles itself."""

import math

import cv2
import numpy as np

from fusion_core.analysis.roughness.surface import Surface

THRESHOLD = 0.2  # the customary one for Sal and Str


def decay_lengths(surface: Surface) -> tuple[float, float]:
    """The nearest and the farthest edge of the central peak; NaN if beyond half of the field."""
    correlation = _autocorrelation(surface.height)
    centre = np.array(correlation.shape) // 2
    _, labels = cv2.connectedComponents((correlation > THRESHOLD).view(np.uint8))
    peak = labels == labels[tuple(centre)]

    def distances(points: np.ndarray) -> np.ndarray:
        return np.hypot(*((points - centre) * surface.spacing).T)

    edge = np.concatenate([distances(_crossings(correlation, peak, axis)) for axis in (0, 1)])
    peak[1:-1, 1:-1] = False
    cut_off_at = distances(np.argwhere(peak)).min(initial=math.inf)
    if not edge.size or cut_off_at < edge.min():
        return math.nan, math.nan
    return float(edge.min()), float(edge.max()) if math.isinf(cut_off_at) else math.nan


def _autocorrelation(height: np.ndarray) -> np.ndarray:
    """For shifts of up to half of each side, as a mean over the pairs of measured points."""
    from scipy import fft  # slow to load

    shifts = [np.arange(-(count // 2), count // 2 + 1) for count in height.shape]
    # The padding keeps one border from meeting the other.
    padded = [fft.next_fast_len(count + count // 2, real=True) for count in height.shape]

    def sums(values: np.ndarray) -> np.ndarray:
        # Axis by axis, so that neither the padding's rows nor the unwanted shifts are transformed.
        spectrum = fft.fft(fft.rfft(values, padded[1]), padded[0], axis=0, overwrite_x=True)
        power = np.square(spectrum.real) + np.square(spectrum.imag)
        half = fft.irfft(fft.ihfft(power, axis=0)[: shifts[0][-1] + 1], padded[1])[:, shifts[1]]
        return np.vstack([half[:0:-1, ::-1], half])  # a shift and its opposite give the same

    measured = np.isfinite(height)
    if measured.all():
        rows, columns = height.shape
        pairs = np.outer(rows - np.abs(shifts[0]), columns - np.abs(shifts[1]))
    else:
        pairs = np.maximum(sums(measured.astype(np.float32)), 1)
    covariance = sums(np.where(measured, height, 0)) / pairs
    return covariance / covariance[len(shifts[0]) // 2, len(shifts[1]) // 2]


def _crossings(correlation: np.ndarray, peak: np.ndarray, axis: int) -> np.ndarray:
    """Where the threshold is passed, between neighbours along this axis."""
    first, step = np.argwhere(np.diff(peak, axis=axis)), np.eye(2, dtype=int)[axis]
    before, after = correlation[tuple(first.T)], correlation[tuple((first + step).T)]
    return first + np.outer((before - THRESHOLD) / (before - after), step)
