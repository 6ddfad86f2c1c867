"""Where indents may be: squares of any size and rotation that have an edge along each side."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from fusion_core.analysis.hardness.outline import Outline, turned
from fusion_core.analysis.hardness.scales import Level, Scales
from fusion_core.model.progress import Progress

HALF_SIDES_PX = (6, 7, 8)  # on each level; the next level goes on from 8.5
FINEST_LEVEL = 2  # half size, where these squares have diagonals from 34 pixels
ROTATIONS = 8  # in a right angle; at half a step, the end of a side is under a pixel off
ALONG_PX = (-5, -2.5, 0, 2.5, 5)  # where a side is sampled
FULL = 50  # a sample's best score, so that a side's fits in a byte
UNSEEN = 0.45  # the score of a sample outside the picture: less than that of a clear edge
FAINTEST_SLOPE = 0.002  # of the brightest grey, a pixel: half a grey level is no edge
LEAST_SCORE = 0.25  # a dark indent with one glaring facet has 0.32
CLEAR_SCORE = 0.46  # clean indents have 0.6 to 0.8, and few pores more than this
FAINT_SQUARES = 8  # a level: so many are tried besides the clear ones
BORDER_PX = 7
MARGIN_PX = 16  # holds a square whose centre is on the border


def find_squares(scales: Scales, progress: Progress) -> list[Outline]:
    """The best first."""
    levels, found = scales.levels[FINEST_LEVEL:], list[tuple[float, Outline]]()
    for done, level in enumerate(levels):
        progress(1 - 0.5**done, "Looking for indents")  # each level has half the pixels
        found += _squares_on(level)
    return [square for _, square in sorted(found, key=lambda each: -each[0])]


def _squares_on(level: Level) -> Iterator[tuple[float, Outline]]:
    slopes = _slopes(level)
    unseen = np.pad(1 - level.shown, MARGIN_PX, constant_values=1) * np.uint8(UNSEEN * FULL)
    best = np.zeros(level.grey.shape, np.uint8)
    tips, scores = [], []
    for angle in np.arange(ROTATIONS) * math.pi / 2 / ROTATIONS:
        normal = np.array([math.sin(angle), math.cos(angle)])
        normals = normal, turned(normal)
        edges = [_edge_scores(slopes, unseen, each) for each in normals]
        for half_side in HALF_SIDES_PX:
            sides = [
                _shifted(edge, sign * half_side * each, best.shape)
                for edge, each in zip(edges, normals, strict=True)
                for sign in (1, -1)
            ]
            scores.append(_square_scores(sides))
            tips.append(half_side * (normals[0] + normals[1]))
            best = cv2.max(best, scores[-1])
    full = FULL * len(ALONG_PX)
    # Near the border any line scores well, so only clear squares are tried there.
    least = np.full(best.shape, CLEAR_SCORE * full, np.uint8)
    least[BORDER_PX:-BORDER_PX, BORDER_PX:-BORDER_PX] = LEAST_SCORE * full
    is_peak = (best == cv2.dilate(best, np.ones((7, 7), np.uint8))) & (best >= least)
    centres = np.argwhere(is_peak)[np.argsort(full - best[is_peak], kind="stable")]
    count = np.count_nonzero(best[is_peak] >= CLEAR_SCORE * full) + FAINT_SQUARES
    for row, column in centres[:count]:
        tip = tips[np.argmax([score[row, column] for score in scores])]
        square = Outline.square((row, column), tip + np.array([row, column]))
        yield best[row, column] / full, square.placed(level.reduction)


def _slopes(level: Level) -> tuple[np.ndarray, np.ndarray]:
    """Down and across. Their length nears 1 on an edge that stands out, however dark it is."""
    down, across = (cv2.Sobel(level.grey, cv2.CV_32F, x, 1 - x, scale=1 / 8) for x in (0, 1))
    steepness = cv2.magnitude(down, across)
    usual = cv2.blur(steepness, (9, 9)) + FAINTEST_SLOPE * float(level.grey.max()) + 1e-9
    weight = level.shown / cv2.magnitude(steepness, usual)
    return np.pad(down * weight, MARGIN_PX), np.pad(across * weight, MARGIN_PX)


def _edge_scores(
    slopes: tuple[np.ndarray, np.ndarray], unseen: np.ndarray, normal: np.ndarray
) -> np.ndarray:
    """How well a straight edge through each pixel fits, whichever side of it is the darker."""
    rise = cv2.addWeighted(slopes[0], normal[0], slopes[1], normal[1], 0)
    # The cube favours slopes that are square to the edge, which the rim of a pore has few of.
    rise = cv2.multiply(rise * rise, rise, scale=FULL, dtype=cv2.CV_16S)
    shape = rise.shape[0] - MARGIN_PX, rise.shape[1] - MARGIN_PX
    steps = [along * turned(normal) for along in ALONG_PX]
    seen = cv2.convertScaleAbs(sum(_shifted(rise, step, shape) for step in steps))
    return seen + sum(_shifted(unseen, step, shape) for step in steps)


def _square_scores(sides: list[np.ndarray]) -> np.ndarray:
    """Halfway between the mean side and the worst."""
    first, second = (cv2.addWeighted(sides[k], 0.5, sides[k + 1], 0.5, 0) for k in (0, 2))
    worst = cv2.min(cv2.min(sides[0], sides[1]), cv2.min(sides[2], sides[3]))
    return cv2.addWeighted(cv2.addWeighted(first, 0.5, second, 0.5, 0), 0.5, worst, 0.5, 0)


def _shifted(values: np.ndarray, step: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The middle part of this shape, seen `step` further on."""
    top, left = ((values.shape[k] - shape[k]) // 2 + round(step[k]) for k in (0, 1))
    return values[top : top + shape[0], left : left + shape[1]]
