"""Vickers indents of known size in polished steel."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

GROUND = 0.75  # the reflectance of the polished face
ROW_DIAGONALS = (0.040, 0.041, 0.044, 0.050, 0.055, 0.057)  # of the width: a hardened case


@dataclass(frozen=True)
class Indent:
    centre: tuple[float, float]  # (row, column)
    diagonal_px: float  # the mean of the two
    angle_deg: float = 0  # of the first diagonal, from across
    unequal: float = 0  # the first diagonal less the second, as a share of their mean
    bow: float = 0  # of each edge, as a share of its length: piled up, or if negative sunk in
    facets: tuple[float, ...] = (0.3, 0.3, 0.3, 0.3)  # their reflectances
    cross: float = 0.4  # how much brighter the lines between the facets are
    crack: float = 0  # its length from each tip, as a share of the diagonal


def indented(
    shape: tuple[int, int], indents: Sequence[Indent], pores: int = 0, seed: int = 0
) -> np.ndarray:
    """The reflectance of a scratched face with these indents, and with round pores."""
    random = np.random.default_rng(seed)
    marks = np.full(shape, 255, np.uint8)
    for _ in range(min(shape) // 30):
        start, end = random.integers(0, shape[::-1], (2, 2)).tolist()
        cv2.line(marks, start, end, random.uniform(170, 240), 1, cv2.LINE_AA)
    for _ in range(pores):
        centre, axes = random.integers(0, shape[::-1]).tolist(), random.integers(3, 22, 2).tolist()
        cv2.ellipse(marks, centre, axes, random.uniform(0, 180), 0, 360, 50, -1, cv2.LINE_AA)
    reflectance = marks * np.float32(GROUND / 255)
    for indent in indents:
        _press(reflectance, indent)
    reflectance *= 1 + 0.03 * random.standard_normal(shape, np.float32)
    return cv2.GaussianBlur(reflectance, (0, 0), 0.8)


def hardened_case(shape: tuple[int, int]) -> list[Indent]:
    """A row of indents that grow from left to right."""
    rows, columns = shape
    places = np.cumsum([0, *ROW_DIAGONALS[1:]]) * 3.3 + 0.08
    return [
        Indent((rows / 2, place * columns), share * columns, angle_deg=2, bow=-0.015)
        for place, share in zip(places.tolist(), ROW_DIAGONALS, strict=True)
    ]


def _press(reflectance: np.ndarray, indent: Indent) -> None:
    radius, reach = indent.diagonal_px / 2, indent.diagonal_px * (0.6 + indent.crack)
    box = tuple(slice(max(int(at - reach), 0), max(int(at + reach), 0)) for at in indent.centre)
    face = reflectance[box]
    down = np.arange(face.shape[0])[:, None] + box[0].start - indent.centre[0]
    across = np.arange(face.shape[1]) + box[1].start - indent.centre[1]
    cos, sin = math.cos(math.radians(indent.angle_deg)), math.sin(math.radians(indent.angle_deg))
    # The tips lie at 1 and -1 on these two axes.
    first = (across * cos + down * sin) / (radius * (1 + indent.unequal / 2))
    second = (down * cos - across * sin) / (radius * (1 - indent.unequal / 2))
    outwards, along = np.abs(first) + np.abs(second), np.abs(first) - np.abs(second)
    edge = 1 + 2 * indent.bow * (1 - np.minimum(along**2, 1))
    inside = np.clip((edge - outwards) * radius / math.sqrt(2) + 0.5, 0, 1)
    from_diagonal_px = np.minimum(np.abs(first), np.abs(second)) * radius
    on_crack = np.clip(1.2 - from_diagonal_px, 0, 1) * (outwards < 1 + 2 * indent.crack)
    face *= 1 - 0.7 * on_crack
    line = np.exp(-((from_diagonal_px / (0.5 + 0.03 * radius)) ** 2)) * (1 - outwards / 2)
    facets = np.array(indent.facets)[2 * (first > 0) + (second > 0)] + indent.cross * line
    face += inside * (facets - face)
