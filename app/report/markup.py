"""A report's sections in the subset of HTML that QTextDocument lays out."""

import html
from collections.abc import Iterable, Sequence
from itertools import zip_longest

import numpy as np

from app.report.sections import Block, Facts, Grid, Headline, Paragraph, Pictures, Section
from fusion_core.analysis.findings import Picture

# Everything is in pixels of 0.1 mm, since Qt would scale points by the screen's resolution.
PX_PER_MM = 10
GAP_PX = 3 * PX_PER_MM
MAX_PICTURE_ASPECT = 1.1  # height over a cell's width: room for a square map with its legend
MAX_PICTURE_PX = 95 * PX_PER_MM  # in height: a picture by itself is no taller than one of a pair
FIGURES_PER_ROW = 5  # they fit the page, with an uncertainty for three of them
NAME_PERCENT, SHORT_NAME_PERCENT = 22, 15  # of the page: "Calibration changed", "Report date"
LONG_NAME_PERCENT = 28  # leaves room for "0.123 ± 0.012 µm" in half a page
HEADING_STATE = 1  # the `userState` of a heading's QTextBlock
FONTS = ("Segoe UI", "Helvetica Neue", "Noto Sans", "DejaVu Sans")
FAINT, RULE, TINT = "#5c6670", "#c9ced4", "#f1f3f5"
STYLE_SHEET = f"""
body {{ color: #1b1f24; font-size: 30px; }}
p {{ margin: 8px 0; }}
.heading {{ color: #1668a8; font-size: 39px; font-weight: 700; margin: 36px 0 12px 0; }}
.title {{ font-size: 64px; font-weight: 700; margin: 0 0 20px 0; }}
.caution {{ color: #9a4a00; }}
.aside {{ color: {FAINT}; font-size: 28px; }}
.fact {{ padding: 4px 20px 4px 0; }}
.name {{ color: {FAINT}; }}
.figure {{ background-color: {TINT}; padding: 18px 20px; }}
.value {{ font-size: 38px; font-weight: 700; white-space: nowrap; }}
.grid {{ font-size: 28px; }}
.cell {{ padding: 7px 15px; }}
"""


class Markup:
    """`images` gathers the pictures, by the names under which the HTML refers to them."""

    def __init__(self, width_px: int) -> None:
        self.images: dict[str, np.ndarray] = {}
        self._width_px = width_px

    def of(self, sections: Iterable[Section]) -> str:
        parts = []
        for section in sections:
            if section.heading:
                # Qt gives an h2 its own size, whatever the style sheet says.
                marked = f'class="heading" style="-qt-user-state: {HEADING_STATE}"'
                parts.append(f"<p {marked}>{_escaped(section.heading)}</p>")
            parts += map(self._block, section.blocks)
        return f"<body>{''.join(parts)}</body>"

    def _block(self, block: Block) -> str:
        match block:
            case Paragraph():
                return f'<p class="{block.style}">{_escaped(block.text)}</p>'
            case Facts():
                return _facts(block)
            case Headline():
                return _headline(block)
            case Grid():
                return _grid(block)
            case Pictures():
                return self._pictures(block)

    def _pictures(self, block: Pictures) -> str:
        cell_px = self._width_px // block.per_row
        width_px = cell_px - GAP_PX if block.per_row > 1 else cell_px
        cells = [
            f'<td width="{cell_px}" style="padding-top: {GAP_PX // 2}px">'
            f"{self._picture(picture, width_px)}</td>"
            for picture in block.pictures
        ]
        return _table(_in_rows(cells, block.per_row), 'cellspacing="0"')

    def _picture(self, picture: Picture, width_px: int) -> str:
        name = f"picture{len(self.images)}"
        self.images[name] = picture.image
        rows, columns = picture.image.shape[:2]
        height_px = min(MAX_PICTURE_ASPECT * width_px, MAX_PICTURE_PX)
        zoom = min(width_px / columns, height_px / rows)
        image = f'<img src="{name}" width="{zoom * columns:.0f}" height="{zoom * rows:.0f}">'
        if not picture.caption:
            return image
        return f'{image}<br><span class="aside">{_escaped(picture.caption)}</span>'


def _facts(block: Facts) -> str:
    name_percent = NAME_PERCENT if len(block.lists) == 1 else SHORT_NAME_PERCENT
    if block.long_names:
        name_percent = LONG_NAME_PERCENT
    value_percent = 100 // len(block.lists) - name_percent
    rows = [
        [
            f'<td class="fact name" width="{name_percent}%">{_escaped(name)}</td>'
            f'<td class="fact" width="{value_percent}%">{_escaped(value)}</td>'
            for name, value in pairs
        ]
        for pairs in zip_longest(*block.lists, fillvalue=("", ""))
    ]
    return _table(rows, 'width="100%" cellspacing="0"')


def _headline(block: Headline) -> str:
    if not block.figures:
        return ""
    cells = [
        f'<td class="figure"><span class="aside">{_escaped(title)}</span><br>'
        f'<span class="value">{_escaped(value)}</span></td>'
        for title, value in block.figures
    ]
    return _table(_in_rows(cells, FIGURES_PER_ROW), 'width="100%" cellspacing="0"')


def _grid(block: Grid) -> str:
    """Qt repeats a `thead` on each page. Rows are striped, since it draws borders slowly."""
    sides = ["right" if numeric else "left" for numeric in block.numeric]

    def row(texts: Sequence[str], style: str, striped: bool = False) -> str:
        cells = (
            f'<td class="{style}" align="{side}">{_escaped(text)}</td>'
            for text, side in zip(texts, sides, strict=True)
        )
        start = f'<tr bgcolor="{TINT}">' if striped else "<tr>"
        return f"{start}{''.join(cells)}</tr>"

    head = row(block.header, "cell name")
    body = "".join(row(texts, "cell", n % 2 == 0) for n, texts in enumerate(block.rows))
    return f'<table class="grid" width="100%" cellspacing="0"><thead>{head}</thead>{body}</table>'


def _in_rows(cells: Sequence[str], per_row: int) -> list[Sequence[str]]:
    return [cells[first : first + per_row] for first in range(0, len(cells), per_row)]


def _table(rows: Iterable[Sequence[str]], attributes: str) -> str:
    body = "".join(f"<tr>{''.join(cells)}</tr>" for cells in rows)
    return f"<table {attributes}>{body}</table>"


def _escaped(text: str) -> str:
    return html.escape(text).replace("\n", "<br>")
