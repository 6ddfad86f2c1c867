import numpy as np
import pytest
from pypdf import PdfReader
from PySide6.QtGui import QFontDatabase

from app.report.pdf import write_report
from fusion_core.analysis.pits.measurement import measure
from fusion_core.analysis.pits.settings import Choices
from fusion_core.model.progress import Cancelled
from fusion_core.model.region import Region
from fusion_core.render.crops import Crop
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


@pytest.fixture
def report(tmp_path, qapp):
    def write(measurement):
        write_report(tmp_path / "report.pdf", measurement, CROPS)
        pages = PdfReader(tmp_path / "report.pdf").pages
        return pages, " ".join(" ".join(page.extract_text() for page in pages).split())

    return write


def test_it_holds_the_record(report):
    result = result_of(TILTED - l_shape() - bowl(150, 250, 40, 12), simulated=True)
    found = measure(result, Choices(operator="Ærø", threshold=2))
    _, text = report(measure(result, found.toggling(found.pits[0])))
    for wanted in (
        *("Ærø", "20x", "Z step 0.5 µm", "Pits 1", "Struck out No. 1", "2.00 µm (set by hand)"),
        "Thin plate",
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
    fused, heights, crop = (np.array(i.image.convert("L")) for page in pages for i in page.images)
    zoom = fused.shape[1] / COLUMNS
    for picture in (fused, heights[: len(fused)]):
        assert bar_length_px(picture) / zoom * PIXEL_UM == pytest.approx(20, abs=0.2)
        assert picture[round(95 * zoom), round(120 * zoom)] < picture.mean() - 15
    assert bar_length_px(crop) / crop.shape[1] * 120 * PIXEL_UM == pytest.approx(10, abs=0.2)


def test_a_long_table_runs_on_with_its_header(report):
    many = sum(bowl(r, c, 10, 6) for r in range(15, 240, 30) for c in range(15, 360, 30))
    pages, text = report(measure(result_of(TILTED - many)))
    assert " 96 " in pages[2].extract_text().replace("\n", " ").replace("\t", " ")
    assert text.count("Diameter") == 3


def test_cancelling_keeps_the_earlier_report(tmp_path, qapp):
    def cancel(done, step):
        if done:
            raise Cancelled

    (tmp_path / "report.pdf").write_text("earlier")
    with pytest.raises(Cancelled):
        write_report(tmp_path / "report.pdf", measure(result_of(TILTED)), CROPS, cancel)
    assert (tmp_path / "report.pdf").read_text() == "earlier"
