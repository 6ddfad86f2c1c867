"""GenTL producers: the makers' libraries (.cti) through which cameras are reached."""

import os
from pathlib import Path

TRIAL_STAMP = (
    "This is the Balluff (MATRIX VISION) producer. Without a licence, its newer releases stamp a "
    "trial notice into the picture after about 20 s. Watch the live view for a minute; if a notice "
    "appears, license it or install release 2.34.1."
)


def find_producers() -> list[Path]:
    """Those that have been installed. None is loaded, so nothing goes out on the network."""
    folders = filter(None, os.environ.get("GENICAM_GENTL64_PATH", "").split(os.pathsep))
    return sorted({path for folder in folders for path in Path(folder).glob("*.[cC][tT][iI]")})


def may_stamp(producer: str) -> bool:
    return Path(producer).name.lower().startswith("mvgentl")


def is_simulator(producer: str) -> bool:
    return Path(producer).stem.lower() in ("tlsimu", "viky")
