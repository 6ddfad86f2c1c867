"""Steps 5 to 7 by default: the frames' weights are maps over the picture's plane."""

import math
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from fusion_core.imaging.guided import guided_filter
from fusion_core.imaging.pixels import luminance
from fusion_core.methods.contract import Fused, Task
from fusion_core.methods.patchwise.grid import PatchGrid
from fusion_core.methods.sift_lrr import choice
from fusion_core.methods.sift_lrr.activity import Activity, activity_in
from fusion_core.methods.sift_lrr.codes import Codes
from fusion_core.methods.sift_lrr.residual import noise_in_residual
from fusion_core.methods.surface.noise import Noise, measure_noise
from fusion_core.model.progress import CancelCheck, Progress, part
from fusion_core.model.region import Region
from fusion_core.parallel import in_parallel

# With `shortlist`, so many patches along each axis cover a pixel. Frames that share their weight
# have no seams to place, so a coarser map of activity serves them.
OVERLAP, OVERLAP_OF_SHARED_ACTIVITY = 4, 2
TILE_VALUES = 750_000  # pixels times frames; a tile takes about ten such arrays
MIN_TILE_PX = 128  # a smaller one would be mostly margin
MIN_WINNER_WEIGHT = 1e-6  # so that no sum of weights is 0
CODING_SHARE = 0.5  # of the time, for the progress bar alone


def fuse_over_the_plane(
    task: Task, grid: PatchGrid, codes: Codes, inputs: Hashable, progress: Progress
) -> Fused:
    """`inputs` are the settings that the codes' norms depend on."""
    frames, region = task.frames, task.region
    blend = _Blend.of(task, grid, codes)
    needed, coding = region.grown(blend.margin_px, frames.shape), part(progress, 0, CODING_SHARE)
    coded = blend.thinned(OVERLAP_OF_SHARED_ACTIVITY if blend.noise else OVERLAP)
    activity = activity_in(needed, frames, coded, codes, task.memo, (inputs, coded.stride), coding)

    tiles = region.even_tiles(max(math.isqrt(TILE_VALUES // len(frames)), MIN_TILE_PX))
    image = np.empty(region.shape + frames.shape[2:], np.float32)
    winner, done = np.empty(region.shape, np.uint16), 0
    blending = part(progress, CODING_SHARE, 1)

    def check_cancel() -> None:
        blending(done / len(tiles), "Blending")

    def fuse_tile(tile: Region) -> None:
        inside = tile.within(region).slices
        image[inside], winner[inside] = blend.fused(tile, activity, check_cancel)

    for _ in in_parallel(fuse_tile, tiles):
        done += 1
    return Fused(image, {"winner": winner})


@dataclass(frozen=True)
class _Blend:
    task: Task
    grid: PatchGrid
    codes: Codes
    noise: Noise | None  # of one frame's luminance; with None, frames vote instead of sharing
    vote_radius_px: int

    @classmethod
    def of(cls, task: Task, grid: PatchGrid, codes: Codes) -> _Blend:
        settings = task.settings
        # Two frames are seldom both sharp at one place, so a pair has nothing to average.
        if len(task.frames) > 2 and settings["sharing"]:
            return cls(task, grid, codes, _luminance_noise(task), vote_radius_px=0)
        return cls(task, grid, codes, None, vote_radius_px=settings["vote"] // 2 * grid.stride)

    def thinned(self, overlap: int) -> PatchGrid:
        """The patches that are coded."""
        if not self.task.settings["shortlist"]:
            return self.grid
        stride = max(self.grid.stride, self.grid.size // overlap)
        return PatchGrid(self.task.frames.shape, self.grid.size, stride)

    @property
    def margin_px(self) -> int:
        settings = self.task.settings
        filter_reach = max(settings["small_window"], settings["large_window"]) - 1
        return choice.choice_reach(self.vote_radius_px) + filter_reach + self.grid.size

    def fused(
        self, tile: Region, activity: Activity, check_cancel: CancelCheck
    ) -> tuple[np.ndarray, np.ndarray]:
        """A tile's picture and winners."""
        frames, settings = self.task.frames, self.task.settings
        box = tile.grown(self.margin_px, frames.shape)
        pictures = [frames.read(index, box) for index in range(len(frames))]
        greys = np.stack([luminance(picture) for picture in pictures])
        mean_grey, (of_frames, entropy) = greys.mean(axis=0), activity.at_pixels(box)
        if self.noise:
            variance = self.noise.variance(mean_grey)
            tolerance = settings["sharing"] * np.sqrt(variance)
            winner, weights = choice.shared_weights(greys, of_frames, tolerance)
            weights /= weights.sum(axis=0)
        else:
            variance = np.zeros_like(mean_grey)
            winner = choice.voted_winner(greys, of_frames, self.vote_radius_px, check_cancel)
            weights = choice.whole_weights(winner, len(frames))
        self._filter(weights, mean_grey, entropy, check_cancel)

        inside = tile.within(box).slices
        picture = sum(
            weight[inside][..., None] * np.atleast_3d(own[inside])
            for weight, own in zip(weights, pictures, strict=True)
        )
        if self.noise or not settings["residual"]:
            grey = (weights * greys).sum(axis=0)
            variance *= np.square(weights).sum(axis=0)
            if not settings["residual"]:
                variance.fill(np.inf)
            noise = noise_in_residual(
                grey, variance, box, tile, self.thinned(OVERLAP), self.codes, check_cancel
            )
            picture -= noise[..., None]
        return np.reshape(picture, tile.shape + frames.shape[2:]), winner[inside]

    def _filter(
        self, weights: np.ndarray, guide: np.ndarray, entropy: np.ndarray, check_cancel: CancelCheck
    ) -> None:
        """Step 6, in place: the window is large where no frame stands out. They then sum to 1."""
        settings = self.task.settings
        featureless = entropy > settings["tau"] * self.codes.largest_entropy
        for weight in weights:
            check_cancel()
            large, small = (
                guided_filter(guide, weight, settings[name] // 2, settings["epsilon"])
                for name in ("large_window", "small_window")
            )
            np.maximum(np.where(featureless, large, small), MIN_WINNER_WEIGHT * weight, out=weight)
        weights /= weights.sum(axis=0)


def _luminance_noise(task: Task) -> Noise:
    channels = task.memo.get("noise", None, lambda: measure_noise(task.survey.frames))
    shares = luminance(np.eye(3, dtype=np.float32)[None])[0] if len(channels) == 3 else np.ones(1)
    return Noise(*(shares**2 @ np.array(channels)).tolist())
