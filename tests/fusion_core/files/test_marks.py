import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from fusion_core.errors import InputError
from fusion_core.files.annotations import read_marks, write_marks
from fusion_core.files.results import read_result
from fusion_core.model.annotations import Annotation, Crop, Marks, Tool
from fusion_core.model.calibration import Calibration
from fusion_core.model.region import Region

STORED = Path(__file__).parents[2] / "stored"
MARKS = Marks(
    (
        Annotation(Tool.LENGTH, ((2.25, 3.0), (20.0, 31.5)), "Crack"),
        Annotation(Tool.TEXT, ((5.0, 5.0),), "Prüfung"),
    ),
    (Crop("Deepest", Region(0, 0, 16, 16)), Crop("Weld", Region(8, 16, 24, 32))),
)


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(STORED / "capture", tmp_path / "result")
    shutil.copy(STORED / "annotations.json", tmp_path / "result")
    return tmp_path / "result"


def test_they_hold_for_any_fusion_and_scale_of_their_frames_but_not_for_others(folder):
    result = read_result(folder)
    assert read_marks(folder, result) == MARKS
    assert read_marks(folder, replace(result, created="later")) == MARKS
    assert read_marks(folder, result.recalibrated(Calibration(pixel_um=9))) == MARKS
    assert read_marks(folder, replace(result, created="later", checksum=1)) == Marks()
    assert read_marks(folder, replace(result, image=result.image[1:])) == Marks()


def test_once_flipped_the_deepest_crop_is_not_called_so(folder):
    result = read_result(folder)
    flipped = result.recalibrated(Calibration(bottom_up=not result.calibration.bottom_up))
    assert [crop.name for crop in read_marks(folder, flipped).crops] == ["Crop 1", "Weld"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format_version": 1', '"format_version": 2', "newer MetalFocus"),
        ("31.5", "310.5", "'Crack' lies outside"),
        ("31.5", "NaN", "'Crack' lies outside"),
        ('"right": 32', '"right": 33', "'Weld' lies outside"),
        ('"length"', '"circle"', "damaged: 'Circle' needs 3 points"),
        ("{", "", "damaged"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_never_written_over(folder, old, new, cause):
    path, result = folder / "annotations.json", read_result(folder)
    path.write_bytes(content := path.read_bytes().replace(old.encode(), new.encode()))
    with pytest.raises(InputError, match=f"annotations.json.*{cause}"):
        write_marks(folder, result, Marks())
    assert path.read_bytes() == content
