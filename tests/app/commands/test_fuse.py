"""`metalfocus fuse` and `metalfocus batch`."""

import csv
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tifffile

from app.cli import main
from app.settings.presets import load_presets, save_preset
from fusion_core import InputError, read_result
from fusion_core.model.result import Recipe
from tests.support.stacks import rendered, rms

ROOT = Path(__file__).parents[3]


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "Prüfung 5µm" / "试样"
    path.mkdir(parents=True)
    for k, frame in enumerate(rendered("pit").frames):
        tifffile.imwrite(path / f"z{k}.tif", frame)
    return path


def metalfocus(*words):
    return main([str(word) for word in words])


def record(folder):
    return json.loads((folder / "result.json").read_bytes())


def test_fuse_writes_the_result_folder(folder, tmp_path, capsys):
    out = tmp_path / "out"
    assert metalfocus("fuse", folder, "-o", out, "--step-um", "0,5", "--pixel-um", 0.3) == 0
    assert rms(tifffile.imread(out / "fused.tif") - rendered("pit").truth) < 1.09
    assert rms(tifffile.imread(out / "height.tif") - rendered("pit").height / 2) < 0.1
    assert record(out)["parameters"] == {"noise_reduction": 1.0, "reach": 4, "unveil": True}
    assert record(out)["direction_assumed"] is True
    printed = capsys.readouterr()
    assert printed.out == "" and "taken as top-down" in printed.err


