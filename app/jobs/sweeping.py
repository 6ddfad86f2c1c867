"""Whether a station may sweep, and the check that decides it."""

import tempfile
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from app.jobs.capturing import CaptureRequest, capture
from app.settings.sweep_checks import SweepCheck, conditions_of, keep_sweep_check, passed_check
from fusion_core.model.progress import Progress, part, silent
from fusion_core.model.result import Recipe, Result
from hardware.acquisition.autofocus import depth_of_field_um
from hardware.acquisition.plan import ZPlan
from hardware.capture import Ending
from hardware.errors import Refused, Stopped
from hardware.station import Station
from hardware.sweep.plan import Sweep, fit_sweep

ALLOWED_STEPS = 0.15  # two stepped captures of rough metal, half a step apart, differ by 0.09
LEVELS = (
    10  # bands of height, each judged alone, so that a wide face cannot hide a small pit's error
)
LEAST_SHARE = 0.25  # of the field must have a height both ways
LEAST_RELIEF_STEPS = 5  # a level face is sharp in a few frames, and says nothing of the others
STRAY_SHARE = 0.01  # of the pixels; at a cliff's edge, noise alone picks its top or its foot


def offered_sweep(station: Station, plan: ZPlan) -> Sweep:
    """Refuses on a real station that has not passed the check as it is now set."""
    if station.axis.stage.simulated and station.camera.simulated:
        return fit_sweep(station, plan)
    if check := passed_check(_conditions(station)):
        return fit_sweep(station, plan, check.speed_um_s)
    raise Refused(
        "This station has not passed the sweep check with this objective and frame size. "
        "Press Check sweep, or run metalfocus check --sweep; until then, capture in steps."
    )


def check_sweep(station: Station, sweep: Sweep, progress: Progress = silent) -> SweepCheck:
    """Capture the field both ways, compare the heights, and record the verdict."""
    step_um = sweep.plan.step_um
    swept = _heights(station, sweep.plan, sweep, part(progress, 0, 0.3))
    stepped = _heights(station, sweep.plan, None, part(progress, 0.3, 1))
    rms_um, worst_level_um = differences_um(stepped, swept, step_um)
    check = SweepCheck(
        _conditions(station),
        str(date.today()),
        sweep.speed_um_s,
        step_um,
        rms_um,
        worst_level_um,
        ALLOWED_STEPS * max(step_um, depth_of_field_um(station) / 2),
    )
    keep_sweep_check(check)
    return check


def differences_um(stepped: Result, swept: Result, step_um: float) -> tuple[float, float]:
    """The RMS over the pixels and the worst level's median, both without a common shift.

    Refuses a field that could not show a difference.
    """
    both = (stepped.confidence > 0) & (swept.confidence > 0)
    if both.mean() < LEAST_SHARE:
        raise Refused(
            f"Only {both.mean():.0%} of this field got a height both ways, too little to judge "
            "the sweep. Choose a field with more detail, and a range that holds all of it."
        )
    heights_um = stepped.height[both]
    span_um = np.quantile(heights_um, [STRAY_SHARE, 1 - STRAY_SHARE])
    if np.ptp(span_um) < LEAST_RELIEF_STEPS * step_um:
        raise Refused(
            f"This field is too level to judge the sweep. Choose one with a pit or a slope of at "
            f"least {LEAST_RELIEF_STEPS * step_um:g} µm."
        )
    apart_um = swept.height[both] - heights_um
    apart_um -= np.median(apart_um)
    squares = apart_um**2
    rms_um = np.sqrt(squares[squares <= np.quantile(squares, 1 - STRAY_SHARE)].mean())
    level = np.digitize(heights_um, np.linspace(span_um[0], span_um[1], LEVELS + 1)[1:-1])
    filled = np.flatnonzero(np.bincount(level) >= STRAY_SHARE * level.size)
    return float(rms_um), float(max(abs(np.median(apart_um[level == n])) for n in filled))


def _heights(station: Station, plan: ZPlan, sweep: Sweep | None, progress: Progress) -> Result:
    with tempfile.TemporaryDirectory(prefix="metalfocus-") as folder:
        request = CaptureRequest(plan, Path(folder), use_settings=False, sweep=sweep)
        captured = capture(
            station, request, lambda frame: progress((frame.number + 1) / len(plan), "Capturing")
        )
        if captured.outcome.error:
            raise captured.outcome.error
        if captured.outcome.ended is not Ending.COMPLETED or station.stop.is_set():
            raise Stopped
        return captured.fusion().result(Recipe(), silent)


def _conditions(station: Station) -> dict[str, Any]:
    setup, settings = station.axis.setup, station.camera.settings
    return conditions_of(station.name, setup, settings, station.objective)
