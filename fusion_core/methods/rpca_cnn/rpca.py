"""Robust PCA: a picture as the sum of a low-rank and a sparse matrix (Wright et al. 2009)."""

from itertools import product

import numpy as np

from fusion_core.model.progress import CancelCheck, Progress, never_cancel
from fusion_core.model.region import Region
from fusion_core.parallel import in_parallel

SPARSITY = 1.5  # at the textbook's 1, L loses detail that the network needs
# As in the inexact ALM of Lin, Chen and Ma (2010). The first is over the largest singular value.
FIRST_PENALTY, PENALTY_GROWTH = 1.25, 1.6
MAX_ROUNDS = 60  # by then the penalty has grown by 1e12, so nothing moves any more
TOLERANCE = 1e-3  # of the picture's norm: at most 0.26 grey levels of 255, RMS


def low_rank_parts(
    images: list[np.ndarray], tile_px: int, sparsity: float, progress: Progress
) -> list[np.ndarray]:
    """The low-rank part of each picture, in even tiles, since the cost grows as the side cubed."""
    tiles = Region.whole(images[0].shape).even_tiles(tile_px)
    jobs = list(product(range(len(images)), tiles))
    done = 0.0

    def split(job: tuple[int, Region]) -> np.ndarray:
        index, tile = job
        image = images[index][tile.slices]
        return low_rank_part(image, sparsity, check_cancel=lambda: progress(done, "Robust PCA"))

    parts = [np.empty_like(image) for image in images]
    for (index, tile), low_rank in zip(jobs, in_parallel(split, jobs), strict=True):
        parts[index][tile.slices] = low_rank
        done += 1 / (len(jobs) + 1)
    return parts


def low_rank_part(
    image: np.ndarray,
    sparsity: float = SPARSITY,
    tolerance: float = TOLERANCE,
    check_cancel: CancelCheck = never_cancel,
) -> np.ndarray:
    """L of min ‖L‖_* + λ‖S‖_1 with L + S = image, where λ = sparsity / √(the longer side).

    Solved by the inexact augmented Lagrangian method, until the sum is right to `tolerance`,
    relative to the picture's norm. L is float32, in the picture's unit.
    """
    if image.shape[0] > image.shape[1]:
        return low_rank_part(image.T, sparsity, tolerance, check_cancel).T
    data = image.astype(np.float64)
    norm = np.linalg.norm(data)
    if norm == 0:
        return np.zeros(image.shape, np.float32)
    weight = sparsity / np.sqrt(max(data.shape))
    # A picture is mostly its mean, so `norm` stands in well for its largest singular value.
    multiplier = data / max(norm, np.abs(data).max() / weight)
    penalty = FIRST_PENALTY / norm
    low_rank = np.zeros_like(data)
    for _ in range(MAX_ROUNDS):
        check_cancel()
        target = data + multiplier / penalty
        sparse = target - low_rank
        sparse -= np.clip(sparse, -weight / penalty, weight / penalty)
        low_rank = _shrink_singular_values(target - sparse, 1 / penalty)
        residual = data - low_rank - sparse
        if np.linalg.norm(residual) < tolerance * norm:
            break
        multiplier += penalty * residual
        penalty *= PENALTY_GROWTH
    return low_rank.astype(np.float32)


def _shrink_singular_values(matrix: np.ndarray, amount: float) -> np.ndarray:
    """Through the Gram matrix, whose eigenvectors cost a fraction of an SVD."""
    squares, vectors = np.linalg.eigh(matrix @ matrix.T)
    kept = squares > amount**2
    vectors = vectors[:, kept]
    return (vectors * (1 - amount / np.sqrt(squares[kept]))) @ (vectors.T @ matrix)
