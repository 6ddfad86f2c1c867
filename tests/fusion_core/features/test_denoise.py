from pathlib import Path

import numpy as np
import pytest

from fusion_core.errors import InputError
from fusion_core.features import basis as bases
from fusion_core.features.denoise import denoise, estimate_sigma
from fusion_core.features.noise import sigmas_to_remove
from fusion_core.features.scenes import blurred, random_field, scene
from fusion_core.files.images import read_image
from fusion_core.files.stored import write_arrays
from fusion_core.imaging import patches
from fusion_core.model.progress import Cancelled
from tests.benchmarks.denoising import best_wiener, psnr, with_noise


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def truth(rng):
    return 40 + 170 * scene(rng, 200)[:150]


@pytest.mark.parametrize("sigma", [10, 25])
def test_it_finds_the_noise_and_beats_the_wiener_filter(truth, rng, sigma):
    noisy = with_noise(truth, sigma, rng)
    assert estimate_sigma(noisy) == pytest.approx(sigma, rel=0.08)
    assert psnr(denoise(noisy), truth) > best_wiener(noisy, truth, sigma) + 0.5


def test_it_beats_the_wiener_filter_on_a_micrograph(data, rng):
    truth = read_image(data / "metal_textures" / "steel_grains_optical.png")[:300, :400]
    noisy = with_noise(truth, 10, rng)
    assert psnr(denoise(noisy), truth) > best_wiener(noisy, truth, 10) + 1


@pytest.mark.parametrize(
    ("dtype", "gain", "pedestal"), [("u2", 16, 0), ("u2", 1, 30000), ("f4", 1 / 255, 0)]
)
@pytest.mark.parametrize("sigma", [None, 15])
def test_every_depth_gives_the_same(truth, rng, dtype, gain, pedestal, sigma):
    noisy = with_noise(truth, 15, rng)
    clean = denoise((noisy * float(gain) + pedestal).astype(dtype), sigma and sigma * gain)
    assert clean.dtype == dtype
    assert np.abs((clean - float(pedestal)) / gain - denoise(noisy, sigma)).max() <= 1


@pytest.mark.parametrize("sigma", [None, 10])
def test_grey_saved_as_rgb_gives_the_same(truth, rng, sigma):
    noisy = with_noise(truth, 10, rng)
    difference = denoise(np.dstack([noisy] * 3), sigma) - denoise(noisy, sigma)[..., None].astype(
        int
    )
    assert np.abs(difference).max() <= 1


def test_colour_keeps_its_hue(truth, rng):
    truth = truth[..., None] * (1.0, 0.8, 0.5)
    noisy = with_noise(truth, 10, rng)
    clean = denoise(noisy)
    assert estimate_sigma(noisy) == pytest.approx(10, rel=0.08)
    assert psnr(clean, truth) > psnr(noisy, truth) + 6
    assert np.abs((clean - truth).mean(axis=(0, 1))).max() < 0.3


@pytest.mark.parametrize("shape", [(2, 2), (3, 3), (2, 20)])
def test_inclusions_and_scratches_keep_their_contrast(rng, shape):
    cell = np.zeros((40, 40), bool)
    cell[10 : 10 + shape[0], 10 : 10 + shape[1]] = True
    marks = np.tile(cell, (4, 5))
    clean = denoise(with_noise(120 - 50 * marks, 8, rng))
    assert 120 - clean[marks].mean() > 0.85 * 50
    assert clean[20:40].std() < 2


def test_glare_does_not_hide_the_noise(truth, rng):
    noisy = with_noise(truth, 10, rng)
    noisy[:, :100] = 255
    assert estimate_sigma(noisy) == pytest.approx(10, rel=0.1)


@pytest.mark.parametrize("added", [0.5, 2, 3, 7])
def test_faint_white_grain_may_be_the_specimens_own(truth, rng, added):
    grainy = with_noise(truth, 4, rng)
    noisy = with_noise(grainy, added, rng)
    assert psnr(denoise(noisy), grainy) >= psnr(noisy, grainy) + (added == 7)


def test_fine_texture_is_not_taken_for_noise(rng):
    texture = with_noise(128 + 30 * random_field(rng, 100, 0.8), 0, rng)
    assert estimate_sigma(texture) > 10
    assert np.array_equal(denoise(texture), texture)


