import numpy as np

from fusion_core.height.gaps import wide


def test_a_small_gap_beside_a_wide_one_is_not_part_of_it():
    gaps = np.hypot(*np.mgrid[-30:30, -30:30]) < 14
    expected = gaps.copy()
    gaps[28:32, 46:49] = True
    np.testing.assert_array_equal(wide(gaps), expected)
