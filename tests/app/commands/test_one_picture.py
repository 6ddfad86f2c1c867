"""Every command takes one picture, or says what it needs."""

import json

import numpy as np
import pypdf
import pytest
import tifffile

from app.cli import main
from app.jobs.exporting import exports
from fusion_core.files.images import write_image
from fusion_core.files.results import read_result
from tests.support.height_files import write_map
from tests.support.surfaces import roughness
from tests.support.textures import texture

PICTURE = texture("blotches", 0)  # 80 x 64


@pytest.fixture
def run(capsys):
    def run(*words, status=0):
        assert main(list(map(str, words))) == status
        return capsys.readouterr()

    return run


@pytest.fixture
def picture(tmp_path):
    write_image(tmp_path / "in" / "试样.png", PICTURE)
    return tmp_path / "in" / "试样.png"


@pytest.fixture
def folder(run, picture, tmp_path):
    said = run("fuse", picture, "-o", tmp_path / "out", "--step-um", 2).err
    assert said == f"{tmp_path / 'out'}: one picture of 80 x 64, with no heights.\n"
    return tmp_path / "out"


def test_measure_calibrates_and_reports_with_no_word_of_frames(run, folder):
    said = run("measure", folder, status=2).err
    assert "--pixel-um" in said and "--step-um" not in said and "--top-down" not in said
    assert "needs heights" in run("measure", folder, "--pixel-um", 0.5).err
    assert read_result(folder).calibration.pixel_um == 0.5
    assert not (folder / "pits.csv").exists()
    report = " ".join(page.extract_text() for page in pypdf.PdfReader(folder / "report.pdf").pages)
    report = " ".join(report.split())
    assert "40.0 × 32.0 µm" in report and "Heights none" in report
    assert [word for word in ("Z step", "Fus", "surface", "Deepest", "3D") if word in report] == []


@pytest.mark.parametrize("option", [["--threshold-um", 1], ["--line", "1,1", "30,30"]])
def test_measure_refuses_options_that_need_heights(run, folder, option):
    assert "needs heights" in run("measure", folder, "--pixel-um", 1, *option, status=2).err


def test_analyse_takes_the_file_its_folder_and_its_result(run, picture, folder):
    inputs = picture, picture.parent, folder
    fields = json.loads(run("analyse", "size", *inputs, "--pixel-um", 0.5).out)["fields"]
    assert [(each["across_um"], each["down_um"], each["area_um2"]) for each in fields] == [
        (40, 32, 1280)
    ] * 3
    for kind in ("pits", "step", "roughness"):
        fields = json.loads(run("analyse", kind, *inputs, status=2).out)["fields"]
        assert all("needs heights" in field["error"] for field in fields)


def test_analyse_takes_no_frame_of_a_stack_for_the_field(run, tmp_path):
    tifffile.imwrite(tmp_path / "s.tif", [PICTURE] * 2, photometric="minisblack")
    assert "fuse it" in run("analyse", "size", tmp_path / "s.tif", "--pixel-um", 1, status=2).err


def test_export_writes_pictures_and_nothing_that_needs_heights(run, folder):
    for kind in (kind for kind, export in exports().items() if export.has_heights):
        assert "needs heights" in run("export", folder, "picture", kind, status=2).err
    assert not (folder / "exports").exists()
    assert "Warning" not in run("export", folder, "picture", "crops").err
    assert len(list((folder / "exports").glob("*.png"))) == 4


def test_comparing_and_scoring_say_that_they_need_frames(run, picture, tmp_path):
    assert "one picture" in run("compare", picture, "-o", tmp_path / "c", status=2).err
    assert "two sources" in run("metrics", picture, picture, status=2).err


def test_a_batch_takes_a_picture_whatever_its_step(run, picture, tmp_path):
    run("batch", picture, "-o", tmp_path / "all", "--step-um", 1, "--top-down")
    assert np.array_equal(read_result(tmp_path / "all" / "试样").image, PICTURE)


def test_fuse_points_out_that_a_float_tiff_may_be_heights(run, tmp_path):
    path = write_map(tmp_path / "map.tif", roughness(0.3))
    assert "analyse roughness" in run("fuse", path, "-o", tmp_path / "out").err