@pytest.mark.parametrize(
    ("light", "colour", "settings"),
    [
        (1, (), {"strength": 2}),
        (1, (), {"sigma": 3}),
        (1, (), {"camera_sigma": 3}),
        (1, (1.0, 0.8, 0.5), {}),
        (0.2, (), {}),
    ],
)
def test_faint_noise_goes_if_asked_known_coloured_or_in_the_dark(
    truth, rng, light, colour, settings
):
    grey = light * blurred(truth[:100, :100], 1)
    truth = np.multiply.outer(grey, colour) if colour else grey
    noisy = with_noise(truth, 3, rng)
    assert psnr(denoise(noisy, **settings), truth) > psnr(noisy, truth) + 4


def test_a_gain_that_rounding_would_undo_is_not_tried(rng):
    texture = with_noise(np.full((100, 100), 128), 15, rng)
    assert np.array_equal(denoise(texture, 2), texture)


def test_a_given_sigma_is_not_piled_on_textured_brightness(rng):
    truth = np.dstack([with_noise(np.full((100, 100), 128), 10, rng)] * 3)
    assert sigmas_to_remove(with_noise(truth, 3, rng), 3, 1) == pytest.approx([3] * 3, rel=0.1)


def test_the_papers_one_pass_beats_the_wiener_filter_by_less(truth, rng):
    noisy = with_noise(truth, 10, rng)
    one, two = (psnr(denoise(noisy, one_pass=alone), truth) for alone in (True, False))
    assert best_wiener(noisy, truth, 10) < one < two - 0.2


def test_without_noise_nothing_changes(truth, rng):
    noisy, blank = with_noise(truth, 10, rng), np.full((40, 40, 3), 9, np.uint8)
    assert np.array_equal(denoise(noisy, 0), noisy)
    assert np.array_equal(denoise(blank), blank)
    assert np.array_equal(denoise(blank, 5), blank)


@pytest.mark.parametrize("shape", [(1, 1), (5, 40), (16, 16), (233, 17)])
def test_small_pictures(rng, shape):
    noisy = with_noise(np.full(shape, 100), 10, rng)
    before = noisy.copy()
    assert denoise(noisy).shape == shape
    assert denoise(noisy, 10).std() <= noisy.std() / 2
    assert np.array_equal(noisy, before)


def test_bad_input(truth):
    for sigma in (-1, np.nan, np.inf):
        with pytest.raises(InputError, match="noise level"):
            denoise(truth, sigma)
    with pytest.raises(InputError, match="grey or RGB"):
        denoise(np.dstack([truth] * 5))
    truth[3, 3] = np.nan
    with pytest.raises(InputError, match="not numbers"):
        denoise(truth)


def test_it_can_be_cancelled(truth):
    def cancel(done, step):
        raise Cancelled

    with pytest.raises(Cancelled):
        denoise(truth, 5, progress=cancel)
    with pytest.raises(Cancelled):
        bases.learn_basis([truth], 1, cancel)


def test_learning_makes_unseen_pictures_sparser(rng):
    def rods():
        picture = rng.normal(0, 0.02, (200, 200)).astype("f")
        for top, left in rng.integers(0, 195, (300, 2)):
            picture[top : top + 2, left : left + 5] += 1
        return picture

    learned = bases.learn_basis([rods(), rods()], 2)
    assert np.allclose(learned @ learned.T, np.eye(255), atol=1e-4)
    assert np.allclose(learned.sum(axis=1), 0, atol=1e-4)
    unseen = patches.sample(rods(), 16, 2000, rng)
    assert np.abs(unseen @ learned.T).sum() < 0.9 * np.abs(unseen @ bases.cosine_basis().T).sum()


def test_blank_or_tiny_pictures_teach_nothing(truth):
    with pytest.raises(InputError, match="too small or too blank"):
        bases.learn_basis([np.zeros((300, 300), "u1"), truth[:10], truth[:20, :20]], 3)


def test_a_stored_basis_opens_and_a_damaged_one_is_named(tmp_path):
    stored = bases.load_basis(Path(__file__).parents[2] / "stored" / "denoise_basis.npz")
    assert np.allclose(stored, bases.cosine_basis(), atol=1e-6)
    for wrong in (stored[:9], 2 * stored):
        write_arrays(tmp_path / "mine.npz", 1, {"matrix": wrong})
        with pytest.raises(InputError, match=r"mine\.npz is damaged"):
            bases.load_basis(tmp_path / "mine.npz")
