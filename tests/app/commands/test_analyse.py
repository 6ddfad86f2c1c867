import json
from dataclasses import replace

import numpy as np
import pytest

from app.cli import main
from app.jobs.importing import import_heights
from fusion_core.analysis.choices import Choices
from fusion_core.analysis.stored import save_choices
from fusion_core.files.images import write_image
from fusion_core.files.results import write_result
from fusion_core.model.calibration import Calibration
from tests.support import bright_area
from tests.support.height_files import write_map
from tests.support.surfaces import TILTED, bowl, result_of
from tests.support.textures import texture, write_library

TWO = TILTED - bowl(60, 250, 40, 9) - bowl(150, 20, 60, 20)


@pytest.fixture
def stored(tmp_path):
    def store(result, name="试样"):
        write_result(result, tmp_path / name)
        return tmp_path / name

    return store


@pytest.fixture
def analyse(capsys):
    def run(*words, status=0):
        assert main(["analyse", *map(str, words)]) == status
        printed = capsys.readouterr().out
        return json.loads(printed, parse_constant=pytest.fail) if printed else None

    return run


def test_pits_with_their_lower_bounds_and_nothing_written(analyse, stored):
    folder = stored(result_of(TWO, simulated=True))
    before = sorted(folder.iterdir())
    (field,) = analyse("pits", folder)["fields"]
    assert (field["input"], field["count"]) == (str(folder), 2)
    assert [field["deepest_um"], field["ten_deepest_um"]] == pytest.approx([19.8, 14.4], abs=0.2)
    assert {"deepest_um", "ten_deepest_um"} <= set(field["lower_bounds"])
    cut, whole = field["pits"]
    assert "depth_um" in cut["lower_bounds"] and cut["flags"] == ["lower_bound", "border"]
    assert (whole["lower_bounds"], whole["depth_um"]) == ([], pytest.approx(9, abs=0.2))
    assert [warning["code"] for warning in field["warnings"]] == ["simulated", "lower_bound"]
    assert sorted(folder.iterdir()) == before


def test_the_summary_has_student_s_interval_over_the_fields_that_have_the_figure(analyse, stored):
    folders = [stored(result_of(TILTED - bowl(120, 180, 60, d)), str(d)) for d in (0, 8, 10, 12)]
    printed = analyse("pits", *folders)
    assert printed["fields"][0]["deepest_um"] is None
    deepest, half_width = printed["summary"]["deepest_um"], 4.303 * 2 / np.sqrt(3)
    assert (deepest["n"], deepest["lower_bound"]) == (3, False)
    assert deepest["ci95"] == pytest.approx([10 - half_width, 10 + half_width], abs=0.1)
    assert printed["summary"]["count"]["mean"] == 0.75


def test_one_field_has_no_interval_and_a_bound_stays_one(analyse, stored):
    deepest = analyse("pits", stored(result_of(TWO)))["summary"]["deepest_um"]
    assert (deepest["ci95"], deepest["lower_bound"]) == (None, True)


def test_a_field_that_cannot_be_measured_has_an_error_and_no_figures(analyse, stored, tmp_path):
    write_image(tmp_path / "plain.png", texture("streaks", 1))
    causes = {
        stored(result_of(TILTED - bowl(120, 180, 185, 30)), "bowl"): "three points",
        stored(result_of(TWO, Calibration(step_um=1)), "no scale"): "--pixel-um",
        tmp_path / "plain.png": "needs heights",
        tmp_path / "absent": "absent",
    }
    printed = analyse("pits", *causes, stored(result_of(TWO)))
    for field, cause in zip(printed["fields"], causes.values(), strict=False):
        assert set(field) == {"input", "error"} and cause in field["error"]
    assert printed["summary"]["count"]["n"] == 1
    assert analyse("pits", *causes, status=2)["summary"] == {}


def test_settings_go_over_the_saved_choices(analyse, stored):
    result = result_of(TWO)
    folder = stored(result)
    save_choices(folder, result, Choices().with_settings("pits", {"threshold_um": 10}))
    assert analyse("pits", folder)["fields"][0]["count"] == 1
    assert analyse("pits", folder, "--set", "threshold_um=5")["fields"][0]["count"] == 2


def test_points_level_and_a_pixel_size_calibrates(analyse, stored):
    folder = stored(result_of(TILTED - bowl(120, 180, 185, 30), Calibration(step_um=0.5)))
    words = "--set", "points=6,6 352,6 6,232", "--top-down", "--pixel-um", "2"
    (pit,) = analyse("pits", folder, *words)["fields"][0]["pits"]
    assert (pit["depth_um"], pit["x_um"]) == pytest.approx((30, 361), rel=0.01)


