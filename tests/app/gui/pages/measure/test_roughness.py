import csv
import json

import numpy as np
import pypdf
import pytest

from app.cli import main
from fusion_core.model.units import figure
from tests.support.height_files import write_map
from tests.support.surfaces import TILTED, result_of, roughness


def oblong_map(folder):
    return write_map(folder / "试样.tif", roughness(0.3), down_um=1.1, across_um=0.4)


def text_profile(folder):
    table = np.c_[np.arange(360), roughness(0.3)[0]]
    np.savetxt(folder / "trace.csv", table, delimiter=";", header="x (um);z (um)")
    return folder / "trace.csv"


@pytest.mark.parametrize(("write", "name"), [(oblong_map, "Sa"), (text_profile, "Ra")])
def test_a_file_of_heights_gives_the_same_in_window_report_and_command(
    user, tmp_path, capsys, write, name
):
    path = write(tmp_path)
    assert main(["analyse", "roughness", str(path)]) == 0
    value = json.loads(capsys.readouterr().out)["fields"][0][name]
    expected = f"{figure(value, averaged=True)} µm"

    user.window.session.open([path])
    user.settle()
    user.settle()
    assert user.window.tabs.currentWidget() is user.page
    assert user.panel.picker.currentData() == "roughness"
    assert user.figures()[name] == expected
    user.panel.report.click()
    user.settle()
    folder = user.window.session.document.folder
    report = " ".join(
        " ".join(p.extract_text() for p in pypdf.PdfReader(folder / "report.pdf").pages).split()
    )
    assert [
        words for words in (expected, "(automatic)", "Imported from") if words not in report
    ] == []
    assert "Z step" not in report

    assert main(["export", str(folder), "roughness", "map", "-o", str(tmp_path / "out")]) == 0
    with (tmp_path / "out" / "roughness.csv").open(encoding="utf-8-sig") as file:
        exported = {row["name"]: row["value"] for row in csv.DictReader(file)}
    assert float(exported[name]) == pytest.approx(value)


def test_cutoffs_are_typed_switched_off_and_kept(user, restart):
    user.open(result_of(TILTED + roughness(0.3))).choose("roughness")
    assert user.field("l_filter_um").currentText() == "Auto: 8 µm"
    for typed, shown in (("12,5", "12.5 µm"), ("wide", "12.5 µm"), ("0", "Off")):
        user.type(user.field("l_filter_um").lineEdit(), typed)
        assert user.field("l_filter_um").currentText() == shown
    again = restart().choose("roughness")
    texts = [again.field(name).currentText() for name in ("s_filter_um", "l_filter_um")]
    assert texts == ["Auto: 2.5 µm", "Off"]


def test_two_clicks_give_the_parameters_of_a_line(user):
    over = user.open(result_of(TILTED + roughness(0.3))).choose("roughness").field("over")
    over.setCurrentIndex(over.findData("line"))
    user.click((100, 20), (120, 340))
    assert "Ra" in user.figures()
    over.setCurrentIndex(over.findData("area"))
    user.settle()
    assert "Sa" in user.figures()
