"""What stitching has found out about single tiles and pairs of them, so that it is done once."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from fusion_core.model.frame_cache import FrameCache
from fusion_core.mosaic.layout import READING_ERROR, Link
from fusion_core.mosaic.tile import Tile


class StitchCache:
    """Stitch each tile with its neighbours as it comes, and little is left to do for the whole."""

    def __init__(self, tile_count: int) -> None:
        self.details = FrameCache(2 * tile_count)  # half its memory; the pictures need the rest
        self._answers: dict[Hashable, Any] = {}
        self._offsets: dict[tuple[Tile, Tile], np.ndarray] = {}

    def get[Answer](self, key: Hashable, work: Callable[[], Answer]) -> Answer:
        if key not in self._answers:
            self._answers[key] = work()
        return self._answers[key]

    def keep_links(self, tiles: Sequence[Tile], links: Sequence[Link]) -> None:
        """Unless the stage contradicts them: a few tiles do not show that a pattern repeats."""
        for first, second, offset in links:
            one, other = tiles[first], tiles[second]
            if one.position_px and other.position_px:
                by_stage = np.subtract(other.position_px, one.position_px)[::-1]
                if np.abs(offset - by_stage).max() > READING_ERROR * max(one.result.shape):
                    continue
            self._offsets[one, other] = offset

    def links_among(self, tiles: Sequence[Tile]) -> list[Link]:
        number = {tile: index for index, tile in enumerate(tiles)}
        return [
            Link(number[first], number[second], offset)
            for (first, second), offset in self._offsets.items()
            if first in number and second in number
        ]
