from dataclasses import replace

import cv2
import numpy as np
import pytest

from fusion_core.analysis.contract import Field
from fusion_core.analysis.measurement import analyse
from fusion_core.files.results import read_result, write_result
from fusion_core.model.mosaic import MosaicRecord, PlacedTile
from hardware.simulator.sections.grains import etched_grains
from hardware.simulator.sections.phases import islands, pictured, pores
from tests.support.phases import doubts, fractions, measured, shares
from tests.support.tiles import result_of

SHAPE = 240, 360
TWO, THREE = np.float32([0.2, 0.7]), np.float32([0.12, 0.45, 0.8])
COLOURS = np.float32([(0.7, 0.3, 0.2), (0.25, 0.45, 0.7), (0.8, 0.8, 0.7)])  # two of like grey


def porous(share, radius_px):
    return (~pores(SHAPE, share, radius_px)).astype(np.uint8)


def cored():
    """The grey phase always lies between the two others."""
    waves = cv2.GaussianBlur(np.random.default_rng(0).normal(size=SHAPE), None, 7)
    return np.digitize(waves, np.quantile(waves, [0.2, 0.5]))


def scratched(depth):
    lines = np.zeros(SHAPE, np.uint8)
    cv2.line(lines, (0, 20), (360, 200), 255, 1, cv2.LINE_AA)
    return 1 - depth / 255 * lines


def two_particles():
    """A disc of 40 pixels, and a bar of 60 x 10 that the border cuts."""
    labels = np.ones(SHAPE, np.uint8)
    labels[np.hypot(*(np.indices(SHAPE).T - (100, 80)).T) <= 20] = 0
    labels[40:50, 300:] = 0
    return pictured(TWO[labels]), labels


def rows_of(findings):
    table = findings.tables[0]
    names = [column.name for column in table.columns]
    return [dict(zip(names, row.values, strict=True)) for row in table.counted]


@pytest.mark.parametrize(
    ("labels", "levels", "camera"),
    [
        pytest.param(islands(SHAPE, [0.4], 150), np.float32([0.45, 0.6]), (1, 0.5), id="coarse"),
        pytest.param(islands(SHAPE, [0.3], 30), TWO, (2.5, 0.3), id="blurred"),
        pytest.param(islands(SHAPE, [0.15, 0.2], 25), THREE, (1.3, 0.4), id="edges pass a third"),
        pytest.param(islands(SHAPE, [0.2, 0.3], 25), COLOURS, (1, 0.3), id="colour"),
        pytest.param(cored(), THREE, (1, 0.3), id="thin rims"),
        pytest.param(porous(0.005, 3), TWO, (1, 0.4), id="rare"),
        pytest.param(porous(0.1, 5), TWO, (1.5, 0.3), id="small"),
    ],
)
def test_fractions_are_within_half_a_percent_and_their_uncertainty(labels, levels, camera):
    found = measured(pictured(levels[labels], *camera))
    assert fractions(found) == pytest.approx(shares(labels), abs=0.005)
    assert (np.abs(fractions(found) - shares(labels)) <= doubts(found)).all()


def test_uneven_light_merges_no_coarse_phases():
    labels = islands((300, 400), [0.2, 0.35], 130)
    picture = pictured(np.float32([0.25, 0.45, 0.65])[labels], 1.2, 0.55, 0.04)
    assert fractions(measured(picture)) == pytest.approx(shares(labels), abs=0.005)


def test_a_haze_and_an_overexposed_matrix_are_allowed_for():
    labels = islands(SHAPE, [0.15, 0.25], 50)
    reflectance = np.float32([0.3, 0.5, 0.7])[labels]
    hazy = pictured(reflectance + np.linspace(-0.2, 0.2, SHAPE[1]), shading=0)
    for picture in (hazy, pictured(1.7 * reflectance, shading=0.4)):
        assert fractions(measured(picture)) == pytest.approx(shares(labels), abs=0.005)


def test_a_negative_of_16_bits_gives_the_same_phases_in_reverse():
    labels = islands(SHAPE, [0.1, 0.3], 40)
    negative = (255 - pictured(THREE[labels], shading=0.6)).astype(np.uint16) * 257
    assert fractions(measured(negative)) == pytest.approx(shares(labels)[::-1], abs=0.005)


def test_a_count_joins_phases_but_invents_none():
    assert len(fractions(measured(pictured(THREE[islands(SHAPE, [0.2, 0.3], 30)]), count=2))) == 2
    assert "no 3 distinct" in measured(pictured(TWO[islands(SHAPE, [0.3], 30)]), count=3).refusal


