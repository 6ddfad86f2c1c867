"""Time the Specimens page on 5,000 results: 3,600 in 200 jobs, and 1,400 loose.

xvfb-run python -m tests.benchmarks.specimens
"""

import os
import shutil
import tempfile
from pathlib import Path

from app.gui.pages.capture.page import CapturePage
from app.gui.pages.specimens.page import SpecimensPage
from app.gui.shell.launch import run_window
from app.gui.state.pages import PageId
from app.jobs.pooling import measure_specimens
from app.settings.folders import captures_folder
from fusion_core.files.results import RECORD, write_result
from fusion_core.files.specimens import read_specimens, write_details
from fusion_core.model.specimen import JobDetails, SpecimenDetails
from tests.benchmarks.stalls import HEADER, Stopwatch
from tests.support.jobs import pitted

JOBS, SPECIMENS, FIELDS, LOOSE = 200, 6, 3, 1400


def make_results(model, root):
    """Each has a `result.json` of its own, and links to the other files of one measured result."""
    write_result(pitted(20, sample="MODEL"), model)
    measure_specimens(read_specimens([model]), "pits")
    record = (model / RECORD).read_text(encoding="utf-8")

    def add(folder, sample="MODEL"):
        shutil.copytree(model, folder, ignore=lambda *_: [RECORD], copy_function=os.link)
        (folder / RECORD).write_text(record.replace("MODEL", sample), encoding="utf-8")

    for job in range(JOBS):
        write_details(root / f"J{job}", JobDetails(f"27-{job:03}", f"Customer {job % 17}"))
        for specimen in range(SPECIMENS):
            folder = root / f"J{job}" / f"S{specimen}"
            write_details(folder, SpecimenDetails(folder.name, "316L", f"Aged {specimen} h"))
            for field in range(FIELDS):
                add(folder / f"Field {field + 1}")
    for number in range(LOOSE):
        add(root / f"loose {number}", f"weld{number}")


def measure(window):
    page, watch = window.page(SpecimensPage), Stopwatch(window)

    def search(text):
        return lambda: page.search.setText(text)

    def listed():
        return page.tree.topLevelItemCount() > 0

    window.resize(1366, 768)
    window.session.failed.connect(print)
    watch.pause(1)
    turn_to = window.session.page_wanted.emit
    watch.step("List 5,000 results", lambda: turn_to(PageId.SPECIMENS), listed)
    watch.wait(watch.idle)
    watch.step("List them again", page.state.reload)
    for text in ("e", "weld1399", "aged customer", "27-150"):
        watch.step(f"Search for `{text}`, and show the figures", search(text))
        assert page.state.chosen
    watch.step("Open New specimen", window.page(CapturePage).specimen.ask_for_new, listed)
    window.close()


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ["METALFOCUS_HOME"] = home
        make_results(Path(home, "model"), captures_folder())
        print(HEADER)
        run_window(measure)


if __name__ == "__main__":
    main()
