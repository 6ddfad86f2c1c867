"""A 100 µm stack in a sweep and in steps, in real time, on the emulated controllers.

python -m tests.benchmarks.sweep
"""

import tempfile
import time
from pathlib import Path

import numpy as np

from app.jobs.capturing import CaptureRequest, capture
from app.jobs.sweeping import differences_um
from fusion_core.model.progress import silent
from fusion_core.model.result import Recipe
from hardware.acquisition.plan import ZPlan
from hardware.station_file import StageSetup
from hardware.sweep.plan import fit_sweep
from tests.support.emulators import Az, Scx11
from tests.support.stations import sweeping_station

PLAN = ZPlan(0, -99, 1)
SHAPE = 480, 640  # small enough for a slow PC to draw the frames as fast as a camera takes them


def timed(station, sweep):
    """From the top of the range until the last frame is saved."""
    station.axis.go_to(PLAN.top_um)
    with tempfile.TemporaryDirectory() as folder:
        request = CaptureRequest(PLAN, Path(folder), use_settings=False, sweep=sweep)
        times = [time.perf_counter()]
        captured = capture(station, request, lambda _: times.append(time.perf_counter()))
        assert captured.outcome.ended == "completed", captured.cause
        return times[-1] - times[0], captured.fusion().result(Recipe(), silent)


def main():
    print("| Controller | Specimen | Steps, s | Sweep, s | Share | RMS, µm | Check: RMS | Level |")
    for kind, specimen in ((Scx11, "coupon"), (Az, "pit")):
        with (
            kind() as controller,
            sweeping_station(controller, specimen, SHAPE, settle_s=StageSetup.settle_s) as station,
        ):
            stepped_s, stepped = timed(station, None)
            swept_s, swept = timed(station, fit_sweep(station, PLAN))
        rms_um, level_um = differences_um(stepped, swept, PLAN.step_um)
        both = (stepped.confidence > 0) & (swept.confidence > 0)
        print(
            f"| {kind.__name__.upper()} | `{specimen}` | {stepped_s:.1f} | {swept_s:.1f} "
            f"| {swept_s / stepped_s:.2f} | {np.std((swept.height - stepped.height)[both]):.3f} "
            f"| {rms_um:.3f} | {level_um:.3f} |"
        )


if __name__ == "__main__":
    main()
