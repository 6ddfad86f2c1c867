"""From the camera's time stamps to this computer's clock."""

import statistics
from collections import deque
from collections.abc import Sequence
from itertools import pairwise

from hardware.camera import Stamped
from hardware.errors import DeviceError

MOST_DRIFT = 2e-4  # between two quartz clocks, each good to 100 parts in a million
RECENT_FRAMES = 100  # enough for one of them to have been fetched as soon as it came
RATE_TOLERANCE = 0.05  # a camera rounds its frame rate to whole lines of the sensor
BEAT_TOLERANCE = 0.1  # of a period; a free-running sensor keeps time far better
LONGEST_BEAT = 10  # periods; over more, the period's own error would add up
EARLIEST_S = 0.1  # the first frames were hardly all fetched this late


class CameraClock:
    """The frame that arrived soonest after its stamp tells best how the two clocks differ.

    That difference may then change no faster than clocks drift. So a frame that is fetched late
    keeps its time, and an error in the first estimate shifts all frames alike.
    """

    def __init__(self, first: Sequence[Stamped], period_s: float) -> None:
        self._period_s = statistics.median_low(b.stamp_s - a.stamp_s for a, b in pairwise(first))
        if abs(self._period_s / period_s - 1) > RATE_TOLERANCE:
            raise _untrue(f"are {self._period_s * 1e3:.3g} ms apart, not {period_s * 1e3:.3g}")
        self._lags_s = deque((one.arrived_s - one.stamp_s for one in first), RECENT_FRAMES)
        self._offset_s, self._last_s = min(self._lags_s), first[-1].stamp_s

    def earliest_arrival_s(self, frame: Stamped) -> float:
        """When the frame would have come with nothing in its way. Give the frames in order."""
        elapsed_s, lag_s = frame.stamp_s - self._last_s, frame.arrived_s - frame.stamp_s
        beats = elapsed_s / self._period_s
        is_off_beat = beats < LONGEST_BEAT and abs(beats - max(round(beats), 1)) > BEAT_TOLERANCE
        if is_off_beat or lag_s < self._offset_s - EARLIEST_S:
            raise _untrue("jumped")
        self._lags_s.append(lag_s)
        drift_s = MOST_DRIFT * elapsed_s
        self._offset_s += min(max(min(self._lags_s) - self._offset_s, -drift_s), drift_s)
        self._last_s = frame.stamp_s
        return frame.stamp_s + self._offset_s


def _untrue(how: str) -> DeviceError:
    return DeviceError(f"The camera's time stamps {how}, so they give no Z; capture in steps.")
