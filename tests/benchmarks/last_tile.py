"""From the last frame of a run's last tile to the mosaic on screen, and to the saved mosaic.

    metalfocus capture -o RUN --grid 5x5 --drop-frames
    xvfb-run -a python -m tests.benchmarks.last_tile RUN

The window takes that tile again, in a copy of the run, once it has caught up with the others.
"""

import os
import shutil
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from app.gui.shell.launch import run_window
from app.jobs.setting_up import with_simulated_xy
from app.jobs.tiles import running
from fusion_core.files.tile_runs import TILES, read_run, write_run


def clocks():
    return time.perf_counter(), time.process_time()


def measure(folder, main):
    from app.gui.pages.capture.page import CapturePage

    page, run, last_frame = main.page(CapturePage), read_run(folder), []
    capture = running._Runner._capture

    def timed_capture(runner, *tile_and_plan):
        for earlier in runner.fusing._queued:
            earlier.result()
        captured = capture(runner, *tile_and_plan)
        last_frame[:] = clocks()
        return captured

    def tell(what):
        wall_s, cpu_s = (now - then for now, then in zip(clocks(), last_frame, strict=True))
        print(f"{what}: {wall_s:.1f} s, {cpu_s:.1f} s of CPU", flush=True)

    def shown():
        main.repaint()
        tell("On screen")
        main.session.document_changed.disconnect(shown)

    def connect(_):
        page.devices.viewed.disconnect(connect)
        begin = partial(page.area.runs.begin, run, lambda: folder)
        page.devices.open(partial(with_simulated_xy, page.devices.state.description), begin)

    running._Runner._capture = timed_capture
    page.area.runs._fused.connect(lambda *_: last_frame and tell("Fused"))
    main.session.document_changed.connect(shown)
    page.area.runs.completed.connect(partial(tell, "Saved"))
    page.area.runs.completed.connect(main.close)
    page.devices.viewed.connect(connect)


def unfinished_copy(source, folder):
    shutil.copytree(source / TILES, folder / TILES, copy_function=os.link)
    run = read_run(folder)
    run.tiles[-1].taken = None
    write_run(folder, run)


if __name__ == "__main__":
    source = Path(sys.argv[1])
    with tempfile.TemporaryDirectory(dir=source.parent) as scratch:
        os.environ["METALFOCUS_HOME"] = scratch
        unfinished_copy(source, Path(scratch, "run"))
        run_window(partial(measure, Path(scratch, "run")))
