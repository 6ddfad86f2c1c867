import io
import re
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from PIL import Image

from app.cli import main
from app.jobs import reporting
from app.report import formats
from app.settings.lab import Lab, load_lab, save_lab
from fusion_core.analysis.choices import Choices
from fusion_core.analysis.stored import save_choices
from fusion_core.files.annotations import write_marks
from fusion_core.files.results import read_result, write_result
from fusion_core.files.specimens import write_details
from fusion_core.model.annotations import Annotation, Crop, Marks, Tool
from fusion_core.model.calibration import Calibration
from fusion_core.model.region import Region
from fusion_core.model.retouch import Retouch
from fusion_core.model.specimen import JobDetails, SpecimenDetails
from tests.support.jobs import picture, specimen_of
from tests.support.reports import text_of
from tests.support.surfaces import PIXEL_UM, TILTED, bowl, result_of

pytestmark = pytest.mark.usefixtures("qapp")
STORED = Path(__file__).parents[2] / "stored"
AT_THE_BORDER = TILTED - bowl(150, 20, 60, 20)


def pitted(depth_um, **fields):
    return result_of(TILTED - bowl(120, 180, 50, depth_um), **fields)


def run(*words, to):
    return main(["report", *map(str, words), "-o", str(to)])


def report(*words, to):
    assert run(*words, to=to) == 0
    return text_of(to)


def rows_of(path):
    return [[c for c in row if c is not None] for row in openpyxl.load_workbook(path).active.values]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out" / "report.xlsx"


@pytest.fixture
def field(tmp_path):
    write_result(pitted(10), tmp_path / "field")
    return tmp_path / "field"


