"""The matrix that stands for a crop in NF-2DPCA."""

import cv2
import numpy as np

from fusion_core.errors import InputError
from fusion_core.imaging import patches
from fusion_core.imaging.pixels import Levels, luminance

SMALLEST_PX = 16
PIXELS_SIDE = 64
BLOCK_PX = 64
MOST_BLOCKS_A_SIDE = 32
BANDS = 32
BAND_SPACING = 1.4  # bands are narrower at low frequencies, where defects differ most
TAPER = 0.125  # of each side; a full Hann window would hide a defect near the crop's edge


def check_crop(image: np.ndarray, name: str) -> None:
    if min(image.shape[:2]) < SMALLEST_PX:
        raise InputError(f"{name} is too small: it needs {SMALLEST_PX} pixels each way.")
    if not np.isfinite(image).all():
        raise InputError(f"{name} has pixels that are not numbers.")


def pixels(image: np.ndarray) -> np.ndarray:
    """The paper's: the grey picture, 0..1, at 64 x 64."""
    grey = luminance(Levels.of(image).to_unit(image))
    return cv2.resize(grey, (PIXELS_SIDE, PIXELS_SIDE), interpolation=cv2.INTER_AREA)


def spectrum(image: np.ndarray) -> np.ndarray:
    """The log power spectrum in 32 x 32 bands, with the lowest frequencies in the middle.

    It is a mean over blocks of one size, so a texture gives the same in any crop and exposure.
    """
    grey = luminance(image.astype(np.float32))
    side = min(BLOCK_PX, *grey.shape)
    stride = max(side // 2, max(grey.shape) // MOST_BLOCKS_A_SIDE)
    blocks = patches.cut(grey / (np.abs(grey).mean() or 1), side, stride).reshape(-1, side, side)
    blocks -= blocks.mean(axis=(1, 2), keepdims=True)
    window = np.outer(_window(side), _window(side))
    power = np.abs(np.fft.fft2(blocks * window, (BLOCK_PX,) * 2, (1, 2))) ** 2 / np.sum(window**2)
    floor = 1e-3 * power.mean() + 1e-12  # below it lie only rounding and compression
    bands = _bands(BLOCK_PX)
    return bands @ np.log(power + floor).mean(axis=0) @ bands.T / 10  # spans about 1


DESCRIPTORS = {"spectrum": spectrum, "pixels": pixels}


def describe(image: np.ndarray, features: str, name: str = "The crop") -> np.ndarray:
    check_crop(image, name)
    return DESCRIPTORS[features](image)


def _window(length: int) -> np.ndarray:
    to_edge = 0.5 - np.abs((np.arange(length, dtype=np.float32) + 0.5) / length - 0.5)
    return np.sin(np.pi / 2 * np.minimum(to_edge / TAPER, 1)) ** 2


def _bands(length: int) -> np.ndarray:
    """(BANDS, length) triangular weights that average an FFT's frequencies."""
    frequency = 2 * np.fft.fftfreq(length)
    place = (np.sign(frequency) * np.abs(frequency) ** (1 / BAND_SPACING) + 1) * (BANDS - 1) / 2
    weights = np.maximum(1 - np.abs(place - np.arange(BANDS)[:, None]), 0)
    return weights / weights.sum(axis=1, keepdims=True)
