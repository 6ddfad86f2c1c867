"""Pictures of one scene at several exposures, merged in linear light."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.imaging.morphology import square
from fusion_core.imaging.pixels import luminance

MERGED_WHITE = 65535
# Shares of white. Many sensors bend or clip a little below it, so nothing from CLIPPED up counts.
HAND_OVER, CLIPPED = 0.6, 0.9
_BLOCK_PX = 8  # the mean of a block has an eighth of a pixel's noise
# Of white. Below, the shorter exposure is mostly its black level; above, the longer may bend.
_COMPARED = 0.25, 0.8
_FEWEST_BLOCKS = 20  # they give a ratio to about 1 %


@dataclass(frozen=True)
class Response:
    """A camera's grey level is `black + scale * light ** (1 / gamma)`, up to `white`."""

    black: tuple[float, ...]  # of each channel; white balance makes them differ
    gamma: float
    white: int

    def light(self, image: np.ndarray) -> np.ndarray:
        """As float32, in which a clipped pixel is 1 or just over."""
        if image.dtype.kind == "f":
            return self._linear(image)
        return cv2.LUT(image, self._table[:, : 256**image.itemsize])

    def _linear(self, levels: np.ndarray) -> np.ndarray:
        black = np.array(self.black, np.float32)
        share = (levels - black) / (self.white - black.max())
        # Noise below black keeps its sign, so that it averages out.
        return (np.sign(share) * np.abs(share) ** self.gamma).astype(np.float32)

    @cached_property
    def _table(self) -> np.ndarray:
        return self._linear(np.arange(2**16, dtype=np.float32).reshape(1, -1, 1))


class Exposed(NamedTuple):
    image: np.ndarray
    exposure_us: float


def merge(pictures: Sequence[Exposed], response: Response) -> np.ndarray:
    """Each pixel from the longest exposure that does not clip it. White is that of the shortest."""
    pictures = sorted(pictures, key=lambda each: each.exposure_us)
    lights = [response.light(each.image) for each in pictures]
    merged, scale = lights[0], 1.0
    for (short, short_light), (long, long_light) in pairwise(zip(pictures, lights, strict=True)):
        # The measured ratio leaves no step where the lamp flickers or the exposure is a little off.
        ratio = _ratio(short_light, long_light, long.image, response.white)
        scale /= ratio or long.exposure_us / short.exposure_us
        weight = _weight(long.image, response.white)
        merged = cv2.blendLinear(long_light * np.float32(scale), merged, weight, 1 - weight)
    return cv2.multiply(merged, (MERGED_WHITE,) * 4, dtype=cv2.CV_16U)


def measured_ratio(short: np.ndarray, long: np.ndarray, response: Response) -> float | None:
    """How much more light `long` has. None if too little of the scene shows well in both."""
    return _ratio(response.light(short), response.light(long), long, response.white)


def block_means(image: np.ndarray) -> np.ndarray:
    rows, columns = (side // _BLOCK_PX for side in image.shape[:2])
    whole = image[: rows * _BLOCK_PX, : columns * _BLOCK_PX].astype(np.float32, copy=False)
    return cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA)


def block_peaks(image: np.ndarray) -> np.ndarray:
    """The highest value in each block, of any colour."""
    highest = cv2.dilate(_brightest(image), np.ones((_BLOCK_PX,) * 2, np.uint8), anchor=(0, 0))
    return highest[: 1 - _BLOCK_PX : _BLOCK_PX, : 1 - _BLOCK_PX : _BLOCK_PX]


def _ratio(
    short_light: np.ndarray, long_light: np.ndarray, long: np.ndarray, white: int
) -> float | None:
    peaks = block_peaks(long)
    compared = (peaks > _COMPARED[0] * white) & (peaks < _COMPARED[1] * white)
    less, more = (
        luminance(block_means(each))[compared].sum() for each in (short_light, long_light)
    )
    return float(more / less) if compared.sum() >= _FEWEST_BLOCKS and less > 0 else None


def _weight(image: np.ndarray, white: int) -> np.ndarray:
    """From 1 to 0 as a pixel nears clipping. All its colours share it, so that no hue shifts."""
    # Demosaicing mixes a clipped pixel into its neighbours, and so does a sensor that blooms.
    highest = cv2.dilate(_brightest(image), square(1))
    levels = np.arange(256**image.itemsize, dtype=np.float32) / white
    room = ((CLIPPED - levels) / (CLIPPED - HAND_OVER)).clip(0, 1)
    return cv2.LUT(highest, room * room * (3 - 2 * room))


def _brightest(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 2 else np.maximum.reduce(cv2.split(image))
