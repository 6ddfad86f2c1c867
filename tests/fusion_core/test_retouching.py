"""The retouch brush, without the window."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import tifffile

from app.cli import main
from fusion_core import InputError
from fusion_core.files.results import read_result, write_result
from fusion_core.files.specimens import read_entry
from fusion_core.fusion import Fusion
from fusion_core.model.region import Region
from fusion_core.model.result import Recipe
from fusion_core.model.retouch import Retouch
from fusion_core.model.stack import Stack
from fusion_core.retouching import painted, retouched

STROKE = Retouch(frame=2, points=((40, 30), (40, 90)), width_px=20, softness=0.5)
DAB = Retouch(frame=7, points=((44, 60),), width_px=30, softness=0)
CORE = np.s_[36:45, 30:91]  # of STROKE, where it is opaque


def drifting_frames(drift_px=1):
    """Sharp in frame 4 of 7. Each lies `drift_px` to the right of the one before."""
    rng = np.random.default_rng(3)
    scene = 120 + 150 * cv2.GaussianBlur(rng.standard_normal((160, 200)), (0, 0), 2)
    frames = [cv2.GaussianBlur(scene, (0, 0), 0.5 + 0.5 * abs(k - 3)) for k in range(7)]
    moved = [np.roll(frame, drift_px * (k - 3), 1) for k, frame in enumerate(frames)]
    return np.uint8(frames)[:, :, 20:-20], np.uint8(moved)[:, :, 20:-20]


@pytest.fixture(scope="module")
def fused():
    fusion = Fusion(Stack.of(drifting_frames()[1]))
    return fusion, fusion.result(Recipe())


def test_a_stroke_paints_the_aligned_frame_and_nothing_else(fused):
    fusion, before = fused
    still, moved = (frames[1].astype(float) for frames in drifting_frames())
    after = retouched(before, [STROKE], fusion)
    assert np.abs(after.image - still)[CORE].mean() < 1 < np.abs(moved - still)[CORE].mean() / 4
    assert np.abs(before.image - still)[CORE].mean() > 2
    changed = Region.around(after.image != before.image)
    assert Region(30, 20, 51, 101).contains(changed)
    assert after.height is before.height and after.unretouched is before.image
    np.testing.assert_array_equal(list(fusion.stack), drifting_frames()[1])


def test_the_edge_is_as_soft_as_asked():
    across = Region(40, 60, 52, 61)
    soft, hard = (replace(STROKE, softness=s).opacity(across)[:, 0] for s in (0.5, 0))
    assert (soft[:6] == 1).all() and (np.diff(soft[5:]) < 0).all() and soft[11] == 0
    assert hard.tolist() == [1] * 10 + [0.5, 0]


def test_a_crop_is_painted_like_the_whole_even_by_a_path_outside_it(fused):
    fusion, before = fused
    crop = Region(43, 50, 80, 120)
    part = painted(before.image[crop.slices], crop, [STROKE, DAB], fusion, align=True)
    whole = retouched(before, [STROKE, DAB], fusion).image
    np.testing.assert_allclose(part, whole[crop.slices], atol=1)


@pytest.mark.parametrize("dtype", ["u2", "f4"])
def test_taking_strokes_back_restores_every_bit_after_reopening(dtype, tmp_path):
    frames = np.stack([drifting_frames(0)[0][:, :96, :96]] * 3, -1).astype(dtype) * 16
    fusion = Fusion(Stack.of(frames))
    before = fusion.result(Recipe())
    one = retouched(before, [STROKE], fusion)
    write_result(retouched(one, [STROKE, DAB], fusion), tmp_path)
    two = read_result(tmp_path)
    assert two.retouches == (STROKE, DAB) and not np.array_equal(two.image, one.image)
    np.testing.assert_array_equal(retouched(two, [STROKE], fusion).image, one.image)
    write_result(retouched(two, [], fusion), tmp_path, overwrite=True)
    np.testing.assert_array_equal(read_result(tmp_path).image, before.image)
    assert not (tmp_path / "unretouched.tif").exists()
    with pytest.raises(InputError, match="before the retouching is missing"):
        retouched(replace(two, unretouched=None), [STROKE], fusion)


def test_a_frame_that_was_not_fused_and_a_damaged_stroke_are_refused(fused, tmp_path):
    fusion, before = fused
    frames = drifting_frames()[1]
    frames[1] = 0  # the lamp was off, so the fusion rejects it
    with pytest.raises(InputError, match="Frame 2 has no part"):
        retouched(before, [STROKE], Fusion(Stack.of(frames)))
    write_result(retouched(before, [STROKE], fusion), tmp_path)
    record = json.loads((tmp_path / "result.json").read_bytes())
    record["retouches"][0]["values"]["width_px"] = 1e9
    (tmp_path / "result.json").write_text(json.dumps(record))
    with pytest.raises(InputError, match=r"result\.json is damaged: .* width"):
        read_result(tmp_path)


def test_fusing_again_repeats_the_strokes_or_says_that_it_cannot(fused, tmp_path):
    fusion, _ = fused
    stack, out = str(tmp_path / "stack.tif"), str(tmp_path / "out")
    tifffile.imwrite(stack, drifting_frames()[1], photometric="minisblack")
    assert main(["fuse", stack, "-o", out]) == 0
    write_result(by_hand := retouched(read_result(out), [STROKE], fusion), out, overwrite=True)
    assert main(["fuse", out, "-o", out, "--overwrite", "--method", "gff"]) == 0
    again = read_result(out)
    assert again.retouches == (STROKE,) and not np.array_equal(again.image, by_hand.image)
    np.testing.assert_array_equal(again.image[CORE], by_hand.image[CORE])
    assert main(["fuse", stack, "-o", out, "--overwrite", "--leave-out", "1,2"]) == 0
    other = read_result(out)
    assert not other.retouches and other.warnings[-1].code == "retouches_dropped"


def test_strokes_leave_the_date_of_the_fusion(fused, tmp_path):
    fusion, date = fused[0], "2026-05-04T10:00:00.000+00:00"
    one = retouched(replace(fused[1], created=date), [STROKE], fusion)
    write_result(retouched(one, [STROKE, DAB], fusion), tmp_path)
    two = read_result(tmp_path)
    assert two.date == read_entry(tmp_path).created == date != two.created
