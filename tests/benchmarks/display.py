"""CPU time from one step of a display slider to the redrawn window, on 25 megapixels.

xvfb-run python -m tests.benchmarks.display
"""

import os
import tempfile
import time
from pathlib import Path

import numpy as np

from fusion_core import fuse
from fusion_core.model.result import Result
from tests.support.stacks import rendered

SIDE = 5000


def large_result(colour):
    """A small fused pit, repeated."""
    small = fuse(rendered("pit").frames)
    maps = {name: each for name, each in vars(small).items() if isinstance(each, np.ndarray)}
    maps = {name: np.pad(each, (0, SIDE - len(each)), "wrap") for name, each in maps.items()}
    if colour:
        maps["image"] = np.dstack([maps["image"].astype(np.uint16) * 16] * 3)
    return Result(**vars(small) | maps)


def step_ms(window, slider):
    times = []
    for step in range(20, 170, 10):
        started = time.process_time()
        slider.setValue(step)
        window.repaint()
        times.append(time.process_time() - started)
    return f"{np.median(times) * 1e3:.0f}"


def measure(window, folder):
    from PySide6.QtTest import QTest

    from app.gui.pages.result.layers import Layer
    from app.gui.pages.result.page import ResultPage
    from app.jobs.documents import Document

    def choose(layer):
        page.layer_buttons[layer].click()
        while any(worker.busy for worker in window.session.workers):
            QTest.qWait(20)

    window.resize(1366, 768)
    page = window.page(ResultPage)
    form = page.display.form
    for name, colour in (("8-bit grey", False), ("16-bit colour", True)):
        window.session.show(Document.of(large_result(colour), folder, None))
        for zoom in ("Fit", "30 %", "100 %"):
            choose(Layer.PICTURE)
            page.display.zoom.textActivated.emit(zoom)
            times = [step_ms(window, part.slider) for part in (form.shadows, form.opacity)]
            choose(Layer.HEIGHT)
            times.append(step_ms(window, form.low.slider))
            form.reset.click()
            print(f"| {name}, {zoom} | {' | '.join(times)} |")
    window.close()


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ["METALFOCUS_HOME"] = home
        print("| ms a step | Shadows | Heights over picture | Colour range |\n|---|---|---|---|")
        from app.gui.shell.launch import run_window

        run_window(lambda window: measure(window, Path(home)))


if __name__ == "__main__":
    main()
