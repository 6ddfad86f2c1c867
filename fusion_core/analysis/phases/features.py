"""What surrounds each point of a picture, in numbers: its colour, and its texture at many sizes.

None of them depends on the exposure, or on how the specimen is turned.
"""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.analysis.phases.edges import length_of, slope
from fusion_core.analysis.phases.source import Part
from fusion_core.imaging.pixels import luminance
from fusion_core.imaging.smoothing import blur

STEP_PX = 4  # between the points
FINEST_PX, ROUGHNESS_PX, DETAIL_PX = 0.7, 1.5, 6  # sigmas
# For the picture and each halving of it, the sigmas over which its texture is averaged, in points.
WINDOWS = ((0, 1.5, 4, 12), (0, 1.5, 4, 12), (0, 4), (0, 4))
GAPS = (3, 7, 13)  # in points: the widths of the gaps between specks that are told apart
FAINTEST = 0.02  # of the contrast; it keeps the logarithm of a smooth place finite
NEAR, FAR, SMOOTH_WINDOWS, MOMENT_WINDOWS = (1.5, 5), 25, (2, 5, 12), (2, 6)  # sigmas, in points
SMOOTHEST = 0.05  # of the contrast; a smoother place weighs no more
LEAST_VARIANCE, LEAST_KURTOSIS = 1e-3, 0.1  # keep a blank place finite
HIGH_QUANTILE = 0.92  # of light and contrast, which so depend little on the phases' shares


class Exposure(NamedTuple):
    light: float  # of the bright parts
    contrast: float  # of the fine detail, where there is much of it

    @classmethod
    def of(cls, part: Part) -> Exposure:
        grey = _grey(part)
        detail = blur(grey, FINEST_PX) - blur(grey, DETAIL_PX)
        shown = at_points(part.shown.astype(np.float32)) > 0.5
        light, energy = (
            float(np.quantile(blur(at_points(plane), sigma)[shown], HIGH_QUANTILE))
            for plane, sigma in ((grey, 1), (detail * detail, 5))
        )
        return cls(max(light, 1e-3), max(energy**0.5, 1e-4))


def at_points(plane: np.ndarray) -> np.ndarray:
    """The mean of each square of `STEP_PX`."""
    padded = cv2.copyMakeBorder(
        plane, 0, -plane.shape[0] % STEP_PX, 0, -plane.shape[1] % STEP_PX, cv2.BORDER_REFLECT
    )
    return cv2.resize(padded, None, fx=1 / STEP_PX, fy=1 / STEP_PX, interpolation=cv2.INTER_AREA)


def features(part: Part, exposure: Exposure, with_colour: bool) -> Iterator[np.ndarray]:
    """A map of the points for each feature."""
    grey = _grey(part)
    if not part.shown.all():  # a scale bar would lend its edges to the specimen beside it
        grey = np.where(part.shown, grey, np.float32(grey.mean(where=part.shown)))
    brightness = at_points(grey) / exposure.light
    yield from (brightness, blur(brightness, 0.8), blur(brightness, 2))
    if with_colour:
        red, green, blue = cv2.split(at_points(part.colour) / exposure.light)
        for difference in (red - green, blue - green):
            yield from (difference, blur(difference, 2))
    smooth = blur(grey / np.float32(exposure.contrast), FINEST_PX)
    detail = smooth - blur(smooth, DETAIL_PX)
    yield at_points(detail)
    yield from _specks(detail)
    yield from _surroundings(smooth)
    yield from _evenness(detail)
    for halvings, windows in enumerate(WINDOWS):
        yield from _texture(smooth, halvings, windows, brightness.shape)
        smooth = cv2.pyrDown(smooth)


def _grey(part: Part) -> np.ndarray:
    return luminance(part.colour) if part.colour.shape[2] == 3 else part.colour[..., 0]


def _specks(detail: np.ndarray) -> Iterator[np.ndarray]:
    """How close bright specks lie to each other, and dark ones. Unlike means, these keep edges."""
    for signed in (detail, -detail):
        peaks = at_points(cv2.dilate(signed, np.ones((3, 3), np.uint8)))
        for width in GAPS:
            disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))
            closed, least = cv2.morphologyEx(peaks, cv2.MORPH_CLOSE, disc), cv2.erode(peaks, disc)
            yield from (closed, cv2.dilate(least, disc), blur(least, 2))
            yield blur(cv2.morphologyEx(closed, cv2.MORPH_OPEN, disc), 1)


def _surroundings(smooth: np.ndarray) -> Iterator[np.ndarray]:
    """How a place compares with those far around, and what its smoothest parts are like.

    These tell two smooth phases apart, and hold where part of a picture is etched less.
    """
    roughness = at_points(np.abs(smooth - blur(smooth, ROUGHNESS_PX)))
    planes = cv2.log(roughness + np.float32(FAINTEST)), at_points(smooth)
    far = [blur(plane, FAR) for plane in planes]
    for plane, mean in zip(planes, far, strict=True):
        yield from (blur(plane, sigma) - mean for sigma in NEAR)
    weight = np.maximum(roughness + np.float32(FAINTEST), SMOOTHEST) ** -3
    for sigma in SMOOTH_WINDOWS:
        total = blur(weight, sigma)
        yield blur(weight * planes[0], sigma) / total
        yield blur(weight * planes[1], sigma) / total - far[1]


def _evenness(detail: np.ndarray) -> Iterator[np.ndarray]:
    """Skewness and kurtosis, which show sparse specks however faint they are."""
    squares = detail * detail
    powers = [at_points(each) for each in (squares, squares * detail, squares * squares)]
    for sigma in MOMENT_WINDOWS:
        second, third, fourth = (blur(each, sigma) for each in powers)
        second += LEAST_VARIANCE
        yield third / second**1.5
        yield cv2.log(fourth / second**2 + np.float32(LEAST_KURTOSIS))


def _texture(
    plane: np.ndarray, halvings: int, windows: tuple[float, ...], grid: tuple[int, ...]
) -> Iterator[np.ndarray]:
    """The strength of valleys, ridges and edges, and how far they run one way."""

    def pooled(values: np.ndarray) -> np.ndarray:
        if not halvings:
            return at_points(values)
        way = cv2.INTER_AREA if 2**halvings < STEP_PX else cv2.INTER_LINEAR
        return cv2.resize(values, grid[::-1], interpolation=way)

    xx, yy, xy = (cv2.Sobel(plane, -1, *order, scale=1 / 4) for order in ((2, 0), (0, 2), (1, 1)))
    curvature, straight, diagonal = xx + yy, xx - yy, 2 * xy
    strengths = [
        pooled(each) for each in (cv2.max(curvature, 0), cv2.max(-curvature, 0), slope(plane))
    ]
    # Signs are dropped, so that the ridges and valleys of lamellae agree on their direction.
    sign = np.sign(curvature)
    lines = [pooled(straight * sign), pooled(diagonal * sign)]
    lines.append(pooled(length_of(straight, diagonal)))
    for sigma in windows:
        means = [blur(each, sigma) if sigma else each for each in (*strengths, *lines)]
        yield from (cv2.log(each + np.float32(FAINTEST)) for each in means[:3])
        yield length_of(means[3], means[4]) / (means[5] + np.float32(FAINTEST))
