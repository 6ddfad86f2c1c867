"""A batch redoes what has changed, and nothing else."""

import csv
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile

from app.cli import main
from app.jobs.batch import running
from app.jobs.batch.changes import files_of
from app.jobs.batch.entries import Entry, Request
from app.jobs.batch.finding import find_stacks, plan_batch
from fusion_core import analysis, read_result
from fusion_core.analysis.contract import Analysis
from fusion_core.analysis.findings import Figure, Findings
from fusion_core.analysis.parameters import Library
from fusion_core.files.results import write_result
from fusion_core.model.calibration import Calibration
from fusion_core.model.parameters import Parameter
from fusion_core.model.progress import Cancelled
from tests.support.stacks import rendered

FRAMES = rendered("pit").frames[:8:2, :32, :32]
STORED = Path(__file__).parents[2] / "stored"


def _run(task):
    return Findings(
        [
            Figure("size_um", "Size", -1.5 * task.settings["factor"], "µm", uncertainty=0.25),
            Figure("depth_um", "Depth", 7.0, "µm", lower_bound=True),
            Figure("width_um", "Width", None, "µm", reason="No edge."),
            Figure("label", "Name", "=1+1"),
        ]
    )


PARAMETERS = Parameter("factor", 1, "A factor", 1, 9), Library("library", "", "Examples")
ANALYSIS = Analysis("Probe", "Gives each kind of figure.", PARAMETERS, _run, needs_scale=True)
PROBE = "--pixel-um", 1, "--analyse", "probe"


