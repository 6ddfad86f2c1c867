"""How long the picture goes on changing after the motor has stopped."""

import math
import time

import cv2
import numpy as np

from hardware.acquisition.autofocus import depth_of_field_um
from hardware.acquisition.plan import on_grid
from hardware.errors import Refused
from hardware.station import Station

# In depths of field below the focus. Bare metal changes fastest in focus, and paint beside it.
PLACES = (0.0, 0.5, 1.0)
WATCH_S = 1.5  # the picture must be at rest for the second half of this
FEWEST_FRAMES = 12  # in that time; fewer would not show when it came to rest
SAMPLES = 200  # along a side of the picture; enough to know its noise to 1 %
# Differences between pictures are mean squares.
LEAST_CHANGE = 5  # times the noise's, for the move itself; less would hide what is left of it
AT_REST = 0.05**2  # of the move's: a twentieth of it is left
NOISE_SPREAD = 1.08  # noise alone stays below this, times its usual size
SAFETY = 1.5  # another specimen weighs more, and rings for longer


def measure_settling_s(station: Station) -> float:
    """Step down through the focus a few times, watch the picture, and return to the start."""
    axis = station.axis
    start_um, grid_um = axis.position_um, axis.stage.resolution_um
    step_um = max(on_grid(depth_of_field_um(station), grid_um), grid_um)
    times_s = []
    for place in PLACES:
        z_um = start_um - on_grid(place * step_um, grid_um)
        axis.go_to(z_um + step_um)
        before = _watch(station, WATCH_S / 2)[-1][1]
        axis.go_to(z_um, settle=False)
        times_s.append(_at_rest_after_s(before, _watch(station, WATCH_S)))
    axis.go_to(start_um)
    rest_s = max((time_s for time_s in times_s if time_s is not None), default=None)
    if rest_s is None:
        raise Refused(
            "A step in Z changes this picture hardly more than noise or shaking does; focus on "
            "fine detail, with a bright picture and a still table."
        )
    if rest_s > WATCH_S / 2:
        raise Refused(
            f"The picture still changes {rest_s:.1f} s after a move; look for a loose specimen, "
            "a slipping drive or a shaking table."
        )
    return max(math.ceil(SAFETY * rest_s * 100), 1) / 100


def _watch(station: Station, seconds: float) -> list[tuple[float, np.ndarray]]:
    """Pictures, each with the time at which it was asked for."""
    began_s, seen = time.perf_counter(), list[tuple[float, np.ndarray]]()
    while not seen or seen[-1][0] < seconds:
        seen.append((time.perf_counter() - began_s, _sampled(station.snap())))
    return seen


def _sampled(image: np.ndarray) -> np.ndarray:
    """As a share of its brightness, so that a flickering lamp is no movement."""
    half = cv2.pyrDown(image.astype(np.float32))
    stride = max(min(half.shape[:2]) // SAMPLES, 1)
    samples = half[::stride, ::stride]
    return samples / max(samples.mean(), 1)


def _at_rest_after_s(before: np.ndarray, seen: list[tuple[float, np.ndarray]]) -> float | None:
    """None if the move hardly showed in the picture."""
    if len(seen) < FEWEST_FRAMES:
        raise Refused("The camera is too slow to watch the stage settle; shorten the exposure.")
    final = seen[-1][1]
    changes = np.array([np.mean((samples - final) ** 2) for _, samples in seen[:-1]])
    noise, move = np.median(changes[-3:]), np.mean((before - final) ** 2)
    if move <= LEAST_CHANGE * noise:
        return None
    unsettled = np.flatnonzero(changes > NOISE_SPREAD * noise + AT_REST * move)
    return seen[int(unsettled[-1]) + 1][0] if unsettled.size else 0.0
