"""Time that passes only by sleeping, so that a timed run is the same on any machine."""

from hardware import axis, checked_axis, waiting
from hardware.acquisition import settling
from hardware.simulator import camera, stage, stream
from hardware.sweep import run
from tests.support import emulators


class Clock:
    def __init__(self, monkeypatch):
        self.now = 1000.0
        for module in (
            axis,
            checked_axis,
            waiting,
            camera,
            stage,
            stream,
            run,
            settling,
            emulators,
        ):
            monkeypatch.setattr(module, "time", self)

    def perf_counter(self):
        return self.now

    def sleep(self, seconds):
        self.now += max(seconds, 1e-6)
