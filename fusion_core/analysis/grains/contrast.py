"""How strongly each pixel looks like a boundary."""

from enum import StrEnum
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.analysis.grains.parts import Part, mean_of_channels
from fusion_core.imaging.smoothing import blur

SIGMA_PX = 1.2  # suits a line two or three pixels wide
REACH_PX = 5  # from one flank of a scratch to past the other
STEP_WIDTH_PX = 4  # a sharp step's height over its slope, once it is smoothed
MEDIAN_PX = 7
MEAN_LEVEL = 110  # of 255, which leaves room for the brightest grain
LEAST_BACKGROUND = 0.0015  # what rounding to 8 bits leaves in a picture without noise


class Etch(StrEnum):
    """What marks a boundary: a dark line, a bright one, or a change of colour or grey level."""

    DARK = "dark"
    BRIGHT = "bright"
    COLOUR = "colour"


class Contrast(NamedTuple):
    strength: np.ndarray  # as a share of the brightness
    across: np.ndarray  # the direction square to the boundary: radians from x towards y, 0 to pi
    background: float  # the strength that noise and texture have inside the grains
    typical: float  # that of a clear boundary

    @property
    def clarity(self) -> float:
        return self.typical / self.background


def contrast_of(part: Part, etch: Etch) -> Contrast:
    if etch is Etch.COLOUR:
        strength, across, unrest = _steps(part.colour)
    else:
        strength, across, unrest = _valleys(with_dark_lines(part, etch))
    shown = part.shown[::2, ::2]
    # The lower quartile, since the boundaries' flanks can take half of the pixels.
    background = float(np.quantile(unrest[::2, ::2][shown], 0.25))
    typical = float(np.quantile(strength[::2, ::2][shown], 0.95))
    return Contrast(strength, across, max(background, LEAST_BACKGROUND), max(typical, 0))


def with_dark_lines(part: Part, etch: Etch) -> np.ndarray:
    """The smoothed grey picture, inverted if its lines are bright."""
    smooth = blur(mean_of_channels(part.colour), SIGMA_PX)
    return -smooth if etch is Etch.BRIGHT else smooth


def without_marks(colour: np.ndarray) -> np.ndarray:
    """A median takes out specks and thin scratches. OpenCV's wide one needs 8 bits."""
    median = cv2.medianBlur(cv2.convertScaleAbs(colour, alpha=MEAN_LEVEL), MEDIAN_PX)
    return np.atleast_3d(median / np.float32(MEAN_LEVEL))


def either_side(picture: np.ndarray, across: np.ndarray, reach_px: float) -> list[np.ndarray]:
    """For each pixel, the values at this distance before and behind it."""
    rows, columns = np.indices(across.shape, np.float32)
    right, down = reach_px * np.cos(across), reach_px * np.sin(across)
    return [
        cv2.remap(
            picture,
            columns + way * right,
            rows + way * down,
            cv2.INTER_NEAREST,
            borderMode=cv2.BORDER_REPLICATE,
        )
        for way in (-1, 1)
    ]


def _valleys(smooth: np.ndarray) -> tuple[np.ndarray, ...]:
    """The greatest curvature, its direction, and the unrest that noise would show in."""
    xx, yy, xy = (
        cv2.Sobel(smooth, cv2.CV_32F, *order, scale=0.25) for order in ((2, 0), (0, 2), (1, 1))
    )
    curvature, across = _principal(xx, yy, xy)
    strength = np.minimum(curvature, xx + yy)  # or else a speck's flank would count as a valley
    return strength, across, 2 * np.abs(xx + yy)


def _steps(colour: np.ndarray) -> tuple[np.ndarray, ...]:
    """The steepest change of colour that lasts, as that at a scratch or a speck does not."""
    channels = [blur(channel, SIGMA_PX) for channel in cv2.split(without_marks(colour))]
    xx, yy, xy = np.zeros((3, *colour.shape[:2]), np.float32)
    for smooth in channels:
        x, y = (cv2.Sobel(smooth, cv2.CV_32F, *order, scale=0.125) for order in ((1, 0), (0, 1)))
        xx += x * x
        yy += y * y
        xy += x * y
    squared, across = _principal(xx, yy, xy)
    slope = np.sqrt(squared / len(channels))
    before, behind = either_side(cv2.merge(channels), across, REACH_PX)
    lasting = np.sqrt(mean_of_channels(np.atleast_3d(behind - before) ** 2))
    return np.minimum(slope, lasting / STEP_WIDTH_PX), across, slope


def _principal(xx: np.ndarray, yy: np.ndarray, xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The larger eigenvalue of a symmetric matrix, and its direction."""
    radius, angle = cv2.cartToPolar((xx - yy) / 2, xy)
    return (xx + yy) / 2 + radius, angle / 2
