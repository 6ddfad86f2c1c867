"""A run of tiles on disk: `tiles/run.json`, beside an ordinary capture for each tile."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from fusion_core.files.result_folder import ResultFolder
from fusion_core.files.stored import read_json, reading, write_json
from fusion_core.model.result import Recipe

FORMAT_VERSION = 2
TILES = "tiles"
MANIFEST = "run.json"


@dataclass(frozen=True)
class Taken:
    """What the stages read for a tile whose frames are all on the disk."""

    x_um: float
    y_um: float
    top_um: float  # the Z of the first frame, and so of height 0
    surface_um: float | None = None  # the Z of its highest part; None if no focus was found
    cut_short: bool = False  # part of it lies beyond all that the stage may reach


@dataclass
class RunTile:
    name: str
    x_um: float
    y_um: float
    focus_um: float  # where the specimen is in focus, going by what a person marked
    taken: Taken | None = None


@dataclass(frozen=True)
class TileRun:
    tiles: list[RunTile]  # in the order of capture
    above_um: float  # this and the next: the Z range, from a tile's `focus_um`
    below_um: float
    step_um: float
    rotation_deg: float  # of the camera
    conditions: dict[str, Any]  # what must not change between tiles
    recipe: Recipe  # so that all tiles are fused alike, also after a stop
    sample: str = ""

    @property
    def to_take(self) -> list[RunTile]:
        return [tile for tile in self.tiles if not tile.taken]


def tile_folder(folder: Path, tile: RunTile) -> Path:
    return folder / TILES / tile.name


def holds_run(folder: Path) -> bool:
    return (folder / TILES / MANIFEST).exists()


@contextmanager
def running(folder: Path) -> Iterator[None]:
    """Keep other programs from the same run."""
    with ResultFolder(folder / TILES).lock(wait_s=0):
        yield


def write_run(folder: Path, run: TileRun) -> None:
    write_json(folder / TILES / MANIFEST, FORMAT_VERSION, asdict(run))


def read_run(folder: Path) -> TileRun:
    path = folder / TILES / MANIFEST
    content = read_json(path, FORMAT_VERSION)
    with reading(path):
        del content["format_version"]
        tiles = [
            RunTile(**tile | {"taken": tile["taken"] and Taken(**tile["taken"])})
            for tile in content["tiles"]
        ]
        if not all(tile.name.isalnum() for tile in tiles):  # an unfinished tile's folder is removed
            raise ValueError("a tile's name is not that of a folder beside it")
        content.update(tiles=tiles, recipe=Recipe(**content["recipe"]))
        return TileRun(**content)
