"""Steps 6 and 7: weights from the guided filter, and the fused patches."""

from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np

from fusion_core.imaging.guided import guided_filter
from fusion_core.methods.contract import Frames
from fusion_core.methods.patchwise.grid import PatchGrid
from fusion_core.methods.sift_lrr.codes import Codes
from fusion_core.model.parameters import Settings
from fusion_core.model.region import Region

NO_FRAME = -1
MIN_WINNER_WEIGHT = 1e-6  # so that no sum of weights is 0


def reach(settings: Settings) -> int:
    """How many patches along its row a winner's weight spreads: two passes of the window."""
    return max(settings["small_window"], settings["large_window"]) - 1


def majority_vote(winner: np.ndarray, window: int) -> np.ndarray:
    """Each patch goes to the frame that won most of the window around it."""
    most_votes, choice = np.zeros(winner.shape, np.uint16), winner.copy()
    for index in np.flatnonzero(np.bincount(winner.ravel())).tolist():
        won = (winner == index).view(np.uint8)
        near = Region.around(won).grown(window, winner.shape).slices
        votes = cv2.boxFilter(
            won[near], cv2.CV_16U, (window, window), normalize=False, borderType=cv2.BORDER_CONSTANT
        )
        votes *= 2
        votes[winner[near] == index] += 1  # half a vote: a tie leaves the patch with its own winner
        choice[near][votes > most_votes[near]] = index
        np.maximum(most_votes[near], votes, out=most_votes[near])
    return choice


@dataclass(frozen=True)
class Blend:
    frames: Frames
    grid: PatchGrid
    codes: Codes
    settings: Settings
    block: Region  # of the two maps; it includes `reach` patches around what is blended
    winner: np.ndarray
    featureless: np.ndarray  # where the large window applies

    def sum_of(self, tile: Region) -> np.ndarray:
        """The sum of a tile's fused patches, D Σ rᵢ ⊙ Wᵢ + Σ sᵢ Eᵢ, with sᵢ the mean of rᵢ.

        It is built as the frames' own pixels weighted by s, in colour if they have it, plus a grey
        correction.
        """
        atoms, count = self.codes.dictionary.atoms, tile.shape[0] * tile.shape[1]
        fused_codes, weight_sum, share_weighted_codes = np.zeros((3, count, len(atoms)), np.float32)
        share_weighted_patches = np.zeros((count, atoms.shape[1]), np.float32)
        darkest, brightest = (
            np.full_like(share_weighted_patches, np.inf),
            np.full_like(share_weighted_patches, -np.inf),
        )
        shares = {}
        columns, winner = self._with_margins(tile)
        for index in np.unique(winner[winner != NO_FRAME]).tolist():
            places, cut, codes, weights = self._frame_weights(index, tile, columns, winner == index)
            share = weights.mean(axis=1, keepdims=True)
            shares[index] = np.bincount(places, share[:, 0], count).astype(np.float32)
            weight_sum[places] += weights
            fused_codes[places] += weights * codes
            share_weighted_codes[places] += share * codes
            share_weighted_patches[places] += share * cut
            darkest[places] = np.minimum(darkest[places], cut)
            brightest[places] = np.maximum(brightest[places], cut)
        share_sum = reduce(np.add, shares.values())
        fused_codes /= weight_sum
        share_weighted_patches /= share_sum[:, None]
        if self.settings["residual"]:
            share_weighted_codes /= share_sum[:, None]
            # Σ sᵢ Eᵢ is Σ sᵢ Vᵢ - D Σ sᵢ Wᵢ.
            patches = (fused_codes - share_weighted_codes) @ atoms + share_weighted_patches
            # Large codes cancel one another, so unequal weights on them can ring.
            np.minimum(np.maximum(patches, darkest, out=patches), brightest, out=patches)
        else:
            patches = fused_codes @ atoms
        pixels = (
            self.grid.weighted(self.frames, index, tile, (share / share_sum).reshape(tile.shape))
            for index, share in shares.items()
        )
        return reduce(np.add, pixels, self.grid.add_up(tile, patches - share_weighted_patches))

    def _with_margins(self, tile: Region) -> tuple[np.ndarray, np.ndarray]:
        """The tile's columns with a margin, mirrored at the picture's edge, and their winners.

        A second margin that no frame wins keeps the end of one row from the start of the next.
        """
        margin = reach(self.settings)
        mirrored = np.pad(np.arange(self.grid.shape[1]), margin, "symmetric")
        columns = mirrored[tile.left : tile.right + 2 * margin]
        winner = self.winner[tile.within(self.block).slices[0], columns - self.block.left]
        padding = ((0, 0), (margin, margin))
        return np.pad(columns, margin, "edge"), np.pad(winner, padding, constant_values=NO_FRAME)

    def _frame_weights(
        self, index: int, tile: Region, columns: np.ndarray, won: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        """Where in the tile a frame has weight, and there its patches, Wᵢ and rᵢ.

        Beyond `reach` of its wins rᵢ is exactly 0, so those columns are left out of the matrix.
        """
        margin = reach(self.settings)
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
