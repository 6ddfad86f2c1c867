"""Choosing the exposures. Glints and dark floors show only in focus, so the range is walked."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from app.jobs.hdr.response import (
    TOO_DARK,
    check_exposure_setting,
    highlights,
    measure_response,
    unclipped,
)
from app.settings.positions import remember_position
from fusion_core.imaging.hdr import HAND_OVER, Response, block_means
from fusion_core.imaging.pixels import luminance
from hardware.acquisition.auto_exposure import BRIGHTEST_SHARE, LONGEST_US
from hardware.acquisition.autofocus import depth_of_field_um
from hardware.acquisition.plan import ZPlan
from hardware.camera import Camera
from hardware.capture import own_exposure_restored
from hardware.errors import Refused
from hardware.station import Station

MOST_EXPOSURES = 3
_SPACING_DEPTHS = 2  # so that every glint is seen within a depth of field of its focus
_DARKEST_SHARE = 0.002  # of the picture: a floor 5 % of its width across
# A sensor spans little more than this from its noise to the hand-over, so no gap is left.
_WIDEST_STEP = 8
_LEAST_RATIO = 2  # a nearer exposure would add nothing


@dataclass(frozen=True)
class Bracket:
    exposures_us: tuple[float, ...]  # rising, as the camera takes them
    response: Response

    def __str__(self) -> str:
        *others, last = (f"{each / 1000:.3g}" for each in self.exposures_us)
        return f"exposures of {', '.join(others)} and {last} ms"


def choose_bracket(
    station: Station, plan: ZPlan, watch: Callable[[float, np.ndarray], None] | None = None
) -> Bracket:
    """Walk down the range. `watch` gets the share that is done, and the picture there."""
    camera, axis = station.camera, station.axis
    check_exposure_setting(camera)
    stride = max(round(_SPACING_DEPTHS * depth_of_field_um(station) / plan.step_um), 1)
    positions_um = plan.positions_um[::stride]
    remember_position(axis, plan.bottom_um, plan.top_um + axis.setup.backlash_um)
    try:
        with own_exposure_restored(camera):
            axis.go_to(plan.top_um)
            response = measure_response(camera, station.snap)
            brightest, darkest = 0.0, math.inf  # as light for each µs of exposure
            pictures = axis.step_through(positions_um, lambda: unclipped(camera, station.snap))
            for done, (_, (image, exposure_us)) in enumerate(pictures, 1):
                light = response.light(image)
                blocks = luminance(block_means(light))
                brightest = max(brightest, highlights(light) / exposure_us)
                darkest = min(darkest, float(np.quantile(blocks, _DARKEST_SHARE)) / exposure_us)
                if watch:
                    watch(done / len(positions_um), image)
            return Bracket(_exposures_us(camera, response, brightest, darkest), response)
    finally:
        remember_position(axis)


def _exposures_us(
    camera: Camera, response: Response, brightest: float, darkest: float
) -> tuple[float, ...]:
    """The shortest holds the glints, and the longest lifts the floors to half of the hand-over."""
    shortest_us = BRIGHTEST_SHARE**response.gamma / brightest
    needed = (HAND_OVER / 2) ** response.gamma / max(darkest * shortest_us, 1e-9)
    ratio = min(max(needed, 2 * _LEAST_RATIO), _WIDEST_STEP ** (MOST_EXPOSURES - 1))
    longest_us = min(shortest_us * ratio, LONGEST_US)
    count = 2 if longest_us <= _WIDEST_STEP * shortest_us else MOST_EXPOSURES
    taken: list[float] = []
    for wanted_us in np.geomspace(min(shortest_us, longest_us), longest_us, count).tolist():
        exposure_us = camera.set_exposure(wanted_us)
        if not taken or exposure_us >= _LEAST_RATIO * taken[-1]:
            taken.append(exposure_us)
    if len(taken) < 2:
        raise Refused(TOO_DARK)
    return tuple(taken)
