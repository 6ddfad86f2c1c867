"""The matrix that stands for a crop in NF-2DPCA."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.errors import InputError
from fusion_core.features.scenes import blurred
from fusion_core.features.texture import texture
from fusion_core.imaging import patches
from fusion_core.imaging.pixels import Levels, luminance

SMALLEST_PX = 16  # a smaller crop has under 8 frequencies along a side
PIXELS_SIDE = 64  # the paper's
# The spectrum's window and bands were chosen with the NEU steel defects in view.
BLOCK_PX, BANDS = 64, 32
MAX_BLOCKS_PER_SIDE = 32  # bounds the time for a large crop; a thousand blocks give a steady mean
POWER_FLOOR = 1e-3  # of the mean power; below it lie only rounding and compression
LOG_POWER_SPAN = 10  # brings the spectrum to about the 0..1 of `pixels`, for which α is meant
BAND_SPACING = 1.4  # bands are narrower at low frequencies, where defects differ most
TAPER = 0.125  # of each side; a full Hann window would hide a defect near the crop's edge
# How much the copies of an example are altered: about as much as two days at a station differ.
CONTRAST, GLARE_QUANTILE, NOISE_SHARE, BLUR_PX, ZOOM, TRIM_SHARE = 0.6, 0.8, 0.03, 1, 1.25, 0.25
SHADING, JPEG_QUALITY = 0.1, 40
MID_GREY = 128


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
    stride = max(side // 2, max(grey.shape) // MAX_BLOCKS_PER_SIDE)
    brightness = np.abs(grey).mean()
    relative = grey / brightness if brightness else grey
    blocks = patches.cut(relative, side, stride).reshape(-1, side, side)
    blocks -= blocks.mean(axis=(1, 2), keepdims=True)
    window = np.outer(tukey_window(side), tukey_window(side))
    power = np.abs(np.fft.fft2(blocks * window, (BLOCK_PX,) * 2, (1, 2))) ** 2 / np.sum(window**2)
    floor = POWER_FLOOR * power.mean() + 1e-12
    bands = _bands(BLOCK_PX)
    return bands @ np.log(power + floor).mean(axis=0) @ bands.T / LOG_POWER_SPAN


class Descriptor(NamedTuple):
    describe: Callable[[np.ndarray], np.ndarray]
    is_plain: bool = False  # whether the nearest example alone decides, as in the paper
    direction_rows: int = 0  # its last rows, which count only in a library that needs them


DESCRIPTORS = {
    "texture": Descriptor(texture, direction_rows=1),
    "spectrum": Descriptor(spectrum),
    "pixels": Descriptor(pixels, is_plain=True),
}


def describe(image: np.ndarray, features: str, name: str = "The crop") -> np.ndarray:
    check_crop(image, name)
    return DESCRIPTORS[features].describe(image)


def altered_copies(image: np.ndarray) -> Iterator[np.ndarray]:
    """The crop with other contrast, glare, noise, shading, focus, compression, scale and frame."""
    grey = luminance(image.astype(np.float32))
    grey = grey * (MID_GREY / (np.abs(grey).mean() or 1))
    yield MID_GREY + CONTRAST * (grey - MID_GREY)
    yield np.minimum(grey, np.quantile(grey, GLARE_QUANTILE))
    yield grey + np.random.default_rng(0).normal(0, NOISE_SHARE * MID_GREY, grey.shape)
    yield grey * np.linspace(1 - SHADING, 1 + SHADING, grey.shape[1])
    yield blurred(grey, BLUR_PX)
    quality = cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY
    jpeg = cv2.imencode(".jpg", cv2.convertScaleAbs(grey), quality)[1]
    yield np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))
    yield cv2.resize(grey, None, fx=ZOOM, fy=ZOOM, interpolation=cv2.INTER_CUBIC)
    rows, columns = (round(TRIM_SHARE / 2 * side) for side in grey.shape)
    yield grey[rows:-rows, columns:-columns]


def tukey_window(length: int) -> np.ndarray:
    """At the pixels' centres. SciPy has it too, but `scipy.signal` takes a second to load."""
    to_edge = 0.5 - np.abs((np.arange(length, dtype=np.float32) + 0.5) / length - 0.5)
    return np.sin(np.pi / 2 * np.minimum(to_edge / TAPER, 1)) ** 2


def _bands(length: int) -> np.ndarray:
    """(BANDS, length) triangular weights that average an FFT's frequencies."""
    frequency = 2 * np.fft.fftfreq(length)
    place = (np.sign(frequency) * np.abs(frequency) ** (1 / BAND_SPACING) + 1) * (BANDS - 1) / 2
    weights = np.maximum(1 - np.abs(place - np.arange(BANDS)[:, None]), 0)
    return weights / weights.sum(axis=1, keepdims=True)
