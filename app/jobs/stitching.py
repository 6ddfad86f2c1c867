"""Find the tiles in what the user points at, fuse those that are stacks, and save the mosaic."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from natsort import natsorted

from app.jobs.fusing import Existing, StackOptions, fuse_and_save, open_stack
from fusion_core.errors import InputError
from fusion_core.files import containers, results
from fusion_core.files.captures import FLAT
from fusion_core.files.images import is_picture
from fusion_core.files.mosaics import TILE_TABLE
from fusion_core.files.positions import read_positions
from fusion_core.files.result_folder import ResultFolder
from fusion_core.files.stored import readable, reading
from fusion_core.fusion import Fusion
from fusion_core.model.calibration import Calibration
from fusion_core.model.frame_cache import FrameCache
from fusion_core.model.lazy_result import LazyResult
from fusion_core.model.mosaic import check_tile_count
from fusion_core.model.progress import Progress, counting, nth, part
from fusion_core.model.raster import Fetched
from fusion_core.model.result import Recipe, Result
from fusion_core.mosaic.cache import StitchCache
from fusion_core.mosaic.stitching import check_readings, stitch
from fusion_core.mosaic.tile import Kind, Tile, check_alike
from fusion_core.parallel import all_in_parallel

FUSED_TILES = "tiles"  # the folder, inside the mosaic's, for the results of tiles that were stacks
_FUSING_SHARE = 0.9  # of the time, for the progress bar alone

type Shown = Callable[[Result], None]  # is given a mosaic before it is saved


class _Opened(NamedTuple):
    kind: Kind
    tile: Tile | None  # None for a stack, which has yet to be fused


def stitch_and_save(
    inputs: Sequence[Path],
    folder: Path,
    progress: Progress,
    scale: Calibration | None = None,
    positions: Path | None = None,
    overwrite: bool = False,
    shown: Shown | None = None,
) -> Result:
    """`inputs` are pictures, stacks or results, or one folder of them. Returns the saved mosaic."""
    scale = scale or Calibration()
    paths = find_tiles(inputs, folder)
    check_tile_count(len(paths))
    _check_folder(folder, paths, overwrite)
    names = _names(paths)
    pictures = FrameCache(2 * len(paths))  # half its memory; matching needs the rest
    count = counting(part(progress, 0, 0), len(paths), "Opening the tiles")

    def open_one(index: int) -> _Opened:
        count()
        return _open(names[index], paths[index], scale, pictures)

    opened = all_in_parallel(open_one, range(len(paths)))
    first = opened[0].kind
    check_alike(names, [each.kind for each in opened])
    readings: Sequence[tuple[float, float] | None] = [None] * len(paths)
    if positions:
        readings = read_positions(positions, names, first.calibration.pixel_um)
        check_readings(readings, first.shape)

    fused_at = 0 if all(each.tile for each in opened) else _FUSING_SHARE
    tiles = []
    for index, (name, path, each) in enumerate(zip(names, paths, opened, strict=True)):
        fusing = nth(part(progress, 0, fused_at), index, len(paths))
        if not (tile := each.tile):
            own = folder / FUSED_TILES / name
            existing = Existing.REPLACE if overwrite else Existing.KEEP
            fuse_and_save(
                Fusion(open_stack([path], StackOptions(scale))), Recipe(), own, existing, fusing
            )
            tile = Tile(name, results.open_result(own))
        tiles.append(replace(tile, position_px=readings[index]))
    sample = readable(Path(os.path.commonpath(paths)).name)
    return save_mosaic(tiles, folder, part(progress, fused_at, 1), overwrite, sample, shown)


def kinds_of(inputs: Sequence[Path], progress: Progress) -> list[Kind]:
    """What each tile is, with its own scale. Nothing is fused."""
    paths = find_tiles(inputs)
    check_tile_count(len(paths))
    count = counting(progress, len(paths), "Opening the tiles")

    def kind_of(path: Path) -> Kind:
        count()
        return _open(path.name, path, Calibration(), FrameCache(1)).kind

    return all_in_parallel(kind_of, paths)


def work_ahead(tile: Tile, neighbours: Sequence[Tile], cache: StitchCache) -> None:
    """Do a new tile's share of the stitching while the next is captured."""
    with suppress(InputError):  # if it matters, the whole mosaic is refused for it
        stitch([*neighbours, tile], cache=cache)


