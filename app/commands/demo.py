import argparse
import os
import tempfile
from pathlib import Path

from app.commands.window import has_display, run_without_window


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--screenshot", type=Path, metavar="FILE", help="save a picture of the window, and exit"
    )


def run(args: argparse.Namespace) -> int:
    if not has_display():
        if not args.screenshot:
            return run_without_window([])
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from app.gui.shell.launch import check_libraries, run_window

    check_libraries()
    from app.gui.shell.demo import Demo

    # A home of its own has no station file, so the demo can only reach the simulator.
    with tempfile.TemporaryDirectory(prefix="metalfocus-demo-", ignore_cleanup_errors=True) as home:
        os.environ["METALFOCUS_HOME"] = home
        demo = Demo(args.screenshot)
        run_window(demo.begin)
    demo.finish()
    return 0
