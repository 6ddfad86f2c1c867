import math
from dataclasses import dataclass

from hardware.errors import Refused


@dataclass(frozen=True)
class Objective:
    """An objective, as far as it is known. `Objective()` stands for one that nobody has named."""

    name: str = ""
    pixel_um: float | None = None  # on the specimen, with this station's camera
    depth_of_field_um: float | None = None
    working_distance_um: float | None = None

    def __post_init__(self) -> None:
        for what, value in (
            ("pixel size", self.pixel_um),
            ("depth of field", self.depth_of_field_um),
            ("working distance", self.working_distance_um),
        ):
            if value is not None and not 0 < value < math.inf:
                whose = self.name or "the objective"
                raise Refused(f"The {what} of {whose} must be more than 0 µm, not {value:g}.")
