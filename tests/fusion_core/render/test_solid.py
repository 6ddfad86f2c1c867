"""The 3D view of an off-centre L, which a mirror or a wrong turn would give away."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from fusion_core.analysis.view import View
from fusion_core.model.calibration import Calibration
from fusion_core.model.units import Units
from fusion_core.render import solid
from fusion_core.render.solid import Sheet, axes, camera_for, solid_picture
from fusion_core.render.solid.model import SurfaceModel
from fusion_core.render.text import text_width
from tests.support.surfaces import CALIBRATED, PIXEL_UM, X, bowl, l_shape, roughness

SHEET = Sheet(520, 440, 13, fineness=1)
IN_L = l_shape() > 0
RED_L = np.uint8(np.where(IN_L[..., None], (200, 0, 0), (0, 0, 200)))
GREY = np.full(X.shape, 150, np.uint8)
FROM_ABOVE = View(0, 90, 1, draped=True)


def model_of(height, picture=RED_L, calibration=CALIBRATED):
    return SurfaceModel.of_maps(np.float32(height), picture, Units.of(calibration))


def colour_at(model, view, row, column, z, sheet=SHEET):
    place = (column + 0.5) * PIXEL_UM, (row + 0.5) * PIXEL_UM, z
    x, y = np.rint(camera_for(model, view, sheet).project(place)).astype(int)
    return solid_picture(model, view, sheet)[y, x].astype(int)


def red_and_blue(picture):
    red, _, blue = np.moveaxis(picture.astype(int), 2, 0)
    return red > blue + 50, blue > red + 50


@pytest.fixture
def words(monkeypatch):
    """All that is written on the picture, and where."""
    written = []
    for module in (solid, axes):
        monkeypatch.setattr(module, "put_text", lambda _, *what: written.append(what[:3]))
    return written


@pytest.mark.parametrize("quarters", [0, 1, 2, -1])
def test_from_above_it_is_the_picture_turned_anticlockwise(quarters):
    view = replace(FROM_ABOVE, turn_deg=90 * quarters)
    red, blue = red_and_blue(solid_picture(model_of(-l_shape()), view, SHEET))
    rows, columns = np.nonzero(blue)
    seen = red[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    expected = np.argwhere(np.rot90(IN_L, quarters)) / np.rot90(IN_L, quarters).shape
    assert (np.argwhere(seen) / seen.shape).mean(0) == pytest.approx(expected.mean(0), abs=0.01)


@pytest.mark.parametrize("fineness", [0.6, 2])
def test_a_raised_part_rises_by_its_height_times_the_exaggeration(fineness):
    def rise(exaggeration):
        """From the front edge to the L's, as a share of the width."""
        view, sheet = View(0, 60, exaggeration, draped=True), SHEET._replace(fineness=fineness)
        red, blue = red_and_blue(solid_picture(model_of(l_shape()), view, sheet))
        front, left, right = np.nonzero(blue)[0].max(), *np.sort(np.nonzero(blue)[1])[[0, -1]]
        return (front - np.nonzero(red)[0].min()) / (right - left)

    back_um, width_um = (240 - 20) * PIXEL_UM * np.sin(np.pi / 3), 360 * PIXEL_UM
    expected = [(back_um + 8 * factor * np.cos(np.pi / 3)) / width_um for factor in (1, 10)]
    assert [rise(1), rise(10)] == pytest.approx(expected, abs=0.015)


def test_what_is_in_front_hides_what_is_behind():
    model = model_of(bowl(150, 45, 40, 60))
    hidden, seen = (colour_at(model, View(turn, 30, 1, True), 90, 45, 0) for turn in (0, 180))
    assert hidden[2] > hidden[0] and seen[0] > seen[2]


def test_a_gap_is_a_hole_and_the_caption_says_so(words):
    model = model_of(np.where(IN_L, np.nan, 0))
    assert colour_at(model, FROM_ABOVE, 50, 45, 0).min() > 200
    assert "Holes: not measured" in [text for text, *_ in words]


@pytest.mark.parametrize("turn", [0, 180])
def test_the_light_falls_from_the_left(turn):
    model, view = model_of(bowl(120, 180, 60, 10), GREY), replace(FROM_ABOVE, turn_deg=turn)
    left, flat, right = (colour_at(model, view, 120, column, 0)[0] for column in (140, 20, 220))
    assert left > flat > right if turn == 0 else left < flat < right


def test_the_colours_run_as_the_legend_does():
    model, view = model_of(-l_shape()), View(0, 90)
    assert colour_at(model, view, 50, 45, -8)[1] < 50 < 200 < colour_at(model, view, 200, 300, 0)[1]


def test_the_numbers_stand_beside_their_places(words):
    model, view = model_of(-l_shape(30)), View(exaggeration=2)
    solid_picture(model, view, SHEET)
    places = {text: (x, y) for text, x, y in words}
    assert {"X, µm", "Y, µm", "Z, µm", "Heights × 2", "-30.0"} <= places.keys()
    assert "Holes: not measured" not in places
    for text, point in (("120", (120, 96, -30)), ("-20", (0, 0, -20))):
        away = np.subtract(places[text], camera_for(model, view, SHEET).project(point))
        assert np.linalg.norm(away) < 2.5 * SHEET.letter_px


@pytest.mark.parametrize("view", [View(-80, 5, 1), View(10, 15, 1), View(45, 80)])
def test_no_number_lies_on_another(words, view):
    solid_picture(model_of(-l_shape()), replace(view, draped=True), SHEET)
    numbers = [each for each in words if not each[0].startswith("Heights")]
    for (text, x, y), (other, other_x, other_y) in combinations(numbers, 2):
        reach = sum(text_width(each, SHEET.letter_px) for each in (text, other)) / 2
        assert abs(x - other_x) > reach or abs(y - other_y) > 0.75 * SHEET.letter_px


def test_without_a_calibration_it_claims_no_scale(words):
    solid_picture(model_of(-l_shape(), calibration=Calibration()), View(), SHEET)
    assert {"Heights not to scale", "X, px", "Z, frames"} <= {text for text, *_ in words}


@pytest.mark.parametrize(
    ("height", "factor"),
    [(-l_shape(60), 1), (-l_shape(2), 20), (-l_shape(600), 0.2), (roughness(0.1), 5)],
)
def test_the_automatic_exaggeration(height, factor):
    assert model_of(height).automatic_exaggeration == factor


@pytest.mark.parametrize("height", [np.nan * X, 0 * X, np.ones((2, 300))])
@pytest.mark.parametrize("sheet", [SHEET._replace(zoom=16), SHEET._replace(shift=(0, 1e4))])
def test_odd_surfaces_and_views_still_give_a_picture(height, sheet):
    model = model_of(height, np.zeros(height.shape, np.uint8))
    assert solid_picture(model, View(), sheet).shape == (440, 520, 3)
