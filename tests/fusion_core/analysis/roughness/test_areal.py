"""Surfaces whose parameters follow from their formulas."""

import math

import numpy as np
import pytest
from pytest import approx

from app.jobs.importing import import_heights
from fusion_core.errors import InputError
from tests.benchmarks.roughness import areal_differences, as_sampled_by_peer
from tests.support.height_files import UNFILTERED, figures_of, roughness_of, values_of, write_map

DOWN_UM, ACROSS_UM = 0.8, 0.5
Y, X = (np.mgrid[:200, :320] + 0.5) * np.reshape([DOWN_UM, ACROSS_UM], (2, 1, 1))  # 160 µm square


def wave(along, length_um):
    return np.cos(2 * np.pi * along / length_um)


@pytest.fixture
def imported(tmp_path):
    return lambda height: import_heights(write_map(tmp_path / "a.tif", height, DOWN_UM, ACROSS_UM))


@pytest.mark.parametrize("along", [X, Y], ids=["across", "down"])
def test_a_wave_on_oblong_pixels(imported, along):
    figures = figures_of(imported(0.5 * wave(along, 32)), **UNFILTERED)
    slope = 0.5 * 2 * np.pi / 32 / math.sqrt(2)
    expected = {"Sa": 1 / np.pi, "Sq": 0.5 / math.sqrt(2), "Sp": 0.5, "Sv": 0.5, "Sz": 1}
    expected |= {"Sku": 1.5, "Sdq": slope, "Sdr": 100 * slope**2 / 2}
    assert {name: figures[name].value for name in expected} == approx(expected, rel=0.01)
    assert figures["Ssk"].value == approx(0, abs=1e-4)
    assert figures["Sal"].value == approx(32 * math.acos(0.2) / (2 * np.pi), rel=0.04)
    assert (figures["Str"].value, "lay" in figures["Str"].reason) == (None, True)
    assert all(figure.uncertainty is None for figure in figures.values())


def test_the_aspect_ratio_of_a_stretched_texture(imported):
    values = values_of(imported(wave(X, 10) * wave(Y, 20)), **UNFILTERED)
    assert values["Str"] == approx(0.5, rel=0.04)


def test_the_core_and_the_volumes_of_a_known_curve(imported):
    ratio = (np.arange(X.size).reshape(X.shape) + 0.5) / X.size
    values = values_of(
        imported(np.interp(ratio, [0, 0.1, 0.8, 1], [3, 0.9, 0.2, -4])), **UNFILTERED
    )
    top, foot = 0.1 * 2 / 2.1, 0.8 + 0.2 * 0.2 / 4.2  # where the curve passes 1 and 0
    expected = {"Sk": 1, "Spk": 2, "Svk": 4, "Smr1": 100 * top, "Smr2": 100 * foot}
    expected |= {"Vmp": 0.105, "Vmc": 0.315, "Vvc": 0.385, "Vvv": 0.42, "Sxp": 2.475 - 0.5}
    assert {name: values[name] for name in expected} == approx(expected, rel=0.002)
    assert values["Ssk"] < -1


@pytest.mark.parametrize("along", [X, Y], ids=["across", "down"])
@pytest.mark.parametrize("length_um", [10, 20, 40])
def test_each_filter_is_the_gaussian_of_its_cutoff(imported, along, length_um):
    result, passed = imported(wave(along, length_um)), 0.5 ** ((20 / length_um) ** 2)
    for name, share in (("s_filter_um", passed), ("l_filter_um", 1 - passed)):
        sq = values_of(result, **UNFILTERED | {name: 20})["Sq"]
        assert sq == approx(share / math.sqrt(2), rel=1e-3)


def test_each_form_removes_its_own_degree(imported):
    tilt, bend, ripple = 0.1 * X - 0.05 * Y, 1e-3 * X * Y, 0.1 * wave(X, 8)

    def is_removed(shape, **settings):
        sq = values_of(imported(shape + ripple), **UNFILTERED | settings)["Sq"]
        return sq == approx(ripple.std(), rel=0.01)

    assert [is_removed(tilt, form=form) for form in ("none", "plane")] == [False, True]
    assert [is_removed(bend, form=form) for form in ("plane", "quadratic")] == [False, True]
    cubic = 1e-5 * X**2 * Y
    assert [is_removed(cubic, form=form) for form in ("quadratic", "cubic")] == [False, True]


