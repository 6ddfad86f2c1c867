"""Finding the focus and the range of a surface, by sweeps that stay within the safe range."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from hardware.acquisition.plan import ZPlan
from hardware.errors import Refused
from hardware.station import Station

UNKNOWN_DEPTH_OF_FIELD_UM = 2.0
TILES = 12  # along each side of the picture
PEAK_RATIO = 2.0  # a tile has come into focus if its best is this far above its usual

Watch = Callable[[float, np.ndarray], None]  # the share done, and the picture just taken


class Range(NamedTuple):
    top_um: float
    bottom_um: float
    cut_short: bool  # part of the surface seems to lie beyond the sweep


def tile_sharpness(image: np.ndarray) -> np.ndarray:
    """The contrast of fine detail in each tile, relative to the picture's brightness."""
    half = cv2.pyrDown(image).astype(np.float32)  # which also takes out most of the noise
    detail = cv2.Laplacian(half, cv2.CV_32F, ksize=3)
    energy = cv2.resize(detail * detail, (TILES, TILES), interpolation=cv2.INTER_AREA)
    return np.sqrt(energy).ravel() / max(cv2.mean(half)[0], 1)


def autofocus(station: Station, watch: Watch) -> None:
    """Go to where most of the picture is sharp."""
    z_um, sharpness = _search(station, 30, watch)
    best_um, depth_um = z_um[sharpness.sum(axis=1).argmax()], depth_of_field_um(station)
    z_um, sharpness = _sweep(station, best_um, 2 * depth_um, depth_um / 3, watch)
    station.axis.go_to(z_um[sharpness.sum(axis=1).argmax()])


def auto_range(station: Station, watch: Watch) -> Range:
    """Propose a top and a bottom that hold the whole surface, and return to the start."""
    start_um = station.axis.position_um
    z_um, sharpness = _search(station, 75, watch)
    station.axis.go_to(start_um)
    peaks = sharpness.argmax(axis=0)
    at_an_end = (peaks == 0) | (peaks == len(z_um) - 1)
    rising = sharpness.max(axis=0) > 1.2 * np.median(sharpness, axis=0)
    # A tile on a slope is sharp over a span of heights, and all of that span is wanted.
    floor, best = np.median(sharpness, axis=0), sharpness.max(axis=0)
    sharp = (sharpness > floor + 0.25 * (best - floor)) & _focused(sharpness)
    first, last = np.flatnonzero(sharp.any(axis=1))[[0, -1]]
    return Range(
        top_um=z_um[max(first - 1, 0)],
        bottom_um=z_um[min(last + 1, len(z_um) - 1)],
        cut_short=bool((at_an_end & rising).any()),
    )


def depth_of_field_um(station: Station) -> float:
    return station.objective.depth_of_field_um or UNKNOWN_DEPTH_OF_FIELD_UM


def _focused(sharpness: np.ndarray) -> np.ndarray:
    return sharpness.max(axis=0) > PEAK_RATIO * np.percentile(sharpness, 25, axis=0)


def _search(station: Station, depths: int, watch: Watch) -> tuple[list[float], np.ndarray]:
    """A coarse sweep, so many depths of field to either side, that found something sharp."""
    start_um, depth_um = station.axis.position_um, depth_of_field_um(station)
    station.axis.check(start_um)
    z_um, sharpness = _sweep(station, start_um, depths * depth_um, 1.5 * depth_um, watch)
    if not _focused(sharpness).any():
        station.axis.go_to(start_um)
        raise Refused(
            f"Nothing came into focus between {z_um[-1]:g} and {z_um[0]:g} µm; "
            "check the light, and jog nearer to the focus."
        )
    return z_um, sharpness


def _sweep(
    station: Station, middle_um: float, reach_um: float, step_um: float, watch: Watch
) -> tuple[list[float], np.ndarray]:
    """Each Z from the top down, and the sharpness of each tile there."""
    axis, grid_um = station.axis, station.axis.stage.resolution_um
    low, high = axis.automatic_range()
    reach_um = max(reach_um, grid_um)
    top_um = min(middle_um + reach_um, high) // grid_um * grid_um
    bottom_um = -(-max(middle_um - reach_um, low) // grid_um) * grid_um
    plan = ZPlan(top_um, bottom_um, step_um).for_motor(grid_um)
    heights, rows = [], []
    for z_um, image in axis.sweep(plan.positions_um, station.snap):
        heights.append(z_um)
        rows.append(tile_sharpness(image))
        watch(len(rows) / len(plan), image)
        if len(rows) > 8 and (np.max(rows, axis=0) > 3 * np.max(rows[-4:], axis=0)).all():
            break  # every tile is well past its focus, so go no nearer to the specimen
    return heights, np.array(rows)
