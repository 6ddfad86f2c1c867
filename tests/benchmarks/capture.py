"""Time the capture: on the real drivers, and in the window on the simulator.

    python -m tests.benchmarks.capture

With no display the window is drawn off screen; `xvfb-run` is nearer to a real one.
"""

import os
import statistics
import tempfile
import time
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from threading import Event

import psutil

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from app.commands.window import has_display
from app.gui.state.pages import PageId
from app.jobs.capturing import CaptureRequest, capture
from hardware.acquisition.plan import ZPlan
from hardware.station import open_camera
from hardware.station_file import StageSetup
from tests.support.emulators import CONTROLLERS, Motor
from tests.support.stations import confirmed_station
from tests.support.tlsimu import tlsimu

SIZE = {"width": 1472, "height": 1472}
PLAN = ZPlan(0, -99, 1)
LIVE_S = 4
CAPTURES = 20


def producer_s():
    """TLSimu's stand-in for an exposure: from the trigger to a buffer, with no driver between."""
    with closing(open_camera(tlsimu(**SIZE))) as camera:
        camera.snap(Event())
        trigger, times = camera.features.node("TriggerSoftware"), []
        for _ in range(50):
            time.sleep(0.013)
            started = time.perf_counter()
            trigger.execute()
            buffer = camera._acquirer.fetch(timeout=2)
            times.append(time.perf_counter() - started)
            buffer.queue()
    return statistics.median(times)


def frame_period_s(kind, folder, instant):
    """A whole frame, saved and previewed. An instant motor hides no exchange behind its move."""
    saved_at, settle_s = [], 0.0 if instant else StageSetup.settle_s
    with (
        kind(Motor(instant=instant)) as controller,
        confirmed_station(controller, tlsimu(**SIZE), settle_s=settle_s) as station,
    ):
        order = CaptureRequest(PLAN, Path(tempfile.mkdtemp(dir=folder)))
        captured = capture(station, order, lambda _: saved_at.append(time.perf_counter()), id)
    assert captured.outcome.frames == len(PLAN), captured.cause
    return (saved_at[-1] - saved_at[0]) / (len(PLAN) - 1)


def drivers(folder):
    exposure_s = producer_s()
    waits_s = StageSetup.settle_s + PLAN.step_um / StageSetup.speed_um_s
    rows = []
    for kind in CONTROLLERS:
        usual = frame_period_s(kind, folder, instant=False) - waits_s - exposure_s
        instant = frame_period_s(kind, folder, instant=True) - exposure_s
        rows.append(f"| {kind.__name__.upper()} | {usual * 1e3:.1f} | {instant * 1e3:.1f} |")
    print(f"\nSoftware time a frame in ms, beyond TLSimu's own {exposure_s * 1e3:.1f} ms:\n")
    print("| Controller | Default speed and settling | Instant move, no settling |\n|---|---|---|")
    print("\n".join(rows))


def window():
    from PySide6.QtCore import QEventLoop, Qt, QTimer
    from PySide6.QtWidgets import QApplication

    from app.gui.pages.capture.page import CapturePage
    from app.gui.shell.launch import run_window

    def spin(signal=None, seconds=120.0):
        loop = QEventLoop()
        QTimer.singleShot(round(seconds * 1000), loop, loop.quit)
        if signal:
            signal.connect(loop.quit)
        loop.exec()

    def measure(main):
        page, views, ticks, frames = main.page(CapturePage), [], [], []
        main.resize(1366, 768)
        spin(page.devices.viewed)
        page.devices.viewed.connect(lambda _: views.append(None))
        spin(seconds=LIVE_S)
        rate = len(views) / LIVE_S

        clock = QTimer(main, interval=2, timerType=Qt.TimerType.PreciseTimer)
        clock.timeout.connect(lambda: ticks.append(time.perf_counter()))
        clock.start()
        page.devices.progressed.connect(
            lambda *_: frames.append(time.perf_counter()), Qt.ConnectionType.DirectConnection
        )
        waits_s, megabytes = [], []
        for _ in range(CAPTURES):
            main.session.page_wanted.emit(PageId.CAPTURE)
            page.start()
            spin(main.session.document_changed)
            QApplication.processEvents()
            main.repaint()
            waits_s.append(time.perf_counter() - frames[-1])
            spin(seconds=1)
            megabytes.append(psutil.Process().memory_info().rss / 2**20)
        stall_s = max(later - earlier for earlier, later in pairwise(ticks))
        main.close()
        print(f"\n| In the window, {CAPTURES} captures of 1472 x 1472 | Measured |\n|---|---|")
        print(f"| Live view, frames a second | {rate:.1f} |")
        waits = f"{statistics.median(waits_s):.2f}, at most {max(waits_s):.2f}"
        print(f"| Last frame to result on screen, s | {waits} |")
        print(f"| Longest stall, ms | {stall_s * 1e3:.0f} |")
        print(f"| MB after every fifth | {', '.join(f'{mb:.0f}' for mb in megabytes[4::5])} |")

    run_window(measure)


def main():
    if not has_display():
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    with tempfile.TemporaryDirectory() as folder:
        os.environ["METALFOCUS_HOME"] = folder
        drivers(folder)
        window()


if __name__ == "__main__":
    main()
