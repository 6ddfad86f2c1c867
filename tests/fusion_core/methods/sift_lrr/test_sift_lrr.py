import numpy as np
import pytest
from scipy.ndimage import maximum_filter1d

from fusion_core.errors import InputError
from fusion_core.imaging import patches
from fusion_core.imaging.guided import guided_filter
from fusion_core.methods import get_method
from fusion_core.methods.contract import Memo
from fusion_core.methods.patchwise import grid
from fusion_core.methods.sift_lrr.blend import majority_vote
from fusion_core.model.parameters import settle
from fusion_core.model.region import Region
from tests.support.focus_scenes import rms, run, slope

SMALL = {"patch": 8, "atoms": 64, "ksvd_rounds": 3}


def test_the_defaults_are_the_papers():
    defaults = settle(get_method("sift-lrr").parameters, {})
    paper = {"patch": 16, "stride": 2, "classes": 8, "atoms": 256, "lambda": 4.5}
    paper |= {"epsilon": 0.01, "tau": 0.95, "small_window": 3, "large_window": 7}
    assert paper.items() <= defaults.items()


def plainly_fused(frames, codes, tau, epsilon, residual):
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
    if residual:
        share = r.mean(axis=3, keepdims=True)
        fused += (share / share.sum(axis=0) * (cut - w @ codes.dictionary.atoms)).sum(axis=0)
        near = np.stack([maximum_filter1d(winner == k, 13)[..., None] for k in range(len(frames))])
        fused = fused.clip(cut.min(0, where=near, initial=9), cut.max(0, where=near, initial=-9))
    return patches.average(fused, frames[0].shape, 2)


@pytest.mark.parametrize("residual", [True, False])
@pytest.mark.parametrize("epsilon", [0.01, 1e-4])
def test_tiled_and_packed_blending_equals_the_plain_computation(residual, epsilon, monkeypatch):
    monkeypatch.setattr(grid, "TILE_COLUMNS", 20)
    frames, memo = slope((55, 101), 4, noise=0.01)[1], Memo()
    settings = {"tau": 0.9, "epsilon": epsilon, "residual": residual}
    fused = run("sift-lrr", frames, memo=memo, vote=1, **SMALL, **settings).image
    codes = memo.get("codes", None, pytest.fail, serves=lambda any_inputs: True)
    np.testing.assert_allclose(fused, plainly_fused(frames, codes, **settings), atol=1e-4)


def test_no_pixel_leaves_the_range_of_the_frames_even_when_the_codes_are_huge():
    frames = slope((60, 90), 2)[1]
    fused = run("sift-lrr", frames, **SMALL, **{"lambda": 1000}).image
    np.testing.assert_allclose(fused, fused.clip(frames.min(axis=0), frames.max(axis=0)), atol=1e-5)


def test_the_vote_removes_specks_and_keeps_borders():
    halves = np.repeat([[2] * 10 + [7] * 10], 12, axis=0)
    specked = halves.copy()
    specked[3:5, 2:4], specked[8, 15] = 7, 300
    np.testing.assert_array_equal(majority_vote(specked, 7), halves)
    np.testing.assert_array_equal(majority_vote(specked, 1), specked)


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
