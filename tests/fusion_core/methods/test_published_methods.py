"""What holds for `sift-lrr` and each of its baselines."""

import numpy as np
import pytest

import fusion_core
from fusion_core.methods import dwt, get_method, gff, nsct
from fusion_core.model.progress import Cancelled
from fusion_core.model.region import Region
from tests.benchmarks.pairs import measured, published, read_pairs
from tests.support.focus_scenes import rms, run, slope

NAMES = ["sift-lrr", "gff", "dwt", "nsct", "sr"]
QUICK = {"sift-lrr": {"patch": 8, "atoms": 64, "ksvd_rounds": 3}}
each_method = pytest.mark.parametrize("name", NAMES)

pytestmark = pytest.mark.filterwarnings("error")


@each_method
@pytest.mark.parametrize("shape", [(75, 131), (90, 67, 3)], ids=["grey", "colour"])
@pytest.mark.parametrize("count", [2, 3])
def test_the_picture_is_far_nearer_the_truth_than_any_frame(name, shape, count):
    sharp, frames = slope(shape, count)
    fused = run(name, frames).image
    assert (fused.shape, fused.dtype) == (shape, np.float32)
    assert rms(fused - sharp) < 0.5 * min(rms(frame - sharp) for frame in frames)


@each_method
@pytest.mark.parametrize("shape", [(16, 16), (17, 45, 3)])
@pytest.mark.parametrize("content", [np.zeros, np.ones, np.random.default_rng(0).random])
def test_equal_frames_come_back_as_they_are_even_if_tiny_or_blank(name, shape, content):
    frame = content(shape)
    np.testing.assert_allclose(run(name, [frame] * 3).image, frame, atol=1e-4)


@each_method
@pytest.mark.slow
def test_one_sharp_frame_is_found_among_a_thousand(name):
    sharp = np.random.default_rng(0).uniform(0.2, 0.8, (16, 18)).astype(np.float32)
    frames = np.full((1000, *sharp.shape), sharp.mean())
    frames[900] = sharp
    small = {"sift-lrr": {"patch": 4, "atoms": 32}, "nsct": {"directions": 2}}.get(name, {})
    assert rms(run(name, frames, **small).image - sharp) < 0.25 * rms(sharp - sharp.mean())


@each_method
@pytest.mark.parametrize("region", [Region(51, 143, 90, 187), Region(100, 0, 121, 33)])
def test_a_crop_is_that_part_of_the_whole_picture(name, region):
    frames, quick = slope((121, 333), 7)[1], QUICK.get(name, {})
    whole, crop = (run(name, frames, part, **quick).image for part in (None, region))
    assert rms(crop - whole[region.slices]) < (0.01 if get_method(name).exact_crops else 0.5)


@pytest.mark.parametrize("name, module", [("gff", gff), ("dwt", dwt), ("nsct", nsct)])
def test_tiles_leave_no_seam(name, module, monkeypatch):
    frames = slope((150, 333), 3)[1]
    whole = run(name, frames).image
    monkeypatch.setattr(module, "TILE_PX", 100)
    assert rms(run(name, frames).image - whole) < 0.3


@each_method
def test_the_same_input_gives_the_same_output_in_the_inputs_type(name):
    frames = (slope((50, 70), 6)[1].clip(0, 1) * 4095).astype(np.uint16)
    one, other = (fusion_core.fuse(frames, name, **QUICK.get(name, {})).image for _ in range(2))
    assert one.dtype == np.uint16
    np.testing.assert_array_equal(one, other)


@each_method
def test_progress_is_reported_and_can_cancel(name):
    frames, shares = slope((70, 70), 6)[1], []

    def cancel_late(done, step):
        shares.append(done)
        if done > 0.6:
            raise Cancelled

    with pytest.raises(Cancelled):
        run(name, frames, progress=cancel_late, **QUICK.get(name, {}))
    assert 0 <= min(shares) < 0.2 and max(shares) <= 1


@pytest.mark.parametrize("name", NAMES[1:])
def test_a_baseline_is_near_its_published_score(name, data):
    pairs = read_pairs()[4:6]  # two small ones; tests.benchmarks.pairs does all ten
    reached, printed = measured(pairs, name)["q_g"], published(name)["q_g"][4:6]
    assert np.mean(reached) > np.mean(printed) - 0.01
