"""GenTL producers: the makers' libraries (.cti) through which cameras are reached."""

import ctypes
import os
import sys
from pathlib import Path

TRIAL_STAMP = (
    "This is the Balluff (MATRIX VISION) producer. Without a licence, its newer releases stamp a "
    "trial notice into the picture after about 20 s. Watch the live view for a minute; if a notice "
    "appears, license it or install release 2.34.1."
)
_LOAD_WITH_ALTERED_SEARCH_PATH = 8  # Windows then looks beside the library, and on PATH


def find_producers() -> list[Path]:
    """Those that have been installed. None is loaded, so nothing goes out on the network."""
    folders = filter(None, os.environ.get("GENICAM_GENTL64_PATH", "").split(os.pathsep))
    return sorted({path for folder in folders for path in Path(folder).glob("*.[cC][tT][iI]")})


def load_library(producer: str) -> str:
    """Load it or raise OSError, and return the name under which GenICam will find it.

    Harvesters' own check would not look on PATH for the DLLs that a producer needs.
    """
    path = Path(producer).absolute()
    ctypes.CDLL(str(path), winmode=_LOAD_WITH_ALTERED_SEARCH_PATH)
    # GenICam garbles a folder such as Prüfung on Windows, where a loaded library needs no folder.
    return path.name if sys.platform == "win32" and not str(path).isascii() else str(path)


def may_stamp(producer: str) -> bool:
    return Path(producer).name.lower().startswith("mvgentl")


def is_simulator(producer: str) -> bool:
    return Path(producer).stem.lower() in ("tlsimu", "viky")
