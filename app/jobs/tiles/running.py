"""Capture tile after tile, following the surface, while those before are fused."""

import logging
import shutil
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from app.failures import explain
from app.jobs.capturing import Captured, CaptureRequest, capture
from app.jobs.focusing import surface_in
from app.jobs.tiles.fusing import TileFusion, until
from app.jobs.tiles.hollows import has_hollow
from app.jobs.tiles.joining import Joiner, is_one_area
from app.jobs.tiles.planning import check_disk, expected_um, field_of, range_um, xy_of
from app.settings import unfinished
from app.settings.positions import remember_position
from fusion_core.errors import InputError
from fusion_core.files.stored import retrying
from fusion_core.files.tile_runs import (
    TILES,
    RunTile,
    Taken,
    TileRun,
    holds_run,
    read_run,
    running,
    tile_folder,
    write_run,
)
from fusion_core.fusion import Fusion
from fusion_core.model.progress import Progress, silent
from hardware.acquisition.autofocus import Surface, depth_of_field_um
from hardware.acquisition.plan import ZPlan
from hardware.acquisition.widening import first_plan, widened
from hardware.capture import Ending, Frame
from hardware.errors import Stopped
from hardware.known_surface import Spot
from hardware.station import Station
from hardware.waiting import pause

HIGHEST_PERCENTILE = 98  # of a tile's heights: its top, but not a speck of dust or a false height
LEAST_MEASURED_SHARE = 0.05  # of a tile; fewer heights may be noise, and must not steer the range
MARGIN = 3  # depths of field, at least, between the surface and the top of the range

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunRequest:
    run: TileRun  # from `plan_run`, or from `read_run` and then `check_resumable`
    folder: Path
    keep_frames: bool = True  # if not, a tile's frames are removed once it has its result
    use_settings: bool = True  # as in `CaptureRequest`


@dataclass(frozen=True)
class Ran:
    run: TileRun
    ended: Ending
    error: Exception | None
    cause: str  # of that failure, as a sentence
    unfused: dict[str, str]  # each tile whose fusion failed, and why
    joiner: Joiner  # with the fused tiles of a grid

    @property
    def summary(self) -> str:
        total = len(self.run.tiles)
        return f"{total - len(self.run.to_take)} of {total} tiles are captured."

    @property
    def warnings(self) -> list[str]:
        warnings = [f"Tile {name} could not be fused: {why}" for name, why in self.unfused.items()]
        taken = {tile.name: tile.taken for tile in self.run.tiles if tile.taken}
        if short := [name for name, tile in taken.items() if tile.cut_short]:
            warnings.append(
                f"In {', '.join(short)}, part of the surface lies beyond the Z that the stage may "
                "reach; see the travel limits and the objective's working distance."
            )
        if blank := [name for name, tile in taken.items() if tile.surface_um is None]:
            warnings.append(f"No focus was found in {', '.join(blank)}.")
        return warnings


def capture_tiles(
    station: Station,
    request: RunRequest,
    progress: Progress = silent,
    previewed: Callable[[np.ndarray], None] | None = None,
    fused: Callable[[Path], None] | None = None,
) -> Ran:
    """Take the tiles that are missing, and fuse those that have no result.

    Only `station.stop` cancels it. The three hooks are called from other threads.
    """
    run, ended, cause = request.run, Ending.COMPLETED, ""
    failure, joiner = None, Joiner(run, request.folder)

    def hand_on(tile: Path) -> None:
        if fused:
            fused(tile)
        if is_one_area(run):
            joiner.add(tile.name)

    check_disk(station, run, request.folder, request.keep_frames)
    with running(request.folder):
        _check_folder(request)
        write_run(request.folder, run)
        if request.use_settings:
            unfinished.note_begun(request.folder)
        with closing(TileFusion(run.recipe, request.keep_frames, station.stop, hand_on)) as fusing:
            try:
                _Runner(station, request, fusing, progress, previewed).take_all()
            except Stopped:
                pass
            except Exception as error:
                ended, failure, cause = Ending.FAILED, error, explain(error)
            for axis in station.axes:
                remember_position(axis)
    if station.stop.is_set() and ended is Ending.COMPLETED:
        ended = Ending.STOPPED
    return Ran(run, ended, failure, cause, fusing.failures, joiner)


