"""A report as an Excel workbook: a sheet for each chapter, with numbers as numbers."""

import io
import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache
from itertools import batched
from typing import Any

from xlsxwriter import Workbook

from app.report import layout
from app.report.layout import ACCENT, CAUTION, FAINT, TINT
from app.report.sections import (
    Block,
    Cell,
    Chapter,
    Fact,
    Facts,
    Grid,
    Headline,
    Image,
    Letterhead,
    Number,
    Paragraph,
    Pictures,
    Report,
    Signature,
    Style,
    printable,
)
from app.text.figures import NO_VALUE
from fusion_core.errors import InputError
from fusion_core.model.progress import Progress
from fusion_core.model.units import rounded_down
from fusion_core.version import VERSION

LOOKS: dict[str, dict[str, Any]] = {
    Style.PLAIN: {},
    Style.TITLE: {"font_size": 18, "bold": True},
    Style.CAUTION: {"font_color": CAUTION},
    Style.ASIDE: {"font_color": FAINT},
    "heading": {"font_size": 13, "bold": True, "font_color": ACCENT},
    "remark": {"font_color": CAUTION, "text_wrap": False},  # it runs on into the empty cells
    "head": {"bold": True, "bg_color": TINT},
    "number head": {"bold": True, "bg_color": TINT, "align": "right"},
}
POINTS, LINE_POINTS, LINE_PX, LETTER_PX = 11, 15, 20, 7  # Excel's usual text, and its row
FIRST_PX, COLUMN_PX, COLUMNS = 190, 100, 9  # text runs across so many columns
WIDTH_PX = FIRST_PX + (COLUMNS - 1) * COLUMN_PX
PX_PER_MM = WIDTH_PX / layout.WIDTH_MM
MAX_NAME_LETTERS, MAX_CELL_LETTERS, MAX_ROW_POINTS = 31, 32767, 409  # Excel's limits
WHOLE_FROM = 1e6  # such a number's text may be in a larger unit, whose decimals do not apply
A4 = 9  # Excel's number for that paper


def content_of(report: Report, progress: Progress) -> bytes:
    content = io.BytesIO()
    book = Workbook(content, {"in_memory": True})
    about = {"title": printable(report.title), "author": f"MetalFocus {VERSION}"}
    book.set_properties(about | {"created": datetime.fromisoformat(report.issued)})
    for number, chapter in enumerate(report.chapters):
        progress(number / len(report.chapters), "Writing the report")
        _Sheet(book, _sheet_name(number, chapter), report.footer).fill(chapter)
    book.close()
    return content.getvalue()


def _sheet_name(number: int, chapter: Chapter) -> str:
    """Numbered, since no two may be alike. Of a long name, the end tells the fields apart."""
    prefix = f"{number} " if number else ""
    name = re.sub(r"[][:*?/\\'\n\U00010000-\U0010ffff]", " ", printable(chapter.name))
    return prefix + name[len(prefix) - MAX_NAME_LETTERS :].strip()


