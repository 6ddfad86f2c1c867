"""What every check asks of its series of results, and what it gives."""

from collections.abc import Sequence
from typing import NamedTuple

from fusion_core.errors import InputError
from fusion_core.model.result import Result, needs_heights


class TooFew(InputError):
    """The results so far are fit for the check, but it needs more."""


class Measured(NamedTuple):
    value: float
    uncertainty: float | None  # the 95 % half-width
    conditions: str  # for people


def check_alike(results: Sequence[Result]) -> None:
    """Refuse a series whose heights cannot be compared."""
    if not all(result.has_heights for result in results):
        raise InputError(needs_heights("A check"))
    if any(result.calibration.step_um is None for result in results):
        raise InputError("A result has no Z step; fuse it again with --step-um.")
    if any(result.recipe.smoothing_um is not None for result in results):
        raise InputError("A check needs the automatic smoothing; fuse the results again with it.")
    distinct: dict[str, set[object]] = {
        "stations": {(result.station.name, result.simulated) for result in results},
        "objectives": {result.station.objective for result in results},
        "picture sizes": {result.height.shape for result in results},
        "Z steps": set(map(stage_step_um, results)),
    }
    for what, values in distinct.items():
        if len(values) > 1:
            raise InputError(f"The results have different {what}; a check needs the same for all.")
    if len({result.checksum for result in results}) < len(results):
        raise InputError("Two results have the same frames; each must be a capture of its own.")


def check_count(results: Sequence[Result], fewest: int, what: str) -> None:
    if len(results) < fewest:
        raise TooFew(f"This check needs at least {fewest} {what}, and has {len(results)}.")


def stage_step_um(result: Result) -> float:
    """As the stage counted it, whatever has been applied to it since."""
    step_um = result.station.stage_step_um or result.calibration.step_um
    assert step_um
    return step_um
