"""Time the report of six specimens of three fields each, in every format.

python -m tests.benchmarks.report WORK RESULT...

The fields are copies of the given results, in turn. Times are of whole processes.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from itertools import cycle
from pathlib import Path

from app.report.formats import FORMATS
from fusion_core.files.specimens import write_details
from fusion_core.model.specimen import JobDetails, SpecimenDetails

SPECIMENS, FIELDS = 6, 3


def make_job(job, results):
    write_details(job, JobDetails("J-1", "A customer"))
    sources = cycle(results)
    for number in range(1, SPECIMENS + 1):
        specimen = job / f"S{number}"
        write_details(specimen, SpecimenDetails(specimen.name, "316L", f"{24 * number} h"))
        for field in range(1, FIELDS + 1):
            shutil.copytree(next(sources), specimen / f"Field {field}", dirs_exist_ok=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("results", type=Path, nargs="+")
    args = parser.parse_args()
    job = args.work / "job"
    make_job(job, args.results)
    print("| Format | CPU, s | Wall, s |\n|---|---|---|")
    for suffix, each in FORMATS.items():
        path, before, started = args.work / f"report{suffix}", os.times(), time.perf_counter()
        command = [sys.executable, "-m", "app", "report", job, "-o", path]
        subprocess.run(command, check=True, capture_output=True)
        wall_s, cpu_s = time.perf_counter() - started, sum(os.times()[2:4]) - sum(before[2:4])
        print(f"| {each.title} | {cpu_s:.1f} | {wall_s:.1f} |")


if __name__ == "__main__":
    main()
