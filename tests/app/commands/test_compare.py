"""`metalfocus compare` and `metalfocus metrics`."""

import csv
import json
from itertools import pairwise

import numpy as np
import pytest

import fusion_core
from app.cli import main
from app.settings.presets import save_preset
from fusion_core.files.images import read_image, write_image
from fusion_core.methods import METHODS
from fusion_core.metrics import METRICS, score
from fusion_core.model.result import Recipe
from tests.support.focus_scenes import slope

SHARP, FRAMES = ((one.clip(0, 1) * 255).astype(np.uint8) for one in slope((80, 110), 3))


@pytest.fixture
def folder(tmp_path):
    for number, frame in enumerate(FRAMES):
        write_image(tmp_path / "Prüfung 5µm" / f"z{number}.png", frame)
    return tmp_path / "Prüfung 5µm"


@pytest.fixture
def compare(folder, tmp_path):
    return lambda *words: main(["compare", str(folder), "-o", str(tmp_path / "out"), *words])


def table(tmp_path):
    text = (tmp_path / "out" / "metrics.csv").read_text(encoding="utf-8-sig")
    return list(csv.DictReader(text.splitlines()))


def test_by_default_every_method_is_scored_on_three_crops(compare, tmp_path):
    assert compare() == 0
    rows = table(tmp_path)
    assert [row["method"] for row in rows[::4]] == list(METHODS)
    assert [row["area"] for row in rows[:4]] == ["Edge", "Deepest", "Flat", "All crops"]
    *crops, mean = (float(row["q_g"]) for row in rows[:4])
    assert mean == pytest.approx(np.mean(crops), abs=1e-6)
    assert read_image(tmp_path / "out" / "comparison.png").shape[1] > 360 * len(METHODS)


@pytest.mark.parametrize(
    "words, part",
    [(["--whole"], np.s_[:, :]), (["--crop", "50", "10", "40", "30"], np.s_[10:40, 50:90])],
)
def test_the_scores_are_those_of_that_part_of_the_fused_picture(compare, tmp_path, words, part):
    assert compare("--method", "gff:detail_radius=3", "--no-align", *words) == 0
    (row,) = table(tmp_path)
    fused = fusion_core.fuse(FRAMES, "gff", align=False, detail_radius=3).image
    expected = score(fused[part], [frame[part] for frame in FRAMES])
    assert row["settings"] == "detail_radius=3, not aligned"
    assert {name: float(row[name]) for name in METRICS} == pytest.approx(expected, abs=2e-3)


def test_the_figure_has_scale_bars_of_the_right_length(compare, tmp_path):
    assert compare("--method", "dwt", "--pixel-um", "0.5", "--crop", "0", "0", "90", "60") == 0
    tile = read_image(tmp_path / "out" / "comparison.png")[:, 320:680, 0]
    # 90 px are 45 µm, drawn 360 px wide. The bar is the white run with black on either side.
    lengths = set()
    for line in tile:
        runs = np.split(line, np.flatnonzero(np.diff(line)) + 1)
        lengths |= {len(b) for a, b in pairwise(runs[:-1]) if (a[0], b[0]) == (0, 255)}
    assert max(lengths) == 10 / 45 * 360


def test_the_difference_of_equal_columns_is_mid_grey(compare, tmp_path):
    assert (
        compare(
            *["--method", "dwt", "--method", "dwt", "--difference", "--crop", "0", "0", "60", "60"]
        )
        == 0
    )
    figure = read_image(tmp_path / "out" / "comparison.png")
    assert figure[150:400, 320:680].std() > 10 and (figure[150:400, 690:1050] == 128).all()


def test_a_deep_stack_is_scored_against_the_frames_near_focus_in_the_crop(tmp_path):
    frames = (slope((40, 240), 12)[1].clip(0, 1) * 255).astype(np.uint8)
    for number, frame in enumerate(frames):
        write_image(tmp_path / "deep" / f"z{number}.png", frame)
    words = ["--method", "gff", "--no-align", "--crop", "0", "0", "30", "30"]
    assert main(["compare", str(tmp_path / "deep"), "-o", str(tmp_path / "out"), *words]) == 0
    fused = fusion_core.fuse(frames, "gff", align=False).image
    expected = score(fused[:30, :30], frames[:5, :30, :30])
    assert float(table(tmp_path)[0]["ssim"]) == pytest.approx(expected["ssim"], abs=2e-3)


def test_a_presets_name_stays_text(compare, tmp_path):
    save_preset("=1+1 试样", Recipe("dwt", {"levels": 2}))
    assert compare("--preset", "=1+1 试样") == 0
    assert {(row["method"], row["settings"]) for row in table(tmp_path)} == {
        ("'=1+1 试样", "dwt, levels=2")
    }


def test_an_earlier_comparison_is_replaced_only_on_request(compare, capsys):
    assert [compare("--method", "dwt", *more) for more in ([], [], ["--overwrite"])] == [0, 2, 0]
    assert "--overwrite" in capsys.readouterr().err


@pytest.mark.parametrize(
    "words, cause",
    [
        ("--method best", "no method 'best'"),
        ("--method gff:7", "NAME:KEY=VALUE"),
        ("--method gff:radius=7", "no parameter 'radius'"),
        ("--crop 100 0 20 20", "inside the picture"),
        ("--preset nobody", "no preset"),
    ],
)
def test_a_wrong_call_names_its_cause_and_writes_nothing(compare, tmp_path, capsys, words, cause):
    assert compare(*words.split()) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("saved", [SHARP, SHARP.astype(np.uint16) * 257, np.dstack([SHARP] * 3)])
def test_metrics_prints_json_for_a_folder_or_files_of_any_name(saved, folder, tmp_path, capsys):
    write_image(tmp_path / "fused.png", saved)
    named = [tmp_path / name for name in ("near.tif", "middle 2.bmp", "far.png")]
    for path, frame in zip(named, FRAMES, strict=True):
        write_image(path, frame)
    for sources in ([folder], named):
        assert main(["metrics", *map(str, [tmp_path / "fused.png", *sources])]) == 0
        assert json.loads(capsys.readouterr().out) == pytest.approx(score(SHARP, FRAMES), abs=1e-6)


def test_an_undefined_metric_is_null_and_a_wrong_size_is_named(folder, tmp_path, capsys):
    blank = str(tmp_path / "blank.png")
    write_image(tmp_path / "blank.png", np.zeros((20, 30), np.uint8))
    assert main(["metrics", blank, blank, blank]) == 0
    assert json.loads(capsys.readouterr().out)["q_p"] is None
    assert main(["metrics", blank, str(folder)]) == 2
    assert "blank.png is 30 x 20" in capsys.readouterr().err
