import cv2
import numpy as np
import pytest

from fusion_core.analysis.choices import Choices
from fusion_core.analysis.contract import Field
from fusion_core.analysis.defects import search
from fusion_core.analysis.exports import findings_record
from fusion_core.analysis.measurement import analyse
from fusion_core.features.library import is_sound
from fusion_core.files.images import write_image
from fusion_core.imaging.morphology import nearest_known
from fusion_core.methods.contract import Memo
from fusion_core.model.calibration import Calibration
from tests.benchmarks.defect_search import outcomes
from tests.support import large_mosaics
from tests.support.flaws import TAUGHT, eight_bits, flaw, flawed_field, ground, write_flaws
from tests.support.textures import texture, write_library

SHAPE = 300, 400
MEMO = Memo()  # so that a library is learned once


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return write_flaws(tmp_path_factory.mktemp("flaws"), 8)


def find(picture, library, pixel_um=None, struck=None, **settings):
    choices = Choices().with_settings("defects", {"library": library, **settings})
    choices = choices.toggling("defects", struck) if struck else choices
    return analyse("defects", Field(picture, Calibration(pixel_um)), choices, memo=MEMO).findings


def listed(findings):
    return findings_record(findings)["defects"]


def names(findings):
    return sorted(each["label"] for each in listed(findings))


def test_each_defect_is_marked_and_named_under_uneven_light(library):
    picture, boxes = flawed_field(0, SHAPE, TAUGHT * 2)
    findings = find(picture, library)
    assert list(outcomes(findings, TAUGHT * 2, boxes)) == ["right"] * 6
    record = findings_record(findings)
    assert (record["count"], record["unknown_count"], record["label"]) == (6, 0, "stain")
    assert {each["label"]: each["count"] for each in record["classes"]} == dict.fromkeys(TAUGHT, 2)
    assert names(find(np.dstack([picture.astype("u2") * 16] * 3), library)) == names(findings)
    assert names(find(picture, library, threshold=100)) == []


def test_place_and_size_are_those_of_the_spot(library):
    picture = ground(np.random.default_rng(0), SHAPE)
    picture[100:140, 250:330] *= 0.5
    findings = find(eight_bits(picture), library, pixel_um=2)
    (spot,) = listed(findings)
    assert (spot["x_um"], spot["y_um"]) == pytest.approx((580, 240), abs=4)
    assert 160 <= spot["width_um"] <= 160 + 32 and 80 <= spot["height_um"] <= 80 + 32
    (outline,) = findings.overlay[0].paths
    assert 4 * cv2.contourArea(np.float32(outline)) == pytest.approx(spot["area_um2"], rel=0.01)
    assert "area_px2" in listed(find(eight_bits(picture), library))[0]


def grains(seed):
    rng = np.random.default_rng(seed)
    grain = nearest_known(rng.random(SHAPE), rng.random(SHAPE) < 0.0005)
    is_boundary = (grain != np.roll(grain, 1, 0)) | (grain != np.roll(grain, 1, 1))
    return eight_bits(rng.normal(200 - 110 * is_boundary, 1))


def test_sound_surface_is_left_unmarked(library):
    sound = flawed_field(1, SHAPE, ())[0]
    beside_a_mosaic = np.pad(sound, ((0, 0), (0, 90)))
    with_a_scale_bar = sound.copy()
    with_a_scale_bar[270:278, 290:380] = 255
    for picture in (sound, beside_a_mosaic, with_a_scale_bar, np.full_like(sound, 90)):
        record = findings_record(find(picture, library))
        assert (record["count"], record["label"]) == (0, "no defect")
    assert findings_record(find(grains(0), library))["marked_percent"] < 1


def test_a_faint_wide_stain_is_found_and_a_strange_one_is_unknown(library):
    picture = ground(np.random.default_rng(0), SHAPE)
    picture[40:110, 40:110] *= 0.9
    picture[180:250, 250:320] = texture("streaks", 0, (70, 70))
    by_place = {
        each["x_px"] // 100: each["label"] for each in listed(find(eight_bits(picture), library))
    }
    assert by_place.keys() == {0, 2} and by_place[2] == "unknown"


def test_close_neighbours_are_named_apart(library):
    rng = np.random.default_rng(4)
    picture = ground(rng, SHAPE)
    picture[100:164, 100:164] *= flaw(rng, "stain")
    cv2.circle(picture, (186, 132), 6, 40, cv2.FILLED)
    assert names(find(eight_bits(picture), library)) == ["pit", "stain"]


def test_a_struck_defect_is_not_counted(library):
    picture, _ = flawed_field(0, SHAPE, ("stain", "pit"))
    largest = find(picture, library).tables[0].rows[0]
    record = findings_record(find(picture, library, struck=largest.place))
    assert (record["count"], record["label"], len(record["classes"])) == (1, "pit", 1)


def test_a_large_field_is_searched_in_parts_and_a_crowded_one_says_so(library, monkeypatch):
    picture, _ = flawed_field(0, SHAPE, ("pit",))
    cv2.line(picture, (20, 280), (380, 270), 190, 2)
    monkeypatch.setattr(search, "PART_CELLS", 50)
    line, pit = listed(find(picture, library))
    assert line["width_px"] > 350 and pit["label"] == "pit"
    monkeypatch.setattr(search, "MOST_DEFECTS", 1)
    findings = find(picture, library)
    assert listed(findings) == [line] and findings.figures[0].lower_bound
    assert "only the largest" in findings.cautions[0]


def test_a_large_mosaic_is_searched_at_full_resolution(library, tmp_path, monkeypatch):
    height = large_mosaics.surface([(300, 200, 12, 30)])
    _, large = large_mosaics.save_as_large(height, tmp_path, monkeypatch)
    choices = Choices().with_settings("defects", {"library": library})
    (row,) = analyse("defects", Field.of(large), choices, memo=MEMO).findings.tables[0].rows
    assert row.place == pytest.approx((300, 200), abs=4)


def test_what_is_taught_as_sound_is_no_longer_marked(tmp_path):
    picture, _ = flawed_field(0, SHAPE, ("pit", "spatter"))
    rows = find(picture, write_flaws(tmp_path, 3)).tables[0].rows
    write_image(tmp_path / "No_Defects" / "a.png", picture[rows[0].crop.slices])
    assert names(find(picture, tmp_path)) == ["pit"]
    assert is_sound("Sound surface") and not is_sound("unsound")


def test_a_surface_that_is_defective_all_over_is_marked(tmp_path):
    library = write_library(tmp_path, scratches=4, streaks=4, blotches=4)
    thirds = np.hstack(
        [texture(kind, 50, (142, 142)) for kind in ("streaks", "blotches", "scratches")]
    )
    findings = find(thirds, library)
    by_place = sorted(listed(findings), key=lambda each: each["x_px"])
    assert [each["label"] for each in by_place] == ["streaks", "blotches", "scratches"]
    assert "Most of this field" in findings.cautions[0]


def test_a_picture_of_one_crop_is_named_whole(library):
    rng = np.random.default_rng(3)
    crop = ground(rng, (64, 80))
    crop[:, :64] *= flaw(rng, "pit")
    record = findings_record(find(eight_bits(crop), library))
    assert record["label"] == record["nearest"][0]["label"] == "pit"
