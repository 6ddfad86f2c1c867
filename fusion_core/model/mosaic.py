"""What a mosaic records beside the fields of any result."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from fusion_core.errors import InputError

MAX_TILES = 2_500  # 50 x 50; the fits take time with the cube of the count
MAX_SIDE_PX = 100_000  # 27 mm at 20x; a band of that width still fits in memory
_UNSTATED_DRIFT_STEPS = 0.05  # for a record of format 5: the worst of the simulated runs


class PlacedTile(NamedTuple):
    name: str
    x_px: float  # of its upper left corner
    y_px: float
    z_steps: float | None  # what was added to its heights; None if it gave none
    by_reading: bool  # whether the stage placed it, since no overlap did


@dataclass(frozen=True)
class MosaicRecord:
    """Heights are counted in Z steps here, so that a new calibration keeps them true."""

    tiles: tuple[PlacedTile, ...]
    tile_shape: tuple[int, int]
    rotation_deg: float | None = None  # of the stage's axes in the picture, clockwise
    range_steps: tuple[float, float] = (0.0, 0.0)  # the first and the last focus of any tile
    beyond_steps: tuple[float, float] = (0.0, 0.0)  # likewise, the bounds that hold for all tiles
    drift_steps: float = 0.0  # the standard uncertainty of the Z offset across one seam

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> MosaicRecord:
        return cls(
            tuple(PlacedTile(**tile) for tile in record["tiles"]),
            tuple(record["tile_shape"]),
            record["rotation_deg"],
            tuple(record["range_steps"]),
            tuple(record["beyond_steps"]),
            record.get("drift_steps", _UNSTATED_DRIFT_STEPS),
        )

    def record(self) -> dict[str, Any]:
        return vars(self) | {"tiles": [tile._asdict() for tile in self.tiles]}


def check_tile_count(count: int) -> None:
    if count < 2:
        raise InputError(f"A mosaic needs two tiles or more, not {count}.")
    if count > MAX_TILES:
        raise InputError(f"There are {count:,} tiles; the limit is {MAX_TILES:,}.")


def check_mosaic_size(rows: float, columns: float) -> None:
    if max(rows, columns) > MAX_SIDE_PX:
        raise InputError(
            f"The mosaic would be {columns:,.0f} x {rows:,.0f} pixels; the limit is "
            f"{MAX_SIDE_PX:,} a side. Check that the positions are in pixels, or stitch a part."
        )
