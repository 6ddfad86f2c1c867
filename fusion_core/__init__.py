"""Focus stacks in; sharp pictures and height maps out. docs/python.md is the reference."""

from fusion_core.errors import InputError, SaveError
from fusion_core.files.images import read_image, write_image
from fusion_core.files.results import read_result, write_result
from fusion_core.files.stacks import read_stack
from fusion_core.fusion import fuse
from fusion_core.model.calibration import Calibration
from fusion_core.model.progress import Cancelled
from fusion_core.model.region import Region
from fusion_core.model.result import Result
from fusion_core.model.stack import Stack

__all__ = [
    "Calibration",
    "Cancelled",
    "InputError",
    "Region",
    "Result",
    "SaveError",
    "Stack",
    "fuse",
    "read_image",
    "read_result",
    "read_stack",
    "write_image",
    "write_result",
]
