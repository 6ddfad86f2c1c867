"""One module and one line bring an analysis to the page, the report and the exports."""

from dataclasses import replace

import numpy as np
import pytest
from pypdf import PdfReader

from app.cli import main
from fusion_core.files.results import copy_result
from tests.support import bright_area
from tests.support.surfaces import TILTED, bowl, result_of

PICTURE = np.zeros(TILTED.shape, np.uint8)
PICTURE[20:70, 30:130], PICTURE[200:210, 300:310] = 200, 250
RESULT = replace(result_of(TILTED - bowl(150, 250, 50, 12)), image=PICTURE)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    bright_area.register(monkeypatch)


def report_text(user):
    user.panel.report.click()
    user.settle()
    pages = PdfReader(user.folder / "report.pdf").pages
    return " ".join(" ".join(page.extract_text() for page in pages).split())


def test_it_has_a_form_figures_a_table_and_an_overlay(user):
    user.open(RESULT).choose("bright")
    assert user.panel.picker.currentText() == "Bright spots"
    assert user.figures() == {"Spots": "2"}
    assert user.cells("spots") == [["1", "800.0"], ["2", "16.0"]]
    assert user.space.map.overlay.path().boundingRect().getCoords() == (30, 20, 310, 210)
    assert [label.toPlainText() for label in user.space.map.labels] == ["1", "2"]
    user.click((205, 305))
    assert user.table("spots").view.selectionModel().selectedRows()[0].row() == 1
    user.type(user.field("grey_level"), "220")
    assert user.figures() == {"Spots": "1"}


def test_it_has_a_section_in_the_report_and_a_table_beside_it(user, tmp_path):
    user.open(RESULT).panel.in_report.click()
    text = report_text(user.choose("bright"))
    for wanted in ("Pits 1", "Bright spots Spots 2", "1 800.0", "Grey level 128"):
        assert wanted in text
    assert main(["export", str(user.folder), "bright"]) == 0
    copy_result(user.folder, tmp_path / "copy")
    for folder in (user.folder, user.folder / "exports", tmp_path / "copy"):
        assert (folder / "bright.csv").read_text().startswith("id,area_um2")


def test_an_analysis_taken_out_of_the_report_leaves_no_table_behind(user):
    assert "Deepest" in report_text(user.open(RESULT)) and (user.folder / "pits.csv").exists()
    user.panel.in_report.click()
    assert "Mean depth" not in report_text(user.choose("bright"))
    assert not (user.folder / "pits.csv").exists()
