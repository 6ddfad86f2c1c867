from dataclasses import replace

import numpy as np
import pytest

from fusion_core import InputError
from fusion_core.analysis import get_analysis
from fusion_core.analysis.annotations.heights import height_difference
from fusion_core.analysis.choices import Choices
from fusion_core.analysis.contract import Field
from fusion_core.analysis.measurement import analyse
from fusion_core.analysis.topography.profile import ProfileLine
from fusion_core.model.checks import COVERAGE
from tests.support.large_mosaics import PITS, X, Y, save_as_large, surface


@pytest.fixture
def both(tmp_path, monkeypatch):
    """Measures a surface whole, and as a large mosaic."""

    def measure(name, height, **settings):
        results = save_as_large(height, tmp_path, monkeypatch)
        choices = Choices().with_settings(name, settings)
        return [analyse(name, Field.of(result), choices) for result in results]

    return measure


def figures(measurement):
    return {each.name: each for each in measurement.findings.figures}


def assert_same(whole, large, rel=1e-3):
    def numbers(measurement):
        findings = measurement.findings
        cells = [v for table in findings.tables for row in table.rows for v in row.values]
        return cells + [
            v for f in findings.figures for v in (f.value, f.uncertainty, f.lower_bound)
        ]

    assert not whole.findings.refusal
    for expected, found in zip(numbers(whole), numbers(large), strict=True):
        assert found == (pytest.approx(expected, rel) if isinstance(expected, float) else expected)


def test_pits_on_block_borders_count_once_with_the_figures_of_the_whole(both):
    height = surface()
    height[280:320, 50:330] = np.nan  # one blind patch, through two blocks
    whole, large = both("pits", height)
    assert figures(large)["count"].value == len(PITS)
    assert_same(whole, large)
    assert large.findings.cautions == whole.findings.cautions
    line = ProfileLine(((10, 10), (590, 790)), 9)
    expected, found = (each.profile_along(line).height for each in (whole, large))
    np.testing.assert_allclose(found, expected, atol=1e-4)
    np.testing.assert_allclose(
        large.height[250, 50], whole.height[500:502, 100:102].mean(), atol=0.1
    )


def test_corrections_by_hand_reach_across_blocks(both):
    whole, large = both(
        "pits",
        surface(),
        points="50,50 750,250 300,550",
        add="580,180 620,180 620,220 580,220; 5000,0 5000,9 5009,9",
        split="500,280 500,520; 20,20 30,30",
        merge="400,90 700,100",
    )
    assert_same(whole, large, rel=0.03)  # the ± of a piece grows if its window cut the whole pit
    assert large.findings.cautions == whole.findings.cautions


def test_a_painted_level_gives_the_same_depths(both):
    whole, large = both("pits", surface(), reference="50,50 50,500 @60; 750,250 750,550 @60")
    assert figures(large)["mean_depth_um"].value == pytest.approx(
        figures(whole)["mean_depth_um"].value, abs=0.02
    )


def test_a_pit_that_no_window_holds_counts_once_as_a_lower_bound(both, monkeypatch):
    monkeypatch.setattr("fusion_core.analysis.pits.blocks.MAX_WINDOW_PIXELS", 1)
    whole, large = both("pits", surface([(300, 400, 150, 8)]))
    (true,), (row,) = (each.findings.tables[0].rows for each in (whole, large))
    assert row.lower_bounds == ("depth_um", "volume_um3", "diameter_um", "area_um2")
    assert 7.5 < row.values[1] < 8
    assert all(np.less_equal(row.values[1:5], true.values[1:5]))
    assert figures(large)["pitted_area_percent"].lower_bound


def test_steps_are_those_of_the_whole(both):
    assert_same(*both("step", surface(()) - 3 * ((X > 300) & (X < 500) & (Y >= 0))))


def test_roughness_reads_a_box_or_a_line_at_full_resolution(both):
    whole, large = both("roughness", surface(()), line="101,302 750,330")
    for name in ("Pa", "Pq"):
        assert figures(large)[name].value == pytest.approx(figures(whole)[name].value)
    assert analyse("roughness", large.field).findings.wanted == "corners"
    choices = Choices().with_settings("roughness", {"corners": "700,500 301,101"})
    whole, large = (analyse("roughness", each.field, choices) for each in (whole, large))
    assert_same(whole, large)
    inside = np.isfinite(large.height_raster.read())
    assert inside[100:501, 300:701].all()
    assert inside.sum() == 401**2


def test_what_cannot_be_read_in_parts_is_refused(tmp_path, monkeypatch):
    field = Field.of(save_as_large(surface(), tmp_path, monkeypatch)[1])
    assert "so large" in replace(get_analysis("size"), takes_large=False).why_not(field)
    monkeypatch.setattr("fusion_core.analysis.contract.LARGE_PIXELS", 1000)
    with pytest.raises(InputError, match="smaller box"):
        analyse("roughness", field, Choices().with_settings("roughness", {"corners": "0,0 99,99"}))


def test_ground_beside_the_tiles_is_no_part_of_the_field(tmp_path, monkeypatch):
    """Five of twelve blocks have no tile, and their edge cuts the pit at row 200."""
    outside = (Y < 200) & (X < 400) | (Y >= 400) & (X >= 200)
    height = np.where(outside, np.nan, surface([(200, 200, 25, 9), (100, 700, 20, 6)]))
    for result in save_as_large(height, tmp_path, monkeypatch, outside):
        measurement = analyse("pits", Field.of(result), Choices())
        density = figures(measurement)["density_per_mm2"]
        assert density.value == pytest.approx(2 / ((~outside).sum() * 0.5e-3**2))
        assert not density.lower_bound
        cut, whole = measurement.findings.tables[0].rows
        assert "border" in str(cut.values) and "border" not in str(whole.values)
        assert cut.values[3] == pytest.approx(
            np.pi * 12.5**2 / 2, rel=0.05
        )  # its area: half a disc


def test_the_drift_across_seams_widens_steps_and_profiles(tmp_path, monkeypatch):
    result, _ = save_as_large(surface([]) - 5 * (X > 400), tmp_path, monkeypatch)
    line = ProfileLine(((300, 0), (300, 720)), cursors=(0, 1))

    def variances(drift_steps):
        record = replace(result.mosaic, tile_shape=(100, 100), drift_steps=drift_steps)
        drifting = replace(result, mosaic=record)
        step = analyse("step", Field.of(drifting), Choices())
        rise = step.readings(step.profile_along(line)).rise
        between = height_difference(np.array(line.ends), drifting)
        return [
            (each.uncertainty / COVERAGE) ** 2 for each in (step.findings.figures[0], rise, between)
        ]

    step, rise, between = np.subtract(variances(0.1), variances(0)) / 0.1**2
    assert 3 < step < 7  # seams between the areas, 80 pixels apart
    assert (rise, between) == pytest.approx((9 + 9**2,) * 2)  # nine, at random or all alike
