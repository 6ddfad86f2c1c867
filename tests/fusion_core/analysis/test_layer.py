import cv2
import numpy as np
import pytest

from fusion_core.analysis.choices import Choices
from fusion_core.analysis.contract import Field
from fusion_core.analysis.layer.strips import Micrograph
from fusion_core.analysis.measurement import analyse
from fusion_core.errors import InputError
from fusion_core.files.images import read_image
from fusion_core.model.calibration import Calibration
from fusion_core.model.raster import Pyramid
from hardware.simulator.sections.layer import coating
from tests.support import large_mosaics
from tests.support.layers import findings_of, photographed, thickness_of

SHAPE = 300, 400
MIDDLE = 150, 200


def picture_of(thickness_px=40, shape=SHAPE, **options):
    return photographed(coating(shape, thickness_px, **options)[0], shading=0.2)


def figures(findings):
    return {figure.name: figure.value for figure in findings.figures}


def test_it_asks_for_the_click_and_checks_it():
    assert analyse("layer", Field(picture_of(), Calibration())).findings.wanted == "at"
    with pytest.raises(InputError, match="outside the picture"):
        findings_of(picture_of(), (300, 10))


def test_a_slanted_wavy_layer_is_measured_square_to_itself_from_a_click_on_a_crack():
    picture = picture_of(degrees=55, wave_px=6)
    cv2.line(picture, (180, 150), (220, 150), 20, 3)
    findings = findings_of(picture, MIDDLE, pixel_um=0.5)
    found = figures(findings)
    assert found["mean_um"] == pytest.approx(20, rel=0.01)
    assert 18 < found["min_um"] < found["max_um"] < 22
    assert abs(found["mean_um"] - 20) < findings.figures[0].uncertainty < 1
    assert np.nanmean(findings.charts[0].series[0].y) == pytest.approx(found["mean_um"])


def test_the_coating_of_a_wire_in_dark_resin_is_followed_all_round():
    picture = picture_of(20, (300, 300), radius_px=120, greys=(0.1, 0.5, 0.8))
    found = figures(findings_of(picture, (30, 150)))
    assert found["mean_um"] == pytest.approx(20, rel=0.02)
    assert found["length_um"] > 0.95 * 2 * np.pi * 120


@pytest.mark.slow
def test_a_thin_layer_in_a_large_picture_is_searched_closer():
    picture = picture_of(7, (1500, 2400), degrees=3, porosity=0)
    assert thickness_of(picture, (750, 1200)).value == pytest.approx(7, rel=0.02)


@pytest.mark.slow
def test_the_clicked_one_of_several_layers_that_differ_only_in_colour():
    colours = np.array([(30, 30, 30), (170, 110, 60), (80, 140, 140), (170, 110, 60), (220,) * 3])
    rows = np.repeat(colours, (80, 30, 50, 40, 100), axis=0)
    picture = (
        np.random.default_rng(0).normal(rows[:, None], 100, (300, 400, 3)) + 250 * rows[:, None]
    )
    assert thickness_of(np.uint16(picture), (120, 30)).value == pytest.approx(50, rel=0.01)


@pytest.mark.slow
def test_gaps_that_line_an_edge_are_left_out_but_no_enclosed_pore():
    picture = picture_of(60, greys=(0.9, 0.5, 0.7), porosity=0)
    picture[120:132, np.arange(400) % 100 < 50] = 20
    picture[126:141, 260:290] = 20
    assert thickness_of(picture, MIDDLE).value == pytest.approx(54, abs=1)


@pytest.mark.slow
def test_a_zone_of_mixed_grains_on_a_lined_edge_is_left_out():
    greys = np.repeat([0.9, 0.4, 0.6], (110, 70, 120))[:, None] + np.zeros(400)
    rows, columns = np.indices(SHAPE)
    zone = (rows >= 110) & (rows < 126)
    greys[zone & ((rows + 5) % 8 < 3) & (columns % 8 < 3)] = 0.65
    greys[zone & (columns % 100 < 35)] = 0.05
    assert thickness_of(photographed(greys), MIDDLE).value == pytest.approx(54, abs=2)


def test_a_short_stroke_does_not_vouch_for_edges_that_hardly_show():
    ramp = np.uint8(np.linspace(90, 120, 300)[:, None] + np.zeros(400))
    assert "hardly show" in findings_of(ramp, MIDDLE, edges="10,170 40,170").refusal


