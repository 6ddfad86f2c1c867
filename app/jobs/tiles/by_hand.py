"""A mosaic that grows as a person moves the stage. Only the pictures tell where it stands."""

from enum import Enum, auto
from functools import lru_cache
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from app.jobs.filing import Destination
from app.jobs.stitching import Shown, save_mosaic, work_ahead
from fusion_core.errors import InputError
from fusion_core.files.captures import frame_paths, open_frame
from fusion_core.files.results import open_result
from fusion_core.files.tile_runs import TILES
from fusion_core.model.progress import Progress
from fusion_core.model.result import Result
from fusion_core.mosaic.cache import StitchCache
from fusion_core.mosaic.locating import locate
from fusion_core.mosaic.sketch import Sketch, grey_of
from fusion_core.mosaic.tile import Tile, check_alike
from hardware.acquisition.plan import ZPlan

LEAST_OVERLAP = 0.1  # of a field, with one tile; less may not hold enough detail to join by
MOST_OVERLAP = 0.4  # more does no harm, but takes needless tiles
_KEPT_FRAMES = 12  # a tile, its neighbours, and some to spare
_USUAL_TILES = 25  # nobody moves a stage by hand through many more


class Overlap(Enum):
    TOO_LITTLE = auto()
    RIGHT = auto()
    TOO_MUCH = auto()


class Found(NamedTuple):
    corner: np.ndarray  # row and column, from the first tile's corner
    share: float  # of the picture, that the nearest tile covers

    @property
    def overlap(self) -> Overlap:
        if self.share < LEAST_OVERLAP:
            return Overlap.TOO_LITTLE
        return Overlap.TOO_MUCH if self.share > MOST_OVERLAP else Overlap.RIGHT


class _Frames(NamedTuple):
    paths: list[Path]
    plan: ZPlan

    def at(self, z_um: float) -> Path:
        return self.paths[np.abs(np.subtract(self.plan.positions_um, z_um)).argmin().item()]


class HandMosaic:
    """One thread at a time uses it."""

    def __init__(self, folder: Path, sample: str) -> None:
        self.folder, self._sample = folder, sample
        self.destination = Destination(sample, folder / TILES)  # of its tiles
        self.tiles: list[Tile] = []
        self._placed: list[tuple[Sketch, list[float]]] = []
        self._frames: list[_Frames | None] = []  # a snap has none
        self._frame_sketch = lru_cache(_KEPT_FRAMES)(_sketch_of_frame)
        self._last_corner = [0.0, 0.0]
        self._cache = StitchCache(_USUAL_TILES)

    def find(self, picture: np.ndarray, z_um: float) -> Found | None:
        """Where a live picture lies, or None if it has no sure place."""
        if not self.tiles or picture.shape[:2] != self.tiles[0].result.shape:
            return None
        corner = self._locate(Sketch.of(picture), self._as_seen(z_um))
        if corner is None:
            return None
        apart = np.abs([placed for _, placed in self._placed] - corner) / picture.shape[:2]
        return Found(corner, float((1 - apart).clip(0).prod(axis=1).max()))

    def add(self, folder: Path, plan: ZPlan | None) -> np.ndarray:
        """Place a saved result by its own picture, as the stage may have moved since the last."""
        tile = Tile(folder.name, open_result(folder))
        pair = [*self.tiles[:1], tile]
        check_alike([each.name for each in pair], [each.kind for each in pair])
        sketch = Sketch.of(tile.read("image"))
        corner = self._locate(sketch, self._placed) if self.tiles else np.zeros(2)
        if corner is None:
            raise InputError(
                f"{tile.name} was not added, since no overlap shows its place beyond doubt. "
                "Move back towards the mosaic, and focus."
            )
        overlaps = [(np.abs(corner - at) < sketch.shape).all() for _, at in self._placed]
        work_ahead(tile, list(compress(self.tiles, overlaps)), self._cache)
        on_disk = sketch._replace(grey=lambda: grey_of(tile.read("image")))
        self._placed.append((on_disk, corner.tolist()))
        self._frames.append(_Frames(sorted(frame_paths(folder)), plan) if plan else None)
        self.tiles.append(tile)
        return corner

    def stitch(self, progress: Progress, shown: Shown | None = None) -> Result:
        sample, cache = self._sample, self._cache
        return save_mosaic(self.tiles, self.folder, progress, False, sample, shown, cache)

    def _as_seen(self, z_um: float) -> list[tuple[Sketch, list[float]]]:
        """The tiles around the last place, each by its frame at this Z.

        Bare metal that is 2 µm out of focus no longer matches its fused picture.
        """
        return [
            (self._frame_sketch(frames.at(z_um)) if frames else sketch, corner)
            for (sketch, corner), frames in zip(self._placed, self._frames, strict=True)
            if (np.abs(np.subtract(corner, self._last_corner)) < sketch.shape).all()
        ]

    def _locate(
        self, sketch: Sketch, nearby: list[tuple[Sketch, list[float]]]
    ) -> np.ndarray | None:
        """Near the last place first, which is quicker."""
        corner = locate(sketch, nearby, self._last_corner)
        if corner is None:
            corner = locate(sketch, self._placed)
        if corner is not None:
            self._last_corner = corner.tolist()
        return corner


def _sketch_of_frame(path: Path) -> Sketch:
    return Sketch.of(open_frame(path).source.load())
