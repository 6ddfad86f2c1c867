"""Maps of grains, which number them from 1. Where there is no specimen they hold 0."""

from collections.abc import Callable

import cv2
import numpy as np

from fusion_core.imaging.morphology import dilate, distance_to, nearest_known

LEAST_RADIUS_PX = 1.9  # a narrower cell is the inside of a thick boundary
WIDEST_GAP = 0.85  # of the smaller grain's width: a wider opening makes the two one grain
SLACK_PX = 0.5  # or else the nook between a speck and a boundary would be a grain
SHORTEST_BORDER_PX = 8  # a shorter one is all junction, and says nothing
STEP_REACHES_PX = 3.5, 6.5  # from a border, clear of its blur


def close_gaps(traces: np.ndarray, shown: np.ndarray, widest: float = WIDEST_GAP) -> np.ndarray:
    """A watershed of the distance from the traces, which cuts across each narrow opening."""
    from skimage.segmentation import watershed

    if not traces.any():
        return shown.astype(np.int32)
    distance = distance_to(traces, fine=True) * shown
    is_peak = distance >= np.maximum(cv2.dilate(distance, np.ones((3, 3))), LEAST_RADIUS_PX)
    count, seeds = cv2.connectedComponents(is_peak.view(np.uint8))
    cells = watershed(-distance, seeds, mask=shown)
    radii = np.zeros(count)
    radii[seeds[is_peak]] = distance[is_peak]

    sides = touching(cells)
    pairs, openings = cells.ravel()[sides], distance.ravel()[sides].min(axis=1)

    def is_open(small: int, large: int, bit: int) -> bool:
        return openings[bit] > widest * radii[small] - SLACK_PX

    return _joined(pairs, openings, radii, is_open)[cells]


def join_alike(grains: np.ndarray, colour: np.ndarray, least_difference: float) -> np.ndarray:
    """Join the neighbours whose mean colours are alike, such as those that a scratch parts."""
    flat = grains.ravel()
    areas = np.maximum(np.bincount(flat), 1)
    means = np.column_stack([np.bincount(flat, each.ravel()) / areas for each in cv2.split(colour)])
    pairs = flat[touching(grains)]

    def difference(first: np.ndarray | int, second: np.ndarray | int) -> np.ndarray:
        return np.sqrt(np.mean((means[first] - means[second]) ** 2, axis=-1))

    def is_alike(small: int, large: int, _: int) -> bool:
        return bool(difference(small, large) < least_difference)

    return _joined(pairs, -difference(*pairs.T), areas, is_alike)[grains]


def join_untraced(grains: np.ndarray, is_marked: np.ndarray, least_share: float) -> np.ndarray:
    """Join the neighbours that have too little of their border marked."""
    sides = touching(grains)
    pairs = grains.ravel()[sides]
    border = _borders(pairs)
    lengths = np.bincount(border)[border]
    shares = np.bincount(border, is_marked.ravel()[sides].any(axis=1))[border] / lengths
    is_untraced = (shares < least_share) & (lengths >= SHORTEST_BORDER_PX)
    areas = np.bincount(grains.ravel())
    return _joined(pairs, -shares, areas, lambda _, __, bit: is_untraced[bit])[grains]


def join_stepless(grains: np.ndarray, grey: np.ndarray, least_step: float) -> np.ndarray:
    """Join the neighbours whose grey level runs on across their border, as shading does."""
    from scipy.ndimage import median

    if not len(sides := touching(grains)):
        return grains
    pairs = grains.ravel()[sides]
    first, second = (np.array(np.divmod(side, grains.shape[1])) for side in sides.T)
    last = np.subtract(grains.shape, 1)[:, None]

    def rise(reach_px: float) -> np.ndarray:
        """From so far before the border to so far behind it."""
        shift = (second - first) * round(reach_px - 0.5)
        return grey[*(second + shift).clip(0, last)] - grey[*(first - shift).clip(0, last)]

    # A slope rises in proportion to the reach, and a step does not.
    near, far = STEP_REACHES_PX
    steps = (far * rise(near) - near * rise(far)) / (far - near) * np.sign(np.diff(pairs)[:, 0])
    border = _borders(pairs)
    lengths = np.bincount(border)
    heights = np.abs(median(steps, border, np.arange(len(lengths))))[border]
    is_stepless = (heights < least_step) & (lengths[border] >= SHORTEST_BORDER_PX)
    areas = np.bincount(grains.ravel())
    return _joined(pairs, -heights, areas, lambda _, __, bit: is_stepless[bit])[grains]


