"""Q_P: edges and corners found by phase congruency (Zhao, Laganière and Liu 2007; Kovesi 1999).

It is the product of three mean local correlations, of the congruency and of its two moments, each
with whichever source fits best. It is at most about 1, and NaN if the sources have no features.

The published scores come from code with several quirks. They are marked, and kept so that scores
can be set beside those.
"""

import math
from functools import lru_cache

import cv2
import numpy as np

from fusion_core.metrics.contract import Metric, filtered
from fusion_core.model.progress import CancelCheck

# All are the values of Yu Liu's 2020 evaluation code, which has Kovesi's phase congruency.
EPSILON = 1e-4
WAVELENGTHS_PX = 3 * 2.1 ** np.arange(4)
DIRECTIONS = np.arange(6) * np.pi / 6
RADIAL_SIGMA = math.log(0.55)  # of a log-Gabor filter, in log frequency
ANGULAR_SIGMA = np.pi / 6 / 1.2
LOW_PASS_CUTOFF, LOW_PASS_POWER = 0.45, 30  # a Butterworth filter; in cycles a pixel
# The mean of Rayleigh noise and two standard deviations, over Kovesi's empirical correction.
NOISE_MARGIN = (math.sqrt(math.pi / 2) + 2 * math.sqrt(2 - math.pi / 2)) / 1.7
MIN_SPREAD, SPREAD_STEEPNESS = 0.5, 10  # a response at few wavelengths counts for less
FEATURE_THRESHOLD = 0.1  # of phase congruency, as in the published metric
CORRELATION_WINDOW = cv2.getGaussianKernel(11, 1.5)


@lru_cache(maxsize=1)
def _filter_bank(shape: tuple[int, int]) -> tuple[np.ndarray, list[tuple[np.ndarray, float]]]:
    """Log-Gabor rings, and for each direction a wedge and the gain of noise through it."""
    from scipy import fft  # slow to load, and the window starts without it

    # Quirks on an odd axis: frequencies run to exactly 0.5, and the low-pass is one bin off.
    down, across = (fft.fftfreq(n).astype(np.float32) * (n / max(n - n % 2, 1)) for n in shape)
    radius, angle = np.hypot(down[:, None], across), np.arctan2(-down[:, None], across)
    down, across = (np.roll(fft.fftfreq(n), -(n % 2)).astype(np.float32) for n in shape)
    low_pass = 1 / (1 + (np.hypot(down[:, None], across) / LOW_PASS_CUTOFF) ** LOW_PASS_POWER)
    radius[0, 0] = 1
    log_frequency = np.log(radius * WAVELENGTHS_PX.astype(np.float32)[:, None, None])
    rings = np.exp(-(log_frequency**2) / (2 * RADIAL_SIGMA**2)) * low_pass
    rings[:, 0, 0] = 0
    all_rings, wedges = rings.sum(axis=0), []
    for direction in DIRECTIONS.tolist():
        angle_off = np.abs(angle - direction)
        wedge = np.exp(
            -(np.minimum(angle_off, 2 * np.pi - angle_off) ** 2) / (2 * ANGULAR_SIGMA**2)
        )
        band = all_rings * wedge
        even = (band + np.roll(band[::-1, ::-1], 1, (0, 1))) / 2  # the real part's spectrum
        gain = (even**2).sum() / (((rings[0] * wedge) ** 2).sum() + 1e-30) / math.log(2)
        wedges.append((wedge, float(gain)))
    return rings, wedges


def _energy(responses: np.ndarray, noise_gain: float) -> tuple[np.ndarray, np.ndarray]:
    """One direction's energy above the noise, and its summed amplitude."""
    amplitudes = np.abs(responses)
    amplitude, total = amplitudes.sum(axis=0), responses.sum(axis=0)
    responses *= total.conj() * (1 / (np.abs(total) + EPSILON))
    energy = (responses.real - np.abs(responses.imag)).sum(axis=0)
    noise = NOISE_MARGIN * math.sqrt(noise_gain) * float(np.median(amplitudes[0]))
    spread = amplitude / (len(responses) * (amplitudes.max(axis=0) + EPSILON))
    narrowness_penalty = 1 + np.exp(SPREAD_STEEPNESS * (MIN_SPREAD - spread))
    return np.maximum(energy - noise, 0) / narrowness_penalty, amplitude


def _congruency(grey: np.ndarray, check_cancel: CancelCheck) -> np.ndarray:
    """Three maps: phase congruency, and its largest and smallest moment over directions."""
    from scipy import fft  # slow to load, and the window starts without it

    rings, wedges = _filter_bank(grey.shape)
    spectrum = fft.fft2(grey.astype(np.float32) - np.float32(grey.mean()))
    energies, amplitudes, xx, yy, xy = np.zeros((5, *grey.shape), np.float32)
    for direction, (wedge, noise_gain) in zip(DIRECTIONS, wedges, strict=True):
        check_cancel()
        responses = fft.ifft2(rings * (spectrum * wedge), overwrite_x=True)
        energy, amplitude = _energy(responses, noise_gain)
        energies += energy
        amplitudes += amplitude
        square = (energy / (amplitude + 1e-30)) ** 2
        cos, sin = math.cos(direction), math.sin(direction)
        xx += square * (cos * cos / 3)
        yy += square * (sin * sin / 3)
        xy += square * (cos * sin / 6)  # quirk: a quarter of the true cross term
    gap = np.sqrt(xy**2 + (xx - yy) ** 2) + EPSILON
    return np.stack([energies / (amplitudes + EPSILON), (xx + yy + gap) / 2, (xx + yy - gap) / 2])


def _local_mean(maps: np.ndarray) -> np.ndarray:
    return np.stack([filtered(one, CORRELATION_WINDOW, CORRELATION_WINDOW) for one in maps])


class _Features:
    """Congruency maps, with what every fused picture needs of them as a source."""

    def __init__(self, maps: np.ndarray) -> None:
        self.maps, self.found = maps, maps[0] > FEATURE_THRESHOLD
        self.masked = maps * self.found  # quirk: the fused maps are not masked
        self.mean = _local_mean(self.masked)
        self.variance = _local_mean(self.masked**2) - self.mean**2


class _Accumulator:
    def __init__(self, fused: _Features) -> None:
        self._fused = fused.maps
        self._mean = _local_mean(fused.maps)
        self._variance = _local_mean(fused.maps**2) - self._mean**2
        self._strongest = np.zeros_like(fused.maps)  # at each pixel, the source of most congruency
        self._best = np.full_like(fused.maps, -np.inf)

    def _correlation(self, source: _Features) -> np.ndarray:
        covariance = _local_mean(source.masked * self._fused) - source.mean * self._mean
        deviations = np.sqrt(np.abs(source.variance * self._variance))
        return source.found * (covariance + EPSILON) / (deviations + EPSILON)

    def add(self, source: _Features) -> None:
        np.maximum(self._best, self._correlation(source), out=self._best)
        np.copyto(self._strongest, source.maps, where=source.maps[0] >= self._strongest[0])

    def value(self) -> float:
        strongest = _Features(self._strongest)
        count = int(np.count_nonzero(strongest.found))
        best = np.maximum(self._best, self._correlation(strongest))
        return math.prod(float(one.sum()) / count for one in best) if count else math.nan


Q_P = Metric(
    "Q_P",
    "faint edges and corners",
    lambda grey, check_cancel: _Features(_congruency(grey, check_cancel)),
    _Accumulator,
)
