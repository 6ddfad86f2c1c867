"""A report's sections in the subset of HTML that QTextDocument lays out."""

import html
from collections.abc import Iterable, Sequence
from itertools import batched

from app.report import layout
from app.report.layout import ACCENT, CAUTION, FAINT, INK, TINT
from app.report.sections import (
    Block,
    Facts,
    Grid,
    Headline,
    Image,
    Letterhead,
    Paragraph,
    Pictures,
    Section,
    Signature,
    printable,
)

# Everything is in pixels of 0.1 mm, since Qt would scale points by the screen's resolution.
PX_PER_MM = 10
HEADING_STATE = 1  # the `userState` of a heading's QTextBlock
FONTS = ("Segoe UI", "Helvetica Neue", "Noto Sans", "DejaVu Sans")
STYLE_SHEET = f"""
body {{ color: {INK}; font-size: 30px; }}
p {{ margin: 8px 0; }}
.heading {{ color: {ACCENT}; font-size: 39px; font-weight: 700; margin: 36px 0 12px 0; }}
.title {{ font-size: 56px; font-weight: 700; margin: 0 0 20px 0; }}
.lab {{ color: {ACCENT}; font-size: 44px; font-weight: 700; }}
.caution {{ color: {CAUTION}; }}
.aside {{ color: {FAINT}; font-size: 28px; }}
.fact {{ padding: 4px 20px 4px 0; }}
.name {{ color: {FAINT}; }}
.figure {{ background-color: {TINT}; padding: 18px 20px; }}
.value {{ font-size: 38px; font-weight: 700; }}
.number {{ white-space: nowrap; }}
.grid {{ font-size: 27px; }}
.cell {{ padding: 7px 10px; }}
"""
FULL_WIDTH = 'width="100%" cellspacing="0"'


class Markup:
    """`images` gathers the pictures, by the names under which the HTML refers to them."""

    def __init__(self) -> None:
        self.images: dict[str, Image] = {}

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
            case Letterhead():
                return self._letterhead(block)
            case Facts():
                return _facts(block)
            case Headline():
                return _headline(block)
            case Grid():
                return _grid(block)
            case Pictures():
                return self._pictures(block)
            case Signature():
                return _signature(block)

    def _letterhead(self, block: Letterhead) -> str:
        name = f'<span class="lab">{_escaped(block.name)}</span>'
        logo = block.logo and self._image(block.logo, *layout.fitted(block.logo, *layout.LOGO_MM))
        cells = [
            f'<td width="70%" style="padding-bottom: 50px">{name}{_caption(block.address)}</td>',
            f'<td width="30%" align="right">{logo or ""}</td>',
        ]
        return _table([cells], FULL_WIDTH)

    def _pictures(self, block: Pictures) -> str:
        cell_px = layout.WIDTH_MM * PX_PER_MM // block.per_row
        cells = [
            f'<td width="{cell_px}" style="padding-top: 15px">'
            f"{self._image(image, *layout.picture_mm(image, block.per_row))}"
            f"{_caption(image.caption)}</td>"
            for image in block.pictures
        ]
        return _table(batched(cells, block.per_row, strict=False), 'cellspacing="0"')

    def _image(self, image: Image, width_mm: float, height_mm: float) -> str:
        name = image.name  # Qt may keep a picture by its name, from one document to the next
        self.images[name] = image
        width, height = (max(round(mm * PX_PER_MM), 1) for mm in (width_mm, height_mm))
        return f'<img src="{name}" width="{width}" height="{height}">'


def _facts(block: Facts) -> str:
    name_percent, value_percent = layout.fact_percents(block)
    rows = [
        [
            f'<td class="fact name" width="{name_percent}%">{_escaped(name)}</td>'
            f'<td class="fact" width="{value_percent}%">{_escaped(value)}</td>'
            for name, value in facts
        ]
        for facts in layout.fact_rows(block)
    ]
    return _table(rows, FULL_WIDTH)


def _headline(block: Headline) -> str:
    cells = [
        f'<td class="figure"><span class="aside">{_escaped(title)}</span><br>'
        f'<span class="{"value" if isinstance(value, str) else "value number"}">'
        f"{_escaped(value)}</span></td>"
        for title, value in block.figures
    ]
    return _table(batched(cells, layout.FIGURES_PER_ROW, strict=False), FULL_WIDTH)


def _grid(block: Grid) -> str:
    """Qt repeats a `thead` on each page. Rows are striped, since it draws borders slowly."""
    places = [
        f'align="{"right" if numeric else "left"}" width="{percent:.2f}%"'
        for numeric, percent in zip(block.numeric, layout.column_percents(block), strict=True)
    ]

    def row(texts: Sequence[object], style: str, striped: bool = False) -> str:
        cells = (
            f'<td class="{style}" {place}>{_escaped(text)}</td>'
            for text, place in zip(texts, places, strict=True)
        )
        start = f'<tr bgcolor="{TINT}">' if striped else "<tr>"
        return f"{start}{''.join(cells)}</tr>"

    head = row(block.header, "cell name")
    body = "".join(row(texts, "cell", n % 2 == 0) for n, texts in enumerate(block.rows))
    return f'<table class="grid" {FULL_WIDTH}><thead>{head}</thead>{body}</table>'


def _signature(block: Signature) -> str:
    room = f'style="padding-top: {layout.SIGNING_MM * PX_PER_MM}px"'
    cells = [
        f"<td {room}>{layout.SIGNING_LINE}{_caption(caption)}</td>" for caption in block.captions
    ]
    return _table([cells], FULL_WIDTH)


def _caption(text: str) -> str:
    return f'<br><span class="aside">{_escaped(text)}</span>' if text else ""


def _table(rows: Iterable[Sequence[str]], attributes: str) -> str:
    body = "".join(f"<tr>{''.join(cells)}</tr>" for cells in rows)
    return f"<table {attributes}>{body}</table>"


def _escaped(text: object) -> str:
    """Never empty: after an empty cell, Qt drops the margin of the heading that follows."""
    return html.escape(printable(str(text))).replace("\n", "<br>") or "&nbsp;"
