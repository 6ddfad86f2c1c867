"""What a station was found to do on a standard, and what that adds to an uncertainty."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from fusion_core.errors import InputError
from fusion_core.model.calibration import Calibration

COVERAGE = 2  # standard uncertainties in a 95 % half-width, as certificates count
LINE_END_PX = 1  # how nearly a person puts each end of a line on a micrometer's mark, at 95 %


class Quantity(StrEnum):
    """What a check measures. The values are stored."""

    PIXEL_SIZE = "pixel_um"
    NOISE = "noise_um"  # the standard deviation of one height between repeats
    FLATNESS = "flatness_um"  # from the lowest to the highest place of a measured plane
    Z_SCALE = "z_scale"  # true travel for each µm that the stage counts


@dataclass(frozen=True)
class Standard:
    """A stage micrometer, a flat or a step, as its certificate describes it."""

    name: str = ""  # such as its serial number and its certificate's
    value_um: float | None = None  # the length, flatness or height
    uncertainty_um: float | None = None  # the 95 % half-width

    def __post_init__(self) -> None:
        for what, value in (("value", self.value_um), ("uncertainty", self.uncertainty_um)):
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"The certified {what} must be more than 0 µm, not {value:g}.")


@dataclass(frozen=True)
class Check:
    quantity: Quantity
    value: float
    uncertainty: float | None  # the 95 % half-width, where one is known
    date: str  # as in 2027-01-31
    person: str
    standard: Standard
    conditions: str = ""  # how it was measured, for people

    @property
    def relative_uncertainty(self) -> float:
        """The 95 % half-width over the value; 0 if none is known, as for a typed pixel size."""
        if self.uncertainty:
            return self.uncertainty / self.value
        if self.quantity is Quantity.PIXEL_SIZE and (length_um := self.standard.value_um):
            end_um = LINE_END_PX * self.value
            return math.hypot(self.standard.uncertainty_um or 0, end_um, end_um) / length_um
        return 0

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Check:
        check = cls(**record)
        if not 0 <= check.value < math.inf or not 0 <= (check.uncertainty or 0) < math.inf:
            raise ValueError(f"{check.value} ± {check.uncertainty} cannot be a {check.quantity}")
        return replace(
            check, quantity=Quantity(check.quantity), standard=Standard(**record["standard"])
        )


@dataclass(frozen=True)
class StationRecord:
    """The station that captured a stack, and its latest checks at that time."""

    name: str = ""  # empty for a stack from elsewhere
    objective: str = ""
    date: str = ""  # of the capture
    stage_step_um: float | None = None  # as the stage counted it, before the Z scale
    checks: tuple[Check, ...] = ()

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> StationRecord:
        checks = tuple(map(Check.from_record, record.get("checks", ())))
        return replace(cls(**record), checks=checks)

    @property
    def z_scale(self) -> float:
        scales = (check.value for check in self.checks if check.quantity is Quantity.Z_SCALE)
        return next(scales, 1.0)

    @property
    def step_um(self) -> float | None:
        """The true distance between frames, through which alone the Z scale reaches a height."""
        return self.stage_step_um and round(self.stage_step_um * self.z_scale, 9)

    def in_force(self, calibration: Calibration) -> dict[Quantity, Check]:
        """A check lapses once a person has replaced the size or the objective that it was for."""
        same_objective = (calibration.objective or "") == self.objective
        holds = {Quantity.Z_SCALE: calibration.step_um == self.step_um}
        for check in self.checks:
            if check.quantity is Quantity.PIXEL_SIZE:
                holds[check.quantity] = calibration.pixel_um == check.value
        return {
            check.quantity: check
            for check in self.checks
            if holds.get(check.quantity, same_objective)
        }


def scale_uncertainty(checks: Mapping[Quantity, Check], quantity: Quantity) -> float:
    """The relative 95 % half-width of the pixel size or the Z scale; 0 if it is unchecked."""
    return checks[quantity].relative_uncertainty if quantity in checks else 0


def station_uncertainty(checks: Mapping[Quantity, Check], difference_um: float) -> float:
    """The station's share of the standard uncertainty of a height difference, in µm.

    Pass `result.checks`. What has not been checked adds nothing. Add the answer in quadrature.
    """
    variance = 0.0
    if scale := checks.get(Quantity.Z_SCALE):
        variance += (difference_um * (scale.uncertainty or 0) / COVERAGE) ** 2
    if noise := checks.get(Quantity.NOISE):
        variance += noise.value**2
    if flatness := checks.get(Quantity.FLATNESS):
        # Each of the two heights may lie anywhere within the flatness.
        variance += 2 * flatness.value**2 / 12
    return math.sqrt(variance)
