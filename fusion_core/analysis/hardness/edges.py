"""Fit a parabola to each edge, and take the corners from where these meet.

The tips themselves are not used: they are blurred, and cracks run on from them.
"""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from fusion_core.analysis.hardness.outline import Outline, arch, turned
from fusion_core.analysis.hardness.scales import Scales

# Lengths are shares of an edge's length.
ALONG = np.linspace(0.06, 0.94, 40)
STEPS = 16  # samples to either side of an edge
# Each pass has its sample spacing, and the diagonal in pixels at which it sees the indent.
PASSES = ((0.016, 64), (0.008, 128))
FINE_SPACING, FINE_DIAGONAL_PX = 0.003, 200  # likewise, for the last fit
SHIFTS = np.arange(-10, 11, 2)  # of each end of an edge, in samples
BOWS = np.arange(-6, 7, 1.5)
LEAST_SEEN = 0.4  # of an edge, to fit it
SLANT_WEIGHT = 4  # halves a rise that is 27° off
MOVE_COST = 0.012  # of a curve's votes, for each sample that it moves
HOPELESS_SKEW, HOPELESS_BOW = 0.11, 0.14  # more than any verdict allows
TIP_BLUR_PX = 4.5  # nearer to a tip, the other edge and the cross pull an edge outwards
MOST_BLURRED = 0.13  # of each end is left out; the middle alone cannot tell the bow
NEAR_TIP = 0.3  # the width of the weights that favour one end of an edge
TOP_SHARE = 0.7  # of the steepest rise; gentler ones beside it belong to shading
OUTLIER = 0.012  # a point this far from the edge has half the weight
TERMS = np.stack([1 - ALONG, ALONG, arch(ALONG)], axis=1)  # of start, end and bow


@dataclass(frozen=True, eq=False)
class Fit:
    outline: Outline  # each corner is from the nearer parts of its two edges
    second: Outline  # from the whole edges
    signs: np.ndarray  # for each edge: 1 if it is darker inside, -1 if brighter, 0 if it is unseen


def fit_edges(scales: Scales, start: Outline) -> Fit | None:
    """None once the edges lead far from any square."""
    outline = start
    for spacing, diagonal_px in PASSES:
        rises, squareness = _rises(scales, outline, spacing, diagonal_px)
        curves, signs = _best_curves(rises * squareness)
        outline = _moved(outline, curves * spacing)
        is_misshapen = outline.skew > HOPELESS_SKEW or outline.largest_bow > HOPELESS_BOW
        if is_misshapen or np.count_nonzero(signs) < 2:
            return None
    return refined(scales, outline, signs)


def refined(scales: Scales, outline: Outline, signs: np.ndarray) -> Fit:
    """Fitted to the steepest rises close to the outline."""
    rises, _ = _rises(scales, outline, FINE_SPACING, FINE_DIAGONAL_PX)
    offsets, weights = _edge_points(rises * signs[:, None, None])
    blurred = min(TIP_BLUR_PX * np.sqrt(2) / outline.size, MOST_BLURRED)
    weights *= np.minimum(ALONG, 1 - ALONG) >= blurred
    whole = _robust_curves(offsets, weights)
    starts, ends = (
        _robust_curves(offsets, weights * np.exp(-0.5 * (away / NEAR_TIP) ** 2))[:, end]
        for end, away in enumerate([ALONG, 1 - ALONG])
    )
    near_tips = np.stack([starts, ends, whole[:, 2]], axis=1)
    return Fit(_moved(outline, near_tips), _moved(outline, whole), signs)


def _rises(
    scales: Scales, outline: Outline, spacing: float, diagonal_px: float
) -> tuple[np.ndarray, np.ndarray]:
    """(edge, along, outwards): how much brighter it gets outwards, or 0 where that is unseen.

    With it comes a weight, which is low where a pore's rim or a grain boundary runs at a slant.
    """
    level = scales.showing(outline.size, diagonal_px)
    places = outline.places(ALONG, np.arange(-STEPS - 1, STEPS + 2) * spacing)
    grey, shown = level.grey_at(places), level.shows(places)
    is_seen = shown[:, :, STEPS].mean(axis=1) >= LEAST_SEEN
    rises = (grey[..., 2:] - grey[..., :-2]) * shown[..., 1:-1] * is_seen[:, None, None]
    sideways = np.gradient(grey[..., 1:-1], axis=1) * float(2 * spacing / (ALONG[1] - ALONG[0]))
    return rises, rises**2 / (rises**2 + SLANT_WEIGHT * sideways**2 + 1e-12)


