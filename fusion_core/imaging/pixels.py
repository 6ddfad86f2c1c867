"""Grey levels: between a file's own values, the methods' 0..1 and the screen's 8 bits."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.parallel import all_in_parallel

# Data that spans less than this share of its highest value would get under 32 of 256 grey levels.
MIN_SPAN_SHARE = 1 / 8
MAX_UNIT_FLOAT = 2  # floats below this are on a scale of 0..1, which filters overshoot a little
RANGE_SAMPLES_PER_SIDE = 100  # 10,000 pixels or more, so that 200 lie beyond each quantile
RANGE_QUANTILES = (0.02, 0.98)
OUTLIER_SPANS = 16  # a value this far out would leave the rest under 16 of 256 grey levels
SCREEN_GAMMA = 2.2  # what a screen needs to give linear light back as it was
_STRIP_VALUES = 200_000  # converted at once; they stay in the cache, and need no second picture


class Levels(NamedTuple):
    """The stored values that stand for 0 and 1."""

    black: float
    white: float
    gamma: float = 1.0  # for showing alone; above 1, the dark parts are brighter

    @classmethod
    def of(cls, image: np.ndarray) -> Levels:
        """The range that the data uses, which for 12 bits in a 16-bit file is 0..4095."""
        return cls.between(*usual_range(image), image.dtype)

    @classmethod
    def between(cls, low: float, high: float, dtype: np.dtype) -> Levels:
        if dtype == np.uint8:
            return cls(0.0, 255.0)
        if low < 0 or high - low < MIN_SPAN_SHARE * high:  # faint texture on a pedestal
            return cls(low, high if high > low else low + 1)
        if dtype.kind == "f" and high < MAX_UNIT_FLOAT:
            return cls(0.0, 2.0 ** math.ceil(math.log2(high)) if high else 1.0)
        return cls(0.0, 2.0 ** max(int(high).bit_length(), 8) - 1)

    def to_unit(self, image: np.ndarray, gain: float = 1.0) -> np.ndarray:
        unit = image.astype(np.float32)
        if self.black:
            unit -= np.float32(self.black)
        unit *= np.float32(gain / (self.white - self.black))
        return unit

    def from_unit(self, unit: np.ndarray, dtype: np.dtype) -> np.ndarray:
        image = np.empty(unit.shape, dtype)

        def convert(strip: tuple[np.ndarray, np.ndarray]) -> None:
            source, target = strip
            values = source * np.float32(self.white - self.black) + np.float32(self.black)
            if dtype.kind != "f":
                np.rint(values, out=values).clip(np.iinfo(dtype).min, np.iinfo(dtype).max, values)
            target[:] = values

        count = unit.size // _STRIP_VALUES + 1
        strips = zip(np.array_split(unit, count), np.array_split(image, count), strict=True)
        all_in_parallel(convert, strips)
        return image


def usual_range(image: np.ndarray) -> tuple[float, float]:
    """The lowest and highest value, unless a black border or a stuck pixel lies far outside."""
    lowest, highest = float(image.min()), float(image.max())
    stride = max(min(image.shape[:2]) // RANGE_SAMPLES_PER_SIDE, 1)
    sample = image[::stride, ::stride].astype(np.float32)
    low, high = np.quantile(sample, RANGE_QUANTILES).tolist()
    span = high - low
    if not span:
        return lowest, highest
    return (
        lowest if low - lowest < OUTLIER_SPANS * span else low - span / 2,
        highest if highest - high < OUTLIER_SPANS * span else high + span / 2,
    )


def luminance(image: np.ndarray) -> np.ndarray:
    """The grey version of a uint8, uint16 or float32 picture; a grey one is returned as it is."""
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image


def to_display(image: np.ndarray, levels: Levels | None = None) -> np.ndarray:
    """8 bits for a screen or a PNG. Pass `levels` to show several pictures alike."""
    if image.dtype == np.uint8:
        return image
    levels = levels or Levels.of(image)
    unit = levels.to_unit(image)
    if levels.gamma != 1:
        unit = unit.clip(0) ** np.float32(1 / levels.gamma)
    return Levels(0, 255).from_unit(unit, np.dtype(np.uint8))


def fitted(picture: np.ndarray, longest_px: int) -> np.ndarray:
    """8 bits at this length of the longer side, for a thumbnail."""
    scale = longest_px / max(picture.shape[:2])
    size = [max(round(side * scale), 1) for side in picture.shape[1::-1]]
    return cv2.resize(to_display(picture), size, interpolation=cv2.INTER_AREA)


def as_rgb(picture: np.ndarray) -> np.ndarray:
    return picture if picture.ndim == 3 else cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB)


def workable(image: np.ndarray) -> np.ndarray:
    """The same values in a type that OpenCV's filters take."""
    return image.astype(workable_type(image.dtype), copy=False)


def workable_type(dtype: np.dtype) -> np.dtype:
    return dtype if dtype in (np.uint8, np.uint16) else np.dtype(np.float32)
