"""A picture's noise, its flat parts, and the width of its edges."""

import math
from functools import reduce

import cv2
import numpy as np

from fusion_core.imaging.smoothing import blur
from fusion_core.imaging.statistics import SIGMA_PER_MAD

SAMPLE_PX = 250_000  # enough for any quantile that is taken here
FLAT_QUANTILE, FLAT_FACTOR = 0.2, 2.5  # where there is only noise, three quarters count as flat
LEAST_SLOPE = 0.3 / 255  # per pixel
SMOOTHING_PX = (0.7, 4.0)  # the least, and the most for the sake of noise
RANGE_NOISES = 35  # at first, the picture is smoothed until its range is so many times the noise
LEAST_CONTRAST = 3 / 255
EDGE_POINTS = 1500
PROFILE_POINTS = 13  # half a blur apart


def smoothed(planes: np.ndarray, sigma_px: float) -> np.ndarray:
    """Of (row, column, plane)."""
    return np.atleast_3d(cv2.merge([blur(plane, sigma_px) for plane in cv2.split(planes)]))


def thinned(values: np.ndarray, most_px: int = SAMPLE_PX) -> np.ndarray:
    """A view of every so many rows and columns."""
    stride = math.ceil(math.sqrt(values.shape[0] * values.shape[1] / most_px))
    return values[::stride, ::stride]


def sample_of(values: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """Enough of the shown pixels for a mean or a quantile."""
    return thinned(values)[thinned(shown)]


def pixel_noise(plane: np.ndarray, shown: np.ndarray) -> float:
    """The standard deviation, if it is independent from pixel to pixel."""
    corners = (plane[1:, 1:], plane[:-1, :-1], plane[1:, :-1], plane[:-1, 1:], shown[1:, 1:])
    first, opposite, left, right, used = map(thinned, corners)
    return SIGMA_PER_MAD * float(np.median(np.abs(first + opposite - left - right)[used])) / 2


def noise_left(noise: float, sigma_px: float) -> float:
    """After smoothing."""
    return noise / (2 * math.sqrt(math.pi) * sigma_px)


def first_smoothing(plane: np.ndarray, shown: np.ndarray) -> float:
    values = sample_of(plane, shown)
    noise = pixel_noise(plane, shown)
    # Noise alone would fill a range of 6 times itself.
    spread = float(np.ptp(np.quantile(values, [0.001, 0.999]))) - 6 * noise
    return smoothing_for(noise, max(spread, LEAST_CONTRAST) / RANGE_NOISES)


def smoothing_for(noise: float, wanted: float) -> float:
    """The sigma that leaves the `wanted` noise."""
    return float(np.clip(noise_left(noise, 1) / wanted, *SMOOTHING_PX))


def length_of(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """OpenCV's `magnitude` rounds by where an array lies in memory, so runs would differ."""
    squares = x * x
    squares += y * y
    return np.sqrt(squares, out=squares)


def slope(planes: np.ndarray) -> np.ndarray:
    """The steepest of the planes' gradients, per pixel."""
    return reduce(cv2.max, (length_of(*_gradient(plane)) for plane in cv2.split(planes)))


def flat_parts(smooth: np.ndarray, shown: np.ndarray) -> np.ndarray:
    slopes = slope(smooth)
    sampled = sample_of(slopes, shown)
    noisy = sampled[sampled > LEAST_SLOPE]  # an overexposed phase has no noise
    usual = float(np.quantile(noisy, FLAT_QUANTILE)) if noisy.size else LEAST_SLOPE
    return shown & (slopes <= FLAT_FACTOR * usual)


def edge_blur(plane: np.ndarray, level: float, shown: np.ndarray, guess_px: float) -> float:
    """The Gaussian's sigma that gives the edges through this level their slope."""
    above = plane > level
    crossing = (above[:-1, :-1] != above[1:, :-1]) | (above[:-1, :-1] != above[:-1, 1:])
    found = np.flatnonzero(crossing & shown[:-1, :-1])
    if not found.size:
        return guess_px
    rows, columns = np.unravel_index(found[:: found.size // EDGE_POINTS + 1], crossing.shape)

    def at(down: np.ndarray | float, across: np.ndarray | float) -> np.ndarray:
        y, x = np.broadcast_arrays(rows[:, None] + down, columns[:, None] + across)
        x, y = x.astype(np.float32), y.astype(np.float32)
        return cv2.remap(plane, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)

    sigma_px = guess_px
    for _ in range(3):
        angle = np.arctan2(at(sigma_px, 0) - at(-sigma_px, 0), at(0, sigma_px) - at(0, -sigma_px))
        steps = np.linspace(-3 * sigma_px, 3 * sigma_px, PROFILE_POINTS)
        profiles = at(steps * np.sin(angle), steps * np.cos(angle))
        rise = (profiles[:, 2:] - profiles[:, :-2]).max(axis=1)  # over one sigma
        # A Gaussian edge makes 38 % of its rise within the middle sigma.
        sigma_px *= 0.383 / max(float(np.median(rise / (np.ptp(profiles, axis=1) + 1e-9))), 0.1)
    return sigma_px


def _gradient(plane: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return cv2.Sobel(plane, -1, 1, 0, scale=1 / 8), cv2.Sobel(plane, -1, 0, 1, scale=1 / 8)
