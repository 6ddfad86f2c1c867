"""Steps 5 to 7 as the paper prints them: W is filtered as a matrix, and E is dropped."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np

from fusion_core.imaging.guided import guided_filter
from fusion_core.methods.contract import Frames, Fused, Task
from fusion_core.methods.patchwise.grid import PatchGrid
from fusion_core.methods.patchwise.selection import CoarseToFineSelector
from fusion_core.methods.sift_lrr.codes import Codes
from fusion_core.model.parameters import Settings
from fusion_core.model.progress import Progress, part
from fusion_core.model.region import Region

NO_FRAME = -1
MIN_WINNER_WEIGHT = 1e-6  # so that no sum of weights is 0


def fuse_as_printed(
    task: Task, grid: PatchGrid, codes: Codes, inputs: Hashable, progress: Progress
) -> Fused:
    """`inputs` are the settings that the codes' norms depend on."""
    frames, settings = task.frames, task.settings
    wanted = grid.block_touching(task.region)
    block = wanted.grown(_reach(settings), grid.shape)
    selector = CoarseToFineSelector(frames, grid, codes.norms, settings["shortlist"])
    winner, entropy = selector.select(block, task.memo, inputs, part(progress, 0, 0.5))
    featureless = entropy > settings["tau"] * codes.largest_entropy
    blend = _Blend(frames, grid, codes, settings, block, winner, featureless)
    image = grid.assemble(frames, task.region, blend.sum_of, part(progress, 0.5, 1))
    winner_map = grid.as_pixels(winner[wanted.within(block).slices], task.region)
    return Fused(image, {"winner": winner_map.astype(np.uint16)})


def _reach(settings: Settings) -> int:
    """How many patches along its row a winner's weight spreads: two passes of the window."""
    return max(settings["small_window"], settings["large_window"]) - 1


@dataclass(frozen=True)
class _Blend:
    frames: Frames
    grid: PatchGrid
    codes: Codes
    settings: Settings
    block: Region  # of the two maps; it includes `_reach` patches around what is blended
    winner: np.ndarray
    featureless: np.ndarray  # where the large window applies

    def sum_of(self, tile: Region) -> np.ndarray:
        """The sum of a tile's fused patches, D Σ rᵢ ⊙ Wᵢ.

        To keep colour, it is built as the frames' own pixels weighted by the mean of rᵢ, plus a
        grey correction.
        """
        atoms, count = self.codes.dictionary.atoms, tile.shape[0] * tile.shape[1]
        fused_codes, weight_sum = np.zeros((2, count, len(atoms)), np.float32)
        own_patches = np.zeros((count, atoms.shape[1]), np.float32)
        shares = {}
        columns, winner = self._with_margins(tile)
        for index in np.unique(winner[winner != NO_FRAME]).tolist():
            places, cut, codes, weights = self._frame_weights(index, tile, columns, winner == index)
            share = weights.mean(axis=1, keepdims=True)
            shares[index] = np.bincount(places, share[:, 0], count).astype(np.float32)
            weight_sum[places] += weights
            fused_codes[places] += weights * codes
            own_patches[places] += share * cut
        share_sum = reduce(np.add, shares.values())
        correction = (fused_codes / weight_sum) @ atoms - own_patches / share_sum[:, None]
        pixels = (
            self.grid.weighted(self.frames, index, tile, (share / share_sum).reshape(tile.shape))
            for index, share in shares.items()
        )
        return reduce(np.add, pixels, self.grid.add_up(tile, correction))

    def _with_margins(self, tile: Region) -> tuple[np.ndarray, np.ndarray]:
        """The tile's columns with a margin, mirrored at the picture's edge, and their winners.

        A second margin that no frame wins keeps the end of one row from the start of the next.
        """
        margin = _reach(self.settings)
        mirrored = np.pad(np.arange(self.grid.shape[1]), margin, "symmetric")
        columns = mirrored[tile.left : tile.right + 2 * margin]
        winner = self.winner[tile.within(self.block).slices[0], columns - self.block.left]
        padding = ((0, 0), (margin, margin))
        return np.pad(columns, margin, "edge"), np.pad(winner, padding, constant_values=NO_FRAME)

    def _frame_weights(
        self, index: int, tile: Region, columns: np.ndarray, won: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        """Where in the tile a frame has weight, and there its patches, Wᵢ and rᵢ.

        Beyond `_reach` of its wins rᵢ is exactly 0, so those columns are left out of the matrix.
        """
        margin = _reach(self.settings)
        near = cv2.dilate(won.view(np.uint8), np.ones((1, 2 * margin + 1), np.uint8))
        rows, offsets = np.nonzero(near)
        cut = self.grid.cut(self.frames, index, rows + tile.top, columns[offsets])
        codes = self.codes.of(index, cut)
        chosen = np.repeat(won[rows, offsets, None].astype(np.float32), codes.shape[1], axis=1)
        in_block = rows + tile.top - self.block.top, columns[offsets] - self.block.left
        is_featureless = self.featureless[in_block]
        weights = np.empty_like(codes)
        for name, where in (("small_window", ~is_featureless), ("large_window", is_featureless)):
            if where.any():
                radius = self.settings[name] // 2
                smooth = guided_filter(codes, chosen, radius, self.settings["epsilon"])
                np.copyto(weights, smooth, where=where[:, None])
        np.maximum(weights, MIN_WINNER_WEIGHT * chosen[:, :1], out=weights)
        offsets -= 2 * margin
        inside = (offsets >= 0) & (offsets < tile.shape[1])
        places = (rows * tile.shape[1] + offsets)[inside]
        return places, cut[inside], codes[inside], weights[inside]
