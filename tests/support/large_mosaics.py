"""A small mosaic that is treated as a large one: read in blocks, and never whole."""

from dataclasses import replace

import cv2
import numpy as np

from fusion_core import read_result, write_result
from fusion_core.model.mosaic import MosaicRecord, PlacedTile
from fusion_core.model.result import Gap
from tests.support.tiles import result_of

SHAPE = 600, 800  # so blocks meet at rows 200 and 400, and columns 200, 400 and 600
Y, X = np.mgrid[: SHAPE[0], : SHAPE[1]]
PITS = (  # row, column, radius, depth
    (200, 200, 25, 9),  # on a corner of four blocks
    (400, 500, 95, 8),  # wider than the overlap
    (90, 400, 15, 7),  # on a border
    (100, 700, 20, 6),  # in one block
    (595, 190, 30, 5),  # on a border, and at the mosaic's edge
)


def surface(pits=PITS):
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=SHAPE), (0, 0), 2)
    height = -8 + 0.004 * X - 0.003 * Y + 0.05 * noise / noise.std()
    for row, column, radius, depth in pits:
        height -= depth * np.clip(1 - np.hypot(Y - row, X - column) ** 2 / radius**2, 0, None)
    return height


def save_as_large(height, folder, monkeypatch, outside=False):
    """The result in memory, and the same as a large mosaic in `folder`."""
    record = MosaicRecord((PlacedTile("a", 0, 0, 0.0, False),), SHAPE, None, (0, 30), (1, 29))
    picture = np.uint8(200 + 3 * np.nan_to_num(height))
    whole = replace(result_of(picture, height), mosaic=record)
    whole.gap[:] = np.where(outside, Gap.NOT_SPECIMEN, 0)
    write_result(whole, folder)
    for name, value in {
        "model.lazy_result.LARGE_PIXELS": 1,
        "model.lazy_result.MAX_WHOLE_PIXELS": 1,
        "model.raster.OVERVIEW_PIXELS": 150_000,
        "analysis.strokes.MAX_WHOLE_PIXELS": 1,
        "analysis.pits.blocks.BLOCK_PX": 200,
        "analysis.pits.blocks.OVERLAP_PX": 64,
    }.items():
        monkeypatch.setattr(f"fusion_core.{name}", value)
    return whole, read_result(folder)
