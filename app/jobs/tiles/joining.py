"""The mosaic of a run, with the stages' readings to go by where the pictures do not tell."""

from contextlib import suppress
from itertools import compress
from pathlib import Path

import numpy as np

from app.jobs.stitching import Shown, save_mosaic, work_ahead
from app.settings.folders import named_folder
from fusion_core.files.results import open_result
from fusion_core.files.stored import rename, saving
from fusion_core.files.tile_runs import MANIFEST, TILES, TileRun, tile_folder
from fusion_core.model.frame_cache import FrameCache
from fusion_core.model.mosaic import check_tile_count
from fusion_core.model.progress import Progress
from fusion_core.model.result import Result
from fusion_core.mosaic.cache import StitchCache
from fusion_core.mosaic.stitching import check_readings
from fusion_core.mosaic.tile import Tile
from hardware.acquisition.tiling import LISTED
from hardware.xy_stage import turned


def check_joinable(run: TileRun, shape: tuple[int, ...]) -> None:
    """Refuse too small or too large a mosaic before it is captured. `shape` is a tile's."""
    check_tile_count(len(run.tiles))
    check_readings([_in_pixels(run, tile.x_um, tile.y_um) for tile in run.tiles], shape)


class Joiner:
    """One thread at a time uses it."""

    def __init__(self, run: TileRun, folder: Path) -> None:
        self._run, self._folder = run, folder
        self._maps = FrameCache(2 * len(run.tiles))  # half its memory; matching needs the rest
        self._cache = StitchCache(len(run.tiles))
        self._tiles: dict[str, Tile] = {}

    def add(self, name: str) -> None:
        """A tile that has its result. It is matched with its neighbours at once."""
        listed = next(tile for tile in self._run.tiles if tile.name == name)
        assert listed.taken
        result = open_result(tile_folder(self._folder, listed), self._maps)
        position_px = _in_pixels(self._run, listed.taken.x_um, listed.taken.y_um)
        tile = Tile(name, result, position_px, listed.taken.top_um * result.station.z_scale)
        earlier = list(self._tiles.values())
        self._tiles[name] = tile
        apart = np.abs(np.reshape([each.position_px for each in earlier], (-1, 2)) - position_px)
        overlaps = (apart < result.shape[::-1]).all(axis=1)
        work_ahead(tile, list(compress(earlier, overlaps)), self._cache)

    def save(
        self, progress: Progress, shown: Shown | None = None, overwrite: bool = False
    ) -> Result:
        """Make the tiles that were added into the result of the run's folder."""
        tiles, sample = list(self._tiles.values()), self._run.sample
        return save_mosaic(tiles, self._folder, progress, overwrite, sample, shown, self._cache)


def is_one_area(run: TileRun) -> bool:
    """Whether it is a grid. Listed places may lie far apart, and make no mosaic."""
    return not run.tiles[0].name.startswith(LISTED)


def separate_tiles(run: TileRun, folder: Path) -> list[Path]:
    """Make each tile a field of its own, beside `folder`, which is then of no more use."""
    fields = []
    with saving(folder.parent):
        for tile in run.tiles:
            fields.append(named_folder(folder.parent, f"{folder.name} {tile.name}"))
            rename(tile_folder(folder, tile), fields[-1])
        (folder / TILES / MANIFEST).unlink()
    with suppress(OSError):  # whatever else a user has put there stays
        (folder / TILES).rmdir()
        folder.rmdir()
    return fields


def _in_pixels(run: TileRun, x_um: float, y_um: float) -> tuple[float, float]:
    right_um, down_um = turned((x_um, y_um), run.rotation_deg)
    return right_um / run.conditions["pixel_um"], down_um / run.conditions["pixel_um"]
