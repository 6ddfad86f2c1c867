"""Time what the window does, and the longest that it keeps its user waiting meanwhile."""

import time
from itertools import pairwise

import psutil
from PySide6.QtCore import QEventLoop, Qt, QTimer

HEADER = "| In the window | Seconds | Longest stall, ms | MB |\n|---|---|---|---|"


class Stopwatch:
    def __init__(self, window):
        self._window, self._ticks, self._megabytes = window, [], []
        clock = QTimer(window, interval=2, timerType=Qt.TimerType.PreciseTimer)
        clock.timeout.connect(lambda: self._ticks.append(time.perf_counter()))
        clock.start()

    def wait(self, done):
        loop, poll = QEventLoop(), QTimer(interval=5)
        process = psutil.Process()
        poll.timeout.connect(lambda: self._megabytes.append(process.memory_info().rss / 2**20))
        poll.timeout.connect(lambda: done() and loop.quit())
        poll.start()
        loop.exec()

    def idle(self):
        return not any(worker.busy for worker in self._window.session.workers)

    def pause(self, seconds):
        until = time.perf_counter() + seconds
        self.wait(lambda: time.perf_counter() > until)

    def step(self, name, act, done=None):
        """Print a row of the table."""
        self.pause(0.3)
        started = time.perf_counter()
        ticks, megabytes = self._ticks, self._megabytes = [started], []
        act()
        self.wait(done or self.idle)
        self._window.repaint()
        ticks.append(time.perf_counter())
        stall_ms = max(later - earlier for earlier, later in pairwise(ticks)) * 1e3
        print(f"| {name} | {ticks[-1] - started:.2f} | {stall_ms:.0f} | {max(megabytes):.0f} |")
