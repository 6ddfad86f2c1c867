"""The long jobs that the devices can be busy with."""

from enum import Enum, auto


class Task(Enum):
    CONNECTING = auto()
    FINDING_CAMERAS = auto()
    HOMING = auto()
    RETRACTING = auto()
    FOCUSING = auto()
    FINDING_RANGE = auto()
    CHOOSING_EXPOSURE = auto()
    TAKING_FLAT = auto()
    CAPTURING = auto()
    SETTLING = auto()
    DIAGNOSING = auto()
    CHECKING_SWEEP = auto()


_CAPTIONS = {
    Task.CONNECTING: "Connecting",
    Task.FINDING_CAMERAS: "Finding cameras",
    Task.HOMING: "Homing",
    Task.RETRACTING: "Retracting",
    Task.FOCUSING: "Focusing",
    Task.FINDING_RANGE: "Finding the range",
    Task.CHOOSING_EXPOSURE: "Choosing the exposure",
    Task.TAKING_FLAT: "Taking the flat field",
    Task.CAPTURING: "Capturing",
    Task.SETTLING: "Measuring the settling time",
    Task.DIAGNOSING: "Saving diagnostics",
    Task.CHECKING_SWEEP: "Checking the sweep",
}


def caption(task: Task | None, idle: str = "") -> str:
    return idle if task is None else _CAPTIONS[task]
