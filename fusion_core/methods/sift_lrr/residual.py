"""Step 7: the fused picture is DW + E, and E holds both the finest detail and most of the noise."""

import numpy as np

from fusion_core.imaging import patches
from fusion_core.methods.patchwise.grid import PatchGrid
from fusion_core.methods.sift_lrr.codes import Codes
from fusion_core.model.progress import CancelCheck
from fusion_core.model.region import Region

TILE_PATCHES = 32  # a side, so that their codes stay in the processor's cache
LEAST_ENERGY = 1e-20  # so that it can be divided by


def noise_in_residual(
    grey: np.ndarray,
    variance: np.ndarray,
    box: Region,
    region: Region,
    grid: PatchGrid,
    codes: Codes,
    check_cancel: CancelCheck,
) -> np.ndarray:
    """What to take from a region of the fused picture: of each patch's E, the share that is noise.

    That share is the noise's variance over E's, and 1 at most (Wiener's rule). `grey` and
    `variance` cover `box`, which holds every patch that touches the region.
    """
    block, total = grid.block_touching(region), np.zeros_like(grey)
    for tile in block.even_tiles(TILE_PATCHES):
        check_cancel()
        rows, columns = np.mgrid[tile.slices].reshape(2, -1)
        tops, lefts = grid.tops[rows] - box.top, grid.lefts[columns] - box.left
        cut = patches.centred(patches.cut_at(grey, grid.size, tops, lefts))
        residual = cut - codes.of(0, cut) @ codes.dictionary.atoms
        energy = np.vecdot(residual, residual) / grid.size**2 + LEAST_ENERGY
        noise = variance[tops + grid.size // 2, lefts + grid.size // 2]
        residual *= (np.minimum(noise, energy) / energy)[:, None]
        total[grid.pixels_under(tile).within(box).slices] += grid.add_up(tile, residual)[..., 0]
    under = grid.pixels_under(block)
    coverage = patches.coverage(under.shape, grid.size, grid.stride)
    return total[region.within(box).slices] / coverage[region.within(under).slices]
