"""The plan of a run, checked against the station, with the time and disk that it will take."""

import math
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from app.jobs.capturing import capture_bytes, check_room
from fusion_core.errors import InputError
from fusion_core.files.tile_runs import RunTile, TileRun
from fusion_core.model.result import Recipe
from hardware.acquisition.plan import ZPlan
from hardware.acquisition.tiling import Field, Tile, height_at
from hardware.capture import duration_s
from hardware.errors import Refused
from hardware.known_surface import Spot
from hardware.station import Station
from hardware.xy_stage import XYStage

JUDGING_S_A_GIGAPIXEL = 5.0  # the heights of a tile are found before the stage goes on
MOSAIC_SHARE = 1.0  # the mosaic takes about as much disk as the tiles' results


class Forecast(NamedTuple):
    """For the tiles that are left, if no range has to widen."""

    tiles: int
    seconds: float
    disk_bytes: int

    def __str__(self) -> str:
        minutes, disk_mb = math.ceil(self.seconds / 60), math.ceil(self.disk_bytes / 1e6)
        time = f"{minutes} min" if minutes < 120 else f"{minutes / 60:.1f} h"
        disk = f"{disk_mb} MB" if disk_mb < 1000 else f"{disk_mb / 1000:.1f} GB"
        return f"{self.tiles} tile(s), about {time} and {disk}"


def xy_of(station: Station) -> XYStage:
    if station.xy is None:
        raise Refused("This station has no XY stage; add one in the set-up.")
    return station.xy


def field_of(station: Station) -> Field:
    rotation_deg, settings = xy_of(station).rotation_deg, station.camera.settings
    if not (pixel_um := station.objective.pixel_um):
        raise Refused("Tiles need the pixel size; choose a calibrated objective.")
    return Field(settings.width * pixel_um, settings.height * pixel_um, rotation_deg)


def plan_run(
    station: Station,
    tiles: Sequence[Tile],
    plan: ZPlan,
    recipe: Recipe,
    marks: Sequence[Spot] = (),
    sample: str = "",
) -> TileRun:
    """`plan` is as `fit_plan` gave it for the present place. `marks` tell the specimen's tilt."""
    xy, field, here_um = xy_of(station), field_of(station), station.axis.focused_um
    station.axis.check(plan.top_um)
    assert here_um is not None  # or that check would have refused
    shift_um = here_um - height_at(xy.read_place(), marks, field)
    planned = [
        RunTile(name, *place, height_at(place, marks, field) + shift_um) for name, place in tiles
    ]
    for tile in tiles:
        xy.check(tile.place)
    above_um, below_um = plan.top_um - here_um, here_um - plan.positions_um[-1]
    return TileRun(
        planned,
        above_um,
        below_um,
        plan.step_um,
        field.rotation_deg,
        _conditions(station),
        recipe,
        sample,
    )


def expected_um(run: TileRun, place: tuple[float, float], field: Field) -> float:
    """The Z of the surface: as planned for the nearest tile, corrected by the tiles so far."""
    nearest = min(run.tiles, key=lambda tile: math.dist(place, (tile.x_um, tile.y_um)))
    return nearest.focus_um + height_at(place, _surprises(run), field)


def range_um(run: TileRun, surface_um: float, margin_um: float) -> tuple[float, float]:
    """Top and bottom, with the surface as far below the top as in the tile that a person set."""
    span_um, above_um = run.above_um + run.below_um, run.above_um
    if surprises := _surprises(run):
        above_um = min(max(above_um - surprises[0].z_um, margin_um), span_um / 2)
    return surface_um + above_um, surface_um + above_um - span_um


def check_resumable(station: Station, run: TileRun) -> None:
    """Refuse to go on under other conditions, or over what seems to be another specimen."""
    for what, now in _conditions(station).items():
        if (then := run.conditions.get(what)) != now:
            raise InputError(
                f"This run began with {what} = {then}, which is now {now}; "
                "set it back, or choose a new folder."
            )
    xy, axis = xy_of(station), station.axis
    axis.automatic_range()  # refuses a specimen that nobody has focused
    surface_um = expected_um(run, xy.read_place(), field_of(station))
    if abs((axis.focused_um or 0) - surface_um) > axis.reach_um:
        raise Refused(
            f"This run had the specimen at Z = {surface_um:.0f} µm here, but the focus is at "
            f"{axis.focused_um:g} µm. Focus on it; if it was moved or changed, choose a new folder."
        )
    for tile in run.to_take:
        xy.check((tile.x_um, tile.y_um))


def forecast(station: Station, run: TileRun, keep_frames: bool = True) -> Forecast:
    xy, settings, stage = xy_of(station), station.camera.settings, station.axis.setup
    plan, tiles = ZPlan(run.above_um, -run.below_um, run.step_um), run.to_take
    back_to_top_s = (plan.top_um - plan.bottom_um) / stage.speed_um_s
    judging_s = JUDGING_S_A_GIGAPIXEL * len(plan) * settings.width * settings.height / 1e9
    seconds = len(tiles) * (duration_s(plan, stage, settings) + back_to_top_s + judging_s)
    for start, end in pairwise([xy.place, *((tile.x_um, tile.y_um) for tile in tiles)]):
        for axis, from_um, to_um in zip(xy.axes, start, end, strict=True):
            seconds += abs(to_um - from_um) / axis.setup.speed_um_s + axis.setup.settle_s
    results = capture_bytes(settings, frames=0) * (len(tiles) + MOSAIC_SHARE * len(run.tiles))
    stacks = len(tiles) if keep_frames else min(len(tiles), 2)  # one is taken as one is fused
    return Forecast(len(tiles), seconds, int(results + stacks * len(plan) * settings.frame_bytes))


def check_disk(station: Station, run: TileRun, folder: Path, keep_frames: bool) -> None:
    check_room(folder, forecast(station, run, keep_frames).disk_bytes)


def _surprises(run: TileRun) -> list[Spot]:
    """How far above the plan the surface was found, in each tile that showed it."""
    return [
        Spot(tile.x_um, tile.y_um, tile.taken.surface_um - tile.focus_um)
        for tile in run.tiles
        if tile.taken and tile.taken.surface_um is not None
    ]


def _conditions(station: Station) -> dict[str, Any]:
    settings, xy = station.camera.settings, xy_of(station)
    return {
        "station": station.name,
        "objective": station.objective.name,
        "pixel_um": station.objective.pixel_um,
        "region": [settings.left, settings.top, *settings.shape],
        "bits": settings.bits,
        "XY um_per_unit": [axis.setup.um_per_unit for axis in xy.axes],
    }
