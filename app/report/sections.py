"""A report as data: what it says, and nothing of how a format lays that out. All text is plain."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

from fusion_core.analysis.findings import Picture


class Style(StrEnum):
    PLAIN = auto()
    TITLE = auto()
    CAUTION = auto()
    ASIDE = auto()


@dataclass(frozen=True)
class Paragraph:
    text: str
    style: Style = Style.PLAIN


@dataclass(frozen=True)
class Facts:
    """Lists of names and values, side by side."""

    lists: Sequence[Sequence[tuple[str, str]]]
    long_names: bool = False  # whether the names need more room than the values


@dataclass(frozen=True)
class Headline:
    """The main figures, large."""

    figures: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Pictures:
    pictures: Sequence[Picture]
    per_row: int


@dataclass(frozen=True)
class Grid:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[bool]  # of each column


Block = Paragraph | Facts | Headline | Pictures | Grid


@dataclass(frozen=True)
class Section:
    heading: str  # empty for the report's head
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Report:
    title: str
    footer: str
    sections: Sequence[Section]
