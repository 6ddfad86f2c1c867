import subprocess
import sys

import numpy as np
import pytest

import fusion_core
from fusion_core.features.scenes import blurred, scene
from fusion_core.fusion import Fusion
from fusion_core.methods.rpca_cnn import decision
from fusion_core.methods.rpca_cnn.network import shipped_network
from fusion_core.methods.rpca_cnn.rpca import low_rank_part
from fusion_core.model.progress import Cancelled
from fusion_core.model.region import Region
from fusion_core.model.result import Recipe
from fusion_core.model.stack import Stack
from tests.benchmarks.denoising import with_noise
from tests.support.network_accuracy import accuracy_by_blur
from tests.support.stacks import rendered, rms


@pytest.fixture
def rng():
    return np.random.default_rng(3)


@pytest.fixture
def truth(rng):
    grain = blurred(rng.normal(0, 25, (161, 203)), 0.8)
    return np.clip(40 + 170 * scene(rng, 204)[:161, :203] + grain, 0, 255).astype(np.uint8)


@pytest.fixture
def pair(truth):
    left = np.arange(truth.shape[1]) < 90
    return [np.where(sharp, truth, blurred(truth, 2)) for sharp in (left, ~left)]


def fused(frames, **settings):
    return fusion_core.fuse(frames, "rpca-cnn", align=False, **settings).image


def test_rpca_recovers_a_low_rank_matrix_under_outliers(rng):
    low_rank = rng.random((120, 3)) @ rng.random((3, 80))
    outliers = (rng.random(low_rank.shape) < 0.04) * rng.normal(0, 2, low_rank.shape)
    assert np.abs(low_rank_part(low_rank + outliers, tolerance=1e-6) - low_rank).max() < 0.01


def test_a_whole_picture_scores_as_its_patches_do(rng):
    network = shipped_network()
    pictures = rng.random((2, 30, 40), np.float32)
    whole = network.first_is_sharper(*map(network.branch, pictures))
    patch = network.first_is_sharper(*map(network.branch, pictures[:, 6:22, 20:36]))
    dimmed = network.first_is_sharper(*map(network.branch, pictures[::-1] / 4 + 0.3))
    assert whole.shape == (8, 13)
    assert whole[3, 10] == pytest.approx(patch.item(), abs=1e-4)
    assert np.allclose(dimmed, 1 - whole, atol=0.02)


@pytest.mark.slow
def test_the_network_knows_unseen_sharp_patches_from_blurred_ones(rng):
    assert accuracy_by_blur(shipped_network(), rng, scenes=3)[2:].min() > 0.9


@pytest.mark.parametrize("settings", [{}, {"network": False}, {"sparse_rule": "everywhere"}])
def test_each_form_takes_the_sharp_side(pair, truth, settings):
    assert rms(fused(pair, **settings) - truth.astype(float)) < 2.5


def test_only_the_printed_form_leaves_a_step_where_the_exposures_differ(pair):
    def largest_step(**settings):
        lift = fused([pair[0] // 2, pair[1] // 2 + 30], **settings) - fused(
            [pair[0] // 2, pair[1] // 2], **settings
        ).astype(float)
        return np.median(np.abs(np.diff(lift[:, 70:110])).max(axis=1))

    assert largest_step() < 15
    assert largest_step(sparse_rule="everywhere") > 20


def test_the_laplacian_takes_noise_for_focus_and_the_network_less(rng):
    sharp = blurred(40 + 170 * scene(rng, 96), 1.5)
    pair = [with_noise(sharp, 1, rng), with_noise(blurred(sharp, 3), 1.5, rng)]
    network, control = (rms(fused(pair, network=on) - sharp) for on in (True, False))
    assert network < control / 2


def test_order_colour_and_depth_change_nothing(pair):
    grey = fused(pair).astype(float)
    assert rms(fused(pair[::-1]) - grey) < 0.1
    assert rms(fused([np.dstack([frame] * 3) for frame in pair]) - grey[..., None]) < 0.1
    assert rms(fused([frame.astype("u2") * 16 for frame in pair]) / 16 - grey) < 0.3


@pytest.mark.parametrize("level", [0, 90])
def test_blank_frames_stay_blank(level):
    assert np.all(fused(np.full((4, 33, 47), level, np.uint8)) == level)


def test_a_stack_and_its_crop():
    pit = rendered("pit")
    fusion, recipe = Fusion(Stack.of(pit.frames)), Recipe("rpca-cnn")
    assert rms(fusion.result(recipe).image - pit.truth) < 3
    crop = Region(101, 250, 190, 384)
    assert rms(fusion.crop(recipe, crop).image - pit.truth[crop.slices]) < 3


def test_the_average_of_scores_stops_at_an_edge():
    guide = np.zeros((60, 60), np.float32)
    guide[:, 28:32] = 1  # a wire, which only the second picture has sharp
    for view, expected in ((guide, guide), (None, 0 * guide)):
        choice = decision.best_on_average([1 - guide, guide], view, 8, lambda: None)
        assert np.array_equal(choice, expected)


def test_small_regions_join_their_surroundings():
    choice = np.zeros((100, 100), np.uint8)
    choice[:, 60:] = 2
    expected = choice.copy()
    choice[10:15, 10:15], choice[50:55, 80:85] = 2, 1
    assert np.array_equal(decision.without_small_regions(choice, 0.01, lambda: None), expected)
    assert np.array_equal(decision.without_small_regions(choice, 0.9, lambda: None), choice)


@pytest.mark.parametrize("step", ["Robust PCA", "Scoring patches", "Blending"])
def test_it_can_be_cancelled(pair, step):
    def cancel(done, now):
        if now == step:
            raise Cancelled

    with pytest.raises(Cancelled):
        fused(pair, progress=cancel)


def test_training_is_seeded(tmp_path):
    pytest.importorskip("torch", reason="the train extra is not installed")
    command = [sys.executable, "-m", "fusion_core.methods.rpca_cnn.train", "--pairs=2", "--steps=9"]
    for name in "ab":
        subprocess.run([*command, tmp_path / f"{name}.npz"], check=True)
    with np.load(tmp_path / "a.npz") as first, np.load(tmp_path / "b.npz") as second:
        assert np.array_equal(first["hidden"], second["hidden"])
        assert first["hidden"].shape == shipped_network().hidden.shape
