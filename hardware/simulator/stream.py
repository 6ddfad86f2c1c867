"""A free-running sensor, with a clock of its own and a link that delays each frame."""

import math
import time
from collections.abc import Callable

import numpy as np

from hardware.camera import FrameStream, Stamped

FASTEST_RATE_HZ = 50.0  # two megapixels over gigabit Ethernet
CLOCK_AHEAD_S = 4321.0  # a camera counts from when it was switched on
CLOCK_DRIFT = 1e-4  # a cheap quartz
JITTER_S = 0.002  # the mean of the delay that the network adds to the readout


class SimulatedStream(FrameStream):
    """A frame waits until it is fetched, since a PC that draws slowly is no fault of a camera."""

    readout_s = 1 / FASTEST_RATE_HZ

    def __init__(
        self, rate_hz: float, exposure_s: float, picture_at: Callable[[float], np.ndarray]
    ) -> None:
        self._period_s = 1 / rate_hz / (1 + CLOCK_DRIFT)
        self._exposure_s, self._picture_at = exposure_s, picture_at
        self._began_s, self._count = time.perf_counter(), 0
        self._random = np.random.default_rng(0)

    def fetch(self, timeout_s: float) -> Stamped | None:
        opened_s = self._began_s + self._count * self._period_s
        due_s = opened_s + self._exposure_s + self.readout_s
        wait_s = due_s - time.perf_counter()
        time.sleep(min(max(wait_s, 0), timeout_s))
        if wait_s > timeout_s:
            return None
        self._count += 1
        return Stamped(
            self._picture_at(opened_s + self._exposure_s / 2),
            CLOCK_AHEAD_S + (opened_s - self._began_s) * (1 + CLOCK_DRIFT),
            due_s + self._random.exponential(JITTER_S),
        )

    def skip_waiting(self) -> None:
        self._count = math.ceil((time.perf_counter() - self._began_s) / self._period_s)
