"""What to take: shots, and the evenly spaced Z plan that gives them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from hardware.errors import Refused

MOST_FRAMES = 5_000  # as many as a stack may have


def on_grid(z_um: float, resolution_um: float) -> float:
    """The nearest position that the motor can take."""
    return round(round(z_um / resolution_um) * resolution_um, 6) + 0.0  # never -0.0


@dataclass(frozen=True, kw_only=True)
class Shot:
    """One frame to take. A capture is a sequence of them, all of one field."""

    z_um: float
    exposure_us: float | None = None  # None: as the camera was set when the capture began


@dataclass(frozen=True)
class ZPlan:
    """Evenly spaced positions from the top down. The last never lies below `bottom_um`."""

    top_um: float
    bottom_um: float
    step_um: float

    def __post_init__(self) -> None:
        if not math.isfinite(self.top_um - self.bottom_um):
            raise Refused("Top and bottom must be numbers.")
        if not 0 < self.step_um < math.inf:
            raise Refused(f"The step must be more than 0 µm, not {self.step_um:g}.")
        if self.top_um <= self.bottom_um:
            raise Refused(
                f"The top ({self.top_um:g} µm) must lie above the bottom ({self.bottom_um:g} µm)."
            )
        if self._steps >= MOST_FRAMES:
            raise Refused(f"That is more than {MOST_FRAMES} frames; choose a larger step.")
        if len(self) < 2:
            raise Refused(f"A step of {self.step_um:g} µm is longer than the whole range.")

    @property
    def _steps(self) -> float:
        return (self.top_um - self.bottom_um) / self.step_um + 1e-6  # 0.3 / 0.1 is under 3

    def __len__(self) -> int:
        return math.floor(self._steps) + 1

    @property
    def positions_um(self) -> list[float]:
        return [round(self.top_um - index * self.step_um, 6) for index in range(len(self))]

    def shots(self, exposures_us: Sequence[float | None] = (None,)) -> list[Shot]:
        """Each Z begins with the exposure that the last one ended with, as a change takes time."""
        return [
            Shot(z_um=z_um, exposure_us=exposure_us)
            for index, z_um in enumerate(self.positions_um)
            for exposure_us in (exposures_us[::-1] if index % 2 else exposures_us)
        ]

    def for_motor(self, resolution_um: float) -> ZPlan:
        """This plan in whole motor steps, so that the frames stay evenly spaced."""
        step_um = max(on_grid(self.step_um, resolution_um), resolution_um)
        top_um, bottom_um = (on_grid(z, resolution_um) for z in (self.top_um, self.bottom_um))
        return ZPlan(top_um, bottom_um, step_um)

    def __str__(self) -> str:
        return (
            f"{len(self)} frames, {self.step_um:g} µm apart, "
            f"from {self.top_um:g} down to {self.positions_um[-1]:g} µm"
        )
