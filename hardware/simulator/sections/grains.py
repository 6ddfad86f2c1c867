"""An etched section of equiaxed or stretched grains, whose mean intercept is known."""

import math
from typing import NamedTuple

import cv2
import numpy as np

_SHIFT = 4  # OpenCV draws to a sixteenth of a pixel
_FACE = 0.7  # the mean reflectance


class Grains(NamedTuple):
    reflectance: np.ndarray  # float32 in 0..1; RGB if tinted
    intercept_px: float  # of this very field: pi / 2 times its area over its boundaries' length


def etched_grains(
    shape: tuple[int, int],
    intercept_px: float = 50,
    *,
    seed: int = 0,
    line_px: int = 2,
    line_depth: float = 0.6,
    spread: float = 0.03,
    tinted: bool = False,
    stretch: float = 1,
    gaps: float = 0.1,
    scratches: int = 3,
    specks: float = 1,
) -> Grains:
    """Voronoi cells, `stretch` times as wide as tall, with flaws.

    `line_depth` is the share of the light that a boundary takes, and `spread` the most by which a
    grain's reflectance is off the mean. `gaps` is the share of the boundaries' length that is not
    etched, and `specks` the number of precipitates a grain.
    """
    random = np.random.default_rng(seed)
    cells = _cells(shape, intercept_px, stretch, random)
    faces = np.zeros((*shape, 3 if tinted else 1), np.float32)
    for cell in cells:
        colour = _FACE + random.uniform(-spread, spread, 3)
        cv2.fillConvexPoly(faces, _fixed(cell), colour.tolist(), shift=_SHIFT)

    sides = _sides(cells, shape)
    lines = np.zeros(shape, np.uint8)
    for start, end in sides:
        gap = random.uniform(0, 2 * gaps)
        before = random.uniform(0, 1 - gap)
        strength = random.uniform(150, 255)
        for shares in ((0, before), (before + gap, 1)):
            _draw(lines, start + np.outer(shares, end - start), strength, line_px)

    flaws = _flaws(shape, scratches, round(specks * len(cells)), line_px, random)
    light = (1 - np.float32(line_depth / 255) * lines) * (1 - np.float32(0.5 / 255) * flaws)
    length_px = sum(math.dist(*side) for side in sides)
    return Grains(
        cv2.GaussianBlur(faces * light[..., None], (0, 0), 0.7),
        math.pi / 2 * math.prod(shape) / length_px,
    )


def _cells(
    shape: tuple[int, int], intercept_px: float, stretch: float, random: np.random.Generator
) -> list[np.ndarray]:
    """Each cell's corners, as (x, y). The cells reach well past the picture."""
    spacing = 4 / math.pi * intercept_px  # of random points whose cells have this intercept
    scale = np.array([stretch**0.5, stretch**-0.5])
    margin = 2 * spacing
    size = shape[::-1] / scale + 2 * margin
    plane = cv2.Subdiv2D((0, 0, int(size[0]) + 2, int(size[1]) + 2))
    plane.insert(random.uniform(0, size, (round(size.prod() / spacing**2), 2)).tolist())
    return [(np.clip(cell, 0, size) - margin) * scale for cell in plane.getVoronoiFacetList([])[0]]


def _sides(cells: list[np.ndarray], shape: tuple[int, int]) -> np.ndarray:
    """The ends of each boundary, once, as far as it lies in the picture."""
    frame = (0, 0, shape[1] << _SHIFT, shape[0] << _SHIFT)
    sides = []
    for cell in cells:
        corners = _fixed(cell).tolist()
        for start, end in zip(corners, corners[1:] + corners[:1], strict=True):
            if start < end:  # the neighbour has it the other way round
                is_inside, *ends = cv2.clipLine(frame, start, end)
                if is_inside:
                    sides.append(ends)
    return np.divide(sides, 1 << _SHIFT)


def _flaws(
    shape: tuple[int, int], scratches: int, specks: int, line_px: int, random: np.random.Generator
) -> np.ndarray:
    flaws = np.zeros(shape, np.uint8)
    for _ in range(scratches):
        angle = random.uniform(0, math.pi)
        half = random.uniform(0.3, 0.7) * max(shape) * np.array([math.cos(angle), math.sin(angle)])
        middle = random.uniform(0.2, 0.8, 2) * shape[::-1]
        _draw(flaws, np.array([middle - half, middle + half]), 200, max(line_px - 1, 1))
    for place in random.uniform(0, shape[::-1], (specks, 2)):
        _draw(flaws, np.array([place, place]), 255, line_px + int(random.integers(0, 3)))
    return flaws


def _draw(canvas: np.ndarray, ends: np.ndarray, level: float, width_px: int) -> None:
    start, end = _fixed(ends).tolist()
    cv2.line(canvas, start, end, level, width_px, cv2.LINE_AA, _SHIFT)


def _fixed(points: np.ndarray) -> np.ndarray:
    return np.rint(points * (1 << _SHIFT)).astype(np.int32)
