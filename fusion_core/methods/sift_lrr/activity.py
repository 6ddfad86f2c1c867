"""Step 5: each frame's activity, the L1 norm of its codes, as a map over the picture's plane."""

from collections.abc import Hashable
from dataclasses import dataclass

import cv2
import numpy as np

from fusion_core.imaging import patches
from fusion_core.methods.contract import Frames, Memo
from fusion_core.methods.patchwise.entropy import Entropy
from fusion_core.methods.patchwise.grid import PatchGrid
from fusion_core.methods.sift_lrr.codes import Codes
from fusion_core.model.progress import Progress
from fusion_core.model.region import Region
from fusion_core.parallel import in_parallel

TILE_PATCHES = 32  # a side, so that their codes stay in the processor's cache
SMOOTHING_PX = 6  # chosen on the development pairs, where 3 to 10 score nearly alike
SMOOTHING_REACH = 2  # in standard deviations
LEAST_NORM = 1e-9  # so that blank frames tie
KEPT_MAPS = 16  # three crops and the whole picture, for each of four settings


@dataclass(frozen=True)
class Activity:
    """Maps over a block of patches."""

    grid: PatchGrid
    block: Region
    of_frames: np.ndarray  # (frames, rows, columns), over the mean of all frames
    entropy: np.ndarray  # of the codes' L2 norms over the frames

    def at_pixels(self, box: Region) -> tuple[np.ndarray, np.ndarray]:
        """`of_frames` and `entropy`, interpolated between the patches' centres."""
        lines = []
        for starts, patch_span, pixel_span in zip(
            (self.grid.tops, self.grid.lefts), self.block.slices, box.slices, strict=True
        ):
            centres = starts[patch_span] + (self.grid.size - 1) / 2
            pixels = np.arange(pixel_span.start, pixel_span.stop)
            lines.append(np.interp(pixels, centres, np.arange(len(centres))).astype(np.float32))
        across, down = np.meshgrid(*reversed(lines))
        maps = [
            cv2.remap(one, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            for one in (*self.of_frames, self.entropy)
        ]
        return np.stack(maps[:-1]), maps[-1]


def activity_in(
    region: Region,
    frames: Frames,
    grid: PatchGrid,
    codes: Codes,
    memo: Memo,
    inputs: Hashable,
    progress: Progress,
) -> Activity:
    """Enough for a region of pixels. An earlier one with the same `inputs` is used again."""
    block = grid.block_touching(region).grown(_smoothing_radius(grid), grid.shape)
    return memo.get(
        "activity",
        (inputs, block),
        lambda: _measure(frames, grid, codes, block, progress),
        progress,
        KEPT_MAPS,
        serves=lambda other: other[0] == inputs and other[1].contains(block),
    )


def _smoothing_radius(grid: PatchGrid) -> int:
    return SMOOTHING_REACH * SMOOTHING_PX // grid.stride


def _measure(
    frames: Frames, grid: PatchGrid, codes: Codes, block: Region, progress: Progress
) -> Activity:
    tiles, done = block.even_tiles(TILE_PATCHES), 0
    l1_norms = np.empty((len(frames), *block.shape), np.float32)
    entropy = np.empty(block.shape, np.float32)

    def code(tile: Region) -> None:
        inside, (rows, columns) = tile.within(block).slices, np.mgrid[tile.slices].reshape(2, -1)
        spread = Entropy(rows.size)
        for index in range(len(frames)):
            progress(done / len(tiles), "Coding patches")
            l1, l2 = codes.norms(index, patches.centred(grid.cut(frames, index, rows, columns)))
            l1_norms[index][inside] = l1.reshape(tile.shape) + LEAST_NORM
            spread.add(l2)
        entropy[inside] = spread.value().reshape(tile.shape)

    for _ in in_parallel(code, tiles):
        done += 1
    window = (2 * _smoothing_radius(grid) + 1,) * 2
    for plane in l1_norms:
        cv2.GaussianBlur(plane, window, SMOOTHING_PX / grid.stride, plane)
    # Only now, or a patch with nothing but an edge's halo would count as much as the edge.
    l1_norms /= l1_norms.mean(axis=0)
    return Activity(grid, block, l1_norms, entropy)
