"""A tile reduced to what matching needs: its fine detail, and the spots that stand out in it."""

import math
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.imaging.pixels import luminance, workable

_LONGEST_PX = 750  # an overlap of 3 % is then still wider than a spot's patch
_DETAIL_SIGMAS_PX = (0.9, 2.5)  # finer is mostly noise, and coarser is lighting
_SPOT_SPACING_PX = 5
_MOST_SPOTS = 5000  # a few dozen in the narrowest overlap
_PATCH_STEPS_PX = np.arange(-4, 5, 2)  # a patch is 5 x 5 samples around its spot
PATCH_LENGTH = 127  # as a vector, so that its values fit in a byte


class Spots(NamedTuple):
    places: np.ndarray  # (count, 2): row and column in the detail
    patches: np.ndarray  # (count, 25), int8: the detail around each


class Sketch(NamedTuple):
    grey: Callable[[], np.ndarray]  # at full size. Both are fetched, as a mosaic has too many.
    detail: Callable[[], np.ndarray]  # reduced by `reduction(shape)`
    spots: Spots
    shape: tuple[int, int]  # at full size

    @classmethod
    def of(cls, picture: np.ndarray) -> Sketch:
        """Of a picture that stays in memory."""
        grey = grey_of(picture)
        detail = detail_of(grey)
        return cls(lambda: grey, lambda: detail, spots_in(detail), grey.shape)


def reduction(shape: tuple[int, ...]) -> int:
    return math.ceil(max(shape[:2]) / _LONGEST_PX)


def grey_of(picture: np.ndarray) -> np.ndarray:
    grey = luminance(workable(picture))
    return np.nan_to_num(grey, posinf=0, neginf=0) if grey.dtype.kind == "f" else grey


def band_passed(grey: np.ndarray) -> np.ndarray:
    values = grey.astype(np.float32)
    values -= values.mean()  # so that an even picture gives zeros, not rounding errors
    fine, coarse = (cv2.GaussianBlur(values, (0, 0), sigma) for sigma in _DETAIL_SIGMAS_PX)
    return fine - coarse


def detail_of(grey: np.ndarray) -> np.ndarray:
    return band_passed(reduced(grey, reduction(grey.shape)))


def reduced(grey: np.ndarray, factor: int) -> np.ndarray:
    rows, columns = (max(side // factor, 1) for side in grey.shape)
    whole_blocks = grey[: rows * factor, : columns * factor]
    return cv2.resize(whole_blocks, (columns, rows), interpolation=cv2.INTER_AREA)


def spots_in(detail: np.ndarray) -> Spots:
    """The strongest bright and dark spots. Tiles are only shifted, so patches need no turning."""
    strength = np.abs(detail)
    nearby = cv2.dilate(strength, np.ones((_SPOT_SPACING_PX,) * 2, np.uint8))
    margin = _PATCH_STEPS_PX[-1]
    is_spot = ((strength == nearby) & (strength > 0))[margin:-margin, margin:-margin]
    places = np.argwhere(is_spot) + margin
    places = places[np.argsort(-strength[*places.T])[:_MOST_SPOTS]]
    steps = np.add.outer(_PATCH_STEPS_PX * detail.shape[1], _PATCH_STEPS_PX).ravel()
    patches = detail.ravel()[np.add.outer(places @ (detail.shape[1], 1), steps)]
    patches *= PATCH_LENGTH / np.linalg.norm(patches, axis=1, keepdims=True)
    return Spots(places.astype(np.int16), np.rint(patches).astype(np.int8))
