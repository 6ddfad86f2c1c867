import math
from dataclasses import dataclass, replace

from fusion_core.analysis.geometry import Line, Point
from fusion_core.errors import InputError

FORMS = ("auto", "plane", "curved", "points", "none")


@dataclass(frozen=True)
class Choices:
    """All that a user decides when measuring. What is None is chosen automatically.

    Depths and sizes are in µm, or in frames and pixels while the result is uncalibrated.
    """

    form: str = "auto"
    points: tuple[Point, ...] = ()  # the three that the form "points" passes through
    threshold: float | None = None  # a pit is at least this deep
    outline_depth: float | None = None  # its outline runs this far below the surface
    min_diameter: float | None = None
    struck: tuple[Point, ...] = ()  # the deepest points of false pits
    line: Line | None = None  # of the profile
    cursors: tuple[float, float] | None = None  # as shares of the line's length
    ruler: Line | None = None
    operator: str = ""
    sample: str = ""  # for the report, in place of the result's

    def __post_init__(self) -> None:
        if self.form not in FORMS:
            raise InputError(f"Level by {', '.join(FORMS)}, not by '{self.form}'.")
        if self.form == "points" and len(self.points) != 3:
            raise InputError(f"Levelling by points takes three, not {len(self.points)}.")
        for name, value in (
            ("depth threshold", self.threshold),
            ("outline's depth", self.outline_depth),
            ("smallest diameter", self.min_diameter),
        ):
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"The {name} must be more than 0, not {value:g}.")

    def with_marks_of(self, other: "Choices") -> "Choices":
        """These with the other's strikes, lines and names, none of which needs new measuring."""
        marks = ("struck", "line", "cursors", "ruler", "operator", "sample")
        return replace(self, **{name: getattr(other, name) for name in marks})

    def without_scale(self) -> "Choices":
        """What still holds once the calibration has changed: places, but not sizes."""
        return replace(self, threshold=None, outline_depth=None, min_diameter=None)
