import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile

from app.cli import main
from app.jobs.documents import fuse_document, open_document, recalibrate, save_copy
from app.jobs.fusing import StackOptions
from fusion_core import fuse
from fusion_core.files.results import write_result
from fusion_core.model.calibration import Calibration
from fusion_core.model.progress import silent
from fusion_core.model.result import Recipe
from fusion_core.model.stack import Stack
from tests.support.stacks import rendered

CAPTURE = Path(__file__).parents[2] / "stored" / "capture"


def opened(path):
    return open_document([path], StackOptions(), Recipe(), path.parent, silent)


def test_copies_of_a_captures_result_find_its_frames(tmp_path):
    document = opened(shutil.copytree(CAPTURE, tmp_path / "capture"))
    for reach in (2, 3):
        recipe = Recipe("surface", {"reach": reach})
        document = fuse_document(document.fusion, recipe, document.folder, silent)
    for copy in (save_copy(document, tmp_path / "copy"), document.folder / "earlier" / "2"):
        assert len(opened(copy).fusion.stack) == 5


def test_other_frames_under_the_same_names_are_not_fused_into_a_result(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", rendered("pit").frames)
    folder = opened(tmp_path / "a.tif").folder
    tifffile.imwrite(tmp_path / "a.tif", rendered("fracture").frames)
    assert "have changed" in opened(folder).no_frames


def test_the_reason_for_no_frames_outlasts_a_calibration_and_stops_their_export(tmp_path):
    frames = rendered("pit").frames[:8, :32, :32]
    tifffile.imwrite(tmp_path / "a.tif", frames)
    folder = opened(tmp_path / "a.tif").folder
    tifffile.imwrite(tmp_path / "a.tif", frames[:, ::-1])
    reason = opened(folder).no_frames
    assert "have changed" in recalibrate(folder, None, Calibration(1), reason).no_frames
    assert main(["export", str(folder), "stack"]) == 2


@pytest.mark.parametrize("z", [[9, 8, 7, 5, 3, 1, 8, 7], [9, 8, 7, 5, 8, 7, 3, 1]])
def test_a_result_from_before_z_was_read_opens_with_its_frames_at_their_z(tmp_path, z):
    frames, source = rendered("pit").frames[:8, :32, :32], tmp_path / "frames"
    source.mkdir()
    for k, frame in enumerate(frames):
        tifffile.imwrite(source / f"img{k}_z{z[k]}um.tif", frame)
    as_saved = Stack.of(frames, calibration=Calibration(step_um=1.5), paths=(str(source),))
    write_result(fuse(as_saved), tmp_path / "result")
    document = opened(tmp_path / "result")
    recalibrate(document.folder, document.fusion, Calibration(pixel_um=1))
    assert document.fusion.stack.heights == [0, -1, -2, -4, -6, -8]


def test_a_black_border_does_not_hide_faint_16_bit_texture(tmp_path):
    frames = rendered("pit").frames.astype(np.uint16) + 30000
    frames[:, :3] = 0
    tifffile.imwrite(tmp_path / "a.tif", frames)
    document = opened(tmp_path / "a.tif")
    assert document.picture[20:].std() > 20
    assert np.isfinite(document.result.height).mean() > 0.9
