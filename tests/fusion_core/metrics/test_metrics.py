import csv
import math

import cv2
import numpy as np
import pytest
from PIL import Image

from fusion_core.errors import InputError
from fusion_core.metrics import METRICS, score, score_several
from fusion_core.model.progress import Cancelled

COLUMNS = {
    "q_nmi": "Q_NMI",
    "q_g": "Q_G_2020",
    "q_p": "Q_P",
    "q_s": "Q_S_2020",
    "q_e": "Q_E_2020",
    "q_cb": "Q_CB",
}


@pytest.fixture(scope="module")
def scene():
    """A sharp picture, and two sources that each have one half of it blurred."""
    blocks = np.random.default_rng(0).integers(0, 256, (12, 15), dtype=np.uint8)
    sharp = np.kron(blocks, np.ones((5, 5), np.uint8))
    blurred, left = cv2.GaussianBlur(sharp, (0, 0), 3), np.arange(75) < 37
    return sharp, [np.where(left, sharp, blurred), np.where(left, blurred, sharp)]


def test_scores_equal_the_reference_values(data):
    folder = data / "metric_reference"
    rows = list(csv.DictReader((folder / "values.csv").read_text().splitlines()))
    assert rows
    for row in rows:
        fused, *sources = (np.array(Image.open(folder / f"{row['triple']}_{x}.png")) for x in "FAB")
        scores = score(fused, sources)
        for name, column in COLUMNS.items():
            assert scores[name] == pytest.approx(float(row[column]), abs=1e-4), row["triple"]


def test_the_sharp_picture_beats_the_average_except_in_ssim(scene):
    sharp, sources = scene
    average = np.mean(sources, axis=0).round().astype(np.uint8)
    good, poor = score_several([sharp, average], sources.__getitem__, 2)
    assert good == score(sharp, sources)
    assert [name for name in METRICS if good[name] <= poor[name]] == ["ssim"]


def test_ssim_of_two_flat_pictures_is_its_brightness_term():
    dark, light = np.full((20, 30), 50, np.uint8), np.full((20, 30), 100, np.uint8)
    expected = (2 * 50 * 100 + 2.55**2) / (50**2 + 100**2 + 2.55**2)
    assert score(dark, [light, dark])["ssim"] == pytest.approx((expected + 1) / 2)


def test_repeating_or_reordering_the_sources_changes_nothing(scene):
    sharp, sources = scene
    assert score(sharp, sources[::-1] * 3) == pytest.approx(score(sharp, sources), abs=1e-3)


@pytest.mark.parametrize(
    "stored",
    [lambda grey: grey.astype(np.uint16) * 257, lambda grey: np.dstack([grey] * 3)],
    ids=["16-bit", "colour"],
)
def test_the_storage_does_not_matter(scene, stored):
    sharp, sources = scene
    assert score(stored(sharp), [stored(source) for source in sources]) == score(sharp, sources)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(40, 30), (3, 5), (1, 1)])
def test_a_blank_picture_has_undefined_scores_but_no_error(shape):
    blank = np.zeros(shape, np.uint8)
    assert math.isnan(score(blank, [blank, blank])["q_p"])


def test_a_source_of_another_size_is_refused(scene):
    sharp, sources = scene
    with pytest.raises(InputError, match="Source 2"):
        score(sharp, [sources[0], sources[1][1:]])


def test_scoring_can_be_cancelled(scene):
    def cancel(done, step):
        if done > 0.3:
            raise Cancelled

    with pytest.raises(Cancelled):
        score(*scene, cancel)
