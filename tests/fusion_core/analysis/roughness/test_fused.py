"""The figures of fused stacks: their uncertainty, and when they are refused."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from pytest import approx

import fusion_core
from app.jobs.importing import import_heights
from fusion_core.analysis.roughness.fused import CELLS, with_detail
from fusion_core.files.x3p import write_x3p
from fusion_core.imaging.smoothing import blur
from fusion_core.model.checks import Check, Quantity, Standard, StationRecord
from tests.benchmarks.roughness import SCALE, as_exact, painted
from tests.support.height_files import figures_of, roughness_of, values_of
from tests.support.surfaces import STEP_UM, TILTED, X, bowl, result_of, roughness

BAND = {"s_filter_um": 8, "l_filter_um": 25}
TEXTURE = TILTED + roughness(0.5, seed=3, grain_px=8)


@cache
def fused(rms_um):
    stack = painted(rms_um, seed=2, size=256)
    result = replace(fusion_core.fuse(np.stack(list(stack.frames))), calibration=SCALE)
    return result, as_exact(result, stack.height)


def with_errors(height, uncertainty_um=0.02, **fields):
    result = result_of(height, **fields)
    return replace(result, uncertainty=0 * result.height + np.float32(uncertainty_um))


@pytest.mark.parametrize(("line", "names"), [("", "Sa Sq Sz Sdq Sk"), ("9,90 250,120", "Ra Pq")])
def test_a_rendered_texture_is_right_within_its_uncertainty(line, names):
    ours, true = (figures_of(each, **BAND, line=line) for each in fused(0.5))
    for name in names.split():
        assert abs(ours[name].value - true[name].value) < ours[name].uncertainty


def test_the_resolution_counts_towards_the_s_filter():
    ours, true = (values_of(each, **BAND) for each in fused(0.5))
    assert ours["Sq"] == approx(true["Sq"], rel=0.03)


def test_the_noise_of_a_flat_is_not_reported_as_roughness():
    figures = figures_of(fused(0.001)[0])
    assert [name for name in figures if name[0] in "SV" and figures[name].value is not None] == []
    assert "cannot be told from" in figures["Sa"].reason


def test_slopes_need_an_s_filter_that_the_heights_resolve():
    figures = figures_of(fused(0.5)[0], s_filter_um=0, l_filter_um=25)
    assert figures["Sa"].value
    assert {"not resolved" in figures[name].reason for name in ("Sdq", "Sdr")} == {True}
    assert roughness_of(fused(0.5)[0]).findings.used["s_filter_um"] == "8 µm"


@pytest.mark.parametrize(("uncertainty_um", "share"), [(0.2, 1), (0.01, 0)])
def test_what_smoothing_took_is_given_back_unless_it_is_noise(uncertainty_um, share):
    result, detail = with_errors(TILTED, uncertainty_um), np.float32(roughness(0.2, 5, 8))
    given_back = with_detail(replace(result, raw_height=result.height + detail))
    assert (given_back - (result.height + share * detail)[CELLS]).std() < 0.02


def test_the_raw_heights_noise_counts_for_less():
    smooth, texture = with_errors(TILTED, 0.3), roughness(0.1, seed=3, grain_px=10)
    noise = roughness(0.25, seed=4, grain_px=2.2)  # as the focus window leaves it
    raw = np.float32(smooth.height + texture + noise)
    found = with_detail(replace(smooth, raw_height=raw)) - smooth.height[CELLS]
    true, noisy, ours = (
        blur(np.float32(each), 1).std()
        for each in (texture[CELLS], (texture + noise)[CELLS], found)
    )
    assert 0 < ours**2 - true**2 < 0.65 * (noisy**2 - true**2)


def test_our_own_heights_give_no_figures_once_imported(tmp_path):
    result = with_errors(TEXTURE)
    write_x3p(tmp_path / "a.x3p", result)
    fusion_core.write_result(result, tmp_path / "result")
    for file in ("a.x3p", "result/height.tif"):
        figure = figures_of(import_heights(tmp_path / file))["Sa"]
        assert (figure.value, "result folder" in figure.reason) == (None, True)


def test_the_uncertainty_grows_with_the_noise_and_with_the_detail_given_back():
    def half_width(result):
        return figures_of(result, s_filter_um=8, l_filter_um=50)["Sq"].uncertainty

    quiet, noisy = with_errors(TEXTURE), with_errors(TEXTURE, 0.2)
    assert half_width(noisy) > 2 * half_width(quiet)
    sharper = replace(noisy, raw_height=np.float32(noisy.height + 0.5 * (TEXTURE - TILTED)))
    assert half_width(sharper) > 1.5 * half_width(noisy)


def test_unmeasured_walls_of_a_pit_leave_the_figures_open():
    depth = bowl(120, 180, 60, 20)
    walls = (depth > 0.1) & (depth < 18)
    figure = figures_of(with_errors(np.where(walls, np.nan, TILTED - depth)), **BAND)["Sq"]
    assert (figure.value, "unmeasured areas" in figure.reason) == (None, True)


def test_no_extremes_where_the_surface_leaves_the_range():
    figures = figures_of(with_errors(np.where(X < 3, 5, TEXTURE - 3)), **BAND)
    assert figures["Sa"].value
    assert "beyond the captured range" in figures["Sz"].reason


def test_results_that_do_not_know_their_errors():
    assert (
        "fuse the stack again"
        in roughness_of(result_of(TEXTURE, height_version=1)).findings.refusal
    )
    assert (
        "noise of these heights is not known"
        in roughness_of(result_of(TEXTURE)).findings.cautions[0]
    )


def test_the_uncertainty_of_a_checked_z_scale_is_added():
    check = Check(Quantity.Z_SCALE, 1.0, 0.2, "2027-01-01", "", Standard())
    result = with_errors(TEXTURE, station=StationRecord(stage_step_um=STEP_UM, checks=(check,)))
    figure = figures_of(result, **BAND)["Sq"]
    assert figure.uncertainty == approx(0.21 * figure.value, rel=0.05)


def test_a_texture_under_the_station_s_checked_noise_is_refused():
    check = Check(Quantity.NOISE, 1.0, None, "2027-01-01", "", Standard())
    noisy = with_errors(TEXTURE, station=StationRecord("rig", "20x", checks=(check,)))
    assert figures_of(with_errors(TEXTURE), **BAND)["Sq"].value
    assert "own error" in figures_of(noisy, **BAND)["Sq"].reason


def test_waves_that_are_asked_for_and_not_resolved_widen_the_uncertainty():
    ours, true = (figures_of(each, s_filter_um=0, l_filter_um=12)["Sq"] for each in fused(0.5))
    assert 0.05 * true.value < true.value - ours.value < ours.uncertainty
    assert ours.uncertainty > 0.15 * ours.value


def test_no_peaks_that_the_error_of_a_few_patches_could_make_alone():
    wave, settings = TILTED + 0.6 * np.sin(X / 20), {"s_filter_um": 8, "l_filter_um": 0}
    patches = sum(bowl(row, column, 18, 1) for row in (60, 180) for column in (63, 188, 314)) > 0
    sure, doubtful = (
        figures_of(with_errors(wave, 0.03 + each * patches), **settings) for each in (0, 0.35)
    )
    assert sure["Sz"].value and sure["Sku"].value and doubtful["Sa"].value
    assert (doubtful["Sz"].value, doubtful["Sku"].value) == (None, None)