def test_a_wide_gap_is_left_out_and_counted(imported):
    height = wave(X, 8) + 0.2 * X + 50
    whole = values_of(imported(height), l_filter_um=40)
    height[:100, :160] = np.nan
    measurement = roughness_of(imported(height), l_filter_um=40)
    values = {figure.name: figure.value for figure in measurement.findings.figures}
    for name in ("Sa", "Sq", "Sdq", "Sal"):
        assert values[name] == approx(whole[name], rel=0.01)
    assert values["unmeasured_percent"] == 25
    assert any("25%" in caution for caution in measurement.findings.cautions)
    assert np.isnan(measurement.height).mean() == approx(0.25)
    height[:150] = np.nan
    assert "75%" in roughness_of(imported(height)).findings.refusal


@pytest.mark.parametrize(("share", "treatment"), [(0.005, "0 left out"), (0.2, ", 0 given")])
def test_pinholes_are_filled_only_while_they_are_few(imported, share, treatment):
    height = np.where(np.random.default_rng(0).random(X.shape) < share, np.nan, wave(X, 32))
    findings = roughness_of(imported(height), **UNFILTERED).findings
    assert treatment in findings.processing["Unmeasured points"]
    slope = next(figure.value for figure in findings.figures if figure.name == "Sdq")
    assert slope == approx(2 * np.pi / 32 / math.sqrt(2), rel=0.01)


@pytest.mark.parametrize("height", [0 * X, 0.1 * X], ids=["level", "tilted"])
def test_a_plane_has_no_shape_parameters(imported, height):
    figures = figures_of(imported(height))
    assert figures["Sa"].value == approx(0, abs=1e-5)
    assert {figures[name].reason for name in ("Ssk", "Sku", "Sal")} == {"The surface is flat."}


def test_cutoffs_are_automatic_until_given_and_0_is_off(imported):
    result = imported(wave(X, 32))
    assert roughness_of(result).findings.used == {"s_filter_um": "2.5 µm", "l_filter_um": "25 µm"}
    assert roughness_of(result, l_filter_um=0).findings.used["l_filter_um"] == "off"
    assert roughness_of(result, s_filter_um=25).findings.used["l_filter_um"] == "off"
    assert "lacks the longest" in roughness_of(result, l_filter_um=800).findings.cautions[-1]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"s_filter_um": 25, "l_filter_um": 8}, "would leave nothing"),
        ({"s_filter_um": 0, "l_filter_um": 0.8}, "would leave nothing"),
        ({"s_filter_um": 100}, "too long"),
        ({"s_filter_um": -1}, "0 for off"),
        ({"l_filter_um": "nan"}, "0 for off"),
        ({"line": "0,0 9000,0"}, "inside the picture"),
        ({"line": "0,0 5,0"}, "needs 16 heights"),
    ],
)
def test_settings_that_cannot_be_used(imported, settings, cause):
    with pytest.raises(InputError, match=cause):
        roughness_of(imported(X), **settings)


def test_a_slanted_line_on_oblong_pixels(imported):
    values = values_of(imported(wave(X, 16) + Y), line="0,0 310,310", s_filter_um=0, l_filter_um=0)
    assert (values["PSm"], values["Pa"]) == approx((16 * math.sqrt(2), 2 / np.pi), rel=0.02)


def test_the_listed_values_of_real_surfaces(data):
    for name, differences in areal_differences(data):
        if not name.startswith("turned_sur"):  # docs/roughness.md says why it differs
            assert len(differences) == 21
            assert max(map(abs, differences.values())) < 1, name


def test_a_mirror_with_pits_has_the_listed_values_once_it_is_sampled_alike(data):
    for name, differences in as_sampled_by_peer(data):
        assert {each for each in differences if abs(differences[each]) > 1} <= {"Sal", "Str"}, name
        assert len(differences) == 21
