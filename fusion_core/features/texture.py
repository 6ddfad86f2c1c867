"""What a crop's surface is like, wherever in it the defect lies and whichever way it runs.

Each of four scales gives four rows of the matrix: the quantiles of curvature, of slope and of
coherence, and a histogram of local binary patterns. One last row holds the direction.
"""

import math
from collections.abc import Iterator
from statistics import NormalDist

import cv2
import numpy as np

from fusion_core.features.scenes import blurred
from fusion_core.imaging.pixels import luminance

SCALES = 4  # each is twice as coarse; a fifth adds only shading
COLUMNS = 20  # as many as two histograms of patterns have bins
# From 0.2 % to 99.8 %, and closest at the ends, where a small defect shows.
QUANTILES = np.array([NormalDist().cdf(z) for z in np.linspace(-2.9, 2.9, COLUMNS)])
NOISE_SIGMA_PX = 0.8  # finer detail tells more of the camera than of the surface
TENSOR_SIGMA_PX = 2  # at each scale; about the length over which a streak must keep its direction
FLAT = 1e-4  # of the mean brightness; smaller differences are rounding
SLOPE_FLOOR = 0.3  # of the mean curvature, so that glare does not rule the logarithm
PATTERN_RADII_PX = 1, 3
# These give each kind of row a like scatter. They were chosen on the odd-numbered NEU pictures.
SLOPE_WEIGHT, COHERENCE_WEIGHT, PATTERN_WEIGHT = 0.5, 2, 4
_AROUND = [(math.sin(step * math.pi / 4), math.cos(step * math.pi / 4)) for step in range(8)]


def texture(image: np.ndarray) -> np.ndarray:
    """(17, 20). Exposure does not change it. A turn or a flip changes only its last row."""
    rows, tensors = [], []
    for grey in scales(image, SCALES):
        curvature, tensor = curvature_of(grey), slope_tensor(grey)
        contrast = np.abs(curvature).mean() + FLAT
        energy, straight, diagonal = (blurred(part, TENSOR_SIGMA_PX) for part in tensor)
        coherence = cv2.magnitude(straight, diagonal) / (energy + FLAT**2)
        patterns = np.concatenate([_pattern_shares(grey, radius) for radius in PATTERN_RADII_PX])
        rows += [
            np.arcsinh(_quantiles(curvature) / contrast),
            SLOPE_WEIGHT * np.log(np.sqrt(_quantiles(tensor[0])) + SLOPE_FLOOR * contrast),
            COHERENCE_WEIGHT * _quantiles(coherence),
            PATTERN_WEIGHT * np.sqrt(patterns),
        ]
        tensors.append([part.mean() for part in tensor])
    energy, straight, diagonal = tensors[1]  # the finest scale is mostly noise
    angles = np.linspace(0, 2 * np.pi, COLUMNS, endpoint=False)
    direction = (straight * np.cos(angles) + diagonal * np.sin(angles)) / (energy + FLAT**2)
    return np.array([*rows, COHERENCE_WEIGHT * direction])


def scales(image: np.ndarray, count: int) -> Iterator[np.ndarray]:
    """The grey picture with a mean brightness of 1, and then halved again and again."""
    grey = luminance(image.astype(np.float32))
    grey = blurred(grey / (np.abs(grey).mean() or 1), NOISE_SIGMA_PX)
    for _ in range(count):
        yield grey
        grey = cv2.pyrDown(grey)


def curvature_of(grey: np.ndarray) -> np.ndarray:
    """Positive on a dark spot or line, and negative on a bright one."""
    return cv2.Laplacian(grey, -1, ksize=3, scale=1 / 4)


def slope_tensor(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The squared slope, and that times the cosine and the sine of twice its angle."""
    across = cv2.Sobel(grey, -1, 1, 0, scale=1 / 8)
    down = cv2.Sobel(grey, -1, 0, 1, scale=1 / 8)
    return across**2 + down**2, across**2 - down**2, 2 * across * down


def _quantiles(values: np.ndarray) -> np.ndarray:
    """NumPy's `quantile` takes several times as long for so many."""
    return np.sort(values, axis=None)[np.rint(QUANTILES * (values.size - 1)).astype(int)]


def _pattern_bins() -> np.ndarray:
    """For each pattern of 8 neighbours: how many are brighter if those form one arc, or else 9."""
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)
    changes = (bits != np.roll(bits, 1, axis=1)).sum(axis=1)
    return np.where(changes <= 2, bits.sum(axis=1), 9).astype(int)


_PATTERN_BINS = _pattern_bins()


def _pattern_shares(grey: np.ndarray, radius: int) -> np.ndarray:
    """The ten rotation-invariant uniform patterns of Ojala, Pietikäinen and Mäenpää."""
    padded = cv2.copyMakeBorder(grey, radius, radius, radius, radius, cv2.BORDER_REFLECT_101)
    level, patterns = grey + FLAT, np.zeros(grey.shape, np.uint8)
    for down, across in _AROUND:
        top, left = round(radius * (1 + down)), round(radius * (1 + across))
        patterns += patterns
        neighbours = padded[top : top + grey.shape[0], left : left + grey.shape[1]]
        patterns += (neighbours > level).view(np.uint8)
    counts = cv2.calcHist([patterns], [0], None, [256], [0, 256]).ravel()
    return np.bincount(_PATTERN_BINS, counts) / grey.size