def _best_curves(rises: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each edge, the start, end and bow along which the rises add up best; and their sign."""
    curves, samples = _trial_curves()
    # The root keeps a short, strong edge, such as a pore's, from outweighing a long, faint one.
    votes = (np.sign(rises) * np.sqrt(np.abs(rises))).reshape(4, -1).astype(np.float32)
    sums = np.ascontiguousarray(votes.T).take(samples, axis=0).sum(axis=0)
    # An edge leaves the square only for a clear gain.
    costs = MOVE_COST * np.abs(curves).sum(axis=1, keepdims=True)
    best = (np.abs(sums) * (1 - costs)).argmax(axis=0)
    return curves[best], np.sign(sums[best, range(4)])


@cache
def _trial_curves() -> tuple[np.ndarray, np.ndarray]:
    """The curves, and the samples that each passes. An unseen edge gets the first: no change."""
    curves = np.stack(np.meshgrid(SHIFTS, SHIFTS, BOWS), axis=-1).reshape(-1, 3)
    curves = curves[np.argsort(np.abs(curves).sum(axis=1), kind="stable")]
    outwards = np.rint(TERMS @ curves.T).astype(int) + STEPS
    return curves, outwards + np.arange(len(ALONG))[:, None] * (2 * STEPS + 1)


def _edge_points(rises: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The middle of the steepest rise at each place along the edges, and its weight."""
    rises = cv2.blur(rises.reshape(4 * len(ALONG), -1), (3, 1)).reshape(rises.shape)
    outwards = np.arange(-STEPS, STEPS + 1) * FINE_SPACING
    peaks = rises.max(axis=2, keepdims=True).clip(0)
    tops = (rises - TOP_SHARE * peaks).clip(0)
    offsets = tops @ outwards / (tops.sum(axis=2) + 1e-12)
    usual = np.median(peaks, axis=1) + 1e-12
    return offsets, np.minimum(peaks[..., 0] / usual, 1)


def _robust_curves(offsets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Start, end and bow of each edge, by least squares that give little weight to outliers."""
    misses = offsets
    for _ in range(3):
        weighted = TERMS.T * (weights / (1 + (misses / OUTLIER) ** 4))[:, None]
        # The small ridge holds an edge that has few points where it was.
        normal = weighted @ TERMS + 0.02 * np.eye(3)
        curves = np.linalg.solve(normal, weighted @ offsets[..., None])[..., 0]
        misses = offsets - curves @ TERMS.T
    return curves


def _moved(outline: Outline, curves: np.ndarray) -> Outline:
    """Each corner goes to where its two edges meet, once their ends have moved outwards."""
    start, end, bow = curves.T
    bows, chords = outline.bows + bow, outline.chords
    outwards, before = turned(chords), [3, 0, 1, 2]
    starts = outline.corners + start[:, None] * outwards
    ends = outline.corners + (end[:, None] * outwards)[before]
    leaving = chords + (end - start + 4 * bows)[:, None] * outwards
    arriving = (chords + (end - start - 4 * bows)[:, None] * outwards)[before]
    # Edges that meet at a flat angle, as on a round pore, would send the corner far away.
    sine = np.maximum((leaving * -turned(arriving)).sum(axis=1), 0.3 * (chords**2).sum(axis=1))
    share = ((starts - ends) * turned(arriving)).sum(axis=1) / sine
    corners = starts + share[:, None] * leaving
    # A corner that slides along a bowed edge makes the arc longer or shorter, and so its bow.
    moved = Outline(corners)
    middles = outline.corners + chords / 2 + ((start + end) / 2 + bows)[:, None] * outwards
    heights = ((middles - corners) * turned(moved.chords)).sum(axis=1)
    return Outline(corners, heights / (moved.chords**2).sum(axis=1))
