"""`surface`: take each pixel from the frames around its height."""

from functools import partial

import numpy as np

from fusion_core.imaging.grid import CELL_PX
from fusion_core.imaging.tiles import tiles_in_parallel, tiles_in_turn
from fusion_core.methods.contract import Fused, Method, Task
from fusion_core.methods.surface.blend import Blender, from_nearest_frames
from fusion_core.methods.surface.noise import Noise, is_only_rounding, measure_noise
from fusion_core.methods.surface.veil import Veil, find_veil, remove_veil
from fusion_core.methods.surface.walls import find_wall_detail
from fusion_core.methods.surface.weights import blend_weights, nearest_weights, phase_of
from fusion_core.methods.surface.wiener import MARGIN, correction, fit_mix
from fusion_core.model.parameters import Parameter
from fusion_core.model.progress import CancelCheck, Progress, side_by_side, silent
from fusion_core.model.region import Region
from fusion_core.parallel import both

# Rows and columns that one thread blends at once. Smaller blocks would spend more on their margins
# and on opening frames; larger ones on fetching fresh memory.
_BLOCK_PX = 384, 2048
_TILE_PX = 400  # of the filter; a tile's twelve layers stay in the processor's cache
_ENOUGH_PIXELS = 40_000  # to fit 22 weights
_SAMPLES_A_SIDE, _SAMPLE_PX = 6, 64  # patches all over the picture, with twice enough pixels
_SEAM_PX = 8  # between patches; the blurs carry next to nothing further


def fuse(task: Task) -> Fused:
    survey, region = task.survey, task.region
    focus, noise = both(lambda: survey.picture_position, lambda: _noise(task))
    leading, beside = side_by_side(task.progress)
    if not (task.settings["unveil"] and task.settings["noise_reduction"]):
        return Fused(_fuse_blocks(task, noise, leading, beside))
    image, veil_and_walls = both(
        lambda: _fuse_blocks(task, noise, leading, beside),
        lambda: (_veil(task, beside), find_wall_detail(survey, region, beside)),
    )
    veil, walls = veil_and_walls
    channels = np.moveaxis(np.atleast_3d(image), -1, 0)
    if veil:
        remove_veil(channels, veil, survey.cells, focus[region.slices], region)
    if walls:
        channels[:, walls.rows, walls.columns] += walls.detail
    return Fused(image)


def _noise(task: Task) -> list[Noise]:
    if not task.settings["noise_reduction"]:
        return []
    return task.memo.get("noise", None, lambda: measure_noise(task.survey.frames))


def _fuse_blocks(task: Task, noise: list[Noise], leading: Progress, beside: Progress) -> np.ndarray:
    frames, count, strength = task.survey.frames, len(task.frames), task.settings["noise_reduction"]
    weights = nearest_weights(count)
    if strength:
        weights = blend_weights(count, task.survey.width, task.settings["reach"])
        if is_only_rounding(noise, frames):
            weights, noise = weights[:1], []
    blender, check = Blender(frames, weights), partial(beside, 0, "Blending")

    def fuse_block(box: Region) -> np.ndarray:
        pictures = blender.blend(box, phase_of(task.survey.sharpest(box), count), check)
        if not noise:
            return np.dstack(pictures[:, 0])
        # The first thread to come here learns them, while the others blend.
        learn = partial(_learn, task, blender, weights, noise, check)
        return _filtered(pictures, task.memo.get("filters", weights.shape, learn), strength, check)

    blocks = task.region.even_tiles(*_BLOCK_PX)
    image = tiles_in_parallel(fuse_block, blocks, frames.shape, MARGIN, leading, "Blending")
    return image.reshape(*task.region.shape, *frames.shape[2:])


def _veil(task: Task, progress: Progress) -> Veil | None:
    survey, whole = task.survey, Region.whole(task.frames.shape)

    def at_cells() -> np.ndarray:
        """Blended anew, so that a crop gets the same veil as the whole picture."""
        rows, columns = np.ogrid[: whole.bottom : CELL_PX, : whole.right : CELL_PX]
        focus, pixels = survey.sharpest(whole)[rows, columns], rows * whole.right + columns
        return from_nearest_frames(survey.frames, whole, focus, pixels, progress)

    return task.memo.get(
        "veil", None, lambda: find_veil(survey.cells, survey.slices.spread, at_cells)
    )


def _learn(
    task: Task, blender: Blender, weights: np.ndarray, noise: list[Noise], check: CancelCheck
) -> list[tuple[np.ndarray, Noise]]:
    """Each channel's filter, from the same patches whichever crop is asked for."""
    frames, everything = task.survey.frames, Region.whole(task.frames.shape)
    (rows, inner_rows), (columns, inner_columns) = map(_sample_lines, everything.shape)
    focus = task.survey.slices.to_frames(task.survey.picture_position[np.ix_(rows, columns)])
    phase = phase_of(focus, len(frames))
    sample = blender.blend(everything, phase, check, rows[:, None] * everything.right + columns)
    where = inner_rows[:, None] & inner_columns
    if where.sum() > _ENOUGH_PIXELS:
        where[::2] = False
    covariance = (weights * weights[0]).sum(axis=2)[:, phase[where]]
    return [
        (fit_mix(channel, covariance, where, own, frames.motion is not None), own)
        for channel, own in zip(sample, noise, strict=True)
    ]


def _sample_lines(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Runs of rows or columns across the picture, and which of them lie clear of a seam."""
    if size <= _SAMPLES_A_SIDE * _SAMPLE_PX:
        return np.arange(size), np.ones(size, bool)
    starts = np.linspace(0, size - _SAMPLE_PX, _SAMPLES_A_SIDE).astype(int)
    along = np.arange(_SAMPLE_PX)
    inner = (along >= _SEAM_PX) & (along < _SAMPLE_PX - _SEAM_PX)
    return (starts[:, None] + along).ravel(), np.tile(inner, _SAMPLES_A_SIDE)


def _filtered(
    pictures: np.ndarray,
    filters: list[tuple[np.ndarray, Noise]],
    strength: float,
    check: CancelCheck,
) -> np.ndarray:
    def filtered(box: Region, _: Progress) -> np.ndarray:
        check()
        parts = pictures[:, :, *box.slices]
        channels = [
            channel[0] + np.float32(strength) * correction(channel, *own)
            for channel, own in zip(parts, filters, strict=True)
        ]
        return np.dstack(channels)

    shape = pictures.shape[2:]
    return tiles_in_turn(filtered, Region.whole(shape).even_tiles(_TILE_PX), shape, MARGIN, silent)


METHOD = Method(
    summary="Finds each pixel's height, then blends the frames around it. Fastest and truest.",
    parameters=(
        Parameter(
            "noise_reduction",
            1.0,
            "1 comes closest to the noise-free picture; 0 takes the sharpest frame's own pixels",
            0,
            1,
        ),
        Parameter("reach", 4, "Most frames to blend on either side of best focus", 1, 12, "frames"),
        Parameter("unveil", True, "Take the blur of a rim out of the wall and floor below it"),
    ),
    fuse=fuse,
    exact_crops=True,
    survey_share=0.6,
)
