import shutil
from pathlib import Path

import numpy as np
import tifffile

from app.jobs.documents import fuse_document, open_document, save_copy
from app.jobs.fusing import StackOptions
from fusion_core.model.progress import silent
from fusion_core.model.result import Recipe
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


def test_a_black_border_does_not_hide_faint_16_bit_texture(tmp_path):
    frames = rendered("pit").frames.astype(np.uint16) + 30000
    frames[:, :3] = 0
    tifffile.imwrite(tmp_path / "a.tif", frames)
    document = opened(tmp_path / "a.tif")
    assert document.picture[20:].std() > 20
    assert np.isfinite(document.result.height).mean() > 0.9
