import numpy as np

from fusion_core.height.gaps import bridgeable, fill_gaps, wide


def test_a_small_gap_beside_a_wide_one_is_not_part_of_it():
    gaps = np.hypot(*np.mgrid[-30:30, -30:30]) < 14
    expected = gaps.copy()
    gaps[28:32, 46:49] = True
    np.testing.assert_array_equal(wide(gaps), expected)


def test_a_gap_is_bridged_only_where_the_surface_is_even():
    found, nowhere, light = np.ones((30, 30), bool), np.zeros((30, 30), bool), np.ones((30, 30))
    found[:, 13:17] = False
    curvature = np.where(np.arange(30)[:, None] < 15, 0.05, 0.5) * np.ones(30)
    bridged = bridgeable(found, nowhere, curvature, light)
    assert bridged[:15, 13:17].all() and not bridged[15:].any()


def test_a_narrow_gap_at_a_cliff_is_filled_from_one_level_or_the_other():
    position = np.float32(np.where(np.arange(30) < 15, 4, 20) * np.ones((30, 1)))
    known = np.ones((30, 30), bool)
    known[:, 13:17] = False
    np.testing.assert_array_equal(fill_gaps(np.where(known, position, 0), known), position)
