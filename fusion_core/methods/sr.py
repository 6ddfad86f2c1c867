"""Sparse representation (Yang and Li 2010): the patch whose OMP code has most L1 norm wins.

Sliding patches, less their means, are coded over an overcomplete DCT, and the winners are averaged
where they overlap. Noise has a large code too, so in blank areas the choice is random.
"""

from functools import reduce

import numpy as np

from fusion_core.imaging import patches
from fusion_core.methods.contract import Fused, Method, Task
from fusion_core.methods.near_focus import NEAR_FOCUS
from fusion_core.methods.patchwise.grid import PatchGrid
from fusion_core.methods.patchwise.omp import matching_pursuit
from fusion_core.methods.patchwise.selection import SHORTLIST, CoarseToFineSelector
from fusion_core.model.parameters import Parameter
from fusion_core.model.progress import part
from fusion_core.model.region import Region


def cosine_atoms(size: int) -> np.ndarray:
    """The overcomplete DCT: twice as many waves along each axis as a patch has pixels."""
    waves = np.cos(np.outer(np.arange(2 * size), np.arange(size)) * np.pi / (2 * size))
    if size > 1:
        waves[1:] = patches.centred(waves[1:])
    waves /= np.linalg.norm(waves, axis=1, keepdims=True)
    return np.kron(waves, waves).astype(np.float32)


def _fuse(task: Task) -> Fused:
    settings, frames = task.settings, task.frames
    grid = PatchGrid(frames.shape, settings["patch"], settings["stride"])
    atoms, block = cosine_atoms(grid.size), grid.block_touching(task.region)

    def code(signals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return matching_pursuit(signals, atoms, settings["sparsity"], settings["tolerance"] / 255)

    def l1_norms(index: int, cut: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        norm = np.abs(code(patches.centred(cut))[1]).sum(axis=1)
        return norm, norm

    inputs = [value for name, value in settings.items() if name != "residual"]
    selector = CoarseToFineSelector(frames, grid, l1_norms, settings["shortlist"])
    winner = selector.select(block, task.memo, tuple(inputs), part(task.progress, 0, 0.9)).winner

    def sum_of(tile: Region) -> np.ndarray:
        tile_winner = winner[tile.within(block).slices]
        winning_frames = np.unique(tile_winner).tolist()
        total = reduce(
            np.add, (grid.weighted(frames, i, tile, tile_winner == i) for i in winning_frames)
        )
        if settings["residual"]:  # code plus residual is the patch itself
            return total
        residuals = np.empty((*tile.shape, grid.size**2), np.float32)
        for index in winning_frames:
            rows, columns = np.nonzero(tile_winner == index)
            cut = grid.cut(frames, index, rows + tile.top, columns + tile.left)
            signals = patches.centred(cut)
            chosen, coefficients = code(signals)
            coded = np.einsum("nk,nkd->nd", coefficients, atoms[chosen])
            residuals[rows, columns] = signals - coded
        return total - grid.add_up(tile, residuals)

    return Fused(grid.assemble(frames, task.region, sum_of, part(task.progress, 0.9, 1)))


METHOD = Method(
    "Sparse representation: each small patch comes from the frame with the largest sparse code.",
    (
        Parameter("patch", 8, "Side of the sliding patches.", 4, 16, "px"),
        Parameter("stride", 2, "Distance from one patch to the next.", 1, 16, "px"),
        Parameter("sparsity", 8, "The most atoms in a patch's code.", 1, 64),
        Parameter(
            "tolerance", 0.1, "Coding stops once the residual is this short.", 0, 100, "grey levels"
        ),
        Parameter("residual", True, "Keep the detail that the code leaves out."),
        SHORTLIST,
        NEAR_FOCUS,
    ),
    _fuse,
    exact_crops=True,
)