@pytest.fixture(scope="module")
def series(tmp_path_factory):
    """A job's report in each format, without its ending."""
    folder = tmp_path_factory.mktemp("series")
    job = folder / "job"
    write_details(job, JobDetails("J-17", "Acme"))
    stroke = Retouch(3, ((5, 5),), 4, 0)
    for name, results in {
        "Bare": [pitted(10), pitted(12, retouches=(stroke,))],
        "Coated": [result_of(AT_THE_BORDER, simulated=True), result_of(TILTED, Calibration())],
    }.items():
        write_details(job / name, SpecimenDetails(name, "316L", f"{name} for 72 h"))
        for number, result in enumerate(results, 1):
            write_result(result, job / name / f"Field {number}")
    before = sorted(job.rglob("*"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("METALFOCUS_HOME", str(folder / "home"))
        assert run(job, "--set", "lab=North Lab", to=folder / "series.pdf") == 0
        for suffix in (".docx", ".xlsx"):
            assert run(*folder.glob("issued/*"), to=folder / f"series{suffix}") == 0
    assert sorted(job.rglob("*")) == before
    return folder / "series"


@pytest.mark.parametrize("suffix", formats.FORMATS)
def test_a_series_opens_side_by_side_and_hides_nothing(series, suffix):
    text = text_of(series.with_suffix(suffix))
    order = ["North Lab", "J-17", "side by side", "Coated for 72 h", "Signature", "Bare, Field 1"]
    assert sorted(order, key=text.index) == order
    summary = text.partition("Signature")[0]
    for wanted in ("Acme", "Simulated data", "lower bound", "Picture retouched", "Station checks"):
        assert wanted in summary
    assert "Left out: Coated (Field 2). It needs the pixel size" in summary
    assert "Retouched picture" in text and "0.4 µm" in text
    assert not re.search(r"\w=\w|True|None\b(?! on record)|nan", text)
    assert suffix == ".xlsx" or "≥ 19." in summary


def test_a_workbook_has_means_intervals_and_bounds_as_numbers(series):
    book = openpyxl.load_workbook(series.with_suffix(".xlsx"))
    bare, coated = (next(r for r in book.active if r[0].value == n) for n in ("Bare", "Coated"))
    count, mean, half_width = (cell.value for cell in bare[1:4])
    assert (count, mean) == (2, pytest.approx(11, abs=0.15))
    assert half_width == pytest.approx(12.7, abs=0.7)  # Student's t for two fields 2 µm apart
    assert 19 < coated[2].value < 20 and coated[3].value is None
    assert coated[2].number_format == '"≥ "0.0' and coated[2].value == round(coated[2].value, 1)
    assert any(str(cell.value).startswith("Deepest; ") for cell in coated)


def test_an_issued_report_is_the_same_after_everything_has_changed(field, out, tmp_path):
    Image.new("RGBA", (40, 20)).save(tmp_path / "logo.png")
    lab = "--set", "lab=Old Lab", "--set", f"logo={tmp_path / 'logo.png'}", "--save-lab"
    assert "Old Lab" in report(field, *lab, to=out)
    assert np.min(Image.open(io.BytesIO(load_lab().logo))) == 255  # clear, so white
    first, (stored,) = out.read_bytes(), out.parent.glob("issued/*")
    save_lab(Lab("New Lab"))
    write_result(pitted(30), field, overwrite=True)
    assert "New Lab" in report(field, to=out)
    assert run(stored, to=out) == 0
    assert out.read_bytes() == first


def test_the_first_stored_format_is_still_read(tmp_path):
    text = report(STORED / "report.mfreport", to=tmp_path / "again.docx")
    assert "North Lab" in text and "≥ 19.7" in text and "Signature" in text


def test_figures_are_those_of_the_result_as_it_is_now(field, out):
    assert main(["measure", str(field)]) == 0
    write_result(read_result(field).recalibrated(Calibration(step_um=1)), field, overwrite=True)
    assert run(field, to=out) == 0
    deepest = next(row for row in rows_of(out) if row[:1] == ["Deepest"])
    assert deepest[1:3] == [pytest.approx(20, abs=0.4), "µm"]


def test_a_field_has_what_the_user_drew_and_chose(field, out):
    result = read_result(field)
    length = Annotation(Tool.LENGTH, ((10, 10), (10, 110)), "Crack")
    write_marks(field, result, Marks((length,), (Crop("Weld", Region(0, 0, 64, 64)),)))
    save_choices(field, result, Choices(operator="Ærø").reporting("size"))
    text = report(field, "--set", "customer=Acme", "--set", "material=316L", to=out)
    for wanted in ("D1: Weld", "Ærø", "Report: Picture size", "Customer Acme", "Material 316L"):
        assert wanted in text
    assert ["Crack", "Length", pytest.approx(100 * PIXEL_UM)] in [row[:3] for row in rows_of(out)]
    assert "Deepest" not in text


@pytest.mark.parametrize(
    ("calibration", "words", "heading"),
    [
        (Calibration(), [], "Picture"),  # a guessed direction could swap pit and bump
        (Calibration(PIXEL_UM, 1, False), ["--set", "pits.level=none"], "Picture and heights"),
    ],
)
def test_where_nothing_is_found_there_are_pictures_and_no_boxes(
    tmp_path, out, calibration, words, heading
):
    write_result(result_of(TILTED, calibration), tmp_path / "field")
    text = report(tmp_path / "field", *words, to=out)
    assert "Not measured." in text and "Report: Pits" not in text and "Mean depth" not in text
    assert [heading] in rows_of(out)


def test_without_field_pages_the_summary_has_their_cautions_and_scales(field, out, tmp_path):
    coarse = replace(pitted(9, warnings=("It flickers.",)), calibration=Calibration(0.8, 1, False))
    write_result(coarse, tmp_path / "coarse")
    text = report(field, tmp_path / "coarse", "--set", "field_pages=no", to=out)
    assert openpyxl.load_workbook(out).sheetnames == ["Summary"]
    assert "It flickers. (coarse, coarse)" in text and "In some fields: 0.8 µm" in text


def test_a_snap_among_stacks_is_shown_and_is_no_fault(out, tmp_path):
    snap = replace(picture(), sources=("/lab/Other customer/snap.tif",))
    text = report(specimen_of(tmp_path, "S1", pitted(10), pitted(12), snap), to=out)
    assert "S1, Field 3" in text and "snap.tif" in text and text.count("Z step") == 1
    assert not re.search("Left out|Not measured|Other customer", text)


def test_a_specimen_has_its_means_large(field, out, tmp_path):
    write_result(pitted(14, sample="Weld"), tmp_path / "second")
    write_result(pitted(10, sample="Weld"), field, overwrite=True)
    assert "means over the fields" in report(field, tmp_path / "second", to=out)
    deepest = next(row for row in rows_of(out) if row[:1] == ["Deepest"])
    assert deepest[1] == pytest.approx(12, abs=0.2) and deepest[3] > 20


def test_a_field_that_cannot_be_read_is_named_and_left_out(field, out, tmp_path, capsys):
    write_result(pitted(9), tmp_path / "broken")
    (tmp_path / "broken" / "height.tif").write_text("?")
    assert "Left out: broken" in report(field, tmp_path / "broken", to=out)
    assert "broken is left out" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--set", "colour=red"], "no key 'colour'"),
        (["--set", "analyses=pots"], "no analysis 'pots'"),
        (["--set", "pits.threshold_um=-1"], "threshold_um must be"),
        (["--set", f"notes={'x' * 2001}"], "2000 letters"),
        (["--set", f"logo={__file__}"], "Cannot read the logo"),
        ([STORED / "report.mfreport"], "give it alone"),
        ([Path(__file__).parent], "holds no result"),
    ],
)
def test_a_wrong_call_names_its_cause_and_writes_nothing(field, out, capsys, words, cause):
    assert run(field, *words, to=out) == 2
    assert cause in capsys.readouterr().err and not out.parent.exists()


def test_what_cannot_be_written_is_refused_before_the_work(field, out, capsys, monkeypatch):
    monkeypatch.setattr(formats.sys, "platform", "linux")
    monkeypatch.setattr(formats, "missing_packages", lambda x11: ["libegl1"])
    for suffix, cause in {".pdf": "apt-get install libegl1", ".odt": ".pdf, .docx, .xlsx"}.items():
        assert run(field, to=out.with_suffix(suffix)) == 2
        assert cause in capsys.readouterr().err and not out.parent.exists()
    monkeypatch.setattr(reporting, "MAX_FIELDS", 0)
    assert run(field, to=out) == 2
    assert "at most 0 fields" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("record", "cause"), [('{"format_version": 2}', "newer"), ("{", "damaged")]
)
def test_a_stored_report_that_cannot_be_read_says_why(tmp_path, out, capsys, record, cause):
    with zipfile.ZipFile(tmp_path / "a.mfreport", "w") as archive:
        archive.writestr("report.json", record)
    assert run(tmp_path / "a.mfreport", to=out) == 2
    assert cause in capsys.readouterr().err
