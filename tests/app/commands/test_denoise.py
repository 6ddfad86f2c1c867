import json

import cv2
import numpy as np
import pytest
import tifffile

from app.cli import main
from fusion_core import fuse
from fusion_core.features.denoise import denoise
from fusion_core.files.images import read_image, write_image
from fusion_core.files.tiff_scale import read_scale
from tests.benchmarks.denoising import with_noise
from tests.support.stacks import rendered, rms
from tests.support.textures import texture


@pytest.fixture
def noisy(tmp_path):
    image = with_noise(texture("blotches", 0, (90, 120)), 10, np.random.default_rng(0))
    write_image(tmp_path / "试样.tif", image.astype("u2") * 16, pixel_um=0.55)
    return tmp_path / "试样.tif"


def run(*words):
    return main(list(map(str, words)))


def test_it_keeps_depth_and_scale_and_says_what_it_did(noisy, tmp_path, capsys):
    assert run("denoise", noisy, "-o", tmp_path / "clean.tif") == 0
    assert "(estimated)" in capsys.readouterr().err
    with tifffile.TiffFile(tmp_path / "clean.tif") as file:
        assert read_scale(file).pixel_um == 0.55
        assert float(file.imagej_metadata["denoised"].split()[1]) == pytest.approx(163, rel=0.08)
        assert file.asarray().dtype == np.uint16
        assert rms(file.asarray() / 16 - texture("blotches", 0, (90, 120))) < 5


def test_it_says_what_grain_it_left_and_how_to_remove_it(tmp_path, capsys):
    grainy = with_noise(np.full((64, 64), 150), 3, np.random.default_rng(0))
    write_image(source := tmp_path / "a.png", grainy)
    assert run("denoise", source, "-o", tmp_path / "b.png") == 0
    assert "--strength 2 removes" in capsys.readouterr().err
    assert run("denoise", source, "-o", tmp_path / "c.png", "--strength", 2, "--one-pass") == 0
    assert "--strength" not in capsys.readouterr().err
    words = "--denoise-strength", 2, "--denoise-one-pass"
    assert run("fuse", source, "-o", tmp_path / "out", *words) == 0
    expected = denoise(grainy, strength=2, one_pass=True)
    assert expected.std() < 1.5
    assert np.array_equal(read_image(tmp_path / "c.png"), expected)
    assert np.array_equal(read_image(tmp_path / "out" / "fused.tif"), expected)
    assert np.array_equal(fuse(grainy, denoise_strength=2, denoise_one_pass=True).image, expected)


def test_a_second_frame_shows_that_faint_grain_is_noise():
    truth = cv2.GaussianBlur(np.float32(texture("blotches", 0, (96, 96))), (0, 0), 1.5)
    rng = np.random.default_rng(0)
    frames = [with_noise(each, 3, rng) for each in (truth, cv2.blur(truth, (7, 7)))]
    plain, clean = (
        fuse(frames, align=False, noise_reduction=0, denoise=on) for on in (False, True)
    )
    assert rms(clean.image - truth) < 0.7 * rms(plain.image - truth)


def test_nothing_is_replaced_unasked_and_the_source_never(noisy, tmp_path):
    before, other = noisy.read_bytes(), tmp_path / "other.png"
    other.write_bytes(b"mine")
    assert run("denoise", noisy, "-o", noisy, "--overwrite") == 2
    assert run("denoise", noisy, "-o", other) == 2
    assert (noisy.read_bytes(), other.read_bytes()) == (before, b"mine")
    assert run("denoise", noisy, "-o", other, "--overwrite", "--sigma", "0,0") == 0
    assert np.array_equal(read_image(other), read_image(noisy))


@pytest.mark.parametrize(
    "words", [["--sigma=-3"], ["--basis", "absent.npz"], ["--learn", "absent"]]
)
def test_bad_input_writes_nothing(noisy, tmp_path, capsys, words):
    assert run("denoise", noisy, "-o", tmp_path / "clean.tif", *words) == 2
    assert capsys.readouterr().err.count("\n") == 1
    assert not (tmp_path / "clean.tif").exists()


def test_a_learned_basis_can_be_kept_drawn_and_used_again(noisy, tmp_path):
    basis, tiles, a, b, c = (tmp_path / n for n in ("m.npz", "m.png", "a.tif", "b.tif", "c.tif"))
    learn = "--learn", noisy, "--save-basis", basis, "--tiles", tiles
    assert run("denoise", noisy, "-o", a, *learn) == 0
    assert run("denoise", noisy, "-o", b, "--basis", basis) == 0
    assert run("denoise", noisy, "-o", c) == 0
    assert np.array_equal(read_image(a), read_image(b))
    assert not np.array_equal(read_image(a), read_image(c))
    assert read_image(tiles).shape == (288, 288)


def test_fusing_with_it_changes_only_the_picture(tmp_path):
    dark = rendered("polished", 192, 16, light=0.02)
    tifffile.imwrite(tmp_path / "z.tif", dark.frames, photometric="minisblack")
    raw, plain, clean = (tmp_path / "z.tif").read_bytes(), tmp_path / "plain", tmp_path / "clean"
    for folder, words in ((plain, []), (clean, ["--denoise"])):
        assert run("fuse", tmp_path / "z.tif", "-o", folder, "--method", "rpca-cnn", *words) == 0
        assert json.loads((folder / "result.json").read_bytes())["denoise"] == bool(words)
    assert (tmp_path / "z.tif").read_bytes() == raw
    assert (plain / "height.tif").read_bytes() == (clean / "height.tif").read_bytes()
    before, after = (
        rms(read_image(folder / "fused.tif") - dark.truth) for folder in (plain, clean)
    )
    assert after < before / 2


def test_a_strength_turns_denoising_on_and_smooths_more(tmp_path, capsys):
    rng = np.random.default_rng(0)
    grain = cv2.GaussianBlur(rng.normal(120, 30, (64, 64)), (0, 0), 1) + rng.normal(0, 2, (64, 64))
    tifffile.imwrite(picture := tmp_path / "grain.tif", np.uint8(grain))
    images = {}
    for strength in (None, "1", "4,0"):
        words = ["--denoise-strength", strength] if strength else ["--denoise"]
        assert run("fuse", picture, "-o", tmp_path / "out", "--overwrite", *words) == 0
        images[strength] = tifffile.imread(tmp_path / "out" / "fused.tif")
    np.testing.assert_array_equal(images[None], images["1"])
    np.testing.assert_array_equal(images["4,0"], fuse(np.uint8(grain), denoise_strength=4).image)
    assert images["4,0"].std() < 0.85 * images["1"].std()
    assert json.loads((tmp_path / "out" / "result.json").read_bytes())["denoise_strength"] == 4
    assert run("fuse", picture, "-o", tmp_path / "other", "--denoise-strength", "0") == 2
    assert "from 0.25 to 8, not 0" in capsys.readouterr().err