def save_mosaic(
    tiles: Sequence[Tile],
    folder: Path,
    progress: Progress,
    overwrite: bool,
    sample: str,
    shown: Shown | None = None,
    cache: StitchCache | None = None,
) -> Result:
    """Stitch the tiles, and make the mosaic the folder's result."""
    mosaic = stitch(tiles, part(progress, 0, 0.5), sample, cache, quick=True)
    if shown:
        shown(mosaic)
    with ResultFolder(folder).change() as change:
        if not overwrite:
            results.check_no_result(change.before)
        results.put_result(change, mosaic, part(progress, 0.5, 1))
    return results.read_result(folder)


def find_tiles(inputs: Sequence[Path], output: Path | None = None) -> list[Path]:
    """One folder stands for the pictures, stacks and results in it, but for any mosaic."""
    for path in inputs:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
    paths = [Path(os.path.normpath(path.absolute())) for path in inputs]  # a link keeps its name
    if twice := [path for path, count in Counter(paths).items() if count > 1]:
        raise InputError(f"{twice[0]} is given twice.")
    if len(paths) > 1 or not paths[0].is_dir():
        return paths
    if results.holds_result(paths[0]) and not _is_mosaic(paths[0]):
        return paths
    with reading(paths[0]):
        found = [path for path in paths[0].iterdir() if _may_be_tile(path, output)]
    if len(found) == 1 and found[0].is_dir():
        return find_tiles(found, output)
    return natsorted(found, key=lambda path: path.name)


def _may_be_tile(path: Path, output: Path | None) -> bool:
    if path.is_dir():
        is_output = output is not None and output.resolve().is_relative_to(path.resolve())
        return not (path.name.startswith(".") or is_output or _is_mosaic(path))
    is_own = path.name.lower() in (*results.FILES, FLAT)
    return (is_picture(path) or containers.is_container(path)) and not is_own


def _is_mosaic(folder: Path) -> bool:
    return results.holds_result(folder) and bool(results.read_record(folder)["mosaic"])


def _check_folder(folder: Path, paths: Sequence[Path], overwrite: bool) -> None:
    paths = [path.resolve() for path in paths]
    if folder.resolve() in paths:
        raise InputError(f"{folder} is one of the tiles; choose another folder for the mosaic.")
    results.check_output(folder, overwrite)
    results.check_sources_are_safe(folder, [str(path) for path in paths])
    if (folder / TILE_TABLE).exists() and not overwrite:
        raise InputError(
            f"{folder} already holds a {TILE_TABLE}; choose another or add --overwrite."
        )


def _names(paths: Sequence[Path]) -> list[str]:
    """Each file's or folder's own name; where those repeat, with the folders that differ."""
    names = [path.name for path in paths]
    if len(set(names)) < len(names):
        shared = os.path.commonpath(paths)
        names = ["_".join(path.relative_to(shared).parts) for path in paths]
    return [readable(name) for name in names]


def _open(name: str, path: Path, scale: Calibration, pictures: FrameCache) -> _Opened:
    if path.is_dir() and results.holds_result(path):
        tile = Tile(name, results.open_result(path, pictures), scale=scale)
        return _Opened(tile.kind, tile)
    stack = open_stack([path], StackOptions(scale))
    kind = Kind(stack.shape, stack.dtype, not stack.is_picture, stack.calibration)
    if not stack.is_picture:
        return _Opened(kind, None)
    pictures.get(path, lambda: stack[0])  # it has just been decoded
    picture = Fetched(partial(pictures.get, path, stack.frames[0].load))
    result = LazyResult.without_heights(
        picture,
        recipe=Recipe(),
        calibration=stack.calibration,
        span_steps=0.0,
        frame_count=1,
        simulated=stack.simulated,
    )
    return _Opened(kind, Tile(name, result))


def summary(result: Result) -> str:
    """What was made, in one line."""
    rows, columns = result.shape
    count = len(result.mosaic.tiles) if result.mosaic else 1
    tiles = "simulated tiles" if result.simulated else "tiles"
    heights = f"heights in {result.calibration.height_unit}" if result.has_heights else "no heights"
    return f"a mosaic of {count} {tiles}, {columns} x {rows}, with {heights}"
