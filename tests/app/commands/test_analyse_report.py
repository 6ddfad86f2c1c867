import json

import numpy as np
import pytest
from pypdf import PdfReader

from app.cli import main
from fusion_core import write_result
from tests.support.surfaces import TILTED, bowl, result_of


def analysed(capsys, *words):
    assert main(["analyse", *map(str, words)]) == 0
    return json.loads(capsys.readouterr().out)["fields"][0]


def test_any_analysis_goes_into_the_report_with_its_settings(tmp_path, capsys, qapp):
    groove = np.where(np.abs(np.arange(TILTED.shape[1]) - 180) < 50, 5, 0)
    write_result(result_of(TILTED - groove), tmp_path)
    analysed(capsys, "step", tmp_path)
    assert not (tmp_path / "report.pdf").exists()
    analysed(capsys, "step", tmp_path, "--report")
    analysed(capsys, "pits", tmp_path, "--report", "--set", "threshold_um=20")
    words = PdfReader(tmp_path / "report.pdf").pages[0].extract_text().split()
    assert " ".join(words).startswith("Report: Pits, Step height")
    assert (tmp_path / "step.csv").exists()
    assert analysed(capsys, "pits", tmp_path)["settings"]["Depth threshold"].startswith("20.0 µm")
    assert main(["analyse", "roughness", str(tmp_path / "height.tif"), "--report"]) == 2


@pytest.mark.parametrize("column", [100, 5], ids=["whole", "cut by the border"])
def test_a_mean_depth_has_an_uncertainty_or_is_a_true_bound(tmp_path, capsys, column):
    write_result(result_of(TILTED - bowl(60, 250, 40, 8) - bowl(170, column, 40, 6)), tmp_path)
    field = analysed(capsys, "pits", tmp_path)
    whole, other = field["pits"]
    if other["flags"]:
        least = (whole["depth_um"] - 1.5 * whole["depth_u_um"] + other["depth_um"]) / 2
        assert field["mean_depth_um"] == pytest.approx(least)
    else:
        assert abs(field["mean_depth_um"] - 7) < field["uncertainties"]["mean_depth_um"] < 0.5
    assert ("mean_depth_um" in field["lower_bounds"]) == (column == 5)