@pytest.mark.slow
def test_a_spalled_stretch_is_left_out():
    greys = np.repeat([0.15, 0.5, 0.8], (60, 50, 50))[:, None] + np.zeros(320)
    greys[60:110, 130:185] = 0.15
    findings = findings_of(photographed(greys), (80, 60))
    assert figures(findings)["length_um"] < 280
    assert "hardly shows" in findings.cautions[0]


@pytest.mark.slow
def test_two_scratches_bound_no_layer_until_one_is_drawn_on():
    greys = np.repeat([0.7, 0.3, 0.7, 0.3, 0.7], (50, 2, 50, 2, 50))[:, None] + np.zeros(200)
    assert "only lines" in findings_of(photographed(greys), (80, 60)).refusal
    (caution,) = findings_of(photographed(greys), (80, 60), edges="10,52 30,52").cautions
    assert "only a line" in caution


def test_an_edge_is_redrawn_and_a_stretch_left_out():
    picture = picture_of(porosity=0)
    edges = "0,180 100,180"  # the lower edge lies at row 170
    found = figures(findings_of(picture, MIDDLE, edges=edges))
    assert found["mean_um"] == pytest.approx(42.6, abs=0.3)
    found = figures(findings_of(picture, MIDDLE, edges=edges, left_out="0,150 110,150 @30"))
    assert found["max_um"] == pytest.approx(40, abs=0.5)
    assert found["length_um"] == pytest.approx(275, abs=5)


def test_an_edge_that_does_not_show_is_declined_until_it_is_drawn():
    picture = picture_of(greys=(0.2, 0.6, 0.6), porosity=0)
    assert "Only one edge" in findings_of(picture, MIDDLE).refusal
    found = figures(findings_of(picture, MIDDLE, edges="50,180 250,180"))
    assert found["mean_um"] == pytest.approx(50, abs=0.3)
    assert found["length_um"] == pytest.approx(200, abs=5)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "click"), [("ebc0", (780, 190)), ("ebc2", (680, 700))])
def test_an_oxide_of_about_the_substrates_grey(data, name, click):
    picture, label = (read_image(data / "layer_ebc" / f"{name}{end}.png") for end in ("", "_label"))
    truth = np.count_nonzero(label, axis=0).mean()
    assert thickness_of(picture, click).value == pytest.approx(truth, rel=0.07)


@pytest.mark.slow
def test_a_thin_neighbour_is_not_taken_in():
    greys = np.repeat([0.2, 0.55, 0.8, 0.4], (100, 8, 92, 100))
    picture = photographed(greys[:, None] + np.zeros(400))
    assert thickness_of(picture, MIDDLE).value == pytest.approx(92, abs=0.5)


@pytest.mark.slow
def test_a_large_mosaic_is_measured_at_full_resolution(tmp_path, monkeypatch):
    reflectance, _ = coating(large_mosaics.SHAPE, 9, degrees=20, porosity=0)
    _, mosaic = large_mosaics.save_as_large(-50 * reflectance, tmp_path, monkeypatch)
    field, choices = Field.of(mosaic), Choices().with_settings("layer", {"at": "400,300"})
    assert field.is_large
    found = figures(analyse("layer", field, choices).findings)
    assert found["mean_um"] == pytest.approx(9 * field.units.pixel, rel=0.02)


def test_the_black_corners_of_a_rotated_picture_are_no_specimen():
    picture = cv2.GaussianBlur(np.pad(np.full((200, 200), 150, np.uint8), 20), (3, 3), 0)
    shown = Micrograph.of(Pyramid(picture)).shows(np.array([(10, 120), (19, 120), (30, 120)]))
    assert shown.tolist() == [False, False, True]


def wedge():
    picture = np.full(SHAPE, 0.2, np.float32)
    corners = [(0, 135), (230, 135), (399, 40), (399, 260), (230, 165), (0, 165)]
    return photographed(cv2.fillPoly(picture, [np.array(corners)], 0.7))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: photographed(np.full(SHAPE, 0.5), noise=0.1), "No layer"),
        (lambda: np.uint8(np.linspace(90, 120, 300)[:, None] + np.zeros(400)), "hardly show"),
        (lambda: photographed(coating(SHAPE, 2, greys=(0.2, 0.9, 0.2))[0], blur_px=2), "blur"),
        (wedge, "too uneven"),
        (lambda: np.zeros((40, 400), np.uint8), "at least 64"),
    ],
)
def test_what_is_no_measurable_layer_is_declined(make, reason):
    findings = findings_of(make(), MIDDLE)
    assert reason in findings.refusal
    assert not findings.figures
