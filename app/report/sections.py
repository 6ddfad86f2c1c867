"""A report as data: what it says, and nothing of how a format lays that out. All text is plain."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

# What XML cannot hold, and no font draws. A name that was not UTF-8 has surrogates.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """With one kind of line break, and a replacement mark for each control character."""
    spaced = re.sub(r"\r\n?", "\n", text).replace("\t", " ")
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", spaced)


@dataclass(frozen=True)
class Number:
    """Pages show its text, and a workbook holds the rest."""

    text: str
    value: float
    unit: str = ""
    half_width: float | None = None  # of its 95 % interval
    lower_bound: bool = False

    def __str__(self) -> str:
        return self.text


Cell = str | Number
Fact = tuple[str, Cell]


@dataclass(frozen=True)
class Image:
    content: bytes  # a PNG or JPEG file
    width_px: int
    height_px: int
    caption: str = ""

    @property
    def name(self) -> str:
        """No other picture has it."""
        return hashlib.sha256(self.content).hexdigest()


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
class Letterhead:
    name: str
    address: str
    logo: Image | None


@dataclass(frozen=True)
class Facts:
    """Lists of names and values, side by side."""

    lists: Sequence[Sequence[Fact]]
    long_names: bool = False  # whether the names need more room than the values


@dataclass(frozen=True)
class Headline:
    """The main figures, large."""

    figures: Sequence[Fact]


@dataclass(frozen=True)
class Pictures:
    pictures: Sequence[Image]
    per_row: int


@dataclass(frozen=True)
class Head:
    """Of a column."""

    title: str
    unit: str = ""  # of its numbers' values
    unit_in_cells: bool = False  # whether each number's text names a unit of its own

    def __str__(self) -> str:
        return self.title if self.unit_in_cells else f"{self.title}\n{self.unit}".strip()


@dataclass(frozen=True)
class Grid:
    header: Sequence[Head]
    rows: Sequence[Sequence[Cell]]

    @property
    def columns(self) -> list[Sequence[Cell]]:
        return list(zip(*self.rows, strict=True))

    @property
    def numeric(self) -> list[bool]:
        """Of each column."""
        return [any(isinstance(cell, Number) for cell in column) for column in self.columns]


@dataclass(frozen=True)
class Signature:
    """Lines to write on, side by side."""

    captions: Sequence[str]


Block = Paragraph | Letterhead | Facts | Headline | Pictures | Grid | Signature


@dataclass(frozen=True)
class Section:
    heading: str  # empty for a chapter's head
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Chapter:
    """It starts a page, or has a sheet of its own."""

    name: str  # for the sheet
    sections: Sequence[Section]


@dataclass(frozen=True)
class Report:
    title: str
    footer: str
    issued: str  # the date and time, as in ISO 8601
    chapters: Sequence[Chapter]
