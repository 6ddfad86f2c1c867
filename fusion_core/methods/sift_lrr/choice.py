"""Step 5, at each pixel: from the frames' activity to their weights.

The codes know the sharpest frame only to about a patch's width, so each pixel's own edges count
too. Arrays are (frames, rows, columns). docs/sift-lrr.md says where the constants were chosen.
"""

import cv2
import numpy as np

from fusion_core.imaging.guided import box_mean
from fusion_core.model.progress import CancelCheck

VOTE_WIDTHS = (4, 3, 2, 1)  # of each round, in windows: wide ones clear specks, narrow ones settle
# What counts for a frame, beside the slope of its edges in grey a pixel:
ACTIVITY_WEIGHT, NEIGHBOURS_WEIGHT = 0.0075, 0.5
LEAST_ACTIVITY = 0.8  # of the greatest; a frame with less has no share
LEAST_DIFFERENCE = 0.004  # one grey level of 255, so that a seam is never free
EDGE_SIGMA_PX, DIFFERENCE_SIGMA_PX = 1.5, 1.0
LEAST_EXPONENT = -20  # smaller weights would be denormal numbers, which are slow
_BLUR_RADIUS_PX = 4  # of both blurs
_SOBEL_GAIN = 8


def choice_reach(vote_radius_px: int) -> int:
    """How far from a pixel the frames can change its weights."""
    return sum(VOTE_WIDTHS) * vote_radius_px + _BLUR_RADIUS_PX + 1


def voted_winner(
    greys: np.ndarray, activity: np.ndarray, radius_px: int, check_cancel: CancelCheck
) -> np.ndarray:
    """Each pixel's frame. The codes choose, and then a vote moves the seams.

    A vote weighs more where the frames differ, so the seams end up where they show least.
    """
    if not radius_px:
        return activity.argmax(axis=0)
    merit = _merit(greys, activity)
    difference = _blurred(np.ptp(greys, axis=0), DIFFERENCE_SIGMA_PX) + LEAST_DIFFERENCE
    say = np.sqrt(NEIGHBOURS_WEIGHT * difference)  # it counts twice: the voter's and the pixel's
    scores = activity.copy()
    for width in VOTE_WIDTHS:
        best = scores.max(axis=0)
        for score, own_merit in zip(scores, merit, strict=True):
            check_cancel()
            votes = box_mean(say * (score == best), width * radius_px)
            np.add(own_merit, say * votes, out=score)
    return scores.argmax(axis=0)


def shared_weights(
    greys: np.ndarray, activity: np.ndarray, tolerance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The winner, and weights: 1 for it, and 1/e for a frame that is `tolerance` less sharp."""
    merit = _merit(greys, activity)
    # Beside a strong edge a blurred frame has the steeper slope, and would leave a halo.
    merit[activity < LEAST_ACTIVITY * activity.max(axis=0)] = -np.inf
    winner, shortfall = merit.argmax(axis=0), merit - merit.max(axis=0)
    weights = np.exp(np.maximum(shortfall / tolerance, LEAST_EXPONENT))
    # On bare metal the frames are copies of one picture, and averaging those lowers no noise.
    np.copyto(weights, whole_weights(winner, len(greys)), where=shortfall == 0)
    return winner, weights


def whole_weights(winner: np.ndarray, count: int) -> np.ndarray:
    """1 for the winner, and 0 for the other frames."""
    return (winner == np.arange(count)[:, None, None]).astype(np.float32)


def _merit(greys: np.ndarray, activity: np.ndarray) -> np.ndarray:
    return np.stack([_edge_strength(grey) for grey in greys]) + ACTIVITY_WEIGHT * activity


def _edge_strength(grey: np.ndarray) -> np.ndarray:
    across, down = (
        cv2.Sobel(grey, -1, *order, scale=1 / _SOBEL_GAIN) for order in ((1, 0), (0, 1))
    )
    # cv2.magnitude rounds by where an array lies in memory, so equal frames would not tie.
    return _blurred(np.sqrt(across * across + down * down), EDGE_SIGMA_PX)


def _blurred(plane: np.ndarray, sigma_px: float) -> np.ndarray:
    return cv2.GaussianBlur(plane, (2 * _BLUR_RADIUS_PX + 1,) * 2, sigma_px)
