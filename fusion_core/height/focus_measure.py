"""The two focus measures, each an energy in a cell: contrast, and its change along Z.

A stain or an etched texture has most contrast in focus. Relief on bare metal only shifts the
light's phase, so its contrast passes through zero at focus and reverses: there the picture changes
fastest. Energies are in squared grey levels, and are kept as logarithms in 16 bits.
"""

from functools import cache

import cv2
import numpy as np

from fusion_core.imaging.grid import even_points

# White noise of variance 1 comes out of `band_pass` with this energy: the sum of the squares of
# the kernel, which is 2 at the corners and -8 in the middle.
_NOISE_GAIN = 80
# Times the squared spread, which makes it hold for any step and objective. At about 1, change and
# contrast balance and the top is flat. From 2 to 4, rendered metal's errors differ by a tenth.
_CHANGE_WEIGHT = 3.0
# A Gaussian curve reaches the second rate where its envelope has fallen to 0.84 of the top.
_INSTANT_PAINT_RATE, _INSTANT_RELIEF_RATE = 0.4, 0.6
_COUNTS_PER_NAT = 256  # rounding is 200 times finer than a cell's noise, and any energy fits
_LEAST_WEIGHT = np.array(1e-30, np.float32)  # stands for zero, which has no logarithm


def band_pass(half: np.ndarray) -> np.ndarray:
    """The Laplacian of a half-size picture. It keeps periods of about 5 to 16 whole pixels."""
    if half.dtype == np.uint8:  # integers are three times as fast
        return cv2.Laplacian(half, cv2.CV_16S, ksize=3)
    return cv2.Laplacian(half.astype(np.float32, copy=False), cv2.CV_32F, ksize=3)


def contrast_energy(grey: np.ndarray, half: np.ndarray) -> np.ndarray:
    """The energy of fine detail in each cell. `half` is `cv2.pyrDown(grey)`."""
    band = band_pass(half)
    energy = cv2.multiply(band, band, dtype=cv2.CV_32F)
    # What halving took away. It adds an eighth to the noise, and finds textures of 2 or 3 pixels.
    cv2.accumulateSquare(cv2.absdiff(even_points(grey), half), energy)
    return cv2.pyrDown(energy)


def change_energy(band_before: np.ndarray, band_after: np.ndarray) -> np.ndarray:
    """The energy of the derivative along Z, from the bands of the frames on either side."""
    difference = cv2.subtract(band_after, band_before)
    return cv2.pyrDown(cv2.multiply(difference, difference, dtype=cv2.CV_32F)) / np.float32(4)


def envelope(
    contrast: np.ndarray, change: np.ndarray, spread: float, relief: np.ndarray | float = 1.0
) -> np.ndarray:
    """An energy with one peak, at true focus. `spread` is that of a curve of contrast, in frames.

    The change fills the dip between the two lobes of relief. On a painted texture it would only
    blunt the peak and add noise, so it counts by the share of `relief`.
    """
    return contrast + change * (relief * np.float32(_CHANGE_WEIGHT * spread**2))


def log_envelope(contrast: np.ndarray, change: np.ndarray, log_weight: np.ndarray) -> np.ndarray:
    """The `envelope` of log energies, by a table. `log_weight` is from `log_change_weight`."""
    excess = cv2.add(cv2.subtract(change, contrast), log_weight)  # these saturate, unlike NumPy's
    return cv2.add(contrast, cv2.LUT(excess.view(np.uint16), _log_of_one_plus()))


def log_change_weight(spread: float, relief: np.ndarray) -> np.ndarray:
    """Where there is no relief, it is so low that the change adds nothing."""
    return to_log(envelope(_LEAST_WEIGHT, np.ones_like(relief), spread, relief))


@cache
def _log_of_one_plus() -> np.ndarray:
    """For each stored logarithm, read as unsigned."""
    return from_nats(np.logaddexp(0, to_nats(np.arange(2**16, dtype=np.uint16).view(np.int16))))


def instant_envelope(contrast: np.ndarray, change: np.ndarray, spread: float) -> np.ndarray:
    """The `envelope` where the whole curve is not known yet, as in live view.

    Paint changes this fast, against its contrast, only so far from focus that it cannot win.
    """
    rate = change * np.float32(spread**2) / contrast
    relief = (rate - _INSTANT_PAINT_RATE) / (_INSTANT_RELIEF_RATE - _INSTANT_PAINT_RATE)
    return envelope(contrast, change, spread, relief.clip(0, 1))


def rounding_energy(quantum: float) -> float:
    """What rounding to steps of `quantum` adds. Nothing weaker can be told from zero."""
    return quantum**2 / 12 * _NOISE_GAIN


def to_log(energy: np.ndarray) -> np.ndarray:
    # Here and below, OpenCV is four times as fast as NumPy.
    return from_nats(cv2.log(energy.reshape(1, -1)).reshape(energy.shape))


def from_log(log_energy: np.ndarray) -> np.ndarray:
    return cv2.exp(to_nats(log_energy).reshape(1, -1)).reshape(log_energy.shape)


def halved_energy(log_energy: np.ndarray) -> np.ndarray:
    """A map of log energy at half the size, as energy."""
    return from_log(cv2.pyrDown(log_energy))


def to_nats(log_energy: np.ndarray) -> np.ndarray:
    """A stored logarithm as a natural one, in float32."""
    return np.multiply(log_energy, np.float32(1 / _COUNTS_PER_NAT), dtype=np.float32)


def from_nats(nats: np.ndarray) -> np.ndarray:
    return (nats * np.float32(_COUNTS_PER_NAT)).astype(np.int16)
