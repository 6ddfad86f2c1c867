"""Which places to capture: a grid, the area between marked corners, or a list."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hardware.errors import Refused
from hardware.known_surface import Place, Spot
from hardware.xy_stage import turned

OVERLAP = 0.2  # of a field; enough to join bare metal by, also where the stage is some µm off
MOST_TILES = 2_500  # as many as a mosaic may have
LISTED = "p"  # begins the name of a listed place


class Tile(NamedTuple):
    name: str
    place: Place


class Field(NamedTuple):
    """What the camera sees at once."""

    width_um: float
    height_um: float
    rotation_deg: float  # `turned` by this, a place of the stage lies along the picture's axes

    @property
    def pitch_um(self) -> tuple[float, float]:
        return (1 - OVERLAP) * self.width_um, (1 - OVERLAP) * self.height_um


def grid(first: Place, columns: int, rows: int, field: Field) -> list[Tile]:
    """Right and down the picture from `first`, to and fro, so that each tile adjoins the last."""
    _check_count(columns * rows)
    tiles = []
    for row in range(rows):
        for column in range(columns)[:: -1 if row % 2 else 1]:
            offset = column * field.pitch_um[0], row * field.pitch_um[1]
            x_um, y_um = turned(offset, -field.rotation_deg)
            tiles.append(Tile(f"r{row + 1:02}c{column + 1:02}", (first[0] + x_um, first[1] + y_um)))
    return tiles


def between(corners: Sequence[Place], field: Field) -> list[Tile]:
    """The smallest grid that holds all that is seen at each corner."""
    if not corners:
        raise Refused("Mark at least two opposite corners.")
    seen = np.array([turned(corner, field.rotation_deg) for corner in corners])
    first, pitches = seen.min(axis=0), np.ptp(seen, axis=0) / field.pitch_um
    columns, rows = (math.ceil(round(count, 2)) + 1 for count in pitches)  # not for a motor step
    return grid(
        turned((float(first[0]), float(first[1])), -field.rotation_deg), columns, rows, field
    )


def listed(places: Sequence[Place]) -> list[Tile]:
    _check_count(len(places))
    return [Tile(f"{LISTED}{number:03}", place) for number, place in enumerate(places, 1)]


def height_at(place: Place, spots: Sequence[Spot], field: Field) -> float:
    """By a plane through the nearest spots, so that it follows a curved specimen too.

    It is level in a direction that the spots say nothing about, and 0 if there are none.
    """
    if not spots:
        return 0.0
    known = np.array(spots)
    offsets = (known[:, :2] - place) / field.width_um
    weights = 1 / ((offsets**2).sum(axis=1) + 0.1) ** 2  # finite for a spot at the place itself
    weights /= weights.sum()
    middle, level_um = weights @ offsets, weights @ known[:, 2]
    spread = offsets - middle
    # Spots that are within a hundredth of a field of one line give no slope across that line.
    moments = (weights * spread.T) @ spread + 0.01**2 * np.eye(2)
    slopes = np.linalg.solve(moments, (weights * spread.T) @ (known[:, 2] - level_um))
    return float(level_um - slopes @ middle)


def _check_count(count: int) -> None:
    if not 1 <= count <= MOST_TILES:
        raise Refused(f"A run has 1 to {MOST_TILES} tiles, not {count}.")
