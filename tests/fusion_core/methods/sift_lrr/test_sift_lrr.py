import cv2
import numpy as np
import pytest

import fusion_core
from fusion_core.errors import InputError
from fusion_core.imaging import patches
from fusion_core.imaging.guided import guided_filter
from fusion_core.methods import get_method
from fusion_core.methods.contract import Memo
from fusion_core.methods.patchwise import grid
from fusion_core.methods.sift_lrr import blend
from fusion_core.methods.sift_lrr.choice import shared_weights, voted_winner
from fusion_core.model.parameters import settle
from fusion_core.model.region import Region
from tests.support.focus_scenes import rms, run, slope

SMALL = {"patch": 8, "atoms": 64, "ksvd_rounds": 3}


def test_the_defaults_are_the_papers():
    defaults = settle(get_method("sift-lrr").parameters, {})
    paper = {"patch": 16, "stride": 2, "classes": 8, "atoms": 256, "lambda": 4.5}
    paper |= {"epsilon": 0.01, "tau": 0.95, "small_window": 3, "large_window": 7}
    assert paper.items() <= defaults.items()


def plainly_fused(frames, codes, tau, epsilon):
    """Steps 5 to 7 on whole matrices, a row of patches at a time."""
    cut = np.stack([patches.cut(frame, 8, 2) for frame in frames])
    w = np.stack([codes.of(k, one.reshape(-1, 64)) for k, one in enumerate(cut)]).reshape(cut.shape)
    winner = np.abs(w).sum(axis=3).argmax(axis=0)
    shares = np.linalg.norm(w, axis=3).astype(float)
    shares /= shares.sum(axis=0)
    entropy = -(shares * np.log(shares)).sum(axis=0)
    large = entropy / entropy.max() > tau
    assert 0.1 < large.mean() < 0.9
    r = np.empty_like(w)
    for k, row in np.ndindex(w.shape[:2]):
        chosen = np.repeat((winner[row, :, None] == k).astype(np.float32), 64, axis=1)
        by_window = (guided_filter(w[k, row], chosen, radius, epsilon) for radius in (3, 1))
        r[k, row] = np.where(large[row, :, None], *by_window).clip(0)
    fused = (r / r.sum(axis=0) * w).sum(axis=0) @ codes.dictionary.atoms
    return patches.average(fused, frames[0].shape, 2)


@pytest.mark.parametrize("epsilon", [0.01, 1e-4])
def test_the_printed_form_in_tiles_equals_the_plain_computation(epsilon, monkeypatch):
    monkeypatch.setattr(grid, "TILE_COLUMNS", 20)
    frames, memo = slope((55, 101), 4, noise=0.01)[1], Memo()
    settings = {"tau": 0.9, "epsilon": epsilon}
    fused = run("sift-lrr", frames, memo=memo, printed=True, **SMALL, **settings).image
    codes = memo.get("codes", None, pytest.fail, serves=lambda any_inputs: True)
    np.testing.assert_allclose(fused, plainly_fused(frames, codes, **settings), atol=1e-4)


def test_the_printed_form_is_one_setting_and_takes_every_frame():
    frames = slope((40, 120), 8)[1]
    printed = fusion_core.fuse(frames, "sift-lrr", printed=True, align=False, **SMALL)
    unaided = {"near_focus": False, "vote": 1, "sharing": 0, "residual": False}
    same = fusion_core.fuse(frames, "sift-lrr", printed=True, align=False, **SMALL, **unaided)
    np.testing.assert_array_equal(printed.image, same.image)


def test_the_vote_removes_specks_and_moves_a_seam_to_where_the_frames_agree():
    ramps = np.tile(0.005 * np.abs(np.arange(60) - 33), (40, 1))  # equal at column 33
    greys = np.float32([ramps, -ramps])
    activity = np.ones_like(greys)
    activity[0, :, :30] = activity[1, :, 30:] = 1.1
    activity[1, 10:13, 10:13] = 1.2
    unvoted, voted = (voted_winner(greys, activity, radius, lambda: None) for radius in (0, 6))
    assert (unvoted[:, :30].sum(), unvoted[0].argmax()) == (9, 30)
    assert not voted[:, :31].any() and voted[:, 35:].all()


def finely_stepped(noise):
    """Seven frames of a flat surface, the middle three of them sharp."""
    sharp = cv2.GaussianBlur(slope((64, 64), 2)[0], (0, 0), 1)
    frames = [cv2.GaussianBlur(sharp, (0, 0), sigma) for sigma in (3, 2, 0.1, 0.1, 0.1, 2, 3)]
    return sharp, frames + noise * np.random.default_rng(1).standard_normal((7, 64, 64))


def test_frames_that_are_about_as_sharp_are_averaged(monkeypatch):
    monkeypatch.setattr(blend, "noise_in_residual", lambda *_: np.float32(0))
    sharp, frames = finely_stepped(0.01)
    assert rms(run("sift-lrr", frames, **SMALL).image - sharp) < 0.75 * rms(frames[3] - sharp)


