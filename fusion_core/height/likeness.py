"""How much each frame differs from each other, in coarse detail.

Coarse detail outlasts the blur and changes steadily with the focus. So frames of one focus are
alike even where nothing is sharp, and the difference grows with the distance in Z.
"""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import cv2
import numpy as np

from fusion_core.height.scan import Scan
from fusion_core.parallel import all_in_parallel

_TINY = 1e-12  # in place of the zero of a blank frame
_MOST_PIXELS = 20_000  # each frame is compared with every other
_FINE_PX, _COARSE_PX = 1, 13  # detail is kept between a Gaussian blur and a box of this width
_OUTSTANDING = 3  # times the usual strength of detail; an even texture seldom reaches it
_BLOCKS = 6  # a side
_FEWEST_PX = 30  # a side; the blocks of a smaller picture hold too few pixels to average noise
_GLARE = 0.005  # of some rows, saturated; the specks of metal in focus are fewer
_BLUR_SHARE = 0.1  # of a squared difference
_BLURRING = 0.25  # of what sharpens; noise and the rings of a blur stay below it


class Likeness:
    """`apart` holds the squared difference of each pair of some `frames`, counted from 0."""

    def __init__(self, scan: Scan, frames: Sequence[int]) -> None:
        pictures, glare = zip(*all_in_parallel(partial(_reduced, scan), frames), strict=True)
        details = np.array(all_in_parallel(_detail, _aligned(pictures)))
        # No place may count much more than most do, so that a glint cannot outweigh the surface.
        size = np.abs(details[:, ::2, ::2]).max(axis=0)
        weight = 1 / np.maximum(size, max(_OUTSTANDING * float(np.median(size)), _TINY))
        sampled = [np.array([each, *_slopes(each)])[:, ::2, ::2] for each in details]
        maps = np.stack(sampled, axis=1) * weight
        self.apart = _squared_differences(*maps.reshape(3, len(details), -1))
        self._pixels = weight.size
        self._contrast = np.sqrt([_by_block(each**2) for each in maps[0]])
        # A glint loses light to saturation at its focus, which would pass for blur in its rows.
        self._tells_blur = (np.array(glare) < _GLARE) & (min(pictures[0].shape) >= _FEWEST_PX)

    def is_telling(self, frame: int) -> bool:
        """False if it is tiny, or so overexposed that a flicker changes its whole pattern."""
        return bool(self._tells_blur[frame].any())

    def blurs_between(self, first: int, between: list[int], last: int) -> bool:
        """Whether a part of some frame between is more blurred than in both the others."""
        ends, contrast = self._contrast[[first, last]], self._contrast[between]
        loss = (ends.min(axis=0) - contrast).clip(0) * self._tells_blur[between]
        blurred = np.square(loss).sum(axis=1)
        sharper = np.square((contrast - ends.max(axis=0)).clip(0)).sum(axis=1)
        # Noise and drift change the picture too, but hardly its contrast.
        change = self.apart[last, between] / self._pixels * _BLOCKS**2
        return bool((blurred > np.maximum(_BLURRING**2 * sharper, _BLUR_SHARE * change)).any())


def _by_block(plane: np.ndarray) -> np.ndarray:
    return cv2.resize(plane.astype(np.float32), (_BLOCKS,) * 2, None, 0, 0, cv2.INTER_AREA).ravel()


def _reduced(scan: Scan, frame: int) -> tuple[np.ndarray, np.ndarray]:
    """A small picture, and for each block the share of its rows that is saturated."""
    half = scan.halves[frame]
    glare = _by_block((half[::4, ::4] >= scan.clipping_level).mean(axis=1, keepdims=True))
    while half.size > _MOST_PIXELS * 4:  # this is quicker than the smoother halving below
        rows, columns = (max(side // 2, 1) for side in half.shape)
        half = cv2.resize(
            half[: 2 * rows, : 2 * columns], (columns, rows), None, 0, 0, cv2.INTER_AREA
        )
    return cv2.pyrDown(half.astype(np.float32)), glare


def _detail(small: np.ndarray) -> np.ndarray:
    """As a share of each row's brightness, which takes out flicker and a lamp's bands."""
    small = small / np.abs(small).mean(axis=1, keepdims=True).clip(_TINY)
    return cv2.GaussianBlur(small, (0, 0), _FINE_PX) - cv2.blur(small, (_COARSE_PX,) * 2)


def _slopes(detail: np.ndarray) -> list[np.ndarray]:
    """Across and down."""
    return [cv2.Sobel(detail, -1, across, 1 - across, ksize=1, scale=0.5) for across in (1, 0)]


def _aligned(pictures: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The part that all show. Each is moved onto the one before, so that drift does not add up."""
    moves = [np.zeros(2)]
    for before, after in pairwise(map(_detail, pictures)):
        slopes = np.reshape(_slopes((before + after) / 2), (2, -1))
        move = np.linalg.lstsq(slopes @ slopes.T, slopes @ (before - after).ravel())[0]
        moves.append(move * (np.vdot(before, after) > 0))  # bare metal inverts over a jump
    shifts, size = np.cumsum(moves, axis=0), np.array(pictures[0].shape[::-1])
    shifts -= shifts.min(axis=0)
    common = np.maximum(size - np.ceil(shifts.max(axis=0)) - 2, (size + 1) // 2).astype(int)
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return [
        cv2.warpAffine(
            each, np.c_[np.eye(2), shift + 1], common.tolist(), None, flags, cv2.BORDER_REPLICATE
        )
        for each, shift in zip(pictures, shifts, strict=True)
    ]


def _squared_differences(details: np.ndarray, *slopes: np.ndarray) -> np.ndarray:
    """Between all pairs, without the part that a small shift explains."""
    products = details @ details.T
    apart = np.add.outer(products.diagonal(), products.diagonal()) - 2 * products
    for slope in slopes:
        along = slope @ details.T
        size = np.square(slope).sum(axis=1, keepdims=True).clip(_TINY)
        apart -= (along - along.diagonal()[:, None]) ** 2 / size
    return np.abs(apart + apart.T) / 2