def _check_folder(request: RunRequest) -> None:
    """A run removes its own unfinished tiles, so nothing else may lie under their names."""
    if holds_run(request.folder):
        is_foreign = read_run(request.folder) != request.run
    else:
        is_foreign = any(tile_folder(request.folder, tile).exists() for tile in request.run.tiles)
    if is_foreign:
        raise InputError(f"{request.folder / TILES} holds other tiles; choose a new folder.")


def _found(tiles: list[RunTile]) -> list[Spot]:
    taken = (tile.taken for tile in tiles if tile.taken)
    return [Spot(t.x_um, t.y_um, t.surface_um) for t in taken if t.surface_um is not None]


def _highest_um(seen: Surface) -> float | None:
    return float(np.percentile(seen.focus_um, HIGHEST_PERCENTILE)) if seen.focus_um.size else None


class _Judged(NamedTuple):
    fusion: Fusion
    seen: Surface
    has_hollow: bool


@dataclass
class _Runner:
    station: Station
    request: RunRequest
    fusing: TileFusion
    progress: Progress
    previewed: Callable[[np.ndarray], None] | None

    def take_all(self) -> None:
        run, folder, xy = self.request.run, self.request.folder, xy_of(self.station)
        # What a person marked and what was found before a stop count as known, too.
        marked = (Spot(tile.x_um, tile.y_um, tile.focus_um) for tile in run.tiles)
        xy.note_surface(*marked, *_found(run.tiles))
        for tile in run.tiles:
            if tile.taken:
                self.fusing.add(tile_folder(folder, tile))
        for tile in run.to_take:
            tile.taken, fusion = self._take(tile)
            write_run(folder, run)
            xy.note_surface(*_found([tile]))
            self.fusing.add(tile_folder(folder, tile), fusion)

    def _take(self, tile: RunTile) -> tuple[Taken, Fusion | None]:
        """Capture it again over a wider range, until that holds all of it or may grow no more."""
        station, run, xy = self.station, self.request.run, xy_of(self.station)
        surface_um = expected_um(run, (tile.x_um, tile.y_um), field_of(station))
        xy.go_to(Spot(tile.x_um, tile.y_um, surface_um))
        for axis in xy.axes:
            remember_position(axis)
        top_um, bottom_um = range_um(run, surface_um, MARGIN * depth_of_field_um(station))
        plan = first_plan(station.axis, top_um, bottom_um, run.step_um)
        tries = 1
        while judged := self._judge(self._capture(tile, plan)):
            seen = judged.seen
            wider = widened(station.axis, plan, seen, judged.has_hollow, tries)
            if wider is None:
                cut_short = seen.above or seen.below
                return Taken(*xy.place, plan.top_um, _highest_um(seen), cut_short), judged.fusion
            del judged  # Windows cannot remove frames that are still open
            plan, tries = wider, tries + 1
        return Taken(*xy.place, plan.top_um), None

    def _capture(self, tile: RunTile, plan: ZPlan) -> Captured:
        run, folder = self.request.run, tile_folder(self.request.folder, tile)
        request = CaptureRequest(plan, folder, run.sample, use_settings=self.request.use_settings)
        done = len(run.tiles) - len(run.to_take)
        step = f"Tile {done + 1} of {len(run.tiles)}"

        def saved(frame: Frame) -> None:
            self.progress((done + (frame.number + 1) / len(plan)) / len(run.tiles), step)

        pause(0, self.station.stop)
        with suppress(FileNotFoundError):  # part of a stack, or one whose range was too short
            retrying(lambda: shutil.rmtree(folder))
        captured = capture(self.station, request, saved, self.previewed)
        if captured.outcome.error:
            raise captured.outcome.error
        if captured.outcome.ended is Ending.STOPPED:
            self.station.stop.set()
            raise Stopped
        return captured

    def _judge(self, captured: Captured) -> _Judged | None:
        """The heights are found here, and the fusion goes on from them."""
        plan = captured.request.plan
        try:
            fusion = captured.fusion()
            survey = fusion.survey(self.request.run.recipe.align, until(self.station.stop))
            seen = surface_in(survey, plan.top_um, plan.step_um)
            is_measured = survey.cells.confidence > 0
            if is_measured.mean() < LEAST_MEASURED_SHARE:
                return _Judged(fusion, seen._replace(focus_um=np.empty(0)), has_hollow=False)
            return _Judged(fusion, seen, has_hollow(is_measured, fusion.stack[0]))
        except Stopped:
            raise
        except Exception:
            log.exception("A tile's heights could not be found; the run goes on without them")
            return None
