"""Time the 3D view and the profiles in the window, as CPU time.

xvfb-run python -m tests.benchmarks.solid RESULT

The result is copied first. It must know which way its frames run.
"""

import os
import shutil
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

MOVES = 20


def measure(window, folder):
    from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
    from PySide6.QtTest import QTest

    from app.gui.pages.measure.page import MeasurePage
    from fusion_core.analysis.topography.profile import MAX_PROFILES, MAX_WIDTH_PX, ProfileLine

    page, ticks = window.page(MeasurePage), []
    canvas, left = page.workspace.solid.canvas, Qt.MouseButton.LeftButton

    def settle():
        for _ in range(2):  # one job may start another
            loop, poll = QEventLoop(), QTimer(interval=10)
            poll.timeout.connect(lambda: ticks.append(time.thread_time()))
            poll.timeout.connect(lambda loop=loop: is_busy() or loop.quit())
            poll.start()
            loop.exec()
            poll.stop()

    def is_busy():
        return any(worker.busy for worker in window.session.workers)

    def step(name, *acts):
        ticks[:], started = [time.thread_time()], time.process_time()
        for act in acts:
            act()
            settle()
        each_ms = (time.process_time() - started) / len(acts) * 1e3
        stall_ms = max(later - earlier for earlier, later in pairwise(ticks)) * 1e3
        print(f"| {name} | {each_ms:.0f} | {stall_ms:.0f} |")

    window.resize(1366, 768)
    window.session.failed.connect(print)
    window.session.open([folder])
    settle()
    window.tabs.setCurrentWidget(page)
    settle()
    print("| In the window | CPU, ms | Longest stall, ms |\n|---|---|---|")
    corner = tuple(side - 1 for side in page.state.measurement.height.shape)
    widest = (ProfileLine(((0, 0), corner), MAX_WIDTH_PX, (0, 1)),) * MAX_PROFILES
    step("The widest profile, corner to corner", lambda: page.state.mark(profiles=widest))
    step("Open the 3D view", page.workspace.in_3d.click)
    QTest.mousePress(canvas, left, pos=QPoint(10, 100))
    places = [QPoint(20 + 10 * move, 100) for move in range(MOVES)]
    step("A picture while turning", *(lambda at=at: QTest.mouseMove(canvas, at) for at in places))
    step("Let go", lambda: QTest.mouseRelease(canvas, left, pos=places[-1]))
    window.close()


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ["METALFOCUS_HOME"] = home
        folder = shutil.copytree(sys.argv[1], Path(home) / "result")
        from app.gui.shell.launch import run_window

        run_window(lambda window: measure(window, folder))


if __name__ == "__main__":
    main()
