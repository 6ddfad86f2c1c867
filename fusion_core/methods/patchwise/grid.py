"""The sliding patches of a picture form a grid. A `block` is a Region that counts in patches."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from fusion_core.errors import InputError
from fusion_core.imaging import patches
from fusion_core.imaging.pixels import luminance
from fusion_core.methods.contract import Frames
from fusion_core.model.progress import Progress
from fusion_core.model.region import Region
from fusion_core.parallel import in_parallel

# Patches that are blended at once: 4 MB for each array of 256 values a patch. The block is wide,
# since `sift-lrr` needs a margin along rows only.
TILE_ROWS, TILE_COLUMNS = 16, 256


class PatchGrid:
    def __init__(self, picture_shape: Sequence[int], size: int, stride: int) -> None:
        if stride > size:
            raise InputError(f"A stride of {stride} px leaves gaps between patches of {size} px.")
        self.size = min(size, *picture_shape[:2])
        self.stride = min(stride, self.size)
        self.tops, self.lefts = (
            patches.starts(length, self.size, self.stride) for length in picture_shape[:2]
        )
        self.shape = len(self.tops), len(self.lefts)

    def block_touching(self, region: Region) -> Region:
        """The patches that touch a region of pixels."""
        top, bottom = np.searchsorted(self.tops, [region.top - self.size + 1, region.bottom])
        left, right = np.searchsorted(self.lefts, [region.left - self.size + 1, region.right])
        return Region(int(top), int(left), int(bottom), int(right))

    def pixels_under(self, block: Region) -> Region:
        tops, lefts = self.tops[block.slices[0]].tolist(), self.lefts[block.slices[1]].tolist()
        return Region(tops[0], lefts[0], tops[-1] + self.size, lefts[-1] + self.size)

    def cutter(
        self, frames: Frames, index: int, rows: np.ndarray, columns: np.ndarray
    ) -> Callable[[slice], np.ndarray]:
        """As `cut`, but the frame is read once and the patches are cut a slice at a time."""
        block = Region(rows.min(), columns.min(), rows.max() + 1, columns.max() + 1)
        box = self.pixels_under(block)
        grey = luminance(frames.read(index, box))
        tops, lefts = self.tops[rows] - box.top, self.lefts[columns] - box.left
        return lambda batch: patches.cut_at(grey, self.size, tops[batch], lefts[batch])

    def cut(self, frames: Frames, index: int, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """A frame's patches at these places of the grid, in grey, as (patches, size²)."""
        return self.cutter(frames, index, rows, columns)(slice(None))

    def weighted(self, frames: Frames, index: int, block: Region, weight: np.ndarray) -> np.ndarray:
        """The sum of a frame's patches, each times its weight, without cutting any."""
        box = self.pixels_under(block)
        tops, lefts = self.tops[block.slices[0]] - box.top, self.lefts[block.slices[1]] - box.left
        corner_weights = np.zeros(box.shape, np.float32)
        corner_weights[np.ix_(tops, lefts)] = weight
        pixel_weights = cv2.boxFilter(
            corner_weights,
            -1,
            (self.size, self.size),
            anchor=(self.size - 1, self.size - 1),
            normalize=False,
            borderType=cv2.BORDER_CONSTANT,
        )
        return np.atleast_3d(frames.read(index, box)) * pixel_weights[..., None]

    def add_up(self, block: Region, grey_patches: np.ndarray) -> np.ndarray:
        """The sum of grey patches, to be added alike to each channel of `weighted`."""
        laid_out = grey_patches.reshape(*block.shape, -1)
        return patches.add_up(laid_out, self.pixels_under(block).shape, self.stride)[..., None]

    def assemble(
        self,
        frames: Frames,
        region: Region,
        sum_of: Callable[[Region], np.ndarray],
        progress: Progress,
    ) -> np.ndarray:
        """The picture of a region, given a way to sum the fused patches of a block."""
        block = self.block_touching(region)
        tiles = list(block.tiles(TILE_ROWS, TILE_COLUMNS))
        box = self.pixels_under(block)
        total = np.atleast_3d(np.zeros(box.shape + frames.shape[2:], np.float32))
        for done, summed in enumerate(in_parallel(sum_of, tiles)):
            progress(done / len(tiles), "Blending patches")
            total[self.pixels_under(tiles[done]).within(box).slices] += summed
        total /= patches.coverage(box.shape, self.size, self.stride)[..., None]
        return total[region.within(box).slices].reshape(region.shape + frames.shape[2:])

    def as_pixels(self, values: np.ndarray, region: Region) -> np.ndarray:
        """A map over `block_touching(region)` as one over the region, by the nearest centre."""
        nearest = []
        for starts, patch_span, pixel_span in zip(
            (self.tops, self.lefts), self.block_touching(region).slices, region.slices, strict=True
        ):
            centres = starts[patch_span] + self.size / 2
            borders = (centres[1:] + centres[:-1]) / 2
            pixel_centres = np.arange(pixel_span.start, pixel_span.stop) + 0.5
            nearest.append(np.searchsorted(borders, pixel_centres))
        return values[np.ix_(*nearest)]