@pytest.fixture(autouse=True)
def day(tmp_path, monkeypatch):
    """A folder of frames `a`, and a multi-page file `b`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(analysis.ANALYSES, "probe", __name__)
    Path("day/a").mkdir(parents=True)
    for k, frame in enumerate(FRAMES):
        tifffile.imwrite(f"day/a/z{k}.tif", frame)
    tifffile.imwrite("day/b.tif", FRAMES, photometric="minisblack")


def rows():
    with Path("out/summary.csv").open(encoding="utf-8-sig") as file:
        return {Path(row["output"]).name: row for row in csv.DictReader(file)}


def outcomes():
    return [row["outcome"] for row in rows().values()]


def batch(*options, inputs="day", status=0):
    assert main(["batch", inputs, "-o", "out", *map(str, options)]) == status
    return outcomes()


def test_an_unchanged_stack_is_not_opened_and_keeps_its_row(monkeypatch):
    Path("day/b").mkdir()
    shutil.move("day/b.tif", "day/b")
    batch(*PROBE)
    before = rows()["a"]
    Path("day/a/notes.txt").write_text("etched")
    os.utime("day/b/b.tif")
    monkeypatch.setattr(running, "open_stack", lambda *_: pytest.fail("opened"))
    assert batch(*PROBE) == ["skipped", "skipped"]
    assert rows()["a"] | {"outcome": "fused", "seconds": before["seconds"]} == before


def test_each_changed_setting_fuses_again_and_keeps_the_earlier_result():
    tifffile.imwrite("flat.tif", np.full((32, 32), 200, "u1"))
    options = []
    batch(inputs="day/a")
    for change, words in (
        (["--step-um", 2], "Z step"),
        (["--pixel-um", 2], "pixel size"),
        (["--bottom-up"], "direction"),
        (["--set", "reach=2"], "fusion settings"),
        (["--denoise"], "fusion settings"),
        (["--denoise-strength", 2], "fusion settings"),
        (["--leave-out", 4], "frames to leave out"),
        (["--flat", "flat.tif"], "flat field"),
    ):
        options += change
        assert batch(*options, inputs="day/a") == ["fused"]
        assert rows()["a"]["note"].startswith(f"Changed: {words}.")
    tifffile.imwrite("flat.tif", np.full((32, 32), 100, "u1"))
    assert batch(*options, inputs="day/a") == ["fused"]
    assert read_result("out/a").calibration == Calibration(2, 2, True)
    assert read_result("out/a/earlier/1").calibration == Calibration()


def test_another_channel_fuses_again():
    planes = np.stack([FRAMES, FRAMES // 2], 1)
    tifffile.imwrite("c.tif", planes, imagej=True, metadata={"axes": "ZCYX"})
    assert batch("--channel", 1, inputs="c.tif") == batch("--channel", 2, inputs="c.tif")


def test_new_removed_and_rewritten_frames_redo_only_their_stack():
    batch()
    tifffile.imwrite("day/a/z4.tif", FRAMES[3])
    assert batch() == ["fused", "skipped"]
    Path("day/a/z4.tif").unlink()
    assert batch() == ["fused", "skipped"]
    old = Path("day/a/z0.tif").stat()
    tifffile.imwrite("day/a/z0.tif", FRAMES[1])
    os.utime("day/a/z0.tif", ns=(old.st_atime_ns, old.st_mtime_ns + (os.name == "nt") * 100))
    assert batch() == ["fused", "skipped"]
    Path("out/b/height.tif").unlink()
    assert batch() == ["skipped", "fused"]


def test_an_ome_tiff_depends_on_its_other_parts():
    data = '<TiffData><UUID FileName="b.tif">1</UUID></TiffData>'
    part = f"<OME><Image><Pixels>{data}</Pixels></Image></OME>"
    tifffile.imwrite("day/c.ome.tif", FRAMES[0], description=part, metadata=None)
    assert Path("day/b.tif") in files_of(Entry(Path("day/c.ome.tif"), Path("out/c")))


def test_a_summary_that_a_spreadsheet_holds_does_not_stop_the_work(capsys):
    Path("out/summary.csv").mkdir(parents=True)  # it cannot be replaced either
    assert main(["batch", "day", "-o", "out"]) != 0
    assert "Cannot save in out" in capsys.readouterr().err
    Path("out/summary.csv").rmdir()
    assert batch() == ["skipped", "skipped"]


def test_inputs_and_results_that_moved_together_are_skipped(tmp_path, monkeypatch):
    batch()
    for name in ("day", "out"):
        shutil.move(name, tmp_path / "archive" / name)
    monkeypatch.chdir("archive")
    assert batch() == ["skipped", "skipped"]


def test_the_summary_qualifies_its_figures_and_keeps_text_as_text():
    batch(*PROBE, inputs="day/a")
    cells = {name[6:]: cell for name, cell in rows()["a"].items() if name.startswith("probe_")}
    assert cells == {
        "refused": "Width: No edge.",
        "size_um": "-1.5",
        "size_um_u": "0.25",
        "depth_um": "7",
        "depth_um_is_lower_bound": "True",
        "width_um": "",
        "label": "'=1+1",
        "warnings": cells["warnings"],
        "settings": "Factor: 1",
    }


def test_a_changed_analysis_is_redone_without_the_fusion():
    batch("--pixel-um", 1, inputs="day/a")
    created = read_result("out/a").created
    Path("library").mkdir()
    for settings in ([], ["factor=2"], ["factor=2", "library=library"]):
        assert batch(*PROBE, *settings, inputs="day/a") == ["analysed"]
    Path("library/new.png").touch()
    assert batch(*PROBE, *settings, inputs="day/a") == ["analysed"]
    assert batch("--pixel-um", 1, inputs="day/a") == ["skipped"]
    assert (rows()["a"]["probe_size_um"], read_result("out/a").created) == ("-3", created)
    batch("--pixel-um", 2, inputs="day/a")
    assert "probe_size_um" not in rows()["a"]


def test_a_calibration_by_hand_is_analysed_and_outlasts_a_new_fusion():
    batch("--analyse", "probe", inputs="day/a", status=2)
    assert "--pixel-um" in rows()["a"]["probe_refused"]
    write_result(read_result("out/a").recalibrated(Calibration(0.5)), "out/a", overwrite=True)
    assert batch("--analyse", "probe", inputs="day/a") == ["analysed"]
    assert batch("--no-align", inputs="day/a") == ["fused"]
    assert rows()["a"]["pixel_um"] == "0.5"


def test_a_bad_setting_is_refused_before_any_work():
    assert main(["batch", "day", "-o", "out", "--analyse", "probe", "factor=0"]) == 2
    assert not Path("out").exists()


def test_a_stack_that_is_now_broken_shows_no_old_figures():
    batch(*PROBE)
    Path("day/b.tif").write_text("notes")
    assert batch(*PROBE, status=2) == ["skipped", "refused"]
    assert [row["probe_size_um"] for row in rows().values()] == ["-1.5", ""]


def test_a_stopped_batch_loses_nothing():
    def stop_in_the_second(done, step):
        if done >= 0.5 and step == "Checking for changes":
            raise Cancelled

    batch(*PROBE, inputs="day/b.tif")
    root = Path("out")
    with pytest.raises(Cancelled):
        planned = plan_batch(find_stacks([Path("day")], root), root)
        running.run_batch(planned, root, Request(), stop_in_the_second)
    assert outcomes() == ["fused", "waiting"]
    assert rows()["b"]["probe_size_um"] == "-1.5"
    assert batch(inputs="day/a") == ["waiting", "skipped"]


def test_a_new_stack_of_the_same_name_does_not_take_an_old_ones_folder():
    batch(inputs="day/b.tif")
    shutil.move("day/a", "day/b")
    batch()
    assert {name: row["outcome"] for name, row in rows().items()} == {
        "b_2": "fused",
        "b": "skipped",
    }


def test_a_released_programs_batch_is_taken_over_as_far_as_it_holds():
    def forget():
        Path("out/batch.json").unlink()

    batch()
    forget()
    assert batch(inputs="day/b.tif") == ["fused", "skipped"]  # the first is the old row
    forget()
    tifffile.imwrite("day/a/z0.tif", FRAMES[1])
    assert batch() == ["fused", "skipped"]
    forget()
    assert batch("--step-um", 2, inputs="day/b.tif")[-1] == "fused"
    forget()
    record = json.loads(Path("out/a/result.json").read_bytes())
    del record["height_version"]
    Path("out/a/result.json").write_text(json.dumps(record))
    assert batch(inputs="day/a")[-1] == "fused"


def test_a_stored_history_opens():
    Path("out/pit").mkdir(parents=True)
    shutil.copy(STORED / "batch.json", "out")
    batch(inputs="day/a")
    assert rows()["pit"]["pits_count"] == "1"
    # Nor do its stacks count as changed, though they were noted before denoising had a strength.
    assert "denoise_strength" not in Path("out/batch.json").read_text(encoding="utf-8")


def test_container_files_are_found_beside_pictures_and_in_subfolders():
    Path("day/two").mkdir()
    for name in ("c.czi", "two/d.lif", "two/e.czi", "label.png", "overview.png"):
        Path("day", name).touch()
    found = [path.name for path in find_stacks([Path("day")], Path("out"))]
    assert found == ["day", "a", "d.lif", "e.czi", "b.tif", "c.czi"]


def test_a_lone_picture_and_another_maker_s_file_get_a_row():
    tifffile.imwrite("day/overview.tif", FRAMES[0])
    for name in ("c.vk4", "a.zip"):
        Path("day", name).touch()
    assert main(["batch", "day", "-o", "out"]) == 2
    with Path("out/summary.csv").open(encoding="utf-8-sig") as file:
        outcomes = {Path(row[0]).name: row[2] for row in list(csv.reader(file))[1:]}
    assert outcomes == {"a": "fused", "b.tif": "fused", "overview.tif": "fused", "c.vk4": "refused"}
