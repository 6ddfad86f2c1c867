"""The sizes and colours that the formats share."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from app.report.sections import Fact, Facts, Grid, Image

INK, ACCENT, CAUTION = "#1b1f24", "#1668a8", "#9a4a00"
FAINT, RULE, TINT = "#5c6670", "#c9ced4", "#f1f3f5"

PAGE_MM = 210, 297  # A4
LEFT_MM, TOP_MM, WIDTH_MM, HEIGHT_MM = 18, 16, 174, 261  # the footer lies in the lower margin
GAP_MM = 3  # between pictures
MAX_PICTURE_ASPECT = 1.1  # height over a cell's width: room for a square map with its legend
MAX_PICTURE_MM = 95  # in height: a picture by itself is no taller than one of a pair
LOGO_MM = 50, 16  # the box that a logo is fitted into
SIGNING_MM = 12  # the room above a line to sign
SIGNING_LINE = "_" * 32  # a third of the page
FIGURES_PER_ROW = 5  # they fit the page, with an uncertainty for three of them
NAME_PERCENT, SHORT_NAME_PERCENT = 22, 15  # of the page: "Calibration changed", "Report date"
LONG_NAME_PERCENT = 28  # leaves room for "0.123 ± 0.012 µm" in half a page
MAX_TEXT_LETTERS = 24  # a column of longer texts wraps them
HEAD_LETTERS = 9  # a longer title may be wrapped
PADDING_LETTERS = 2


def picture_mm(image: Image, per_row: int) -> tuple[float, float]:
    """Its width and height on the page."""
    width = WIDTH_MM / per_row - (GAP_MM if per_row > 1 else 0)
    return fitted(image, width, min(MAX_PICTURE_ASPECT * width, MAX_PICTURE_MM))


def fitted(image: Image, width: float, height: float) -> tuple[float, float]:
    zoom = min(width / image.width_px, height / image.height_px)
    return zoom * image.width_px, zoom * image.height_px


def fact_percents(block: Facts) -> tuple[int, int]:
    """How much of the page's width each name takes, and each value."""
    name = NAME_PERCENT if len(block.lists) == 1 else SHORT_NAME_PERCENT
    if block.long_names:
        name = LONG_NAME_PERCENT
    return name, 100 // len(block.lists) - name


def fact_rows(block: Facts) -> Iterator[Sequence[Fact]]:
    return zip_longest(*block.lists, fillvalue=("", ""))


def column_percents(grid: Grid) -> list[float]:
    """By the longest line in each column, so that one long text cannot crowd out the numbers."""
    letters = []
    for head, column in zip(grid.header, grid.columns, strict=True):
        lines = [line for cell in column for line in str(cell).split("\n")]
        lines += [head.unit, *textwrap.wrap(head.title, HEAD_LETTERS, break_long_words=False)]
        letters.append(min(max(map(len, lines)), MAX_TEXT_LETTERS) + PADDING_LETTERS)
    return [100 * each / sum(letters) for each in letters]
