import math
from dataclasses import dataclass

from hardware.errors import Refused

WAVELENGTH_UM = 0.55  # green, the middle of white light


def depth_from_aperture_um(numerical_aperture: float) -> float:
    """The depth of field, as makers of long-working-distance objectives tabulate it."""
    return WAVELENGTH_UM / (2 * numerical_aperture**2)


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
