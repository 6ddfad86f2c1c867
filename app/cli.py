"""The `metalfocus` command."""

import argparse
import atexit
import gc
import glob
import io
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

# Loading the libraries leaves no garbage, and looking for some would take a sixth of its time.
gc.disable()
from app.failures import explain, start_logging  # noqa: E402
from fusion_core.errors import InputError  # noqa: E402
from fusion_core.version import VERSION  # noqa: E402
from hardware.errors import Refused  # noqa: E402

gc.freeze()
gc.enable()

# Each is a module of app.commands, loaded only when it is called.
COMMANDS = {
    "demo": "watch a simulated capture and fusion in the window",
    "capture": "capture a Z stack and fuse it",
    "fuse": "fuse a stack into a sharp picture and a height map",
    "batch": "fuse many stacks in one go",
    "stitch": "join overlapping pictures, stacks or results into a mosaic",
    "compare": "compare methods on a stack: a figure and a table of metrics",
    "metrics": "score a fused picture against its sources",
    "measure": "find the pits in a result and write its report",
    "analyse": "run any analysis on results or pictures, and print its figures as JSON",
    "report": "report on results, specimens or jobs, as a PDF, Word or Excel file",
    "export": "write a result as PNG, X3P, OME-TIFF or CSV",
    "denoise": "denoise a picture by sparse-code shrinkage",
    "classify": "name surface defects from a library of examples",
    "check": "test the camera and the stage, and say what to fix",
    "calibrate": "find the station's noise, flatness or Z scale from results on a standard",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"metalfocus: {message}; see `{self.prog} --help`.\n")


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    if words and words[0] in COMMANDS:
        name = words.pop(0)
        parser = _Parser(prog=f"metalfocus {name}", description=COMMANDS[name])
    else:
        name, parser = "window", _top_parser()
    start_logging()
    atexit.register(gc.freeze)  # sweeping the libraries at exit takes a tenth of a small job
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows' default for a pipe cannot hold every name.
        # A path's bytes that are not UTF-8 become escapes, as on standard error and in JSON.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        command = import_module(f"app.commands.{name}")
        command.add_arguments(parser)
        return command.run(_expanded(parser.parse_args(words))) or 0
    except SystemExit as leaving:  # argparse's, after --help or a wrong call
        return int(leaving.code or 0)
    except KeyboardInterrupt:
        print("metalfocus: stopped.", file=sys.stderr)
        return 1
    except Exception as error:
        print(f"metalfocus: {explain(error)}", file=sys.stderr)
        return 2 if isinstance(error, InputError | Refused) else 1


def _expanded(args: argparse.Namespace) -> argparse.Namespace:
    """Windows' shells leave wildcards to the program."""

    def matches(path: Path) -> list[Path]:
        found = [] if path.exists() else sorted(glob.glob(str(path)))  # noqa: PTH207
        return [Path(name) for name in found] or [path]

    for name, value in vars(args).items():
        if isinstance(value, list) and all(isinstance(one, Path) for one in value):
            setattr(args, name, [match for path in value for match in matches(path)])
    return args


def _top_parser() -> _Parser:
    listing = "".join(f"\n  {name:11}{summary}" for name, summary in COMMANDS.items())
    parser = _Parser(
        prog="metalfocus",
        usage="metalfocus [PATH]\n       metalfocus COMMAND ...",
        description="Focus stacking, heights and pit depths. With no command, the window opens.",
        epilog=f"commands, each with its own --help:{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"MetalFocus {VERSION}")
    return parser
