"""From tiles to one result."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fusion_core.errors import InputError
from fusion_core.model.lazy_result import LazyResult
from fusion_core.model.mosaic import MosaicRecord, PlacedTile, check_mosaic_size, check_tile_count
from fusion_core.model.notes import UNCODED, Note, listed, warning
from fusion_core.model.progress import Progress, counting, part, silent
from fusion_core.model.result import Result
from fusion_core.mosaic.blending import Blend
from fusion_core.mosaic.cache import StitchCache
from fusion_core.mosaic.layout import Layout, find_layout
from fusion_core.mosaic.levels import Levels, find_levels
from fusion_core.mosaic.lighting import find_lighting
from fusion_core.mosaic.sketch import Sketch, detail_of, grey_of, spots_in
from fusion_core.mosaic.tile import Tile, check_alike
from fusion_core.parallel import all_in_parallel

_VISIBLE_MISFIT_PX = 2


def stitch(
    tiles: Sequence[Tile],
    progress: Progress = silent,
    sample: str = "",
    cache: StitchCache | None = None,
    quick: bool = False,
) -> Result:
    """Place the tiles and even them out. The maps are blended as they are read or saved.

    A tile that has no sure place and no stage reading is left out, and named in `warnings`.
    Raises `InputError` if the tiles differ in kind, if no two overlap, or if there are too many.
    With `quick`, a reduced level has every so many pixels in place of their means, until saved.
    """
    from threadpoolctl import threadpool_limits

    check_tile_count(len(tiles))
    check_alike([tile.name for tile in tiles], [tile.kind for tile in tiles])
    readings = check_readings([tile.position_px for tile in tiles], tiles[0].result.shape)
    cache = cache or StitchCache(len(tiles))
    with threadpool_limits(1, "blas"):  # idle BLAS threads would spin against `in_parallel`'s
        sketches = _sketches(tiles, cache, part(progress, 0, 0.25))
        layout = find_layout(
            sketches, readings, part(progress, 0.25, 0.8), cache.links_among(tiles)
        )
        cache.keep_links(tiles, layout.links)
        is_placed = np.isfinite(layout.corners[:, 0])
        if is_placed.sum() < 2:
            raise InputError(
                "No two tiles overlap beyond doubt: they may be blank, repetitive or too far "
                "apart. Give their positions, or capture with more overlap."
            )
        placed = [tiles[index] for index in np.flatnonzero(is_placed).tolist()]
        corners = np.rint(layout.corners[is_placed]).astype(int)
        check_mosaic_size(*(corners.max(axis=0) + tiles[0].result.shape))
        lighting = find_lighting(placed, corners, cache, part(progress, 0.8, 0.9))
        has_heights = tiles[0].result.has_heights
        levels = (
            find_levels(placed, corners, cache, part(progress, 0.9, 1)) if has_heights else None
        )

    blend = Blend(placed, corners, lighting, levels)
    make = LazyResult if levels else LazyResult.without_heights
    maps: dict[str, Any] = {name: blend.raster(name, quick) for name in blend.names}
    return make(
        **maps,
        **_shared_facts(placed),
        sample=sample or placed[0].result.sample,
        warnings=_warnings(tiles, layout, placed, levels),
        mosaic=_record(placed, layout, levels, cache),
    )


def check_readings(
    positions_px: Sequence[tuple[float, float] | None], shape: Sequence[int]
) -> np.ndarray:
    """Rows and columns, NaN where unknown. Refuses those of too large a mosaic."""
    readings = np.array([each or (np.nan, np.nan) for each in positions_px], float)[:, ::-1]
    known = readings[np.isfinite(readings).all(axis=1)]
    if len(known):
        check_mosaic_size(*(np.ptp(known, axis=0) + shape[:2]))
    return readings


def _sketches(tiles: Sequence[Tile], cache: StitchCache, progress: Progress) -> list[Sketch]:
    count = counting(progress, len(tiles), "Reading the tiles")

    def sketch(tile: Tile) -> Sketch:
        count()

        def grey() -> np.ndarray:
            return grey_of(tile.read("image"))

        def detail() -> np.ndarray:
            return cache.details.get(tile, lambda: detail_of(grey()))

        spots = cache.get(("spots", tile), lambda: spots_in(detail()))
        return Sketch(grey, detail, spots, tile.result.shape)

    return all_in_parallel(sketch, tiles)


def _shared_facts(tiles: Sequence[Tile]) -> dict[str, Any]:
    """The fields of a result that come from the tiles: the first one's, or the weakest."""
    results, first = [tile.result for tile in tiles], tiles[0].result
    calibration = tiles[0].calibration
    if any(tile.calibration.bottom_up is None for tile in tiles):
        calibration = replace(calibration, bottom_up=None)
    facts = {
        "recipe": first.recipe,
        "calibration": calibration,
        "span_steps": first.span_steps,
        "frame_count": first.frame_count,
        "height_version": min(result.height_version for result in results),
        "simulated": any(result.simulated for result in results),
        "hdr": all(result.hdr for result in results),
    }
    stations = {replace(result.station, date="") for result in results}
    return facts | ({"station": first.station} if len(stations) == 1 else {})


