"""A camera picture, made ready for the screen."""

from dataclasses import dataclass

import numpy as np

from fusion_core.imaging.hdr import MERGED_WHITE
from fusion_core.imaging.pixels import SCREEN_GAMMA, Levels, to_display
from fusion_core.render.display import Display, toned
from hardware.camera import brightest_channel

HISTOGRAM_BINS = 64


@dataclass(frozen=True, eq=False)
class Meters:
    histogram: np.ndarray
    clipped: float  # the share of pixels at white
    sharpness: float


@dataclass(frozen=True, eq=False)
class View:
    image: np.ndarray  # the camera's own values
    picture: np.ndarray  # 8 bits
    meters: Meters | None = None

    @classmethod
    def plain(cls, image: np.ndarray, white: int) -> View:
        return cls(image, to_display(image, Levels(0, white)))

    @classmethod
    def merged(cls, image: np.ndarray) -> View:
        """Of a frame in HDR."""
        return cls(image, toned(image, Levels(0, MERGED_WHITE, SCREEN_GAMMA), Display()))

    @classmethod
    def metered(cls, image: np.ndarray, white: int, sharpness: float) -> View:
        counts = np.bincount(brightest_channel(image[::4, ::4]).ravel(), minlength=white + 1)
        meters = Meters(
            histogram=counts[: white + 1].reshape(HISTOGRAM_BINS, -1).sum(axis=1),
            clipped=float(counts[white:].sum() / counts.sum()),
            sharpness=sharpness,
        )
        return cls(image, cls.plain(image, white).picture, meters)
