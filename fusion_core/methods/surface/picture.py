"""The sharp picture, block by block: blend the frames around best focus, then reduce the noise."""

import numpy as np

from fusion_core.imaging.tiles import tiles_in_parallel, tiles_in_turn
from fusion_core.methods.contract import Task
from fusion_core.methods.surface.blend import Blender
from fusion_core.methods.surface.noise import Noise, is_only_rounding
from fusion_core.methods.surface.weights import blend_weights, nearest_weights, phase_of
from fusion_core.methods.surface.wiener import MARGIN, correction, fit_mix
from fusion_core.model.progress import Progress, silent
from fusion_core.model.region import Region

_GREY_ROWS = 384  # of a block: a frame's part then stays in the processor's cache
_COLOUR_ROWS = 256  # fewer for three channels; each block opens the frames anew and has margins
_BLOCK_COLUMNS = 2048  # takes the usual cameras' rows whole, which are then read without a copy
_TILE_PX = 420  # of the filter; a tile's twelve layers stay in the processor's cache
_ENOUGH_PIXELS = 40_000  # to fit 22 weights
_SAMPLES_A_SIDE, _SAMPLE_PX = 6, 64  # patches all over the picture, with twice enough pixels
_SEAM_PX = 8  # between patches; the blurs carry next to nothing further


class SharpPicture:
    """Of the task's region. `noise` has one entry a channel, or none to leave the noise in.

    `beside` is the hook for work that does not move the bar, as `side_by_side` gives it.
    """

    def __init__(self, task: Task, noise: list[Noise], beside: Progress) -> None:
        self._task, self._frames, self._beside = task, task.survey.frames, beside
        self._strength, count = task.settings["noise_reduction"], len(self._frames)
        weights = nearest_weights(count)
        if self._strength:
            weights = blend_weights(count, task.survey.width, task.settings["reach"])
            if is_only_rounding(noise, self._frames):
                weights, noise = weights[:1], []
        self._weights, self._noise = weights, noise
        self._blender = Blender(self._frames, weights)

    def make(self, progress: Progress) -> np.ndarray:
        region, shape = self._task.region, self._frames.shape
        blocks = region.even_tiles(_COLOUR_ROWS if len(shape) == 3 else _GREY_ROWS, _BLOCK_COLUMNS)
        margin = MARGIN if self._noise else 0
        image = tiles_in_parallel(self._block, blocks, shape, margin, progress, "Blending")
        return image.reshape(*region.shape, *shape[2:])

    def filters(self) -> list[np.ndarray]:
        """Each channel's mix. The first thread to ask learns them, and any other waits for it."""
        if not self._noise:
            return []
        return self._task.memo.get("filters", self._weights.shape, self._learn)

    def _block(self, box: Region) -> np.ndarray:
        phase = phase_of(self._task.survey.sharpest(box), len(self._frames))
        pictures = self._blender.blend(box, phase, self._beside)
        if not (filters := self.filters()):
            return pictures[0]
        pictures = np.moveaxis(pictures, -1, 0)

        def filtered(tile: Region, _: Progress) -> np.ndarray:
            self._beside(0, "Blending")
            channels = zip(pictures[:, :, *tile.slices], filters, self._noise, strict=True)
            strength = np.float32(self._strength)
            return np.dstack(
                [own[0] + strength * correction(own, mix, noise) for own, mix, noise in channels]
            )

        tiles = Region.whole(box.shape).even_tiles(_TILE_PX)
        return tiles_in_turn(filtered, tiles, box.shape, MARGIN, silent)

    def _learn(self) -> list[np.ndarray]:
        """From the same patches, whichever crop is asked for."""
        survey, weights, whole = self._task.survey, self._weights, Region.whole(self._frames.shape)
        (rows, inner_rows), (columns, inner_columns) = map(_sample_lines, whole.shape)
        focus = survey.slices.to_frames(survey.picture_position[np.ix_(rows, columns)])
        phase, pixels = phase_of(focus, len(self._frames)), rows[:, None] * whole.right + columns
        sample = self._blender.blend(whole, phase, self._beside, pixels)
        where = inner_rows[:, None] & inner_columns
        if where.sum() > _ENOUGH_PIXELS:
            where[::2] = False
        covariance = (weights * weights[0]).sum(axis=2)[:, phase[where]]
        return [
            fit_mix(channel, covariance, where, noise, self._frames.motion is not None)
            for channel, noise in zip(np.moveaxis(sample, -1, 0), self._noise, strict=True)
        ]


def _sample_lines(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Runs of rows or columns across the picture, and which of them lie clear of a seam."""
    if size <= _SAMPLES_A_SIDE * _SAMPLE_PX:
        return np.arange(size), np.ones(size, bool)
    starts = np.linspace(0, size - _SAMPLE_PX, _SAMPLES_A_SIDE).astype(int)
    along = np.arange(_SAMPLE_PX)
    inner = (along >= _SEAM_PX) & (along < _SAMPLE_PX - _SEAM_PX)
    return (starts[:, None] + along).ravel(), np.tile(inner, _SAMPLES_A_SIDE)