def _warnings(
    tiles: Sequence[Tile], layout: Layout, placed: Sequence[Tile], levels: Levels | None
) -> tuple[str, ...]:
    def names(among: Sequence[Tile], chosen: np.ndarray) -> list[str]:
        return [among[index].name for index in np.flatnonzero(chosen).tolist()]

    named = {
        "tiles_left_out": names(tiles, np.isnan(layout.corners[:, 0])),
        "tiles_by_reading": names(tiles, layout.by_reading),
        "tiles_off_reading": names(tiles, layout.off_reading),
        "tiles_misfit": names(tiles, layout.misfit_px > _VISIBLE_MISFIT_PX),
        "tiles_not_levelled": names(placed, np.isnan(levels.offsets)) if levels else [],
    }
    own = [warning(code, tiles=found) for code, found in named.items() if found]
    return (*own, *_tiles_warnings(placed))


def _tiles_warnings(tiles: Sequence[Tile]) -> Iterator[str]:
    """One that holds for only some tiles names them, lest "half the surface" be the mosaic's."""
    for note in dict.fromkeys(note for tile in tiles for note in tile.result.warnings):
        names = [tile.name for tile in tiles if note in tile.result.warnings]
        if len(names) == len(tiles):
            yield note
        else:
            code, values = (note.code, note.values) if isinstance(note, Note) else (UNCODED, {})
            yield Note(f"In {listed(names)}: {note}", code, values | {"tiles": names})


def _record(
    tiles: Sequence[Tile], layout: Layout, levels: Levels | None, cache: StitchCache
) -> MosaicRecord:
    rise = _shared_facts(tiles)["calibration"].rise_per_step
    is_placed = np.isfinite(layout.corners[:, 0])
    corners, by_reading = layout.corners[is_placed].tolist(), layout.by_reading[is_placed].tolist()
    steps = levels.offsets / rise if levels else np.full(len(tiles), np.nan)
    placed = tuple(
        PlacedTile(tile.name, round(x, 2), round(y, 2), None if np.isnan(z) else z, read)
        for tile, (y, x), z, read in zip(tiles, corners, steps.tolist(), by_reading, strict=True)
    )
    record = MosaicRecord(placed, tiles[0].result.shape, layout.rotation_deg)
    if levels is None:
        return record
    focus_range, bounds = (
        (low / rise, high / rise) if rise > 0 else (high / rise, low / rise)
        for low, high in _height_limits(tiles, levels, cache)
    )
    drift = levels.drift / abs(rise)
    return replace(record, range_steps=focus_range, beyond_steps=bounds, drift_steps=drift)


def _height_limits(
    tiles: Sequence[Tile], levels: Levels, cache: StitchCache
) -> list[tuple[float, float]]:
    """The range of all tiles' focus, and the bounds that hold wherever a surface is beyond it."""
    ranges, bounds, below, above = [], [], [], []
    least, most = float(levels.flattening.min()), float(levels.flattening.max())
    for tile, offset in zip(tiles, levels.offsets.tolist(), strict=True):
        if np.isnan(offset):
            continue
        low, high = sorted(end * tile.z_factor + offset for end in tile.result.height_range)
        ranges += [low + least, high + most]
        low, high = sorted(end * tile.z_factor + offset for end in tile.result.beyond_bounds)
        bounds += [low, high]
        is_below, is_above = cache.get(("beyond", tile), partial(_leaves_range, tile))
        below += [low + most] if is_below else []
        above += [high + least] if is_above else []
    weakest = max(below, default=min(bounds)), min(above, default=max(bounds))
    return [(min(ranges), max(ranges)), weakest]


def _leaves_range(tile: Tile) -> tuple[bool, bool]:
    beyond = tile.read("beyond")
    return beyond.min() < 0, beyond.max() > 0
