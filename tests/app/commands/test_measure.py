import csv
import json
import os
import subprocess
import sys

import numpy as np
import pytest
import tifffile
from pypdf import PdfReader

from app.cli import main
from app.settings.objectives import Objective, Objectives, save_objectives
from fusion_core.analysis.choices import Choices
from fusion_core.analysis.stored import save_choices
from fusion_core.files.results import read_result, write_result
from fusion_core.model.calibration import Calibration
from tests.support.stacks import rendered
from tests.support.surfaces import PIXEL_UM, TILTED, bowl, result_of

pytestmark = pytest.mark.usefixtures("qapp")
TWO = TILTED - bowl(60, 250, 40, 9) - bowl(150, 20, 60, 20)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "Prüfung 5µm" / "试样"


def run(folder, *words):
    return main(["measure", str(folder), *words])


def pits(folder):
    with (folder / "pits.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def report_text(folder):
    text = " ".join(page.extract_text() for page in PdfReader(folder / "report.pdf").pages)
    return " ".join(text.split())


def test_it_writes_the_table_and_the_report_with_no_display(folder):
    write_result(result_of(TWO), folder)
    bare = {k: v for k, v in os.environ.items() if "DISPLAY" not in k and not k.startswith("QT_")}
    subprocess.run([sys.executable, "-m", "app", "measure", folder], env=bare, check=True)
    first, second = pits(folder)
    assert (
        ",".join(first) == "id,depth_um,diameter_um,area_um2,volume_um3,x_um,y_um,flags,depth_u_um"
    )
    assert (first["flags"], second["flags"]) == ("lower_bound border", "")
    assert float(second["depth_um"]) == pytest.approx(9, abs=0.2)
    assert float(second["x_um"]) == pytest.approx(250.5 * PIXEL_UM, abs=0.1)
    assert "≥ 19." in report_text(folder)


def test_from_frames_to_a_pit_s_depth(folder, tmp_path):
    stack = rendered("pit")
    tifffile.imwrite(tmp_path / "pit.tif", stack.frames, photometric="minisblack")
    assert main(["fuse", str(tmp_path / "pit.tif"), "-o", str(folder)]) == 0
    assert run(folder, "--step-um", "1", "--pixel-um", "0,275", "--top-down") == 0
    (pit,) = pits(folder)
    rim = np.median(stack.height[[0, -1]])
    assert float(pit["depth_um"]) == pytest.approx(rim - stack.height.min(), abs=0.7)


@pytest.mark.parametrize(
    "command", ["measure {}", "analyse pits {}", "analyse step {}", "analyse roughness {}"]
)
def test_nothing_is_measured_in_a_guessed_direction(command, folder, capsys):
    write_result(result_of(TWO, Calibration(PIXEL_UM, 1.0)), folder)
    assert main([word.format(folder) for word in command.split()]) == 2
    assert "--top-down or --bottom-up" in "".join(capsys.readouterr())
    assert not (folder / "pits.csv").exists()


def test_an_uncalibrated_result_is_refused_with_what_to_supply(folder, capsys):
    write_result(result_of(TWO, Calibration(step_um=0.5)), folder)
    assert run(folder) == 2
    message = capsys.readouterr().err
    assert "--pixel-um" in message and "--step-um" not in message
    assert not (folder / "pits.csv").exists()


def test_a_wrong_objective_is_corrected_on_record(folder):
    write_result(result_of(TWO), folder)
    save_objectives(Objectives((Objective("10x", 0.8, 7),)))
    assert run(folder, "--objective", "10x", "--step-um", "1") == 0
    assert float(pits(folder)[1]["depth_um"]) == pytest.approx(18, abs=0.4)
    assert float(pits(folder)[1]["diameter_um"]) == pytest.approx(64, abs=1)
    assert read_result(folder).calibration == Calibration(0.8, 1, False, "10x")
    assert "from 20x to 10x" in report_text(folder)


def test_a_report_that_a_viewer_has_locked_is_named(folder, monkeypatch, capsys):
    def locked(draft, path):
        raise PermissionError

    write_result(result_of(TWO), folder)
    monkeypatch.setattr("fusion_core.files.stored.rename", locked)
    assert run(folder) == 2
    assert "open in another program" in capsys.readouterr().err


def test_another_analysis_that_fails_says_so_in_the_report(folder):
    result = result_of(TWO)
    write_result(result, folder)
    gone = Choices().with_settings("defects", {"library": folder / "gone"})
    save_choices(folder, result, gone.reporting("defects"))
    assert run(folder) == 0
    assert "Defect naming Not measured. The library is empty" in report_text(folder)
    assert len(pits(folder)) == 2 and not (folder / "defects.csv").exists()


def test_choices_are_kept_until_they_are_changed(folder):
    write_result(result_of(TWO), folder)
    for words, count in ((["--threshold-um", "10"], 1), ([], 1), (["--threshold-um", "0"], 2)):
        assert run(folder, *words) == 0
        assert len(pits(folder)) == count


def test_with_too_little_flat_surface_it_asks_for_points(folder, capsys):
    write_result(result_of(TILTED - bowl(120, 180, 185, 30)), folder)
    assert run(folder) == 2
    assert "--points" in capsys.readouterr().err
    assert run(folder, "--points", "6,6", "352,6", "6,232") == 0
    assert float(pits(folder)[0]["depth_um"]) == pytest.approx(29.8, abs=0.2)
    assert run(folder, "--level", "none") == 0
    assert "Not levelled" in report_text(folder)
    assert not (folder / "pits.csv").exists()


@pytest.mark.parametrize(
    "words",
    [["--threshold-um", "-1"], ["--step-um", "0"], ["--line", "1", "2"], ["--objective", "x"]],
)
def test_a_bad_value_changes_nothing(folder, words):
    write_result(result_of(TWO), folder)
    before = json.loads((folder / "result.json").read_bytes())
    assert run(folder, "--pixel-um", "3", *words) == 2
    assert json.loads((folder / "result.json").read_bytes()) == before
