from dataclasses import replace

import docx
import numpy as np
import openpyxl
import pytest
from pypdf import PdfReader

from app.report.blocks import photograph
from app.report.formats import FORMATS, write_report
from app.report.interval_chart import label_of
from app.report.sections import (
    Chapter,
    Facts,
    Grid,
    Head,
    Headline,
    Letterhead,
    Number,
    Paragraph,
    Pictures,
    Report,
    Section,
)
from tests.support.reports import text_of

pytestmark = pytest.mark.usefixtures("qapp")
ODD = [
    "=1+1",
    "{=A1}",
    "<b>x</b>&amp;",
    "<r>x</r>",
    "007",
    "http://a.b",
    "Образец",
    "a\0\x1b\udcffb",
]


def report_of(*blocks, names=("Report",)):
    chapters = [Chapter(name, [Section("Heading", blocks)]) for name in names]
    return Report("\0" + "Title" * 99, "Footer", "2027-01-09T12:00:00", chapters)


def everywhere(text):
    return (
        Letterhead(text, text, None),
        Paragraph(text),
        Facts([[("Name", text)]]),
        Headline([("Name", text)]),
        Grid([Head("Name"), Head("Depth")], [[text, Number("1.5", 1.5)]]),
    )


@pytest.mark.parametrize("suffix", FORMATS)
def test_users_text_stays_text(tmp_path, suffix):
    path = tmp_path / f"report{suffix}"
    write_report(path, report_of(*(block for text in ODD for block in everywhere(text))))
    written = text_of(path)
    assert [written.count(text) for text in (*ODD[:-1], "a���b")] == [6] * len(ODD)
    if suffix == ".xlsx":
        cells = [cell for row in openpyxl.load_workbook(path).active for cell in row]
        assert {cell.value for cell in cells if cell.data_type != "s"} == {None, 1.5}
        assert not any(cell.hyperlink for cell in cells)


def test_a_very_long_word_stays_on_the_page(tmp_path):
    write_report(tmp_path / "report.pdf", report_of(*everywhere("W" * 300)))
    texts = [page.extract_text() for page in PdfReader(tmp_path / "report.pdf").pages]
    assert "".join(texts).count("W") == 6 * 300
    assert max(len(word) for text in texts for word in text.split()) < 70


def test_each_chapter_has_its_own_picture(tmp_path):
    greys = [40, 120, 200]
    pictures = (Pictures([photograph(np.full((30, 40, 3), grey, np.uint8))], 2) for grey in greys)
    chapters = [Chapter("Field", [Section("", [each])]) for each in pictures]
    write_report(tmp_path / "report.pdf", replace(report_of(), chapters=chapters))
    found = [np.array(page.images[0].image) for page in PdfReader(tmp_path / "report.pdf").pages]
    assert [each.mean() for each in found] == pytest.approx(greys, abs=1)
    assert found[0].shape[:2] == (30, 40)


def test_a_chart_labels_each_specimen_legibly():
    assert [label_of(name, 2) for name in ("Prüfung?", "试样")] == ["Prüfung?", "Table row 2"]
    first, second = (label_of(f"{'Long ' * 30}{number}", 1) for number in (1, 2))
    assert first != second and len(first) < 25


def test_sheets_take_any_names_even_alike(tmp_path):
    names = ["Summary", "a/b:[c]", "a/b:[c]", "'", "试样" * 20 + ", Field 2"]
    write_report(tmp_path / "report.xlsx", report_of(Paragraph("Text"), names=names))
    sheets = openpyxl.load_workbook(tmp_path / "report.xlsx").sheetnames
    assert len(sheets) == len(names) and sheets[-1].endswith("试样, Field 2")


def test_word_keeps_a_short_table_together_and_repeats_a_long_one_s_header(tmp_path):
    grids = [Grid([Head("Name")], [[str(n)] for n in range(rows)]) for rows in (3, 40)]
    write_report(tmp_path / "report.docx", report_of(*grids))
    short, long = docx.Document(tmp_path / "report.docx").tables
    assert [table._tbl.xml.count("<w:keepNext/>") for table in (short, long)] == [3, 0]
    assert [cell.text for cell in long.columns[0].cells] == ["Name", *map(str, range(40))]
    assert "tblHeader" in long.rows[0]._tr.xml
