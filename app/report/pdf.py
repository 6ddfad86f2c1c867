"""A report as A4 pages. Qt lays out the text, since it finds a font for every script."""

from collections import deque
from collections.abc import Iterator

from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSizeF, Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QFont,
    QImage,
    QPageSize,
    QPainter,
    QPdfWriter,
    QPen,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextFormat,
)

from app.lettering import start_qt
from app.report.layout import FAINT, HEIGHT_MM, LEFT_MM, RULE, TOP_MM, WIDTH_MM
from app.report.markup import FONTS, HEADING_STATE, PX_PER_MM, STYLE_SHEET, Markup
from app.report.sections import Chapter, Image, Report, printable
from fusion_core.model.progress import Progress
from fusion_core.version import VERSION

MM_PER_INCH = 25.4
BODY = QRectF(*(mm * PX_PER_MM for mm in (LEFT_MM, TOP_MM, WIDTH_MM, HEIGHT_MM)))
FOOTER = QRectF(BODY.left(), BODY.bottom() + 4 * PX_PER_MM, BODY.width(), 5 * PX_PER_MM)
FOOTER_LETTER_PX = 25  # 7 points
LAYOUT_SHARE = 0.2  # of the time
CLEARANCE_PX = 3  # a tall letter on the next page may reach so far up into this one
MAX_UNBROKEN = 0.6  # of a page: a longer section is split rather than leave so much blank
MIN_START = 0.1  # of a page: with less room, even a long section starts on the next

_LaidOut = tuple[QTextDocument, dict[str, Image]]  # and its pictures, by their names


def content_of(report: Report, progress: Progress) -> bytes:
    start_qt()
    chapters: deque[_LaidOut] = deque()
    for number, chapter in enumerate(report.chapters):
        progress(LAYOUT_SHARE * number / len(report.chapters), "Laying out the report")
        chapters.append(_laid_out(chapter))
    total = sum(document.pageCount() for document, _ in chapters)
    content = QBuffer()
    content.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(content)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF())
    writer.setResolution(round(PX_PER_MM * MM_PER_INCH))
    writer.setTitle(printable(report.title))
    writer.setCreator(f"MetalFocus {VERSION}")
    with QPainter(writer) as painter:
        for number, (document, page) in enumerate(_pages(chapters), 1):
            progress(LAYOUT_SHARE + (1 - LAYOUT_SHARE) * number / total, "Writing the report")
            if number > 1:
                writer.newPage()
            _draw_body(painter, document, page)
            _draw_footer(painter, report.footer, f"Page {number} of {total}")
    return bytes(content.data().data())


def _pages(chapters: deque[_LaidOut]) -> Iterator[tuple[QTextDocument, int]]:
    """Only the chapter that is being drawn has its pictures decoded."""
    while chapters:
        document, images = chapters.popleft()
        for name, image in images.items():
            picture = QImage.fromData(image.content)
            document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), picture)
        yield from ((document, page) for page in range(document.pageCount()))


def _laid_out(chapter: Chapter) -> _LaidOut:
    markup = Markup()
    text = markup.of(chapter.sections)
    document = QTextDocument(undoRedoEnabled=False, useDesignMetrics=True, documentMargin=0)
    document.setDefaultFont(QFont(FONTS))
    document.setDefaultStyleSheet(STYLE_SHEET)
    document.setPageSize(QSizeF(BODY.size()))
    document.documentLayout()  # made after the text, it would lay that out twice
    document.setHtml(text)
    for heading, last in list(_sections(document)):
        if _belongs_on_next_page(document, heading, last):
            style = heading.blockFormat()
            style.setPageBreakPolicy(QTextFormat.PageBreakFlag.PageBreak_AlwaysBefore)
            QTextCursor(heading).setBlockFormat(style)
            # Qt would move the tables after the break, but not the paragraphs between them.
            document.markContentsDirty(0, document.characterCount())
    return document, markup.images


def _sections(document: QTextDocument) -> Iterator[tuple[QTextBlock, QTextBlock]]:
    """Each heading, and the last block under it."""
    blocks = map(document.findBlockByNumber, range(document.blockCount()))
    headings = [block for block in blocks if block.userState() == HEADING_STATE]
    lasts = [*(heading.previous() for heading in headings[1:]), document.lastBlock()]
    return zip(headings, lasts, strict=False)


def _belongs_on_next_page(document: QTextDocument, heading: QTextBlock, last: QTextBlock) -> bool:
    """Qt by itself would leave a heading at the foot of a page, and split a short table."""
    layout = document.documentLayout()
    top = layout.blockBoundingRect(heading).top() / BODY.height()  # in pages
    bottom = layout.blockBoundingRect(last).bottom() / BODY.height()
    room = 1 - top % 1
    length = bottom - top
    return length > room and (length < MAX_UNBROKEN or room < MIN_START)


def _draw_body(painter: QPainter, document: QTextDocument, page: int) -> None:
    top = page * BODY.height()
    painter.save()
    painter.translate(BODY.left(), BODY.top() - top)
    document.drawContents(painter, QRectF(0, top, BODY.width(), BODY.height() - CLEARANCE_PX))
    painter.restore()


def _draw_footer(painter: QPainter, text: str, page: str) -> None:
    font = QFont(FONTS)
    font.setPixelSize(FOOTER_LETTER_PX)
    painter.setFont(font)
    painter.setPen(QPen(QColor(RULE), 2))
    painter.drawLine(FOOTER.topLeft(), FOOTER.topRight())
    painter.setPen(QColor(FAINT))
    middle = Qt.AlignmentFlag.AlignVCenter
    painter.drawText(FOOTER, middle | Qt.AlignmentFlag.AlignLeft, text)
    painter.drawText(FOOTER, middle | Qt.AlignmentFlag.AlignRight, page)
