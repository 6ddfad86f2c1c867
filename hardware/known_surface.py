"""What has been seen of a specimen's height, at the places that the XY stage has visited."""

import math
from typing import NamedTuple

OBJECTIVE_RADIUS_UM = 20_000.0  # a long-working-distance barrel is up to 40 mm wide

Place = tuple[float, float]  # X and Y of the stage, in µm


class Spot(NamedTuple):
    """A place with a height."""

    x_um: float
    y_um: float
    z_um: float

    @property
    def place(self) -> Place:
        return self.x_um, self.y_um


class KnownSurface:
    def __init__(self) -> None:
        self._spots: list[Spot] = []

    def add(self, *spots: Spot) -> None:
        self._spots.extend(spots)

    def highest_um(self, start: Place, end: Place) -> float:
        """Of all that passes under the objective on any way within the box of these two places."""

        def distance_um(spot: Spot) -> float:
            ways = zip(spot.place, start, end, strict=True)
            return math.hypot(*(max(min(a, b) - at, at - max(a, b), 0) for at, a, b in ways))

        near = (spot.z_um for spot in self._spots if distance_um(spot) <= OBJECTIVE_RADIUS_UM)
        return max(near, default=-math.inf)
