import numpy as np
import pytest

from fusion_core.errors import InputError
from fusion_core.model.raster import Pyramid
from fusion_core.model.region import Region


@pytest.mark.parametrize("dtype", ["u1", "u2", "i1", "i4", "f4", "f8"])
@pytest.mark.parametrize("channels", [(), (3,)])
def test_a_level_holds_the_means_that_cover_the_region(dtype, channels):
    array = np.random.default_rng(0).integers(0, 100, (37, 50, *channels)).astype(dtype)
    raster = Pyramid(array)
    np.testing.assert_array_equal(raster.read(Region(5, 9, 14, 20)), array[5:14, 9:20])
    quartered = raster.read(Region(5, 9, 14, 20), level=2)
    means = array[4:16, 8:20].reshape(3, 4, 3, 4, *channels).mean(axis=(1, 3))
    np.testing.assert_allclose(quartered, means, atol=1)
    assert (quartered.dtype, raster.read(level=2).shape) == (dtype, (10, 13, *channels))
    assert raster.read(level=raster.coarsest_level).shape[:2] == (2, 2)


def test_unmeasured_pixels_neither_spread_nor_vanish():
    height = np.float32([[1, 3, np.nan, np.nan], [np.nan, 2, np.nan, 7]])
    np.testing.assert_array_equal(Pyramid(height).read(level=1), [[2, np.nan]])


@pytest.mark.parametrize(
    ("region", "level"),
    [(Region(-1, 0, 4, 4), 0), (Region(0, 0, 4, 9), 0), (Region(3, 3, 3, 4), 0), (None, 4)],
)
def test_what_is_not_there_is_refused(region, level):
    with pytest.raises(InputError):
        Pyramid(np.zeros((8, 8))).read(region, level)
