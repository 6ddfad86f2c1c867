import numpy as np
import pytest
from pypdf import PdfReader
from PySide6.QtGui import QFontDatabase

from app.report.contents import MeasuredField, field_report
from app.report.cover import Cover
from app.report.formats import write_report
from app.report.sections import Chapter, Grid, Head, Paragraph, Report, Section
from fusion_core.analysis.choices import Choices
from fusion_core.analysis.contract import Field
from fusion_core.analysis.measurement import analyse
from fusion_core.model.annotations import Crop, Marks
from fusion_core.model.progress import Cancelled
from fusion_core.model.region import Region
from fusion_core.model.specimen import Specimen, SpecimenDetails
from tests.support.surfaces import (
    COLUMNS,
    PIXEL_UM,
    TILTED,
    bar_length_px,
    bowl,
    l_shape,
    result_of,
)

CROPS = [Crop("Edge", Region(0, 10, 90, 130))]


def measure(result, choices=None):
    found = analyse("pits", Field.of(result), choices)
    field = MeasuredField(result, found.choices, Marks(crops=CROPS), [found])
    return field_report(field, Specimen(SpecimenDetails(result.sample)), Cover())


def report_of(sections):
    return Report("Title", "Footer", "2027-01-09T12:00:00", [Chapter("Report", sections)])


@pytest.fixture
def report(tmp_path, qapp):
    def write(contents):
        write_report(tmp_path / "report.pdf", contents)
        pages = PdfReader(tmp_path / "report.pdf").pages
        return pages, " ".join(" ".join(page.extract_text() for page in pages).split())

    return write


def test_it_holds_the_record(report):
    result = result_of(TILTED - l_shape() - bowl(150, 250, 40, 12), simulated=True)
    choices = Choices(operator="Ærø").with_settings("pits", {"threshold_um": 2})
    _, text = report(measure(result, choices.toggling("pits", (150, 250))))
    for wanted in (
        *("Ærø", "20x", "Z step 0.5 µm", "Pits 1", "Struck out No. 1", "2.00 µm (set by hand)"),
        "adapts to each place",
        *("Median of 5 × 5", "undercuts cannot be seen", "no standard", "Simulated data"),
    ):
        assert wanted in text


@pytest.mark.parametrize("sample", ["=1+1", "<b>x", "../a:b", "Prüfung & Образец", "试样"])
def test_a_sample_s_name_is_plain_text(report, sample):
    if sample == "试样" and not QFontDatabase.families(
        QFontDatabase.WritingSystem.SimplifiedChinese
    ):
        pytest.skip("no Chinese font is installed")
    assert sample in report(measure(result_of(TILTED, sample=sample)))[1]


def test_each_picture_has_a_true_scale_bar_and_the_l_in_its_place(report):
    pages, _ = report(measure(result_of(TILTED - l_shape())))
    pictures = (np.array(each.image.convert("L")) for page in pages for each in page.images)
    fused, heights, *_, crop = pictures
    zoom = fused.shape[1] / COLUMNS
    for picture in (fused, heights[: len(fused)]):
        assert bar_length_px(picture) / zoom * PIXEL_UM == pytest.approx(20, abs=0.2)
        assert picture[round(95 * zoom), round(120 * zoom)] < picture.mean() - 15
    assert bar_length_px(crop) / crop.shape[1] * 120 * PIXEL_UM == pytest.approx(10, abs=0.2)


def test_a_long_table_runs_on_with_its_header(report):
    many = sum(bowl(r, c, 10, 6) for r in range(15, 240, 30) for c in range(15, 360, 30))
    pages, _ = report(measure(result_of(TILTED - many)))
    texts = [" ".join(page.extract_text().split()) for page in pages]
    headed = [each for each in texts if "Diameter" in each]
    assert len(headed) > 1 and " 96 " in headed[-1]


@pytest.mark.parametrize(("lines_before", "rows"), [(45, 20), (55, 100)], ids=["short", "long"])
def test_a_section_does_not_start_at_the_foot_of_a_page(report, lines_before, rows):
    before = Section("First", [Paragraph("Filler")] * lines_before)
    table = Section("Second", [Grid([Head("Header")], [["Cell"]] * rows)])
    pages, _ = report(report_of([before, table]))
    first, second = (page.extract_text() for page in pages[:2])
    assert first.count("Filler") == lines_before and "Second" not in first
    assert "Second" in second and "Cell" in second


def test_nothing_is_lost_or_repeated_where_pages_turn(report):
    sections = [
        Section(f"Heading-{n}.", [Grid([Head("Header")], [[f"Cell-{n}-{r}."] for r in range(n)])])
        for n in (25, 3, 2, 24, 4, 70, 1, 20)
    ]
    _, text = report(report_of(sections))
    wanted = [
        word for each in sections for word in (each.heading, *(r[0] for r in each.blocks[0].rows))
    ]
    assert [word for word in text.split() if word.endswith(".")] == wanted


def test_cancelling_keeps_the_earlier_report(tmp_path, qapp):
    def cancel(done, step):
        if done:
            raise Cancelled

    (tmp_path / "report.pdf").write_text("earlier")
    with pytest.raises(Cancelled):
        write_report(tmp_path / "report.pdf", measure(result_of(TILTED)), cancel)
    assert (tmp_path / "report.pdf").read_text() == "earlier"
