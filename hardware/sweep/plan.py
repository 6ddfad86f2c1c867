"""How fast a sweep runs, and how far beyond the range it reaches."""

import math
from dataclasses import dataclass

from hardware.acquisition.autofocus import depth_of_field_um
from hardware.acquisition.plan import MOST_FRAMES, ZPlan, on_grid
from hardware.errors import Refused
from hardware.station import Station

SMEAR = 0.25  # of the depth of field: the most that the focus may travel during one exposure
RAMP_S = 0.05  # of travel at full speed, at each end: twice what the drivers' ramps cover
LEAD_S = 0.25  # of steady travel at each end, so that even at 9600 baud readings enclose each frame
LEAD_STEPS = 5  # likewise in frames, for a slow sweep
SPEED_TOLERANCE = 0.1  # a controller rounds the speed; one that is further off does not obey it
SLOWEST_MOTOR_HZ = 10  # with fewer steps a second, a motor stands and jumps rather than runs


@dataclass(frozen=True)
class Sweep:
    plan: ZPlan
    speed_um_s: float
    ramp_um: float
    lead_um: float  # the run-up and the run-out, each with its ramp

    @property
    def period_s(self) -> float:
        return self.plan.step_um / self.speed_um_s

    @property
    def start_um(self) -> float:
        return round(self.plan.top_um + self.lead_um, 6)

    @property
    def end_um(self) -> float:
        return round(self.plan.positions_um[-1] - self.lead_um, 6)

    def __str__(self) -> str:
        return f"a sweep at {self.speed_um_s:g} µm/s from {self.start_um:g} to {self.end_um:g} µm"


def fit_sweep(station: Station, plan: ZPlan, fastest_um_s: float = math.inf) -> Sweep:
    """The fastest sweep that gives a sharp frame for each step. Refuses an unsafe one."""
    axis, grid_um = station.axis, station.axis.stage.resolution_um
    speed_um_s = _speed_um_s(station, plan.step_um, fastest_um_s)
    if len(plan) > (most := round(MOST_FRAMES * (1 - SPEED_TOLERANCE))):
        raise Refused(f"A sweep has at most {most} frames; choose a larger step.")
    ramp_um = RAMP_S * speed_um_s
    lead_um = on_grid(ramp_um + max(LEAD_S * speed_um_s, LEAD_STEPS * plan.step_um), grid_um)
    sweep = Sweep(plan, speed_um_s, ramp_um, lead_um)
    try:
        axis.check(sweep.start_um + axis.setup.backlash_um)
        axis.check(sweep.end_um)
    except Refused as refusal:
        raise Refused(
            f"A sweep needs {lead_um + axis.setup.backlash_um:g} µm above the top and {lead_um:g} "
            f"µm below the bottom. {refusal} Shorten the range, or capture in steps."
        ) from None
    return sweep


def _speed_um_s(station: Station, step_um: float, fastest_um_s: float) -> float:
    camera, stage = station.camera, station.axis.stage
    rate_hz, exposure_s = camera.fastest_rate_hz(), camera.settings.exposure_s
    if not (rate_hz and exposure_s):
        raise Refused(
            f"{camera.name} has no frame rate and exposure that can be set for a sweep with this "
            "stage; capture in steps."
        )
    speed_um_s = min(
        step_um * rate_hz,
        SMEAR * depth_of_field_um(station) / exposure_s,
        station.axis.setup.speed_um_s,
        stage.fastest_sweep_um_s,
        fastest_um_s,
    )
    # Whole motor steps a second: a controller takes those as they are, so that every frame is
    # exposed at the same point between two motor steps.
    motor_hz = math.floor(round(speed_um_s / stage.resolution_um, 6))
    if motor_hz < SLOWEST_MOTOR_HZ:
        raise Refused(
            f"This sweep could run at only {speed_um_s:.2g} µm/s, at which the motor does not "
            "run smoothly; shorten the exposure, or capture in steps."
        )
    return round(motor_hz * stage.resolution_um, 6)
