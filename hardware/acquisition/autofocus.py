"""Finding the focus and the range of a surface, by sweeps that stay within the safe range."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from hardware.acquisition.plan import ZPlan, on_grid
from hardware.errors import Refused
from hardware.station import Station
from hardware.waiting import pause

UNKNOWN_DEPTH_OF_FIELD_UM = 2.0  # about that of a 20x objective, the usual one
# These lengths are in depths of field.
_FOCUS_REACH = 30  # to either side: 41 frames, for a specimen that was focused roughly by hand
_RANGE_REACH = 75  # 101 frames, which is about as long as the usual capture
_COARSE_STEP = 1.5  # the longest that still samples both lobes of contrast on bare metal
_FINE_STEP = 0.5  # gives heights to a few hundredths of a depth of field
_MARGIN = 4  # a focus curve reaches this far to either side, and a height needs all of it
_LEVEL_SPAN = 4  # heights within this span count as one level, which may be tilted


class Surface(NamedTuple):
    """What a sweep saw."""

    focus_um: np.ndarray  # the Z of true focus at evenly spread places, of those that have one
    above: bool  # whether part of it lies above the first frame
    below: bool  # or below the last


class FocusFinder(Protocol):
    """Judges the frames of one sweep, which come from the top down."""

    def add(self, z_um: float, image: np.ndarray) -> None: ...

    def is_past_focus(self, distance_um: float) -> bool:
        """Whether every part of the picture has been far past its focus for the last distance."""

    def surface(self, check_stop: Callable[[], None]) -> Surface:
        """Asked once, at the end. It calls `check_stop` often, which cancels by raising."""


NewFinder = Callable[[], FocusFinder]
Watch = Callable[[float, np.ndarray], None]  # the share done, and the picture just taken


class Range(NamedTuple):
    top_um: float
    bottom_um: float
    cut_short: bool  # part of the surface seems to lie beyond the sweep


def autofocus(station: Station, new_finder: NewFinder, watch: Watch) -> None:
    """Go to the level that holds most of the field."""
    span_um = _LEVEL_SPAN * depth_of_field_um(station)
    _, coarse = _search(station, _FOCUS_REACH, new_finder(), watch)
    level_um = _main_level(coarse.focus_um, span_um)
    _, fine = _sweep(station, level_um, _MARGIN, _FINE_STEP, new_finder(), watch)
    if fine.focus_um.size:  # else its curves are longer than this sweep, and the coarse level holds
        level_um = _main_level(fine.focus_um, span_um)
    station.axis.go_to(level_um)


def auto_range(station: Station, new_finder: NewFinder, watch: Watch) -> Range:
    """Propose a top and a bottom that hold the whole surface, and return to the start."""
    start_um, margin_um = station.axis.position_um, _MARGIN * depth_of_field_um(station)
    z_um, surface = _search(station, _RANGE_REACH, new_finder(), watch)
    station.axis.go_to(start_um)
    grid_um = station.axis.stage.resolution_um
    top_um = min(on_grid(float(surface.focus_um.max()) + margin_um, grid_um), z_um[0])
    bottom_um = max(on_grid(float(surface.focus_um.min()) - margin_um, grid_um), z_um[-1])
    return Range(
        top_um=z_um[0] if surface.above else top_um,
        bottom_um=z_um[-1] if surface.below else bottom_um,
        cut_short=surface.above or surface.below,
    )


def depth_of_field_um(station: Station) -> float:
    return station.objective.depth_of_field_um or UNKNOWN_DEPTH_OF_FIELD_UM


def _main_level(focus_um: np.ndarray, span_um: float) -> float:
    """The median of the most heights that fit within the span."""
    ordered = np.sort(focus_um)
    ends = np.searchsorted(ordered, ordered + span_um)
    first = np.argmax(ends - np.arange(len(ordered)))
    return float(np.median(ordered[first : ends[first]]))


def _search(
    station: Station, reach: float, finder: FocusFinder, watch: Watch
) -> tuple[list[float], Surface]:
    """A coarse sweep around the present position, that found something in focus."""
    start_um = station.axis.position_um
    station.axis.check(start_um)
    z_um, surface = _sweep(station, start_um, reach, _COARSE_STEP, finder, watch)
    if not surface.focus_um.size:
        station.axis.go_to(start_um)
        raise Refused(
            f"Nothing came into focus between {z_um[-1]:g} and {z_um[0]:g} µm; "
            "check the light, and jog nearer to the focus."
        )
    return z_um, surface


def _sweep(
    station: Station, middle_um: float, reach: float, step: float, finder: FocusFinder, watch: Watch
) -> tuple[list[float], Surface]:
    """Each Z from the top down, and what was seen. `reach` and `step` are in depths of field."""
    axis, grid_um = station.axis, station.axis.stage.resolution_um
    depth_um = depth_of_field_um(station)
    low, high = axis.automatic_range()
    reach_um = max(reach * depth_um, grid_um)
    top_um = min(middle_um + reach_um, high) // grid_um * grid_um
    bottom_um = -(-max(middle_um - reach_um, low) // grid_um) * grid_um
    plan = ZPlan(top_um, bottom_um, step * depth_um).for_motor(grid_um)
    visited_um = []
    for z_um, image in axis.step_through(plan.positions_um, station.snap):
        visited_um.append(z_um)
        finder.add(z_um, image)
        watch(len(visited_um) / len(plan), image)
        if finder.is_past_focus(_MARGIN * depth_um):
            break  # go no nearer to the specimen
    return visited_um, finder.surface(lambda: pause(0, station.stop))
