"""CPU time of a batch of many small stacks: at first, and again.

python -m tests.benchmarks.batch WORK [STACKS]
"""

import contextlib
import io
import sys
import time
from pathlib import Path

from app.cli import main
from fusion_core.files.images import write_image
from tests.support.stacks import rendered

SCALE = "--pixel-um", "0.275", "--step-um", "1", "--top-down"


def run(work, count):
    frames = rendered("pit", 128, 16).frames

    def add_stack(number):
        for k, frame in enumerate(frames):
            write_image(work / "day" / f"s{number}" / f"z{k}.png", frame)

    def timed(title, *options):
        started = time.process_time()
        with contextlib.redirect_stdout(io.StringIO()):
            main(["batch", str(work / "day"), "-o", str(work / "fused"), *SCALE, *options])
        print(f"{title}: {time.process_time() - started:.2f} s", flush=True)

    for number in range(count):
        add_stack(number)
    timed("At first")
    timed("Again")
    timed("Adding an analysis", "--analyse", "roughness")
    add_stack(count)
    timed("With one new stack", "--analyse", "roughness")


if __name__ == "__main__":
    run(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 100)
