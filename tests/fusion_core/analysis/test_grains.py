import math

import cv2
import numpy as np
import pytest

from fusion_core.analysis.contract import Field
from fusion_core.analysis.grains import parts, regions
from fusion_core.analysis.grains.counting import Areas, Intercepts
from fusion_core.analysis.pooling import pool
from fusion_core.analysis.specimen_figures import pool_figures
from fusion_core.files.images import read_image
from fusion_core.methods.contract import Memo
from fusion_core.model.calibration import Calibration
from hardware.simulator.specimens import make_specimen
from tests.support.grain_pictures import (
    GREY_LEVELS,
    TINTED,
    figures_of,
    findings_of,
    photographed,
    true_g,
)
from tests.support.large_mosaics import SHAPE, save_as_large

SMALL = 200, 260
ROWS, COLUMNS = np.indices((240, 240))


def g_of(picture, **settings):
    return figures_of(findings_of(picture, **settings))["G"].value


def honeycomb():
    """Hexagonal grains, 30 pixels wide."""
    picture = np.full((210, 240), 200, np.uint8)
    for row in range(-15, 210, 30):
        for column in range(-20 + row % 60 // 2, 240, 30):
            corners = np.array([(0, 4), (15, -4), (30, 4), (30, 26), (15, 34), (0, 26)])
            cv2.polylines(picture, [corners + np.array([column, row])], True, 60, 2)
    return picture


def test_squares_are_counted_as_geometry_has_it():
    grains = np.int32(1 + (ROWS + 10) // 20 * 20 + (COLUMNS + 10) // 20)
    assert Intercepts.of([grains]).mean_px == pytest.approx(20 * math.pi / 4, rel=0.07)
    areas = Areas.of([grains])
    assert (len(areas.whole), len(areas.cut), areas.count) == (121, 48, 144)


@pytest.mark.parametrize(
    ("options", "marks"),
    [
        ({"scratches": 0, "gaps": 0.15}, "dark lines"),
        ({"scratches": 5}, "dark lines"),
        ({"scratches": 0, "specks": 4}, "dark lines"),
        ({"spread": 0.25}, "dark lines"),
        (TINTED, "changes of colour"),
        (GREY_LEVELS, "changes of colour"),
    ],
)
def test_generated_grains_are_measured_despite_their_flaws(options, marks):
    picture, intercept_px = photographed((280, 340), 36, **options)
    findings = findings_of(picture, pixel_um=0.5)
    found = figures_of(findings)
    assert findings.used["boundaries"].startswith(marks)
    assert found["G"].value == pytest.approx(true_g(0.5 * intercept_px), abs=0.2)
    assert found["intercept_um"].value == pytest.approx(0.5 * intercept_px, rel=0.07)
    assert found["grains_per_mm2"].value == pytest.approx(1e6 / (0.5 * 46) ** 2, rel=0.3)
    assert sum(row.values[2] for row in findings.tables[0].rows) == found["whole_grains"].value


def test_the_flanks_of_thin_lines_are_not_taken_for_bright_lines():
    picture, intercept_px = photographed((400, 500), 80, noise=0, line_px=1, scratches=0, specks=0)
    findings = findings_of(picture)
    assert findings.used["boundaries"] == "dark lines"
    assert findings.figures[0].value == pytest.approx(true_g(intercept_px), abs=0.2)


def test_wider_gaps_are_closed_where_the_etch_is_patchy():
    picture, intercept_px = photographed((280, 340), 36, gaps=0.3, seed=2)
    assert g_of(picture) == pytest.approx(true_g(intercept_px), abs=0.07)


def test_fine_tinted_grains_are_told_from_scratches():
    picture, intercept_px = photographed(SMALL, 20, **TINTED)
    assert g_of(picture) == pytest.approx(true_g(intercept_px), abs=0.2)


@pytest.mark.slow
def test_size_polarity_depth_and_a_blank_margin_change_nothing():
    picture, _ = photographed(SMALL, 25)
    expected = pytest.approx(g_of(picture), abs=0.1)
    assert g_of(cv2.resize(picture, None, fx=3, fy=3), pixel_um=1 / 3) == expected
    assert g_of(255 - picture) == expected
    assert g_of(picture.astype(np.uint16) * 4) == expected
    assert g_of(np.pad(picture, ((0, 300), (0, 0)))) == expected


def test_elongation_has_its_size_and_direction():
    picture, _ = photographed((300, 300), 20, stretch=2, scratches=0, specks=0)
    turn = cv2.getRotationMatrix2D((150, 150), -20, 1)
    found = figures_of(findings_of(cv2.warpAffine(picture, turn, (300, 300))[42:-42, 42:-42]))
    assert found["elongation"].value == pytest.approx(2, rel=0.1)
    assert found["direction_deg"].value == pytest.approx(-20, abs=6)


def test_long_boundaries_are_no_scratches_and_their_elongation_is_a_bound():
    picture, intercept_px = photographed((240, 400), 22, stretch=3.5, scratches=0, specks=0, gaps=0)
    found = figures_of(findings_of(picture))
    assert found["G"].value == pytest.approx(true_g(intercept_px), abs=0.2)
    assert found["elongation"].lower_bound and 2.7 < found["elongation"].value < 3.5


def test_a_particle_inside_a_grain_is_no_grain():
    grains = np.int32(1 + (COLUMNS > 120))
    with_particle = np.where(np.hypot(ROWS - 60, COLUMNS - 60) < 20, 3, grains)
    np.testing.assert_array_equal(regions.without_islands(with_particle), grains)


def test_cells_are_joined_if_alike_or_if_their_border_is_not_traced():
    cells = np.int32(1 + COLUMNS // 80)
    colour = np.float32([0, 1, 1.02, 1.5])[cells][..., None]
    is_marked = (abs(COLUMNS - 160) < 2) | (ROWS < 60)
    for grains in (
        regions.join_alike(cells, colour, 0.05),
        regions.join_untraced(cells, is_marked, 0.5),
        regions.join_stepless(cells, colour[..., 0] + 0.02 * COLUMNS, 0.05),
    ):
        assert grains[0, 0] == grains[0, 100] != grains[0, 200]


def test_a_boundary_is_removed_and_drawn_again_by_hand():
    field, memo = Field(honeycomb(), Calibration(pixel_um=1.0)), Memo()

    def whole_grains(**strokes):
        return figures_of(findings_of(field, memo=memo, **strokes))["whole_grains"].value

    before = whole_grains()  # one of them spans x = 92 to 122, and y = 105 to 135
    assert whole_grains(remove="115,120 130,120") == before - 1
    assert whole_grains(add="96,120 118,120") == before + 1  # it stops short at both ends
    assert whole_grains(add="96,120 118,120", remove="107,114 107,126") == before
    assert whole_grains(remove="20,90 220,90 220,120 20,120 20,150 220,150") < before - 15
    assert whole_grains(add="900,900 950,950", remove="900,900 950,950") == before


def test_the_outlines_lie_on_the_boundaries():
    picture = cv2.resize(honeycomb(), None, fx=3, fy=3)
    points = np.rint(np.concatenate(findings_of(picture).shapes[0].paths)).astype(int)
    inner = points[((points > 10) & (points < 600)).all(axis=1)]
    assert np.mean(picture[*inner.T] < 150) > 0.9


def unsuitable_pictures():
    random = np.random.default_rng(0)
    noise = random.normal(128, 30, (*SMALL, 3)).clip(0, 255).astype(np.uint8)
    particles = np.full(SMALL, 200, np.uint8)
    for centre in random.integers(0, 260, (60, 2)).tolist():
        cv2.circle(particles, centre, 8, 60, -1)
    clouds = cv2.normalize(cv2.GaussianBlur(np.float32(noise), (0, 0), 5), None, 0, 255, 32)
    return {
        "black": np.zeros(SMALL, np.uint8),
        "blank": np.full(SMALL, 128, np.uint8),
        "tiny": noise[:3, :3],
        "noise": noise[..., 0],
        "coloured clouds": np.uint8(clouds),
        "particles": particles,
        "ground metal": np.uint8(255 * make_specimen("coupon", SMALL).reflectance),
        "stripes": np.uint8(np.where(COLUMNS % 14 < 2, 60, 200)),
        "few grains": photographed(SMALL, 150, scratches=0)[0],
        "fine grains": photographed((100, 120), 4, line_px=1, specks=0)[0],
    }


def test_unsuitable_pictures_are_declined():
    taken = [name for name, each in unsuitable_pictures().items() if findings_of(each).figures]
    assert taken == []


def test_without_a_scale_there_is_no_g():
    found = figures_of(findings_of(honeycomb(), pixel_um=None))
    assert (found["G"].value, found["intercept_um"].unit) == (None, "px")


def test_fields_pool_by_their_intercepts():
    pooled = pool([findings_of(honeycomb(), pixel_um).figures for pixel_um in (1, 3)])
    assert pooled["G"].mean == pytest.approx(true_g(pooled["intercept_um"].mean), abs=0.01)
    alone = findings_of(honeycomb()).figures
    assert pool_figures([alone] * 3)["G"].mean.uncertainty < 0.8 * alone[0].uncertainty


@pytest.mark.slow
def test_a_large_mosaic_is_sampled(tmp_path, monkeypatch):
    picture, intercept_px = photographed(SHAPE, 30)
    _, large = save_as_large((picture - 200.0) / 3, tmp_path / "mosaic", monkeypatch)
    for name, value in {"MOST_PIXELS": 1, "SAMPLE_PX": 200, "SAMPLES": 3}.items():
        monkeypatch.setattr(parts, name, value)
    field = Field.of(large)
    findings = findings_of(field)
    expected = intercept_px * field.units.pixel
    assert figures_of(findings)["intercept_um"].value == pytest.approx(expected, rel=0.1)
    assert "Only the outlined parts" in findings.cautions[-1]


@pytest.mark.slow
def test_the_simulator_shows_grains():
    picture = np.uint8(255 * make_specimen("grains", (300, 300)).reflectance)
    assert figures_of(findings_of(picture))["intercept_um"].value == pytest.approx(50, rel=0.2)


@pytest.mark.slow
def test_etched_steel_has_the_size_that_nist_found(data):
    picture = read_image(data / "grains_nist" / "steel.png")
    assert 10.04 < g_of(picture, pixel_um=50 / 222) < 10.81
