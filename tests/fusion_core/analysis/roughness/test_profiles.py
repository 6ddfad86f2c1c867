import math

import numpy as np
import pytest
from pytest import approx

from app.jobs.importing import import_heights
from fusion_core.analysis.contract import Field
from fusion_core.analysis.measurement import analyse
from fusion_core.errors import InputError
from fusion_core.model.calibration import Calibration
from tests.benchmarks.roughness import nist_differences
from tests.support.height_files import UNFILTERED, figures_of, roughness_of, values_of

X = np.arange(5600.0)
WAVE = np.sin(2 * np.pi * (X + 0.3) / 100)


@pytest.fixture
def profile(tmp_path):
    def make(height, spacing_um=1.0):
        np.savetxt(tmp_path / "profile.txt", height)
        return import_heights(tmp_path / "profile.txt").recalibrated(Calibration(spacing_um))

    return make


def test_the_l_filter_parts_roughness_from_waviness(profile):
    height = WAVE + 0.5 * np.cos(2 * np.pi * X / 5600) + 0.01 * X
    values = values_of(profile(height), s_filter_um=0)
    expected = {"Ra": 2 / np.pi, "Rq": math.sqrt(0.5), "Rz": 2, "Rp": 1, "Rc": 2, "RSm": 100}
    expected |= {"Rku": 1.5, "Rdq": 2 * np.pi / 100 / math.sqrt(2), "l_filter_um": 800}
    expected |= {"Pq": math.sqrt(0.5 + 0.125), "Pt": 3}
    assert {name: values[name] for name in expected} == approx(expected, rel=0.01)


def test_rz_is_the_mean_of_five_sections_after_the_run_in(profile):
    amplitude = np.repeat([9, 1, 1, 3, 1, 1, 9], 800)
    amplitude[400:800] = amplitude[-800:-400] = 1
    values = values_of(profile(amplitude * WAVE), s_filter_um=0, l_filter_um=800, form="none")
    assert [values[name] for name in ("Rz", "Rmax", "Rt")] == approx([2.8, 6, 6], rel=0.04)
    assert values["Pz"] == approx(18, rel=0.01)


def test_small_ripples_make_no_elements_and_a_gap_makes_none_wider(profile):
    height = WAVE**3 + 0.03 * np.sin(X)
    height[1030:1400] = np.nan
    assert values_of(profile(height), **UNFILTERED)["PSm"] == approx(100, rel=0.01)


def test_a_short_profile_says_so(profile):
    figures = figures_of(profile(WAVE), l_filter_um=8000)
    assert (figures["Ra"].value, "too short" in figures["Ra"].reason) == (None, True)
    assert figures["Pa"].value == approx(2 / np.pi, rel=0.02)
    assert "1 of the usual 5" in roughness_of(profile(WAVE), l_filter_um=2500).findings.cautions[-1]
    assert "no whole peak" in figures_of(profile(WAVE[:120]), **UNFILTERED)["PSm"].reason


@pytest.mark.parametrize(("spacing_um", "used"), [(0.25, "0.75 µm"), (0.1, "0.8 µm")])
def test_the_s_cutoff_is_a_whole_number_of_points(profile, spacing_um, used):
    findings = roughness_of(profile(WAVE, spacing_um), s_filter_um=0.8).findings
    assert findings.used["s_filter_um"] == used


def test_no_other_analysis_takes_the_strip_for_a_surface(profile):
    with pytest.raises(InputError, match="imported"):
        analyse("pits", Field.of(profile(WAVE)))


def test_the_values_of_nist(data):
    for name, differences in nist_differences(data):
        assert len(differences) == 10
        assert max(map(abs, differences.values())) < 0.1, name
