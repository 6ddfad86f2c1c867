"""Where the stage was at each moment of a steady run, from timed readings of its position."""

import math
from collections import deque

import numpy as np
from numpy.polynomial import Polynomial

from hardware.axis import Reading
from hardware.errors import DeviceError
from hardware.sweep.plan import SPEED_TOLERANCE

FEWEST_READINGS = 5  # two fix a line, and the rest test it
MOST_READINGS = 500  # these average out a motor step to a few per cent of it
SLOW_READING = 2  # times the usual error; such a reading confirms too little
SLACK = 2  # times a reading's own error, since the line has one too


class Track:
    """A line through the readings. One reading is only good to a motor step and a serial reply."""

    def __init__(self, speed_um_s: float, resolution_um: float) -> None:
        self._speed_um_s, self._resolution_um = speed_um_s, resolution_um
        self._readings: deque[tuple[float, float, float]] = deque(maxlen=MOST_READINGS)
        self._line = Polynomial([math.nan])
        # The stage is known to have kept to the line between these two moments.
        self.since_s, self.until_s = math.inf, -math.inf

    def add(self, reading: Reading) -> None:
        """Raises `DeviceError` if the stage has left the line, which then stays as it was."""
        moment_s = (reading.asked_s + reading.answered_s) / 2
        error_um = self._resolution_um / 2 + self._speed_um_s * (moment_s - reading.asked_s)
        self._readings.append((moment_s, reading.z_um, error_um))
        self.since_s = min(self.since_s, reading.answered_s)
        if len(self._readings) < FEWEST_READINGS:
            return
        moments_s, z_um, errors_um = np.array(self._readings).T
        line = Polynomial.fit(moments_s, z_um, 1, w=1 / errors_um)
        allowed_um = SLACK * errors_um
        expected_um = self._speed_um_s * (moment_s - moments_s[0])
        surplus_um = abs(z_um[0] - reading.z_um - expected_um) - allowed_um[0] - allowed_um[-1]
        is_straight = (np.abs(line(moments_s) - z_um) <= allowed_um).all()
        if not is_straight or surplus_um > SPEED_TOLERANCE * expected_um:
            raise DeviceError(
                f"The stage did not keep its speed near Z = {reading.z_um:g} µm; check that "
                "nothing is in its way, or capture in steps."
            )
        # A stall shows only once the stage has fallen behind by more than is allowed. So the
        # newest readings are not yet confirmed, and must not bend the line that gives Z.
        sure = moments_s <= moment_s - (allowed_um[-1] + error_um) / self._speed_um_s
        if error_um <= SLOW_READING * np.median(errors_um) and sure.sum() >= FEWEST_READINGS:
            self._line = Polynomial.fit(moments_s[sure], z_um[sure], 1, w=1 / errors_um[sure])
            self.until_s = float(moments_s[sure][-1])

    def z_um(self, moment_s: float) -> float:
        return round(float(self._line(moment_s)), 4)
