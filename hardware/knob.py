"""The capture loop of a station with no motor: a person turns the focus knob."""

from collections.abc import Callable
from threading import Event

import numpy as np

from hardware.capture import Frame, Outcome, Saver, run_capture
from hardware.station import Station
from hardware.waiting import pause

MOST_FRAMES = 500  # three slow passes through a deep pit; a knob that is played with fills no disk
_MOST_WAITING_BYTES = 400_000_000  # a hand does not wait for the disk, so its frames do
_LOOK_S = 0.05  # Finish and Stop are heeded this soon


def take_while_turning(
    station: Station,
    is_new: Callable[[np.ndarray], bool],
    finish: Event,
    keep: Callable[[Frame], None],
) -> Outcome:
    """Hand each picture that `is_new` to `keep`, until `finish` is set or there are too many."""

    def take(saver: Saver) -> None:
        image: np.ndarray | None = station.snap()  # a live one may be older than Start
        count = 0
        while True:
            if image is not None and is_new(image):
                saver.add(Frame(count, station.z_um, image))
                count += 1
            if saver.backlog_bytes() > _MOST_WAITING_BYTES:
                saver.wait()
            if finish.is_set() or count == MOST_FRAMES:
                return
            pause(0, station.stop)
            image = station.camera.live(_LOOK_S)

    return run_capture(take, keep)
