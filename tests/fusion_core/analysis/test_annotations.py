"""What the measuring tools read, against shapes and surfaces whose sizes are known."""

import math
from dataclasses import replace

import numpy as np
import pytest

from fusion_core.analysis.annotations import heights, plane
from fusion_core.analysis.annotations.table import annotation_table, readings
from fusion_core.model.annotations import Annotation, Tool
from fusion_core.model.calibration import Calibration
from fusion_core.model.checks import Check, Quantity, Standard, StationRecord
from fusion_core.model.raster import Pyramid
from tests.support.surfaces import CALIBRATED, X, result_of

HALF_UM = Calibration(0.5)
RAMP = np.float32(-0.1 * X)  # it falls 10 µm over 100 pixels, which are 40 µm
ALONG_RAMP = Annotation(Tool.LENGTH, ((50, 100), (50, 200)), "A")
SHAPES = {
    Tool.LENGTH: ([(0, 0), (30, 40)], {"length": 25}),
    Tool.POLYLINE: ([(0, 0), (30, 40), (30, 60)], {"length": 35}),
    Tool.PARALLEL: ([(0, 0), (30, 40), (68, 74)], {"distance": 5}),
    Tool.ANGLE: ([(0, 40), (0, 0), (-30, -30)], {"angle": 135}),
    Tool.CIRCLE: ([(0, 50), (30, -40), (-48, 14)], {"diameter": 50, "area": 625 * math.pi}),
    Tool.RECTANGLE: ([(50, 10), (30, 70)], {"area": 300, "across": 30, "down": 10}),
    Tool.POLYGON: (
        [(0, 0), (0, 40), (20, 40), (20, 20), (60, 20), (60, 0)],
        {"area": 400, "perimeter": 100},
    ),
}


def figures(annotation, subject):
    return {each.figure.name: each.figure for each in readings(annotation, subject)}


def ramp(calibration=CALIBRATED, height=RAMP, **fields):
    fields = {"uncertainty": np.full_like(RAMP, 0.2)} | fields
    return replace(result_of(RAMP, calibration, **fields), height=height)


@pytest.mark.parametrize("tool", SHAPES)
def test_sizes_are_true_and_their_uncertainty_covers_points_rounded_to_pixels(tool):
    points, sizes = SHAPES[tool]
    exact = figures(Annotation(tool, tuple(points)), HALF_UM)
    assert {name: each.value for name, each in exact.items()} == pytest.approx(sizes)
    name, shifts = next(iter(sizes)), np.random.default_rng(0).uniform(-0.5, 0.5, (150, 6, 2))
    placed = (tuple(map(tuple, points + shift[: len(points)])) for shift in shifts)
    values = [figures(Annotation(tool, each), HALF_UM)[name].value for each in placed]
    assert exact[name].uncertainty == pytest.approx(2 * np.std(values), rel=0.15)


def test_points_placed_in_a_shrunk_view_are_less_sure():
    coarse = replace(ALONG_RAMP, steps_px=(1, 7))
    fine, rough = (figures(each, HALF_UM)["length"].uncertainty for each in (ALONG_RAMP, coarse))
    assert rough == pytest.approx(5 * fine)


def test_without_a_pixel_size_sizes_are_pixels_and_nothing_is_3d():
    found = figures(ALONG_RAMP, ramp(Calibration(bottom_up=False)))
    assert (found["length"].value, found["length"].unit) == (100, "px")
    assert found["height_difference"].unit == "frames"
    assert found["length_3d"].value is None and "calibrate" in found["length_3d"].reason


@pytest.mark.parametrize(
    ("tool", "points", "reason"),
    [
        (Tool.CIRCLE, ((0, 0), (1, 50), (0, 100)), plane.NO_CIRCLE),
        (Tool.CIRCLE, ((5, 5),) * 3, plane.NO_CIRCLE),
        (Tool.POLYGON, ((0, 0), (9, 9), (0, 9), (9, 0)), plane.CROSSED),
        (Tool.ANGLE, ((3, 3), (3, 3), (9, 9)), plane.NO_DIRECTION),
        (Tool.PARALLEL, ((3, 3), (3, 3), (9, 9)), plane.NO_DIRECTION),
    ],
)
def test_points_that_define_no_size_are_refused(tool, points, reason):
    [reading] = readings(Annotation(tool, points), HALF_UM)
    assert (reading.figure.value, reading.note) == (None, reason)


def test_heights_give_the_difference_and_the_3d_length():
    found = figures(ALONG_RAMP, ramp())
    assert found["height_difference"].value == pytest.approx(-10)
    assert found["height_difference"].uncertainty == pytest.approx(2 * 0.2 * 2**0.5, rel=0.05)
    assert found["length_3d"].value == pytest.approx(math.hypot(40, 10))
    assert found["length_3d"].uncertainty > found["length"].uncertainty
    there_and_back = Annotation(Tool.POLYLINE, (*ALONG_RAMP.points, (50, 100)))
    found = figures(there_and_back, ramp())
    assert found["height_difference"].value == 0
    assert found["length_3d"].value == pytest.approx(2 * math.hypot(40, 10))


def test_an_end_on_a_cliff_is_doubted_and_heights_of_unknown_error_state_none():
    cliff = ramp(height=np.float32(-10 * (X >= 200)))
    assert figures(ALONG_RAMP, cliff)["height_difference"].uncertainty > 5
    assert figures(ALONG_RAMP, ramp(uncertainty=None))["height_difference"].uncertainty is None


def test_the_stations_checks_widen_the_uncertainties():
    checks = (
        Check(Quantity.PIXEL_SIZE, 0.4, 0.04, "", "", Standard()),
        Check(Quantity.NOISE, 3, None, "", "", Standard()),
    )
    found = figures(ALONG_RAMP, ramp(station=StationRecord(objective="20x", checks=checks)))
    assert found["length"].uncertainty == pytest.approx(4, rel=0.01)
    assert found["height_difference"].uncertainty == pytest.approx(6, rel=0.01)


def test_gaps_and_an_unknown_direction_are_named():
    def notes(result):
        return [row.values[-1] for row in annotation_table([ALONG_RAMP], result).rows]

    assert notes(ramp()) == ["", "", ""]
    crossing = "1 % of the line lies over unmeasured heights."
    assert notes(ramp(height=np.where(X == 150, np.nan, RAMP))) == ["", crossing, crossing]
    in_gap = ["", heights.END_IN_GAP, heights.POINT_IN_GAP]
    assert notes(ramp(height=np.where(X == 200, np.nan, RAMP))) == in_gap
    assert notes(ramp(replace(CALIBRATED, bottom_up=None)))[1] == heights.NO_DIRECTION


def test_a_long_line_reads_only_a_strip_of_the_heights(monkeypatch):
    sides, read = [], Pyramid._read
    monkeypatch.setattr("fusion_core.model.raster.POINTS_PER_READ", 32)
    monkeypatch.setattr(Pyramid, "_read", lambda *a: sides.extend(a[1].shape) or read(*a))
    readings(Annotation(Tool.LENGTH, ((-0.5, -0.5), (239.5, 359.5))), ramp())
    assert 0 < max(sides) <= 32
