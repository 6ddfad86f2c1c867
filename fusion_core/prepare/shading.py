"""Flat-field correction: vignetting, uneven light and the shadows of dust."""

import cv2
import numpy as np

from fusion_core.errors import InputError
from fusion_core.imaging.pixels import Levels

_LARGEST_GAIN = 10  # where the light is dimmer, more would only bring up noise
_MOST_DARK_SHARE = 0.25  # a round field stop darkens a fifth of a square frame


def evenly_lit(picture: np.ndarray, flat: np.ndarray) -> np.ndarray:
    """A corrected copy, in the picture's own type."""
    corrected = picture * shading_gain(flat, picture.shape)
    return Levels(0, 1).from_unit(corrected, picture.dtype)  # which only rounds and clips


def shading_gain(flat: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """What to multiply frames by, so that `flat` would look even and keep its mean."""
    if flat.shape != shape:
        raise InputError(
            f"The flat-field picture has the shape {flat.shape}, but the frames have {shape}; "
            "take it again with the same camera settings."
        )
    # The median keeps hot pixels and most of the reference's own noise out of the results.
    even = cv2.medianBlur(flat.astype(np.float32), 3)
    mean = even.mean(axis=(0, 1), dtype=np.float64).astype(np.float32)
    dimmest = mean / _LARGEST_GAIN
    if np.any(mean <= 0) or np.mean(even < dimmest) > _MOST_DARK_SHARE:
        raise InputError("The flat-field picture is too dark; take it of an evenly lit surface.")
    return mean / np.maximum(even, dimmest)
