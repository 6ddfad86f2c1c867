"""The visible traces of the boundaries, one pixel wide."""

import cv2
import numpy as np

from fusion_core.analysis.grains.contrast import Contrast, Etch
from fusion_core.analysis.grains.parts import Part
from fusion_core.imaging.morphology import diagonals, dilate

SPECK_PX = 10  # a mark with a shorter diagonal is a precipitate, or noise
STRONG = 1.5  # times the threshold: a trace must reach this somewhere
# A multiple of the background that noise seldom passes; and the least and the greatest
# share of a clear boundary's strength. The least keeps out stains and the ripples of JPEG.
LINE_THRESHOLD = 2.2, 0.12, 0.45
GREY_THRESHOLD = 1.7, 0.025, 0.3
TINT_THRESHOLD = 2.6, 0.1, 0.285  # neighbours are seldom alike in all three channels
_NEIGHBOURS = ((0, 1), (1, 1), (1, 0), (1, -1))  # at 0, 45, 90 and 135 degrees


def threshold_of(contrast: Contrast, etch: Etch, part: Part) -> float:
    """Above the noise, unless boundaries crowd so closely that they pass for noise."""
    over_background, least, most = LINE_THRESHOLD
    if etch is Etch.COLOUR:
        over_background, least, most = TINT_THRESHOLD if part.is_tinted else GREY_THRESHOLD
    share = np.clip(over_background / max(contrast.clarity, 1e-6), least, most)
    return max(float(share) * contrast.typical, contrast.background / 2)


def find_traces(contrast: Contrast, shown: np.ndarray, threshold: float) -> np.ndarray:
    marked = (contrast.strength > threshold) & shown
    count, pieces, boxes, _ = cv2.connectedComponentsWithStats(marked.view(np.uint8))
    is_long = diagonals(boxes) > SPECK_PX
    is_strong = np.bincount(pieces[contrast.strength > STRONG * threshold], minlength=count) > 0
    return crests(contrast, marked & (is_long & is_strong)[pieces])


def without_crumbs(traces: np.ndarray, shortest_px: float) -> np.ndarray:
    """Without the short pieces that touch no other."""
    _, pieces, boxes, _ = cv2.connectedComponentsWithStats(dilate(traces, 1).view(np.uint8))
    return traces & (diagonals(boxes) > shortest_px)[pieces]


def crests(contrast: Contrast, marked: np.ndarray) -> np.ndarray:
    """The marked pixels that are stronger than those on either side."""
    rows, columns = np.nonzero(marked)
    way = np.rint(contrast.across[rows, columns] * (4 / np.pi)).astype(int) % 4
    down, right = np.array(_NEIGHBOURS)[way].T
    padded = np.pad(contrast.strength, 1, mode="edge")
    before, here, after = (padded[rows + 1 + k * down, columns + 1 + k * right] for k in (-1, 0, 1))
    found = np.zeros_like(marked)
    found[rows, columns] = (here >= before) & (here > after)
    return found