def _borders(pairs: np.ndarray) -> np.ndarray:
    """For each bit of boundary, the number of the border that it is part of."""
    return np.unique(_codes(pairs), return_inverse=True)[1]


def _codes(pairs: np.ndarray) -> np.ndarray:
    """One number for each pair, whichever comes first."""
    return np.sort(pairs, axis=1) @ np.array([2**32, 1])


def _joined(
    pairs: np.ndarray,
    urgency: np.ndarray,
    sizes: np.ndarray,
    should_join: Callable[[int, int, int], bool],
) -> np.ndarray:
    """The new number of each cell: that of the largest that it is joined to.

    Each pair of neighbours is asked once, with the index of its most urgent bit of boundary.
    The most urgent pair comes first.
    """
    order = np.argsort(-urgency)
    codes = _codes(pairs[order])
    order = order[np.sort(np.unique(codes, return_index=True)[1])]
    owner = list(range(len(sizes)))

    def grain_of(cell: int) -> int:
        while owner[cell] != cell:
            cell = owner[cell]
        return cell

    for pair, bit in zip(pairs[order].tolist(), order.tolist(), strict=True):
        small, large = sorted(map(grain_of, pair), key=sizes.__getitem__)
        if should_join(small, large, bit):
            owner[small] = large
    return np.array([grain_of(cell) for cell in range(len(owner))], np.int32)


def without_slivers(grains: np.ndarray, radius_px: int) -> np.ndarray:
    """A cell that is nowhere this far from a boundary is shared out among its neighbours."""
    is_wide = (
        np.bincount(grains[~dilate(boundaries(grains), radius_px)], minlength=grains.max() + 1) > 0
    )
    is_kept = is_wide[grains] & (grains > 0)
    return nearest_known(grains, is_kept) * (grains > 0) if is_kept.any() else grains


def without_islands(grains: np.ndarray) -> np.ndarray:
    """What lies wholly inside one grain is a particle or a stain, and becomes part of it."""
    pairs = grains.ravel()[touching(grains)]
    own, other = pairs.ravel(), pairs[:, ::-1].ravel()
    count = int(grains.max()) + 1
    lowest, highest = np.full(count, count, grains.dtype), np.zeros(count, grains.dtype)
    np.minimum.at(lowest, own, other)
    np.maximum.at(highest, own, other)
    is_island = (lowest == highest) & ~is_cut(grains)
    return np.where(is_island, lowest, np.arange(count, dtype=grains.dtype))[grains]


def touching(grains: np.ndarray) -> np.ndarray:
    """For each bit of boundary, the flat indices of the two pixels on its sides."""
    flat, width = grains.ravel(), grains.shape[1]
    beside, above = (np.flatnonzero(flat[:-step] != flat[step:]) for step in (1, width))
    beside = beside[beside % width != width - 1]
    sides = np.column_stack([np.r_[beside, above], np.r_[beside + 1, above + width]])
    return sides[flat[sides].all(axis=1)]


def boundaries(grains: np.ndarray) -> np.ndarray:
    mask = np.zeros(grains.shape, bool)
    mask.flat[touching(grains)[:, 0]] = True
    return mask


def share_off(mask: np.ndarray, other: np.ndarray, reach_px: int) -> float:
    """The share of a mask that lies further than this from the other."""
    return np.count_nonzero(mask & ~dilate(other, reach_px)) / max(np.count_nonzero(mask), 1)


def is_cut(grains: np.ndarray) -> np.ndarray:
    """For each number, whether that grain reaches the edge of what is seen."""
    rim = dilate(np.pad(grains == 0, 1, constant_values=True), 1)[1:-1, 1:-1]
    return np.bincount(grains[rim], minlength=int(grains.max()) + 1) > 0
