"""Maps of numbers as colour pictures."""

import cv2
import numpy as np

_UNMEASURED_GREY = 96  # the palette has no grey
UNMEASURED = (_UNMEASURED_GREY,) * 3
SAMPLES_PER_SIDE = 400  # so that over a hundred lie beyond each quantile
LIMIT_QUANTILES = (0.001, 0.999)  # one stray value in a thousand does not set the colours
_RAMP = np.arange(256, dtype=np.uint8)[:, None]
PALETTE = cv2.applyColorMap(_RAMP, cv2.COLORMAP_VIRIDIS)[:, 0, ::-1].copy()  # 256 x RGB


def sample_of(values: np.ndarray) -> np.ndarray:
    """Evenly spread values of a map, enough for its quantiles. None is NaN."""
    stride = max(max(values.shape) // SAMPLES_PER_SIDE, 1)
    sample = values[::stride, ::stride]
    return sample[np.isfinite(sample)]


def colour_limits(values: np.ndarray) -> tuple[float, float]:
    """The range to colour, leaving out the odd stray value."""
    sample = sample_of(values)
    low, high = np.quantile(sample, LIMIT_QUANTILES) if sample.size else (0, 0)
    return float(low), float(high if high > low else low + 1)


def coloured(values: np.ndarray, limits: tuple[float, float]) -> np.ndarray:
    """8-bit RGB, grey where a value is NaN."""
    low, high = limits
    scaled = (values - low) * (255 / (high - low))
    np.fmin(np.fmax(scaled, 0, out=scaled), 255, out=scaled)  # unlike clip, these drop NaN
    picture = cv2.applyColorMap(scaled.astype(np.uint8), PALETTE[:, None])
    grey = np.full_like(picture, _UNMEASURED_GREY)
    return cv2.copyTo(grey, np.isnan(values).view(np.uint8), picture)
