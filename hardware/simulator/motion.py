import math
from typing import NamedTuple


class Move(NamedTuple):
    """It speeds up evenly, runs, and slows down. A short one never reaches its speed."""

    started_s: float
    start: float
    end: float
    speed: float = math.inf
    ramp_s: float = 0.0  # from rest to that speed

    @property
    def ended_s(self) -> float:
        return self.started_s + sum(self._phases_s())

    def position_at(self, moment_s: float) -> float:
        if moment_s >= self.ended_s:
            return self.end
        if moment_s <= self.started_s:
            return self.start
        ramp_s, until_braking_s = self._phases_s()

        def sped_up(elapsed_s: float) -> float:
            """Seconds' worth of travel at the top speed. Braking is the same, taken away."""
            if elapsed_s <= 0:
                return 0.0
            return elapsed_s - ramp_s / 2 if elapsed_s >= ramp_s else elapsed_s**2 / (2 * ramp_s)

        elapsed_s = moment_s - self.started_s
        share = (sped_up(elapsed_s) - sped_up(elapsed_s - until_braking_s)) / until_braking_s
        return self.start + (self.end - self.start) * share

    def _phases_s(self) -> tuple[float, float]:
        """How long it speeds up, and how long it goes before it brakes."""
        at_speed_s = abs(self.end - self.start) / self.speed
        ramp_s = min(self.ramp_s, math.sqrt(at_speed_s * self.ramp_s))
        return ramp_s, max(at_speed_s, ramp_s)
