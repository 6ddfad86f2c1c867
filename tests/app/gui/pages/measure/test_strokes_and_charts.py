import json

import pytest
from pypdf import PdfReader
from PySide6.QtWidgets import QLabel

from app.cli import main
from tests.support import painted_area
from tests.support.jobs import pitted, specimen_of
from tests.support.surfaces import TILTED, result_of


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    painted_area.register(monkeypatch)


@pytest.fixture
def painter(user):
    return user.open(result_of(TILTED)).choose("painted")


def mask_of(user):
    return user.state.measurement.findings.area.mask


def test_strokes_are_painted_kept_and_undone(painter, restart):
    painter.field("where").setCurrentText("painted")
    painter.drag(painter.space.map, painter.at(50, 50), painter.at(50, 200))
    painter.click((200, 300))
    assert painter.field("where").currentText() == "painted"
    assert mask_of(painter)[[50, 200, 120], [120, 300, 120]].tolist() == [True, True, False]
    for step, dab in (("undo", False), ("redo", True)):
        getattr(painter.window.session.edits, step)()
        painter.settle()
        assert mask_of(painter)[[50, 200], [120, 300]].tolist() == [True, dab]

    again = restart().choose("painted")
    assert again.figures() == painter.figures() and len(again.space.map.strokes.strokes) == 2
    for left in ([True, False], [False, False]):
        again.panel.form.controls["paint"].undo.click()
        again.settle()
        assert mask_of(again)[[50, 200], [120, 300]].tolist() == left
    assert again.field("where").currentText() == "nowhere"
    again.window.session.edits.undo()  # the Edit menu's, which brings the first stroke back
    again.settle()
    assert mask_of(again)[[50, 200], [120, 300]].tolist() == [True, False]


def test_a_drag_draws_only_while_a_tool_is_chosen(painter):
    painter.field("lasso").click()
    painter.click((100, 100))  # which encloses nothing
    painter.window.session.escaped.emit()
    assert not painter.field("lasso").isChecked()
    painter.drag(painter.space.map, painter.at(50, 50), painter.at(90, 200))
    assert painter.state.settings["lasso"] == ()


def test_figures_charts_and_the_area_are_shown(painter):
    findings = painter.space.findings
    assert painter.figures() == {"Pixels": "0", "Mean": "1.235 ± 0.046 µm", "Peak": "–"}
    assert findings.refusal.text() == "Peak: The field is too short."
    listed = {each.text() for each in findings.figure_list.findChildren(QLabel)}
    assert listed == {"Others", "Small", "0.0123 µm", "Noisy", "Noise hides it."}
    findings.charts.picker.setCurrentText("Curve")
    assert findings.charts.plot.listDataItems()[0].name() == "Fit"
    assert not painter.space.map.area.isVisible()
    painter.space.area.click()
    assert painter.space.map.area.isVisible()


def test_the_report_has_them_and_says_what_was_drawn(painter):
    painter.state.edit({"lasso": "10,10 19,10 19,19 10,19"})
    painter.settle()
    painter.panel.report.click()
    painter.settle()
    pages = PdfReader(painter.folder / "report.pdf").pages
    text = " ".join(" ".join(page.extract_text() for page in pages).split())
    wanted = "Pixels 100", "Noisy: Noise hides it.", "Sizes.", "Taken: tinted", "1 drawn by hand"
    assert [each for each in wanted if each not in text] == []


def test_programs_get_uncertainties_and_reasons_and_can_type_strokes(painter, capsys):
    command = ["analyse", "painted", str(painter.folder), "--set"]
    assert main([*command, "lasso=0,0 4,0 4,4 0,4; 20,20 21,20 21,21 20,21"]) == 0
    field = json.loads(capsys.readouterr().out)["fields"][0]
    assert (field["count"], field["uncertainties"]) == (29, {"mean": 0.0456})
    assert field["refused"] == {"peak": "The field is too short.", "noisy": "Noise hides it."}
    for bad, cause in [
        ("paint=5,5", "width"),
        ("paint=5,5 @0", "width"),
        ("lasso=1,1 2,2", "at least 3"),
        ("lasso=1,1 2,2 9,99999999999", "far outside"),
    ]:
        assert main([*command, bad]) == 2
        assert cause in capsys.readouterr().err


def test_the_page_says_how_many_more_fields_the_specimen_needs(user, tmp_path):
    specimen = specimen_of(tmp_path, "S1", *(pitted(depth) for depth in (5, 6, 7)))
    line = user.space.findings.specimen
    for number, right in ((1, 109), (2, 119)):
        user.folder = specimen / f"Field {number}"
        user.open().choose("painted")
        user.state.edit({"lasso": f"10,10 {right},10 {right},19 10,19"})
        user.settle()
    assert line.isVisible()
    assert line.text().startswith("S1, 2 of 3 fields measured: Pixels 1")
    assert "About 3 more fields are needed for 10 % relative accuracy of 'Pixels'" in line.text()
    user.choose("size")
    assert not line.isVisible()
