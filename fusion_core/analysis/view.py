"""How the user looks at the surface in 3D."""

from dataclasses import dataclass

from fusion_core.errors import InputError

ELEVATIONS_DEG = (5, 90)  # from any lower, the surface is a line
EXAGGERATIONS = (0.01, 1000)


@dataclass(frozen=True)
class View:
    turn_deg: float = 30  # anticlockwise from above; at 0 the picture's lower edge is in front
    elevation_deg: float = 45  # of the eye; 90 looks straight down
    exaggeration: float | None = None  # of the heights; None is automatic
    draped: bool = False  # with the picture, in place of the height colours

    def __post_init__(self) -> None:
        _check("turn", self.turn_deg, -360, 360)
        _check("elevation", self.elevation_deg, *ELEVATIONS_DEG)
        if self.exaggeration is not None:
            _check("exaggeration", self.exaggeration, *EXAGGERATIONS)


def _check(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"The 3D view's {name} must be from {low:g} to {high:g}, not {value:g}.")
