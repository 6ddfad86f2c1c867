"""What an analysis finds, as data. The page, the command, the exports and the report show it.

A `name` is an identifier for programs and files, and ends in its unit: `depth_um`. A `title` is
what people read. Units are those of `Field.units`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from fusion_core.analysis.geometry import Line, Point
from fusion_core.model.raster import Raster
from fusion_core.model.region import Region

# None and NaN stand for no value. An int is a count, and a tuple holds identifiers, such as flags.
Value = float | int | str | tuple[str, ...] | None
NOT_GIVEN = "not given"  # in `Findings.used`, for a setting that the report can leave out
CSV_DECIMALS = 3  # for a size in µm: nanometres, far below the error of any
TINTS = {
    "blue": (40, 220, 255),
    "yellow": (255, 215, 0),
    "purple": (200, 60, 255),
    "green": (40, 230, 70),
    "orange": (255, 110, 0),
    "navy": (20, 40, 255),
}


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    value: Value
    unit: str = ""
    lower_bound: bool = False
    uncertainty: float | None = None  # the half-width of its 95 % interval
    reason: str = ""  # why there is no value, and what to do; it is shown in the value's place
    group: str = ""  # the title of a list that it belongs in; with none, it is shown large
    share_in: str = ""  # of a percentage: the name of a JSON list that also has it, from 0 to 1
    # Whether it samples the specimen, so that more fields are taken until the mean is accurate.
    is_estimate: bool = False
    systematic: float | None = None  # the part of `uncertainty` that more fields leave; or else all
    # If it is a constant plus a factor times log2 of another figure: that one's name, and the
    # factor. Over several fields it then follows from that figure's mean.
    log2_of: tuple[str, float] | None = None


@dataclass(frozen=True, eq=False)
class Shape:
    """Lines to draw on the picture."""

    paths: Sequence[np.ndarray]  # each of (row, column) points; a loop inside a loop is a hole
    closed: bool = True
    label: str = ""
    label_at: Point | None = None  # by default, the first point

    @classmethod
    def of_box(cls, box: Region, label: str = "") -> Shape:
        top, left, bottom, right = np.subtract(box, 0.5)  # along the outer edges of its pixels
        corners = np.array([(top, left), (top, right), (bottom, right), (bottom, left)])
        return cls([corners], label=label)

    @property
    def label_place(self) -> Point:
        return self.label_at or (self.paths[0][0][0], self.paths[0][0][1])


@dataclass(frozen=True)
class Column:
    name: str
    title: str
    unit: str = ""
    decimals: int | None = None  # in a CSV file; by default, seven digits
    is_saved: bool = True  # or else the result folder's CSV, whose columns are fixed, lacks it
    # For cells that hold identifiers. One that has no title is for programs only.
    flag_titles: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Row:
    values: Sequence[Value]  # one a column; the first names the row
    lower_bounds: tuple[str, ...] = ()  # the names of the columns whose value is one
    shape: Shape | None = None  # the row and its shape select each other
    place: Point | None = None  # with one, the user can strike the row out: see `Task.is_struck`
    struck: bool = False
    crop: Region | None = None  # the pixels that a `Library` takes as an example of it


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    title: str
    columns: Sequence[Column]
    rows: Sequence[Row]
    note: str = ""  # such as why there is no row
    printed_rows: int | None = None  # the most that a report has room for

    @property
    def counted(self) -> list[Row]:
        """Only the window shows the rows that are struck out."""
        return [row for row in self.rows if not row.struck]


@dataclass(frozen=True, eq=False)
class Picture:
    image: np.ndarray  # 8 bits, grey or RGB
    caption: str = ""


@dataclass(frozen=True, eq=False)
class Gallery:
    title: str
    rows: Sequence[Sequence[Picture]]
    note: str = ""


class Mark(Enum):
    LINE = auto()  # NaN leaves a gap
    POINTS = auto()
    BARS = auto()  # `x` has their edges, so it is one longer than `y`


@dataclass(frozen=True, eq=False)
class Series:
    x: np.ndarray
    y: np.ndarray
    mark: Mark = Mark.LINE
    label: str = ""  # for the legend


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    x_title: str  # with its unit
    y_title: str
    series: Sequence[Series]
    note: str = ""


@dataclass(frozen=True, eq=False)
class Area:
    """Pixels that are tinted on the picture, such as those that the level rests on."""

    title: str  # a word or two, for a button
    mask: np.ndarray  # it covers the picture, and may be coarser
    # The titles of several areas, which `mask` then numbers from 1, in 8 bits. Each has its colour
    # of `TINTS`, and they are shown from the start.
    parts: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Findings:
    figures: Sequence[Figure] = ()
    tables: Sequence[Table] = ()  # the first is the one that is saved and exported as CSV
    shapes: Sequence[Shape] = ()  # besides those of the rows
    galleries: Sequence[Gallery] = ()
    charts: Sequence[Chart] = ()
    area: Area | None = None
    # What a reader must know before trusting the figures. A `Note` gives programs a code too.
    cautions: Sequence[str] = ()
    # What settings came to, in words, by the parameter's name: "0.42 µm" for an automatic size.
    used: Mapping[str, str] = field(default_factory=dict)
    processing: Mapping[str, str] = field(default_factory=dict)  # for the report, by title
    height: np.ndarray | Raster | None = None  # to show and take profiles of, not the result's
    profile_line: Line | None = None  # where the profile runs until the user moves it
    refusal: str = ""  # why the field cannot be measured
    wanted: str = ""  # the name of a `Pixels` parameter that would overcome the refusal

    @property
    def overlay(self) -> list[Shape]:
        """All that is drawn on the picture, but for what is struck out."""
        rows = (row for table in self.tables for row in table.counted)
        return [*self.shapes, *(row.shape for row in rows if row.shape)]
