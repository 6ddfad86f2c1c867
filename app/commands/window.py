import argparse
import os
import sys
from pathlib import Path

from app.commands.options import say
from app.settings.folders import captures_folder, new_folder
from fusion_core.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="a stack or a result")


def run(args: argparse.Namespace) -> int:
    for path in args.paths:
        if not path.exists():
            raise InputError(f"'{path}' is neither a command nor a file; see `metalfocus --help`.")
    if not has_display():
        return run_without_window(args.paths)
    from app.gui.shell.launch import run_window

    return run_window(lambda window: window.session.open_wanted.emit(args.paths))


def has_display() -> bool:
    names = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform in ("win32", "darwin") or any(os.environ.get(name) for name in names)


def run_without_window(paths: list[Path]) -> int:
    from app.cli import main

    what = "fusing" if paths else "running a simulated capture"
    say(f"There is no display, so MetalFocus is {what} without a window.")
    folder = new_folder(captures_folder(), paths[0].stem if paths else "simulated")
    return main(["fuse" if paths else "capture", *map(str, paths), "-o", str(folder)])
