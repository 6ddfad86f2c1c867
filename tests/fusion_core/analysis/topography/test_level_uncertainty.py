import numpy as np
import pytest

from fusion_core.analysis.topography.filtering import FilteredHeights
from fusion_core.analysis.topography.levelling import find_form
from tests.support.random_surfaces import random_specimen
from tests.support.surfaces import TILTED, X, bowl, result_of, roughness


def form_of(height):
    result = result_of(height)
    return find_form(result, FilteredHeights.of(result), {"level": "plane", "points": ()})


@pytest.mark.parametrize("grain_px", [2, 10, 30])
def test_the_level_is_within_two_uncertainties_far_from_its_support(grain_px):
    errors = []
    for seed in range(8):
        form = form_of(TILTED - 8 * (X > 150) + roughness(0.1, seed + 2, grain_px))
        error = form.level[120, 350] - TILTED[120, 350]
        errors.append(abs(error) / form.uncertainty_at(120, 350))
        assert form.uncertainty_at(120, 350) > 2 * form.uncertainty_at(120, 75)
    assert np.sum(np.array(errors) > 2) <= 1
    assert np.mean(errors) > 0.15  # nor is it needlessly wide


def test_a_bend_that_two_corners_cannot_show_is_within_the_uncertainty():
    specimen = random_specimen(679)  # a tube, taken for a plane, with a groove across most of it
    heights = FilteredHeights.of(specimen.result)
    form = find_form(specimen.result, heights, {"level": "auto"})
    error = form.level[0, 0] - specimen.undamaged[0, 0]
    assert 2 < error < 2 * form.uncertainty_at(0, 0)


def test_the_reference_is_the_surface_without_its_pits_and_deposits():
    pit, deposit = bowl(120, 100, 70, 10), bowl(100, 280, 40, 4)
    reference = form_of(TILTED - pit + deposit).reference
    assert not reference[pit + deposit > 1].any()
    assert reference[pit + deposit == 0].mean() > 0.8
