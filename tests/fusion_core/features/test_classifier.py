import shutil
from itertools import groupby

import numpy as np
import pytest
from scipy.signal.windows import tukey

from fusion_core.errors import InputError
from fusion_core.features import neighbours
from fusion_core.features.classifier import Classifier
from fusion_core.features.descriptors import TAPER, describe, tukey_window
from fusion_core.features.library import add_example, advice, list_examples
from fusion_core.features.neighbours import Neighbours
from fusion_core.features.scenes import blurred
from fusion_core.files.images import read_image, write_image
from fusion_core.model.progress import Cancelled
from tests.benchmarks.defects import blocked, random_splits, scores
from tests.support import flaws
from tests.support.textures import KINDS, texture, write_library


def three_classes(folder):
    return write_library(folder / "Prüfung 5µm", scratches=3, streaks=3, blotches=3)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return three_classes(tmp_path_factory.mktemp("shared"))


@pytest.fixture
def own_library(tmp_path):
    """For a test that changes it."""
    return three_classes(tmp_path)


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
        assert np.isfinite(nearest[0].distance)


def test_cross_validation_finds_a_misfiled_example(own_library):
    assert Classifier.from_library(own_library).cross_validate().accuracy == 1
    write_image(own_library / "blotches" / "wrong.png", texture("streaks", 50))
    validation = Classifier.from_library(own_library).cross_validate()
    assert validation.labels == ["blotches", "scratches", "streaks"]
    assert validation.confusion[0].tolist() == [3, 0, 1, 0]
    assert validation.confusion.sum() == 10


def test_copies_do_not_make_everything_strange(own_library):
    def distance():
        return Classifier.from_library(own_library).judge([crop])[0].distance

    crop = describe(texture("streaks", 99), "texture")
    before = distance()
    for path in list(own_library.rglob("*.png")):
        shutil.copy(path, path.with_stem(f"{path.stem} - Copy"))
    assert distance() == pytest.approx(before, rel=0.3)


def test_a_class_of_one_is_used_but_not_tested(tmp_path):
    classifier = Classifier.from_library(write_library(tmp_path, scratches=3, streaks=1))
    assert classifier.classify(texture("streaks", 9)).label == "streaks"
    assert "'streaks' has only one example" in advice(classifier.examples)[0]
    assert classifier.cross_validate() is None


def test_litter_is_no_example(own_library):
    for name in ("loose.png", ".trash/a.png", "streaks/._0.png", "streaks/Thumbs.db"):
        (own_library / name).parent.mkdir(exist_ok=True)
        (own_library / name).write_bytes(b"not a picture")
    assert len(list_examples(own_library)) == 9


def test_adding_keeps_the_pixels_and_refuses_a_repeat(own_library):
    crop = texture("streaks", 70).astype("u2") * 16
    example = add_example(own_library, "Streaks", crop)
    assert example.label == "streaks"
    assert np.array_equal(read_image(example.path), crop)
    with pytest.raises(InputError, match="already in the library, as 'streaks'"):
        add_example(own_library, "other", crop)
    with pytest.raises(InputError, match="too small"):
        add_example(own_library, "other", crop[:8])


def test_it_can_be_cancelled(library):
    def cancel(done, step):
        if done > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        Classifier.from_library(library, cancel)


def test_direction_counts_only_where_classes_differ_by_it(tmp_path):
    """The library of the other tests has both scratches and streaks, which are scratches turned."""
    classifier = Classifier.from_library(write_library(tmp_path, scratches=4, blotches=4))
    crop = texture("scratches", 99, (65, 65))
    straight, turned = (classifier.classify(each).nearest[0] for each in (crop, crop.T))
    assert turned.distance == pytest.approx(straight.distance, rel=0.02)


def test_a_crop_between_two_classes_gets_neither_name(tmp_path):
    classifier = Classifier.from_library(flaws.write_flaws(tmp_path, 3), tolerance=1000)
    scratch, pit = classifier.matrices[[3, 0]]
    verdicts = classifier.judge(
        [share * scratch + (1 - share) * pit for share in np.linspace(0, 1, 101)]
    )
    assert [name for name, _ in groupby(each.name for each in verdicts)] == [
        "pit",
        "unknown",
        "scratch",
    ]


def test_a_blend_of_examples_counts_as_one():
    points, classes = np.array([[-1.0, 0], [1, 0], [0, 0.8]]), np.array([0, 0, 1])
    assert Neighbours(points, classes, None, 2).to_classes(np.zeros((1, 2)), 2).tolist() == [
        [0, 0.8]
    ]
    assert Neighbours(points, classes, None, 1).to_classes(np.zeros((1, 2)), 2).tolist() == [
        [1, 0.8]
    ]


def test_altered_copies_make_blur_count_for_less(library, monkeypatch):
    def distance():
        return Classifier.from_library(library).judge([describe(crop, "texture")])[0].distance

    crop = blurred(np.float32(texture("streaks", 99)), 1.3)
    with_copies = distance()
    monkeypatch.setattr(neighbours, "COPY_WEIGHT", 0)
    assert with_copies < 0.8 * distance()


def test_a_changed_file_is_read_again(own_library):
    before = Classifier.from_library(own_library).matrices
    write_image(own_library / "blotches" / "0.png", texture("streaks", 50, (70, 70)))
    changed = (Classifier.from_library(own_library).matrices != before).any(axis=(1, 2))
    assert np.flatnonzero(changed).tolist() == [0]


@pytest.mark.slow
def test_the_paper_s_score_on_faces(data):
    whole = Classifier.from_library(data / "faces_orl", features="pixels")
    assert scores(whole, random_splits(whole, 3))[0] >= 0.9425


@pytest.mark.slow
def test_steel_defects_far_from_those_of_the_library(data):
    whole = Classifier.from_library(data / "neu_steel")
    assert scores(whole, blocked(whole))[0] >= 0.96


@pytest.mark.parametrize("length", [21, 64])
def test_the_spectrum_s_window_is_tukey_s(length):
    assert tukey_window(length) == pytest.approx(tukey(2 * length + 1, 2 * TAPER)[1::2], abs=1e-6)
