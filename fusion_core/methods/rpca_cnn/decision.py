"""Decision maps. A choice is a uint8 map of which picture wins at each pixel."""

from collections.abc import Iterable, Iterator
from itertools import combinations

import cv2
import numpy as np

from fusion_core.imaging.guided import box_mean, guided_filter
from fusion_core.methods.rpca_cnn.network import PATCH, shipped_network
from fusion_core.model.progress import CancelCheck, Progress
from fusion_core.model.region import Region
from fusion_core.parallel import in_parallel

TILE_PATCHES = 80  # keeps the network's maps in the processor's cache
VOTE_EPSILON = 1e-3  # an edge of more than about 16 grey levels of 255 stops the average


def network_scores(low_ranks: list[np.ndarray], progress: Progress) -> Iterator[np.ndarray]:
    """For each picture, its worst score against any other, at each pixel."""
    network = shipped_network()
    shape = low_ranks[0].shape
    # Padded so that a patch is centred on each 2 x 2 pixels.
    border = [(PATCH // 2 - 1, PATCH // 2 - 1 + side % 2) for side in shape]
    padded = [np.pad(low_rank, border, "symmetric") for low_rank in low_ranks]
    patch_grid = Region.whole([(side + 1) // 2 for side in shape])

    def score(tile: Region) -> np.ndarray:
        top, left, bottom, right = (2 * edge for edge in tile)
        view = np.s_[top : bottom + PATCH - 2, left : right + PATCH - 2]
        branches = [network.branch(picture[view]) for picture in padded]
        worst = np.ones((len(branches), *tile.shape), np.float32)
        for a, b in combinations(range(len(branches)), 2):
            wins = network.first_is_sharper(branches[a], branches[b])
            worst[a], worst[b] = np.minimum(worst[a], wins), np.minimum(worst[b], 1 - wins)
        return worst

    scores = np.empty((len(low_ranks), *patch_grid.shape), np.float32)
    tiles = list(patch_grid.tiles(TILE_PATCHES))
    for done, worst in enumerate(in_parallel(score, tiles)):
        scores[:, *tiles[done].slices] = worst
        progress(done / len(tiles), "Scoring patches")
    return (cv2.resize(plane, None, fx=2, fy=2)[: shape[0], : shape[1]] for plane in scores)


def laplacian_scores(
    low_ranks: list[np.ndarray], check_cancel: CancelCheck
) -> Iterator[np.ndarray]:
    """The control in the network's place. Each pixel votes, which does better than a wider sum."""
    return masks(laplacian_choice(low_ranks, check_cancel), len(low_ranks))


def best_on_average(
    scores: Iterable[np.ndarray],
    guide: np.ndarray | None,
    radius_px: int,
    check_cancel: CancelCheck,
) -> np.ndarray:
    """With a `guide`, the average does not reach across its edges."""

    def averaged(score: np.ndarray) -> np.ndarray:
        check_cancel()
        if guide is None:
            return box_mean(score, radius_px)
        return guided_filter(guide, score, radius_px, VOTE_EPSILON)

    return _argmax(map(averaged, scores))


def masks(choice: np.ndarray, count: int) -> Iterator[np.ndarray]:
    """For each picture, 1 where it wins and 0 elsewhere."""
    return ((choice == index).astype(np.float32) for index in range(count))


def laplacian_choice(parts: list[np.ndarray], check_cancel: CancelCheck) -> np.ndarray:
    """The picture with the largest sum-modified Laplacian in a 3 x 3 window."""

    def energy(part: np.ndarray) -> np.ndarray:
        check_cancel()
        across, down = (cv2.Sobel(part, -1, *order, ksize=1) for order in ((2, 0), (0, 2)))
        return box_mean(np.abs(across) + np.abs(down), 1)

    return _argmax(map(energy, parts))


def without_small_regions(
    choice: np.ndarray, share: float, check_cancel: CancelCheck
) -> np.ndarray:
    """Give each region under `share` of the area to the nearest region that is larger."""

    def nearness(index: int) -> np.ndarray:
        check_cancel()
        _, regions, stats, _ = cv2.connectedComponentsWithStats((choice == index).view(np.uint8))
        small = stats[:, cv2.CC_STAT_AREA] < share * choice.size
        small[0] = True  # where the others win
        distance = cv2.distanceTransform(
            small[regions].view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_3
        )
        # Where no region at all is large, the distances tie and the choice stands.
        tie_break = np.where(choice == index, np.float32(0.5), 0)  # under a pixel's distance
        return tie_break - np.minimum(distance, sum(choice.shape))

    return _argmax(map(nearness, range(int(choice.max()) + 1)))


def near_boundary(choice: np.ndarray, reach_px: int) -> np.ndarray:
    window = np.ones((2 * reach_px + 1,) * 2, np.uint8)
    return cv2.morphologyEx(choice, cv2.MORPH_GRADIENT, window) > 0


def guided_weights(
    choice: np.ndarray,
    count: int,
    guide: np.ndarray,
    radius_px: int,
    epsilon: float,
    check_cancel: CancelCheck,
) -> list[np.ndarray]:
    """A weight map for each picture, with edges where `guide` has them. They sum to 1."""
    weights = []
    for won in masks(choice, count):
        check_cancel()
        weights.append(np.maximum(guided_filter(guide, won, radius_px, epsilon), 0))
    total = sum(weights)
    return [weight / total for weight in weights]


def _argmax(maps: Iterable[np.ndarray]) -> np.ndarray:
    """As argmax over the maps, holding two at a time."""
    remaining = iter(maps)
    best = next(remaining)
    choice = np.zeros(best.shape, np.uint8)
    for index, values in enumerate(remaining, 1):
        choice[values > best] = index
        best = np.maximum(best, values)
    return choice
