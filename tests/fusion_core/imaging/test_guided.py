import numpy as np
import pytest

from fusion_core.imaging.guided import guided_filter


def test_it_is_the_mean_of_the_ridge_fits_of_the_windows_around_a_pixel():
    guide, source = np.random.default_rng(0).random((2, 9, 11))
    fits = []
    for row in (3, 4, 5):
        for column in (4, 5, 6):
            x, y = (a[row - 1 : row + 2, column - 1 : column + 2].ravel() for a in (guide, source))
            slope = np.cov(x, y, bias=True)[0, 1] / (x.var() + 0.02)
            fits.append(y.mean() + slope * (guide[4, 5] - x.mean()))
    assert guided_filter(guide, source, 1, 0.02)[4, 5] == pytest.approx(np.mean(fits))
