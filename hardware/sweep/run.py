"""The loop of a sweep. It reads the stage and fetches frames in turn, and saves in a thread."""

import math
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from hardware.axis import Reading
from hardware.camera import FrameStream, Stamped
from hardware.capture import Frame, Outcome, Saver, run_capture
from hardware.errors import DeviceError
from hardware.station import Station
from hardware.sweep.clock import CameraClock
from hardware.sweep.plan import Sweep
from hardware.sweep.track import Track
from hardware.waiting import pause

CLOCK_FRAMES = 6  # taken before the stage moves, to compare the clocks
FETCH_S = 0.003  # the wait for a frame between two readings of the stage
FRAMES_A_READING = 4  # at most, so that a backlog of frames never leaves the stage unwatched
READING_GAP_S = 0.05  # likewise for slow frames; well within the lead, which needs several readings
HOLD_S = 0.5  # a frame waits this long for its Z, since a line is least sure at its end
SILENCE_S = 1.0  # beyond two periods, before the camera counts as silent
WIDEST_GAP = 2.5  # steps: one dropped frame is left as a gap, and more are taken again
BACKLOG_BYTES = 400_000_000  # of frames that wait for the disk; about four seconds of GigE
TRIES = 3  # passes in a row that bring no frame


class _Interrupted(Exception):
    """The stage has to halt, and take the rest of the range in another pass."""


def sweep_frames(station: Station, sweep: Sweep, keep: Callable[[Frame], None]) -> Outcome:
    """Hand each frame to `keep`, on another thread, and leave the stage where the run ends."""

    def take(saver: Saver) -> None:
        with station.camera.free_run(1 / sweep.period_s) as stream:
            _Run(station, sweep, stream, saver).take_all()

    return run_capture(take, keep)


class _Run:
    def __init__(self, station: Station, sweep: Sweep, stream: FrameStream, saver: Saver) -> None:
        self._station, self._sweep, self._stream, self._saver = station, sweep, stream, saver
        self._step_um = sweep.plan.step_um
        self._bottom_um, self._end_um = sweep.plan.positions_um[-1], sweep.end_um
        self._next_um = sweep.plan.top_um  # where the next frame is due
        self._silence_s = SILENCE_S + 2 * sweep.period_s
        self._half_exposure_s = station.camera.settings.exposure_s / 2
        # From the middle of an exposure to the frame's arrival. Its error shifts all Z alike.
        self._delay_s = self._half_exposure_s + stream.readout_s
        self._clock = CameraClock([self._await() for _ in range(CLOCK_FRAMES)], sweep.period_s)
        self._held: deque[tuple[float, np.ndarray]] = deque()  # each with its exposure's middle

    @property
    def _is_done(self) -> bool:
        return self._next_um < self._bottom_um - self._step_um / 2

    def take_all(self) -> None:
        fruitless = 0
        while not self._is_done:
            if fruitless == TRIES:
                raise DeviceError(
                    f"The sweep got no frame at Z = {self._next_um:.0f} µm in {TRIES} tries; check "
                    "the camera's cable and close other programs, or capture in steps."
                )
            self._saver.wait()
            before_um = self._next_um
            with suppress(_Interrupted):
                self._pass()
            fruitless = fruitless + 1 if self._next_um == before_um else 0

    def _await(self) -> Stamped:
        deadline = time.perf_counter() + self._silence_s
        while True:
            pause(0, self._station.stop)
            is_late = time.perf_counter() > deadline  # before asking, since a busy PC may stall
            if frame := self._stream.fetch(FETCH_S):
                return frame
            if is_late:
                raise DeviceError("The camera sends no picture; check its cable and power.")

    def _pass(self) -> None:
        axis, sweep = self._station.axis, self._sweep
        start_um = min(self._next_um + sweep.lead_um, sweep.start_um)
        track = Track(sweep.speed_um_s, axis.stage.resolution_um)
        self._held.clear()
        try:
            with axis.run_steadily(start_um, self._end_um, sweep.speed_um_s) as read:
                self._stream.skip_waiting()
                self._follow(read, track, start_um)
        finally:  # also after Stop or a fault
            self._place(track, track.until_s)

    def _follow(self, read: Callable[[], Reading], track: Track, start_um: float) -> None:
        """Until the stage slows down, and every frame from before then has been fetched."""
        ramp_um = self._sweep.ramp_um
        heard_at, newest_s = time.perf_counter(), -math.inf
        while not self._is_done:
            reading = read()
            if reading.z_um < self._end_um + ramp_um:
                if newest_s > track.until_s:
                    return
            elif reading.z_um <= start_um - ramp_um:
                track.add(reading)
            for _ in range(FRAMES_A_READING):
                if not (frame := self._stream.fetch(FETCH_S)):
                    break
                heard_at = time.perf_counter()
                newest_s = self._clock.earliest_arrival_s(frame) - self._delay_s
                self._held.append((newest_s, frame.image))
                if heard_at - reading.asked_s > READING_GAP_S:
                    break
            has_gap = not self._place(track, track.until_s - HOLD_S)
            is_silent = reading.asked_s - heard_at > self._silence_s
            if has_gap or is_silent or self._saver.backlog_bytes() > BACKLOG_BYTES:
                raise _Interrupted

    def _place(self, track: Track, until_s: float) -> bool:
        """Save the frames that were exposed before this moment. False at too wide a gap."""
        plan = self._sweep.plan
        while self._held and self._held[0][0] + self._half_exposure_s <= until_s:
            moment_s, image = self._held[0]
            z_um = track.z_um(moment_s)
            steps_past = (self._next_um - z_um) / self._step_um
            if moment_s >= track.since_s and steps_past >= -0.5 and not self._is_done:
                if steps_past + 1 > WIDEST_GAP:
                    return False
                number = min(round((plan.top_um - z_um) / self._step_um), len(plan) - 1)
                self._saver.add(Frame(number, z_um, image))
                self._next_um = z_um - self._step_um
            self._held.popleft()
        return True