def test_a_result_is_an_input_and_keeps_its_calibration(folder, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    metalfocus("fuse", *folder.iterdir(), "-o", first, "--step-um", 2, "--bottom-up")
    assert metalfocus("fuse", first, "-o", second) == 0
    assert rms(tifffile.imread(second / "height.tif") + 2 * rendered("pit").height) < 0.4


def test_a_result_is_replaced_only_on_request_and_frames_never(folder, capsys):
    frames = {path: path.read_bytes() for path in folder.iterdir()}
    assert metalfocus("fuse", folder, "-o", folder) == 0
    assert metalfocus("fuse", folder, "-o", folder) == 2
    assert "--overwrite" in capsys.readouterr().err
    assert metalfocus("fuse", folder, "-o", folder, "--overwrite", "--set", "reach=2") == 0
    assert (record(folder)["frame_count"], record(folder)["parameters"]["reach"]) == (24, 2)
    assert all(path.read_bytes() == content for path, content in frames.items())


def test_a_preset_is_the_start_for_further_settings(folder, tmp_path):
    save_preset("my set", Recipe("surface", {"reach": 2}, align=False))
    metalfocus("fuse", folder, "-o", tmp_path, "--preset", "my set", "--set", "noise-reduction=0,5")
    assert record(tmp_path)["parameters"] == {"noise_reduction": 0.5, "reach": 2, "unveil": True}
    assert record(tmp_path)["align"] is False


def test_the_smoothing_comes_from_the_option_or_else_the_preset(folder, tmp_path, home):
    shutil.copy(ROOT / "tests/stored/presets-2.json", home / "presets.json")
    preset = "--preset", "waviness", "--pixel-um", 0.275
    assert metalfocus("fuse", folder, "-o", tmp_path / "a", *preset) == 0
    assert metalfocus("batch", folder, "-o", tmp_path / "b", *preset, "--smoothing-um", 0) == 0
    smooth, raw = read_result(tmp_path / "a"), read_result(tmp_path / "b" / folder.name)
    assert (smooth.recipe.smoothing_um, raw.recipe.smoothing_um) == (25, 0)
    assert rms(raw.height - raw.raw_height) < 0.01 < 0.1 < rms(smooth.height - smooth.raw_height)


def test_a_batch_with_a_negative_smoothing_does_not_begin(folder, tmp_path):
    assert metalfocus("batch", folder, "-o", tmp_path / "out", "--smoothing-um", -1) == 2
    assert not (tmp_path / "out").exists()


def test_the_newest_preset_format_is_what_is_written(home):
    shutil.copy(ROOT / "tests/stored/presets-3.json", home / "presets.json")
    save_preset("dark", replace(load_presets()["dark"], denoise_one_pass=True))
    written, stored = home / "presets.json", ROOT / "tests/stored/presets-4.json"
    assert json.loads(written.read_bytes()) == json.loads(stored.read_bytes())


def test_a_preset_whose_smoothing_is_no_number_is_named_as_damaged(home):
    save_preset("typed", Recipe(smoothing_um="8"))
    with pytest.raises(InputError, match=r"presets\.json is damaged"):
        load_presets()


def test_the_first_preset_format_still_opens(home):
    (home / "presets.json").write_bytes((ROOT / "tests/stored/presets.json").read_bytes())
    assert load_presets() == {"raw": Recipe("surface", {"noise_reduction": 0.0}, align=False)}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--method best", "no method 'best'"),
        ("--set reach=99", "from 1 to 12"),
        ("--set reach", "KEY=VALUE"),
        ("--set depth=1", "no parameter 'depth'"),
        ("--step-um 0", "must be from"),
        ("--step-um nan", "must be from"),
        ("--step-um 1,000", "could mean"),
        ("--smoothing-um -1 --pixel-um 1", "smoothing must be from 0"),
        ("--smoothing-um nan --pixel-um 1", "smoothing must be from 0"),
        ("--smoothing-um 8", "needs the pixel size"),
        ("--preset none", "no preset"),
        ("--sharper", "unrecognized"),
    ],
)
def test_a_wrong_call_gets_one_line_and_writes_nothing(words, cause, folder, tmp_path, capsys):
    assert metalfocus("fuse", folder, "-o", tmp_path / "out", *words.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not (tmp_path / "out").exists()


def run_python(code, *words):
    command = [sys.executable, "-c", f"import sys; from app.cli import main; {code}", *words]
    return subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")


def test_fuse_loads_no_qt_scipy_or_analysis(folder, tmp_path):
    done = run_python("main(); print(*sys.modules)", "fuse", folder, "-o", tmp_path / "out")
    assert "cv2" in done.stdout.split()
    assert not {"PySide6", "scipy", "fusion_core.analysis"} & set(done.stdout.split())


def test_the_window_can_list_the_parameters_of_every_method_without_scipys_fft():
    code = "import sys; from fusion_core.methods import *; [*map(get_method, METHODS)]"
    loaded = subprocess.check_output([sys.executable, "-c", f"{code}; print(*sys.modules)"]).split()
    assert b"fusion_core.methods.nsct" in loaded and b"scipy.fft" not in loaded


def test_the_window_starts_without_scipy():
    loaded = run_python("import app.gui.shell.window; print(*sys.modules)").stdout.split()
    assert "PySide6" in loaded and "scipy" not in loaded


@pytest.mark.skipif(sys.platform != "linux", reason="sets a memory cap through `resource`")
def test_an_absurd_header_is_refused_under_a_memory_cap(folder, tmp_path):
    with tifffile.TiffFile(folder / "z3.tif", mode="r+") as file:
        for name in ("ImageWidth", "ImageLength"):
            file.pages[0].tags[name].overwrite(2_000_000)
    cap = "import resource; resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))"
    done = run_python(f"{cap}; sys.exit(main())", "fuse", folder, "-o", tmp_path / "out")
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2 and "z3.tif" in line and "megapixels" in line


def test_one_bad_stack_does_not_stop_a_batch(folder, tmp_path, capsys):
    inputs, out = folder.parent, tmp_path / "out"
    (inputs / "=empty").mkdir()
    tifffile.imwrite(inputs / "试样.tif", rendered("fracture").frames)
    assert metalfocus("batch", inputs, "-o", out, "--step-um", 1) == 2
    rows = list(csv.DictReader(capsys.readouterr().out.splitlines()))
    outcomes = {Path(row["output"]).name: row["outcome"] for row in rows}
    assert outcomes == {"=empty": "refused", "试样": "fused", "试样_2": "fused"}
    assert "no frames" in (out / "summary.csv").read_text("utf-8-sig")
    assert rms(tifffile.imread(out / "试样_2" / "fused.tif") - rendered("fracture").truth) < 1


def test_a_batch_misses_no_stack_and_confuses_none(folder, tmp_path, capsys):
    for name in ("label.tif", "overview.tif"):
        shutil.copy(folder / "z1.tif", folder.parent / name)
    assert metalfocus("batch", folder.parent, "-o", tmp_path / "out") == 0
    assert record(tmp_path / "out" / "试样")["frame_count"] == 24
    other = shutil.copytree(folder, tmp_path / "tuesday" / "试样")
    assert metalfocus("batch", other, "-o", tmp_path / "out") == 2


def test_a_batch_prints_any_name_into_a_windows_pipe(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert "试样" in run_python("main()", "batch", folder, "-o", tmp_path / "out").stdout


def test_wildcards_work_where_the_shell_leaves_them(folder, tmp_path):
    assert metalfocus("fuse", folder / "z*.tif", "-o", tmp_path / "out") == 0
    assert record(tmp_path / "out")["frame_count"] == 24


def test_a_flat_field_stays_with_the_result(folder, tmp_path):
    tifffile.imwrite(tmp_path / "even.tif", np.tile(np.linspace(100, 200, 384), (384, 1)))
    metalfocus("fuse", folder, "-o", tmp_path / "a", "--flat", tmp_path / "even.tif")
    metalfocus("fuse", tmp_path / "a", "-o", tmp_path / "b")
    first, second = (tifffile.imread(tmp_path / name / "fused.tif") for name in "ab")
    np.testing.assert_array_equal(first, second)
    assert rms(first - rendered("pit").truth) > 10


def test_overwrite_spares_a_stack_and_another_capture(folder, tmp_path):
    tifffile.imwrite(tmp_path / "fused.tif", rendered("pit").frames)
    assert metalfocus("fuse", tmp_path / "fused.tif", "-o", tmp_path, "--overwrite") == 2
    capture = shutil.copytree(ROOT / "tests/stored/capture", tmp_path / "capture")
    assert metalfocus("fuse", folder, "-o", capture, "--overwrite") == 2
    assert metalfocus("fuse", capture, "-o", capture, "--overwrite") == 0


def test_captured_frames_given_as_files_keep_their_z(tmp_path):
    metalfocus("fuse", *(ROOT / "tests/stored/capture/frames").iterdir(), "-o", tmp_path)
    assert (record(tmp_path)["calibration"]["step_um"], record(tmp_path)["simulated"]) == (
        0.5,
        True,
    )
