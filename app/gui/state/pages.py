"""What identifies a page, so that one can ask for another without importing it."""

from enum import Enum, auto


class PageId(Enum):
    CAPTURE = auto()
    RESULT = auto()
    COMPARE = auto()
    MEASURE = auto()
    SPECIMENS = auto()
