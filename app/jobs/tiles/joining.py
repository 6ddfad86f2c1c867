"""The mosaic of a run, with the stages' readings to go by where the pictures do not tell."""

from contextlib import suppress
from pathlib import Path

from app.jobs.stitching import save_mosaic
from app.settings.folders import named_folder
from fusion_core.files.results import holds_result, open_result
from fusion_core.files.stored import rename, saving
from fusion_core.files.tile_runs import MANIFEST, TILES, TileRun, tile_folder
from fusion_core.model.frame_cache import FrameCache
from fusion_core.model.mosaic import check_tile_count
from fusion_core.model.progress import Progress
from fusion_core.model.result import Result
from fusion_core.mosaic.stitching import check_readings
from fusion_core.mosaic.tile import Tile
from hardware.acquisition.tiling import LISTED
from hardware.xy_stage import turned


def check_joinable(run: TileRun, shape: tuple[int, ...]) -> None:
    """Refuse too small or too large a mosaic before it is captured. `shape` is a tile's."""
    check_tile_count(len(run.tiles))
    check_readings([_in_pixels(run, tile.x_um, tile.y_um) for tile in run.tiles], shape)


def join_tiles(run: TileRun, folder: Path, progress: Progress, overwrite: bool = False) -> Result:
    """Make the tiles that have a result into the result of `folder`."""
    tiles, cache = [], FrameCache(2 * len(run.tiles))  # half its memory; matching needs the rest
    for tile in run.tiles:
        if tile.taken and holds_result(tile_folder(folder, tile)):
            result = open_result(tile_folder(folder, tile), cache)
            position_px = _in_pixels(run, tile.taken.x_um, tile.taken.y_um)
            z_um = tile.taken.top_um * result.station.z_scale
            tiles.append(Tile(tile.name, result, position_px, z_um))
    return save_mosaic(tiles, folder, progress, overwrite, run.sample)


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
