"""Focus stacks in; sharp pictures and height maps out."""

from fusion_core.errors import InputError
from fusion_core.files.stacks import read_stack
from fusion_core.fusion import fuse

__all__ = ["InputError", "fuse", "read_stack"]
