"""What the readers of Zeiss, Leica and Nikon files, and of video, share."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fusion_core.errors import InputError
from fusion_core.model.stack import Source


def cut_short(path: Path) -> InputError:
    return InputError(f"{path} is cut short: its end is missing. Copy or save it again.")


def check_length(path: Path, stated_bytes: int) -> None:
    if stated_bytes > path.stat().st_size:
        raise cut_short(path)


def only_line_scans(path: Path) -> InputError:
    return InputError(f"{path} holds only scans along a line, and no picture in X and Y.")


def missing_plane(name: str) -> Source:
    """It fails only when it is read, so that it can be left out."""

    def load() -> np.ndarray:
        raise InputError(
            f"{name} is not in the file; the recording may have been stopped early. "
            "Leave out the planes that are missing."
        )

    return Source(name, load)


def drive_moved(z_um: Sequence[float | None], step_um: float | None) -> bool:
    """Whether this drive made the stack. While a piezo makes it, the other one only jitters."""
    known = [z for z in z_um if z is not None]
    return len(known) == len(z_um) and float(np.ptp(known)) > (step_um or 0) / 2