def test_a_blurred_frame_leaves_no_halo_beside_a_strong_edge():
    pore = cv2.circle(np.full((128, 128), 0.8), (60, 60), 30, 0.1, -1)
    frames = [cv2.GaussianBlur(pore, (0, 0), sigma) for sigma in (0.7, 5, 10)]
    noisy = frames + np.random.default_rng(0).normal(0, 0.004, (3, 128, 128))
    assert rms(run("sift-lrr", noisy, ksvd_rounds=2).image - frames[0]) < 2


def test_copies_of_the_winner_get_no_weight():
    greys = np.stack([slope((20, 20), 2)[0]] * 3)
    weights = shared_weights(greys, np.ones_like(greys), np.float32(0.01))[1]
    assert weights.mean(axis=(1, 2)).tolist() == [1, 0, 0]


def test_copies_of_one_frame_lose_noise_through_the_residual():
    sharp, frames = finely_stepped(0.02)
    memo = Memo()
    run("sift-lrr", frames[2:5], Region(0, 0, 1, 1), memo, **SMALL)  # which measures the noise
    fused = run("sift-lrr", [frames[3]] * 3, memo=memo, **SMALL, seed=1).image
    assert rms(fused - sharp) < 0.8 * rms(frames[3] - sharp)


@pytest.mark.parametrize("count", [2, 3])
def test_detail_in_the_residual_is_kept_unless_that_is_switched_off(count):
    sharp = np.random.default_rng(0).uniform(0.2, 0.8, (48, 48))
    frames = [sharp] + [cv2.GaussianBlur(sharp, (0, 0), 3)] * (count - 1)
    kept, dropped = (run("sift-lrr", frames, residual=on, **SMALL).image for on in (True, False))
    assert rms(kept - sharp) < 0.1 and rms(dropped - sharp) > 1


@pytest.mark.parametrize("count", [2, 5])
def test_coding_only_some_patches_gives_nearly_the_same_picture(count):
    sharp, frames = slope((64, 128), count, noise=0.005)
    quick = {"atoms": 64, "ksvd_rounds": 2}
    some, every = (run("sift-lrr", frames, shortlist=on, **quick).image for on in (True, False))
    assert 0 < rms(some - every) < 0.5
    assert rms(some - sharp) < 1.05 * rms(every - sharp)


@pytest.mark.parametrize("shape, count", [((150, 140), 2), ((140, 150, 3), 4)])
def test_tiles_and_crops_equal_the_whole_picture(shape, count, monkeypatch):
    frames, crop = slope(shape, count, noise=0.01)[1], Region(67, 71, 80, 85)
    whole = run("sift-lrr", frames, **SMALL).image
    monkeypatch.setattr(blend, "TILE_VALUES", 0)
    assert rms(run("sift-lrr", frames, **SMALL).image - whole) < 0.01
    assert rms(run("sift-lrr", frames, crop, **SMALL).image - whole[crop.slices]) < 0.01


def test_the_map_of_winners_follows_the_focus():
    winner = run("sift-lrr", slope((60, 150), 3)[1], **SMALL).extras["winner"]
    assert winner.shape == (60, 150)
    assert winner[30, [15, 75, 135]].tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "change, redone",
    [
        ({"epsilon": 0.1}, "Blending"),
        ({"lambda": 1}, "Solving Coding Blending"),
        ({"classes": 3}, "Finding Sorting Learning Solving Coding Blending"),
    ],
)
def test_a_change_redoes_only_the_stages_that_it_affects(change, redone):
    frames, memo, crop = slope((60, 80), 3)[1], Memo(), Region(10, 20, 40, 50)

    def steps(**parameters):
        seen = {}
        hook = lambda done, step: seen.setdefault(step.split()[0])  # noqa: E731
        image = run("sift-lrr", frames, crop, memo, hook, **SMALL, **parameters).image
        return " ".join(seen), image

    run("sift-lrr", frames, memo=memo, **SMALL)
    seen, image = steps(**change)
    assert seen == redone
    assert rms(image - run("sift-lrr", frames, crop, **SMALL, **change).image) < 1e-3
    assert steps()[0] == "Blending"


@pytest.mark.parametrize(
    "parameters",
    [{"patch": 4, "stride": 4}, {"patch": 32, "stride": 5}, {"atoms": 32, "classes": 24}],
)
def test_other_sizes_work(parameters):
    sharp, frames = slope((70, 130), 2)
    assert rms(run("sift-lrr", frames, **parameters).image - sharp) < 0.6 * rms(frames[0] - sharp)


@pytest.mark.parametrize("wrong, cause", [({"stride": 17}, "gaps"), ({"large_window": 4}, "odd")])
def test_impossible_settings_are_refused(wrong, cause):
    with pytest.raises(InputError, match=cause):
        run("sift-lrr", slope((40, 40), 2)[1], **wrong)
