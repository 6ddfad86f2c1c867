import shutil

import numpy as np
import pytest
from scipy.signal.windows import tukey

from fusion_core.errors import InputError
from fusion_core.features.classifier import Classifier
from fusion_core.features.descriptors import TAPER, tukey_window
from fusion_core.features.library import add_example, advice, list_examples
from fusion_core.files.images import read_image, write_image
from fusion_core.model.progress import Cancelled
from tests.benchmarks.defects import split_scores
from tests.support.textures import KINDS, texture, write_library


@pytest.fixture
def library(tmp_path):
    return write_library(tmp_path / "Prüfung 5µm", scratches=6, streaks=6, blotches=6)


@pytest.mark.parametrize("kind", KINDS)
def test_a_texture_is_named_at_any_size_depth_and_exposure(library, kind):
    classifier, crop = Classifier.from_library(library), texture(kind, 99)
    label, nearest = classifier.classify(crop)
    assert label == kind
    assert [match.distance for match in nearest] == sorted(match.distance for match in nearest)
    for same in (crop.astype("u2") * 16, np.dstack([crop] * 3), crop / 400):
        assert classifier.classify(same).nearest[0].distance == pytest.approx(
            nearest[0].distance, rel=1e-3
        )
    assert classifier.classify(texture(kind, 99, (300, 220))).label == kind


def test_strange_crops_are_like_nothing(library):
    classifier = Classifier.from_library(library)
    snow = np.random.default_rng(0).integers(0, 255, (64, 64), np.uint8)
    for crop in (snow, np.zeros_like(snow), np.full_like(snow, 200)):
        label, nearest = classifier.classify(crop)
        assert label is None
        assert classifier.limit < nearest[0].distance < np.inf


def test_cross_validation_finds_a_misfiled_example(library):
    assert Classifier.from_library(library).cross_validate().accuracy == 1
    write_image(library / "blotches" / "wrong.png", texture("streaks", 50))
    validation = Classifier.from_library(library).cross_validate()
    assert validation.labels == ["blotches", "scratches", "streaks"]
    assert validation.confusion[0].tolist() == [6, 0, 1, 0]
    assert validation.confusion.sum() == 19


def test_copies_do_not_make_everything_strange(library):
    limit = Classifier.from_library(library).limit
    for path in list(library.rglob("*.png")):
        shutil.copy(path, path.with_stem(f"{path.stem} - Copy"))
    assert Classifier.from_library(library).limit == pytest.approx(limit, rel=0.1)


def test_a_class_of_one_is_used_but_not_tested(tmp_path):
    classifier = Classifier.from_library(write_library(tmp_path, scratches=3, streaks=1))
    assert classifier.classify(texture("streaks", 9)).label == "streaks"
    assert "'streaks' has only one example" in advice(classifier.examples)[0]
    assert classifier.cross_validate() is None


def test_litter_is_no_example(library):
    for name in ("loose.png", ".trash/a.png", "streaks/._0.png", "streaks/Thumbs.db"):
        (library / name).parent.mkdir(exist_ok=True)
        (library / name).write_bytes(b"not a picture")
    assert len(list_examples(library)) == 18


def test_adding_keeps_the_pixels_and_refuses_a_repeat(library):
    crop = texture("streaks", 70).astype("u2") * 16
    example = add_example(library, "Streaks", crop)
    assert example.label == "streaks"
    assert np.array_equal(read_image(example.path), crop)
    with pytest.raises(InputError, match="already in the library, as 'streaks'"):
        add_example(library, "other", crop)
    with pytest.raises(InputError, match="too small"):
        add_example(library, "other", crop[:8])


def test_it_can_be_cancelled(library):
    def cancel(done, step):
        if done > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        Classifier.from_library(library, cancel)


@pytest.mark.parametrize(
    ("name", "features", "target"),
    [("faces_orl", "pixels", 0.9425), ("neu_steel", "spectrum", 0.95)],
)
@pytest.mark.slow
def test_public_sets(data, name, features, target):
    assert split_scores(Classifier.from_library(data / name, features=features), 3)[1] >= target


@pytest.mark.parametrize("length", [21, 64])
def test_the_spectrum_s_window_is_tukey_s(length):
    assert tukey_window(length) == pytest.approx(tukey(2 * length + 1, 2 * TAPER)[1::2], abs=1e-6)
