from dataclasses import dataclass, replace
from enum import StrEnum, auto

from fusion_core.errors import InputError


class Origin(StrEnum):
    """Where a part of a stack's scale came from."""

    OPTION = auto()
    RESULT = auto()  # the record of the result that the stack was read through
    CAPTURE = auto()
    METADATA = auto()
    NAMES = auto()  # a length in the frames' names
    NUMBERS = auto()  # the numbers in their names, which give a spacing but no length
    UNKNOWN = auto()


@dataclass(frozen=True)
class Calibration:
    """What is known of a stack's scale. What is unknown stays None."""

    pixel_um: float | None = None
    step_um: float | None = None
    bottom_up: bool | None = None  # with None, frames are taken as top-down
    objective: str | None = None

    def __post_init__(self) -> None:
        for name, value in (("pixel size", self.pixel_um), ("Z step", self.step_um)):
            if value is not None and not 1e-6 <= value <= 1e6:
                raise InputError(
                    f"The {name} must be from 0.000001 to 1,000,000 µm, not {value:g}."
                )

    @property
    def rise_per_step(self) -> float:
        """Height gained from one frame to the next, in `height_unit`."""
        return (self.step_um or 1.0) * (1 if self.bottom_up else -1)

    @property
    def height_unit(self) -> str:
        return "µm" if self.step_um else "frames"

    def without_z(self) -> Calibration:
        """What holds where there is no stack of frames."""
        return replace(self, step_um=None, bottom_up=None)

    def overridden_by(self, other: Calibration) -> Calibration:
        """This calibration, with whatever `other` knows in place of its own."""
        known = {name: value for name, value in vars(other).items() if value is not None}
        return Calibration(**(vars(self) | known))