def test_unsuitable_pictures_are_declined():
    noise = np.random.default_rng(0).normal(size=SHAPE)
    clouds = cv2.GaussianBlur(noise, None, 4)
    for picture, count, words in (
        (np.full(SHAPE, 90, np.uint8), 0, "blank|distinct"),
        (pictured(np.full(SHAPE, 0.5), noise=0.1), 2, "distinct"),
        (pictured(0.7 * scratched(0.1), blur_px=5, noise=0.005), 0, "in focus"),
        (pictured(np.full(SHAPE, 0.05), noise=0), 1, "too dark"),
        (pictured(TWO[porous(0.1, 6)]), 1, "distinct"),
        (pictured(etched_grains(SHAPE, 30).reflectance), 0, "etched grain boundaries"),
        (pictured(0.5 + clouds), 0, "distinct"),
        (pictured(0.5 + clouds), 2, "in doubt"),
        (pictured(TWO[islands(SHAPE, [0.4], 90)], blur_px=7), 0, "Focus"),
        (two_particles()[0][:60], 0, "at least 100"),
    ):
        refusal = measured(picture, count=count or "auto").refusal
        assert any(each in refusal for each in words.split("|")), refusal


def test_a_sound_field_has_no_pores():
    for depth, count in ((0.1, "auto"), (0.1, 2), (0.4, "auto"), (0, 1)):
        found = measured(pictured(0.7 * scratched(depth), 0.8, noise=0.005), count=count)
        assert fractions(found).tolist() == [0, 1], found.refusal
        assert (0.004 < doubts(found)[0] < 0.02) if depth > 0.3 else (0 < doubts(found)[0] < 0.001)


def test_a_scratch_among_few_pores_is_named_and_widens_the_uncertainty():
    labels = porous(0.002, 5)
    found = measured(pictured(TWO[labels] * scratched(0.9)))
    assert abs(fractions(found)[0] - shares(labels)[0]) < doubts(found)[0]
    assert "strike out" in found.cautions[0]


def test_particles_have_their_size_and_shape_in_the_units_that_are_known():
    picture, _ = two_particles()
    found = measured(picture, pixel_um=0.5)
    disc, bar = rows_of(found)
    sizes = [disc[f"{name}_um"] for name in ("diameter", "length", "width", "x", "y")]
    assert sizes == pytest.approx([20, 20, 20, 40.25, 50.25], abs=0.6)
    assert disc["circularity"] > 0.95 and disc["flags"] == ()
    assert (bar["aspect_ratio"], bar["circularity"]) == pytest.approx((6, 0.4), rel=0.12)
    assert bar["flags"] == ("border",) and "area_um2" in found.tables[0].rows[1].lower_bounds
    (row,) = rows_of(measured(picture, min_diameter_um=35))
    assert row["diameter_px"] == pytest.approx(40, abs=0.5) and "diameter_um" not in row


def test_corrections_by_hand_change_the_fractions():
    picture, labels = two_particles()
    struck = measured(picture, struck=((100, 80),))
    assert fractions(struck)[0] * labels.size == pytest.approx(600, abs=15)
    assert [row.struck for row in struck.tables[0].rows] == [True, False]
    left = measured(picture, leave_out="130,0 359,0 359,239 130,239")
    assert fractions(left) == pytest.approx(shares(labels[:, :130]), abs=0.001)
    painted = measured(picture, phase_2="80,100 @60", phase_3="200,150 @20")
    assert fractions(painted)[::2] * labels.size == pytest.approx([600, 314], abs=15)


def test_a_large_mosaic_is_measured_in_tiles_as_if_whole(tmp_path, monkeypatch):
    picture = pictured(TWO[porous(0.08, 8)])
    record = MosaicRecord((PlacedTile("a", 0, 0, 0.0, False),), SHAPE, None, (0, 30), (1, 29))
    write_result(replace(result_of(picture, np.zeros(SHAPE)), mosaic=record), tmp_path)
    whole = measured(picture)
    for name, value in {
        "model.lazy_result.LARGE_PIXELS": 1,
        "model.lazy_result.MAX_WHOLE_PIXELS": 1,
        "model.raster.OVERVIEW_PIXELS": 15_000,
        "analysis.phases.source.TILE_PX": 180,
        "analysis.phases.source.PATCHES": 2,
        "analysis.phases.tally.MARGIN_PX": 50,
    }.items():
        monkeypatch.setattr(f"fusion_core.{name}", value)
    field = Field.of(read_result(tmp_path))
    large = analyse("phases", field).findings
    assert field.is_large and large.area.mask.shape == field.image.shape != SHAPE
    assert fractions(large) == pytest.approx(fractions(whole), abs=0.001)
    assert len(rows_of(large)) == len(rows_of(whole))
