"""A report as a Word file. Its text has styles, so that it can be edited like any other."""

import io
from collections.abc import Iterable, Sequence
from copy import deepcopy
from datetime import datetime
from itertools import batched

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.oxml.xmlchemy import BaseOxmlElement
from docx.shared import Mm, Pt, RGBColor
from docx.table import Table, _Cell
from docx.text.paragraph import Paragraph as WordParagraph

from app.report import layout
from app.report.layout import ACCENT, CAUTION, FAINT, INK, TINT
from app.report.sections import (
    Block,
    Facts,
    Grid,
    Head,
    Headline,
    Image,
    Letterhead,
    Paragraph,
    Pictures,
    Report,
    Signature,
    Style,
    printable,
)
from fusion_core.model.progress import Progress
from fusion_core.version import VERSION

FONT = "Calibri"
STYLES = {  # by name: points, colour, whether bold, and the points of space above and below
    "Normal": (9.5, INK, False, 2, 2),
    "Title": (18, INK, True, 0, 6),
    "Heading 1": (12, ACCENT, True, 10, 3),
    "Footer": (7.5, FAINT, False, 0, 0),
    "Lab": (14, ACCENT, True, 0, 0),
    "Caution": (9.5, CAUTION, False, 2, 2),
    "Aside": (8.5, FAINT, False, 2, 2),
    "Value": (11, INK, True, 0, 4),
    "Cell": (9, INK, False, 1, 1),
    "Name": (9, FAINT, False, 1, 1),
    "Signing": (9.5, INK, False, Mm(layout.SIGNING_MM).pt, 0),
}
PARAGRAPHS = {
    Style.PLAIN: "Normal",
    Style.TITLE: "Title",
    Style.CAUTION: "Caution",
    Style.ASIDE: "Aside",
}
MAX_UNBROKEN_ROWS = 25  # half a page: a longer table is split rather than leave so much blank
MAX_PROPERTY_LETTERS = 255  # Word's limit
PADDING_MM = 1


def content_of(report: Report, progress: Progress) -> bytes:
    document = _blank(report)
    for number, chapter in enumerate(report.chapters):
        progress(number / len(report.chapters), "Writing the report")
        first = len(document.paragraphs)
        for section in chapter.sections:
            if section.heading:
                _write(document.add_paragraph(), section.heading, "Heading 1")
            for block in section.blocks:
                _add(document, block)
        if number:
            document.paragraphs[first].paragraph_format.page_break_before = True
    content = io.BytesIO()
    document.save(content)
    return content.getvalue()


def _blank(report: Report) -> Document:
    document = docx.Document()
    about = document.core_properties
    about.title = printable(report.title)[:MAX_PROPERTY_LETTERS]
    about.author, about.comments = f"MetalFocus {VERSION}", ""
    about.created = about.modified = datetime.fromisoformat(report.issued)
    _add_styles(document)
    page = document.sections[0]
    page.page_width, page.page_height = map(Mm, layout.PAGE_MM)
    page.left_margin = page.right_margin = Mm(layout.LEFT_MM)
    page.top_margin = Mm(layout.TOP_MM)
    page.bottom_margin = Mm(layout.PAGE_MM[1] - layout.TOP_MM - layout.HEIGHT_MM)
    footer = page.footer.paragraphs[0]
    for words, field in ((f"{report.footer}\tPage ", "PAGE"), (" of ", "NUMPAGES")):
        footer.add_run(words)
        footer._p.append(_element("fldSimple", instr=field))
    return document


def _add_styles(document: Document) -> None:
    for name, (points, colour, bold, above, below) in STYLES.items():
        if name not in document.styles:
            document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style = document.styles[name]
        style.element._remove_rPr()  # the template's, whose theme font would outrank FONT
        style.font.name, style.font.size, style.font.bold = FONT, Pt(points), bold
        style.font.color.rgb = RGBColor.from_string(colour[1:])
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(above), Pt(below), 1
    tabs = document.styles["Footer"].paragraph_format.tab_stops
    tabs.clear_all()
    tabs.add_tab_stop(Mm(layout.WIDTH_MM), WD_TAB_ALIGNMENT.RIGHT)


def _add(document: Document, block: Block) -> None:
    match block:
        case Paragraph():
            paragraph = _write(document.add_paragraph(), block.text, PARAGRAPHS[block.style])
            paragraph.paragraph_format.keep_with_next = block.style == Style.PLAIN or None
        case Letterhead():
            _letterhead(document, block)
        case Facts():
            _facts(document, block)
        case Headline():
            _headline(document, block)
        case Grid():
            _grid(document, block)
        case Pictures():
            _pictures(document, block)
        case Signature():
            for cell, caption in _cells(document, block.captions, len(block.captions)):
                _write(cell.paragraphs[0], layout.SIGNING_LINE, "Signing")
                _write(cell.add_paragraph(), caption, "Aside")


