"""The patches of a picture form a grid. A Region of `cells` counts in patches, not pixels."""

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

TILE_ROWS, TILE_COLUMNS = 16, 256  # cells; wide, since `sift-lrr` needs a margin along rows only


class Grid:
    def __init__(self, picture_shape: Sequence[int], size: int, stride: int) -> None:
        if stride > size:
            raise InputError(f"A stride of {stride} px leaves gaps between patches of {size} px.")
        self.size = min(size, *picture_shape[:2])
        self.stride = min(stride, self.size)
        self.tops, self.lefts = (
            patches.starts(length, self.size, self.stride) for length in picture_shape[:2]
        )
        self.shape = len(self.tops), len(self.lefts)

    def cells(self, region: Region) -> Region:
        """The patches that touch a region of pixels."""
        top, bottom = np.searchsorted(self.tops, [region.top - self.size + 1, region.bottom])
        left, right = np.searchsorted(self.lefts, [region.left - self.size + 1, region.right])
        return Region(int(top), int(left), int(bottom), int(right))

    def pixels(self, cells: Region) -> Region:
        """The pixels that these patches cover."""
        tops, lefts = self.tops[cells.slices[0]].tolist(), self.lefts[cells.slices[1]].tolist()
        return Region(tops[0], lefts[0], tops[-1] + self.size, lefts[-1] + self.size)

    def read(
        self, frames: Frames, index: int, rows: np.ndarray, columns: np.ndarray
    ) -> Callable[[slice], np.ndarray]:
        """Read what these cells need of a frame. The answer cuts a run of them, in grey."""
        box = self.pixels(Region(rows.min(), columns.min(), rows.max() + 1, columns.max() + 1))
        grey = luminance(frames.read(index, box))
        tops, lefts = self.tops[rows] - box.top, self.lefts[columns] - box.left
        return lambda run: patches.cut_at(grey, self.size, tops[run], lefts[run])

    def weighted(self, frames: Frames, index: int, cells: Region, weight: np.ndarray) -> np.ndarray:
        """The sum of a frame's patches, each times its weight, without cutting any."""
        box = self.pixels(cells)
        tops, lefts = self.tops[cells.slices[0]] - box.top, self.lefts[cells.slices[1]] - box.left
        corners = np.zeros(box.shape, np.float32)
        corners[np.ix_(tops, lefts)] = weight
        spread = cv2.boxFilter(
            corners,
            -1,
            (self.size, self.size),
            anchor=(self.size - 1, self.size - 1),
            normalize=False,
            borderType=cv2.BORDER_CONSTANT,
        )
        return np.atleast_3d(frames.read(index, box)) * spread[..., None]

    def add_up(self, cells: Region, grey_patches: np.ndarray) -> np.ndarray:
        """The sum of grey patches, to be added alike to each channel of `weighted`."""
        laid_out = grey_patches.reshape(*cells.shape, -1)
        return patches.add_up(laid_out, self.pixels(cells).shape, self.stride)[..., None]

    def assemble(
        self,
        frames: Frames,
        region: Region,
        sum_of: Callable[[Region], np.ndarray],
        progress: Progress,
    ) -> np.ndarray:
        """The picture of a region, given a way to sum the fused patches of a tile of cells."""
        cells = self.cells(region)
        tiles = list(cells.tiles(TILE_ROWS, TILE_COLUMNS))
        box = self.pixels(cells)
        total = np.atleast_3d(np.zeros(box.shape + frames.shape[2:], np.float32))
        for done, summed in enumerate(in_parallel(sum_of, tiles)):
            progress(done / len(tiles), "Blending patches")
            total[self.pixels(tiles[done]).within(box).slices] += summed
        total /= patches.cover(box.shape, self.size, self.stride)[..., None]
        return total[region.within(box).slices].reshape(region.shape + frames.shape[2:])

    def as_pixels(self, values: np.ndarray, region: Region) -> np.ndarray:
        """A map over `cells(region)` as a map over the region, by the nearest patch centre."""
        nearest = []
        for starts, cells, span in zip(
            (self.tops, self.lefts), self.cells(region).slices, region.slices, strict=True
        ):
            centres = starts[cells] + self.size / 2
            borders = (centres[1:] + centres[:-1]) / 2
            nearest.append(np.searchsorted(borders, np.arange(span.start, span.stop) + 0.5))
        return values[np.ix_(*nearest)]