@pytest.mark.parametrize(
    "words",
    [
        ["pits", "--set", "depth=3"],
        ["pits", "--set", "threshold_um=nan"],
        ["pits", "--set", "min_diameter_um=1e300"],
        ["pits", "--set", "points=1,2 3,4"],
        ["pits", "--set", "points=1,2 3,4 5,60", "--set", "level=plane"],
        ["defects", "--set", "box=1,2"],
        ["dents"],
    ],
)
def test_a_wrong_call_prints_no_json(analyse, stored, words):
    assert analyse(words[0], stored(result_of(TWO)), *words[1:], status=2) is None


def test_a_defect_is_named_in_a_picture_or_in_a_box_of_a_result(analyse, stored, tmp_path):
    library = f"library={write_library(tmp_path / 'library', scratches=4, streaks=3)}"
    write_image(tmp_path / "crop.png", texture("streaks", 50))
    (field,) = analyse("defects", tmp_path / "crop.png", "--set", library)["fields"]
    assert field["label"] == field["nearest"][0]["label"] == "streaks"
    halves = np.hstack([texture(kind, 50, (240, 180)) for kind in ("streaks", "scratches")])
    words = "defects", stored(replace(result_of(TILTED), image=halves)), "--set", library, "--set"
    assert analyse(*words, "box=200,10,100,64")["fields"][0]["label"] == "scratches"
    assert "inside" in analyse(*words, "box=300,10,100,64", status=2)["fields"][0]["error"]


def test_a_new_analysis_is_run_and_listed(analyse, tmp_path, monkeypatch, capsys):
    bright_area.register(monkeypatch)
    write_image(tmp_path / "spot.tif", np.pad(np.full((10, 20), 200, np.uint8), 30), pixel_um=0.5)
    (field,) = analyse("bright", tmp_path / "spot.tif")["fields"]
    assert (field["count"], field["spots"][0]["area_um2"]) == (1, 50)
    assert main(["analyse", "--help"]) == 0
    assert "grey_level" in capsys.readouterr().out


def test_roughness_of_files_of_heights_and_of_a_picture(analyse, tmp_path):
    height = np.tile(np.float32([1, 1, -1, -1]), (20, 10))
    write_image(tmp_path / "map.tif", height)
    write_image(tmp_path / "grey.tif", np.uint8(height + 1))
    np.savetxt(tmp_path / "trace.txt", height[0])
    files = [tmp_path / name for name in ("map.tif", "trace.txt", "grey.tif")]
    settings = [f"--set={each}" for each in ("form=none", "s_filter_um=0", "l_filter_um=0")]
    scale = "--pixel-um", 0.5, "--step-um", 3  # a Z step is for results alone
    area, line, picture = analyse("roughness", *files, *scale, *settings)["fields"]
    assert (area["Sa"], line["Pa"], line["Ra"], line["PSm"]) == (1, 1, 1, 2)
    assert area["warnings"][-1]["code"] == "height_unit_assumed"
    assert "not a height map" in picture["error"]
    assert "--pixel-um" in analyse("roughness", files[0], status=2)["fields"][0]["error"]


def test_the_heights_of_a_result_are_measured_as_that_result(analyse, stored):
    folder = stored(result_of(TILTED, height_version=1))
    printed = analyse("roughness", folder / "height.tif", status=2)
    assert "fuse the stack again" in printed["fields"][0]["error"]


def test_a_step_and_a_direction_leave_imported_heights_alone(analyse, stored, tmp_path):
    folder = stored(import_heights(write_map(tmp_path / "map.tif", -bowl(120, 180, 60, 5))))
    as_stored = analyse("roughness", folder)
    assert analyse("roughness", folder, "--step-um", 2, "--top-down") == as_stored


def test_a_file_of_heights_is_not_called_a_damaged_picture(analyse, tmp_path):
    np.savetxt(tmp_path / "trace.txt", TILTED[0])
    printed = analyse("pits", tmp_path / "trace.txt", status=2)
    assert "only 'roughness'" in printed["fields"][0]["error"]


def test_an_unlevelled_field_says_why_it_has_no_figures(analyse, stored):
    (field,) = analyse("pits", stored(result_of(TWO)), "--set", "level=none")["fields"]
    assert field["count"] is None and "Not levelled" in field["refused"]["count"]


def test_a_summary_over_unlike_cutoffs_brings_a_warning(tmp_path, capsys):
    files = [str(write_map(tmp_path / f"{um}.tif", TWO, um, um)) for um in (0.5, 2)]
    assert main(["analyse", "roughness", *files, "--set", "s_filter_um=8"]) == 0
    warned = capsys.readouterr().err
    assert "l_filter_um" in warned and "s_filter_um" not in warned