def _letterhead(document: Document, block: Letterhead) -> None:
    words, logo = _table(document, 1, [70, 30]).rows[0].cells
    _write(words.paragraphs[0], block.name, "Lab")
    _write(words.add_paragraph(), f"{block.address}\n", "Aside")
    if block.logo:
        logo.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.RIGHT
        _draw(logo, block.logo, *layout.fitted(block.logo, *layout.LOGO_MM))


def _facts(document: Document, block: Facts) -> None:
    rows = list(layout.fact_rows(block))
    table = _table(document, len(rows), layout.fact_percents(block) * len(block.lists))
    for row, facts in zip(table.rows, rows, strict=True):
        for cells, (name, value) in zip(batched(row.cells, 2, strict=True), facts, strict=True):
            _write(cells[0].paragraphs[0], name, "Name")
            _write(cells[1].paragraphs[0], value, "Cell")


def _headline(document: Document, block: Headline) -> None:
    for figures in batched(block.figures, layout.FIGURES_PER_ROW, strict=False):
        grid = Grid([Head(title) for title, _ in figures], [[value for _, value in figures]])
        cells = _table(document, 1, layout.column_percents(grid)).rows[0].cells
        for cell, (title, value) in zip(cells, figures, strict=True):
            _shade(cell)
            _write(cell.paragraphs[0], title, "Aside")
            _write(cell.add_paragraph(), value, "Value")


def _grid(document: Document, block: Grid) -> None:
    texts: list[Sequence[object]] = [block.header, *block.rows[:MAX_UNBROKEN_ROWS]]
    table, numeric = _table(document, len(texts), layout.column_percents(block)), block.numeric
    for number, (row, values) in enumerate(zip(table.rows, texts, strict=True)):
        for cell, value, is_numeric in zip(row.cells, values, numeric, strict=True):
            paragraph = _write(cell.paragraphs[0], value, "Cell" if number else "Name")
            if is_numeric:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
            if number % 2:
                _shade(cell)
    table.rows[0]._tr.get_or_add_trPr().append(_element("tblHeader"))  # on every page
    for values in block.rows[MAX_UNBROKEN_ROWS:]:
        copy = deepcopy(table._tbl[-2])  # which has the right stripe; python-docx makes rows slowly
        for run, value in zip(list(copy.iter(qn("w:r"))), values, strict=True):
            run.text = printable(str(value))
        table._tbl.append(copy)


def _pictures(document: Document, block: Pictures) -> None:
    for cell, image in _cells(document, block.pictures, block.per_row):
        _draw(cell, image, *layout.picture_mm(image, block.per_row))
        if image.caption:
            _write(cell.add_paragraph(), image.caption, "Aside")


def _cells[Item](
    document: Document, items: Sequence[Item], per_row: int
) -> Iterable[tuple[_Cell, Item]]:
    """A table of equal cells, and the item that goes into each."""
    rows = list(batched(items, per_row, strict=False))
    table = _table(document, len(rows), [100 / per_row] * per_row, unbroken=False)
    return zip((cell for row in table.rows for cell in row.cells), items, strict=False)


def _table(
    document: Document, rows: int, percents: Sequence[float], unbroken: bool = True
) -> Table:
    """No row is split over pages, nor is a short table that is `unbroken`."""
    if document.element.body.xpath("./*[last() - 1][self::w:tbl]"):
        document.add_paragraph().paragraph_format.line_spacing = Pt(1)  # Word would join the two
    table = document.add_table(0, len(percents))
    table.autofit = False
    margins = _element("tblCellMar")
    margins.extend(
        _element(side, w=str(Mm(PADDING_MM).twips), type="dxa") for side in ("left", "right")
    )
    table._tbl.tblPr.insert_element_before(margins, "w:tblLook")
    for column, percent in zip(table.columns, percents, strict=True):
        column.width = Mm(layout.WIDTH_MM * percent / 100)
    for number in range(1, rows + 1):
        row = table.add_row()
        row._tr.get_or_add_trPr().append(_element("cantSplit"))
        if unbroken and number < rows <= MAX_UNBROKEN_ROWS:
            for cell in row.cells:
                cell.paragraphs[0].paragraph_format.keep_with_next = True
    return table


def _write(paragraph: WordParagraph, text: object, style: str) -> WordParagraph:
    paragraph.add_run(printable(str(text)))
    paragraph._p.style = style.replace(" ", "")  # its identifier; looking it up by name is slow
    return paragraph


def _draw(cell: _Cell, image: Image, width_mm: float, height_mm: float) -> None:
    run = cell.paragraphs[0].add_run()
    shape = run.add_picture(io.BytesIO(image.content), Mm(width_mm), Mm(height_mm))
    shape._inline.attrib.update({"distL": "0", "distR": "0"})  # LibreOffice would add a margin


def _shade(cell: _Cell) -> None:
    cell._tc.get_or_add_tcPr().append(_element("shd", val="clear", fill=TINT[1:]))


def _element(name: str, **attributes: str) -> BaseOxmlElement:
    """For what python-docx has no call."""
    return OxmlElement(f"w:{name}", {qn(f"w:{key}"): value for key, value in attributes.items()})
