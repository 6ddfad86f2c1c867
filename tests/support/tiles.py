"""Specimens with a known picture and heights, cut into tiles."""

from dataclasses import replace

import cv2
import numpy as np

from fusion_core.model.calibration import Calibration
from fusion_core.model.result import Recipe, Result
from fusion_core.mosaic.tile import Tile

SIDE = 160
SCALE = Calibration(pixel_um=0.5, step_um=1.0, bottom_up=False)


def texture(shape=(480, 480), seed=0, grain_px=1.5, contrast=25):
    noise = np.random.default_rng(seed).normal(size=shape).astype(np.float32)
    grains = cv2.GaussianBlur(noise, (0, 0), grain_px)
    return 120 + contrast * grains / grains.std()


def grid_corners(rows=3, columns=3, step=125, jitter=4, seed=0):
    """Row and column of each tile."""
    even = np.array([(r * step, c * step) for r in range(rows) for c in range(columns)])
    return even + np.random.default_rng(seed).integers(0, 2 * jitter + 1, even.shape)


def cut(values, corner, side=SIDE):
    return values[corner[0] : corner[0] + side, corner[1] : corner[1] + side]


def pictures(scene, corners, side=SIDE, light=1.0, gains=None, noise=2.0, seed=0):
    rng = np.random.default_rng(seed)
    for corner, gain in zip(
        corners, np.ones(len(corners)) if gains is None else gains, strict=True
    ):
        seen = cut(scene, corner, side) * light * gain
        yield np.rint(seen + rng.normal(0, noise, seen.shape)).clip(0, 255).astype(np.uint8)


def radius_squared(side=SIDE):
    """0 in a tile's middle, 1 at the middle of an edge."""
    along = np.linspace(-1, 1, side, dtype=np.float32) ** 2
    return along[:, None] + along


def result_of(picture, height=None, **fields):
    known = {"recipe": Recipe(), "calibration": SCALE, "span_steps": 30.0, "frame_count": 31}
    if height is None:
        one = {"calibration": SCALE.without_z(), "span_steps": 0.0, "frame_count": 1}
        return Result.without_heights(picture, **known | one)
    height, measured = height.astype(np.float32), np.isfinite(height)
    result = Result(
        picture,
        height,
        confidence=measured * np.uint8(200),
        beyond=np.zeros(height.shape, np.int8),
        uncertainty=np.where(measured, 0.05, np.nan).astype(np.float32),
        raw_height=height,
        gap=np.zeros(height.shape, np.uint8),
        **known,
    )
    return replace(result, **fields)


def tiles_of(images, heights=None, readings=None):
    """`readings` are rows and columns."""
    return [
        Tile(
            f"t{index}",
            result_of(image, None if heights is None else heights[index]),
            None if readings is None else tuple(map(float, readings[index][::-1])),
        )
        for index, image in enumerate(images)
    ]


def errors_px(mosaic, corners):
    """Of each placed tile by its name, after the shift that all share."""
    tiles = mosaic.mosaic.tiles
    errors = np.array([(t.y_px, t.x_px) - corners[int(t.name[1:])] for t in tiles])
    distances = np.hypot(*(errors - np.median(errors, axis=0)).T)
    return dict(zip((tile.name for tile in tiles), distances, strict=True))


def named_in(mosaic, code):
    return [name for note in mosaic.warnings if note.code == code for name in note.values["tiles"]]
