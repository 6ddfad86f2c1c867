import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fusion_core.imaging import patches


@given(st.integers(5, 20), st.integers(5, 20), st.integers(1, 5))
def test_averaging_the_cut_patches_gives_the_picture_back(rows, columns, stride):
    image = np.random.default_rng(0).random((rows, columns))
    back = patches.average(patches.cut(image, 5, stride), image.shape, stride)
    np.testing.assert_allclose(back, image)


def test_overlapping_patches_are_averaged():
    two = np.array([[[1.0] * 4, [3.0] * 4]])
    assert patches.average(two, (2, 3), 1).tolist() == [[1, 2, 3], [1, 2, 3]]


def test_sampled_patches_are_flattened_row_by_row():
    image = np.arange(60).reshape(6, 10)
    drawn = patches.sample(image, 2, 20, np.random.default_rng(0))
    assert (drawn - drawn[:, :1] == [0, 1, 10, 11]).all()