class _Sheet:
    """Blocks go one below the other."""

    def __init__(self, book: Workbook, name: str, footer: str) -> None:
        self._sheet = sheet = book.add_worksheet(name)
        self._format = cache(lambda **look: book.add_format({"valign": "top", "indent": 1, **look}))
        self._row = 0
        sheet.hide_gridlines(2)
        sheet.set_column_pixels(0, 0, FIRST_PX)
        sheet.set_column_pixels(1, 3 * COLUMNS, COLUMN_PX)  # a table may be wider than the text
        sheet.set_paper(A4)
        sheet.fit_to_pages(1, 0)
        sheet.set_footer(f"&L&8{footer}&R&8Page &P of &N")

    def fill(self, chapter: Chapter) -> None:
        for section in chapter.sections:
            if section.heading:
                self._row += 1
                self._line(section.heading, "heading")
            for block in section.blocks:
                self._add(block)

    def _add(self, block: Block) -> None:
        match block:
            case Paragraph():
                self._line(block.text, block.style)
            case Letterhead():
                self._letterhead(block)
            case Facts():
                self._facts([fact for facts in block.lists for fact in facts])
            case Headline():
                self._facts(block.figures)
            case Grid():
                self._grid(block)
            case Pictures():
                self._pictures(block)
            case Signature():
                for caption in block.captions:
                    self._row += 1
                    self._facts([(caption, layout.SIGNING_LINE)])

    def _letterhead(self, block: Letterhead) -> None:
        if block.logo:
            self._row += self._draw(block.logo, 0, *layout.fitted(block.logo, *layout.LOGO_MM))
        for text, look in ((block.name, "heading"), (block.address, Style.ASIDE)):
            if text:
                self._line(text, look)
        self._row += 1

    def _facts(self, facts: Sequence[Fact]) -> None:
        for name, value in facts:
            name_points = self._text(0, name, Style.ASIDE)
            if isinstance(value, str):
                self._end_row(name_points, self._text(1, value, span=COLUMNS - 1))
                continue
            self._number(1, value.value, value)
            self._text(2, value.unit)
            if value.lower_bound:
                self._text(3, "lower bound", Style.CAUTION)
            elif value.half_width is not None:
                self._number(3, value.half_width, value, "± ")
                self._text(4, "95 % half-width", Style.ASIDE, span=2)
            self._end_row(name_points)

    def _grid(self, block: Grid) -> None:
        """Half-widths get a column of their own, and a last column names the bounds in words."""
        spread = [any(_half_width(cell) is not None for cell in each) for each in block.columns]
        heads = []
        for head, numeric, has_spread in zip(block.header, block.numeric, spread, strict=True):
            for title in (head.title, f"{head.title} ±")[: 1 + has_spread]:
                heads.append(
                    (f"{title}\n{head.unit}".strip(), "number head" if numeric else "head")
                )
        bounds = ["; ".join(_bound_titles(block, row)) for row in block.rows]
        if any(bounds):
            heads.append(("Lower bounds", "head"))
        self._end_row(*(self._text(column, *head) for column, head in enumerate(heads)))
        for row, bound_titles in zip(block.rows, bounds, strict=True):
            column, heights = 0, []
            for cell, has_spread in zip(row, spread, strict=True):
                if isinstance(cell, str):
                    heights.append(self._text(column, "" if cell == NO_VALUE else cell))
                else:
                    self._number(column, cell.value, cell)
                    if cell.half_width is not None:
                        self._number(column + 1, cell.half_width, cell, "± ")
                column += 1 + has_spread
            self._text(column, bound_titles, "remark")
            self._end_row(*heights)

    def _pictures(self, block: Pictures) -> None:
        for images in batched(block.pictures, block.per_row, strict=False):
            lefts = [number * WIDTH_PX // block.per_row for number in range(len(images))]
            self._row += max(
                self._draw(image, left, *layout.picture_mm(image, block.per_row))
                for image, left in zip(images, lefts, strict=True)
            )
            if captions := [image.caption for image in images if image.caption]:
                self._line("  |  ".join(captions), Style.ASIDE)

    def _draw(self, image: Image, left_px: int, width_mm: float, height_mm: float) -> int:
        """Gives the number of rows that it covers."""
        zoom = width_mm * PX_PER_MM / image.width_px
        place = {"x_offset": left_px, "y_offset": LINE_PX // 2, "x_scale": zoom, "y_scale": zoom}
        about = {"image_data": io.BytesIO(image.content), "description": printable(image.caption)}
        self._sheet.insert_image(self._row, 0, "picture", place | about)
        return math.ceil(height_mm * PX_PER_MM / LINE_PX) + 1

    def _line(self, text: str, look: str) -> None:
        self._end_row(self._text(0, text, look, span=COLUMNS))

    def _end_row(self, *points: float) -> None:
        """Excel fits no row to merged cells."""
        self._sheet.set_row(self._row, min(max([LINE_POINTS, *points]), MAX_ROW_POINTS))
        self._row += 1

    def _text(self, column: int, text: str, look: str = Style.PLAIN, span: int = 1) -> float:
        """Never taken for a formula, a number or a link. Gives the height that it needs."""
        if not (text := printable(text)).strip():
            return 0
        if len(text) > MAX_CELL_LETTERS:
            raise InputError(f"'{text[:20]}…' is longer than Excel's {MAX_CELL_LETTERS} letters.")
        style = self._format(**{"text_wrap": True, "align": "left", **LOOKS[look]})
        if span > 1:
            self._sheet.merge_range(self._row, column, self._row, column + span - 1, "", style)
        if text.startswith("<r>"):  # whole, XlsxWriter would take it for its own markup
            self._sheet.write_rich_string(self._row, column, "<", style, text[1:], style)
        else:
            self._sheet.write_string(self._row, column, text, style)
        size = LOOKS[look].get("font_size", POINTS) / POINTS
        width_px = span * COLUMN_PX + (0 if column else FIRST_PX - COLUMN_PX)
        letters = int(width_px / LETTER_PX / size)
        lines = sum(len(textwrap.wrap(line, letters)) or 1 for line in text.split("\n"))
        return lines * LINE_POINTS * size

    def _number(self, column: int, value: float, like: Number, sign: str = "") -> None:
        """It keeps all its digits, and shows those of the text of `like`."""
        fraction = re.search(r"\.(\d+)", like.text)
        decimals = len(fraction[1]) if fraction and abs(value) < WHOLE_FROM else 0
        if like.lower_bound:  # Excel would round it up, and so above the truth
            value, sign = rounded_down(value, decimals), "≥ "
        digits = f"0.{'0' * decimals}".rstrip(".")
        style = self._format(num_format=f'"{sign}"{digits}' if sign else digits, align="right")
        self._sheet.write_number(self._row, column, value, style)


def _half_width(cell: Cell) -> float | None:
    return cell.half_width if isinstance(cell, Number) else None


def _bound_titles(grid: Grid, row: Sequence[Cell]) -> Iterator[str]:
    for head, cell in zip(grid.header, row, strict=True):
        if isinstance(cell, Number) and cell.lower_bound:
            yield head.title
