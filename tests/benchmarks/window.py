"""Time the window on a stack: start, open, tune, and the longest stall on every page.

xvfb-run python -m tests.benchmarks.window FRAMES
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.stalls import HEADER, Stopwatch

START = """
import app, os
from app.gui.shell.launch import run_window
run_window(lambda window: (window.repaint(), os._exit(0)))
"""


def start_s():
    started = time.perf_counter()
    subprocess.run([sys.executable, "-c", START], check=True)
    return time.perf_counter() - started


def measure(window, frames):
    from app.gui.pages.result.layers import Layer
    from app.gui.pages.result.page import ResultPage
    from app.gui.state.pages import PageId
    from app.jobs.fusing import StackOptions
    from fusion_core.model.calibration import Calibration
    from fusion_core.model.result import Recipe

    session, page, watch = window.session, window.page(ResultPage), Stopwatch(window)
    step, pause = watch.step, watch.pause

    def previewed():
        return len(page.strip.previews) == len(session.crops)

    def compared():
        return not window.tabs.currentWidget().state.working

    def turn_to(title):
        session.page_wanted.emit(PageId[title.upper()])
        pause(0.2)  # a page starts its work a moment after it is shown

    def set_recipe(*recipe):
        return lambda: session.set_recipe(Recipe(*recipe))

    window.resize(1366, 768)
    session.failed.connect(print)
    pause(1)
    step(
        "Open and fuse", lambda: session.open([frames], StackOptions(Calibration(0.275, 1, False)))
    )
    step(
        "`surface`: new `noise_reduction` in the crops",
        set_recipe("surface", {"noise_reduction": 0.5}),
        previewed,
    )
    step("`surface`: new `reach` in the crops", set_recipe("surface", {"reach": 3}), previewed)
    step("Apply", session.apply)
    step("Height map", page.layer_buttons[Layer.HEIGHT].click)
    step("Source frame", lambda: page.source.slider.setValue(1))
    step("Measure page, until its work is done", lambda: turn_to("Measure"))
    step("Compare page filled", lambda: turn_to("Compare"), compared)
    step("Compare: differences", window.tabs.currentWidget().differences.click, compared)
    session.page_wanted.emit(PageId.RESULT)
    step("`sift-lrr` in the crops, after Compare", set_recipe("sift-lrr"), previewed)
    session.apply()
    pause(0.5)
    step("Cancel during `sift-lrr`", window.progress.cancel)
    window.close()


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ["METALFOCUS_HOME"] = home
        print(HEADER)
        print(f"| Start to a usable window | {sorted(start_s() for _ in range(3))[1]:.2f} | | |")
        from app.gui.shell.launch import run_window

        run_window(lambda window: measure(window, Path(sys.argv[1])))


if __name__ == "__main__":
    main()
