import numpy as np

from fusion_core.render.mesh import Mesh
from fusion_core.render.pictures import shaded
from tests.support.surfaces import COLUMNS, ROWS, l_shape


def test_in_3d_the_l_is_a_pit_in_the_upper_left_and_not_mirrored():
    x, y, z = Mesh.of(-l_shape().astype(np.float32), pixel=0.4).vertices.T * COLUMNS
    assert np.isclose(z.min(), -8 / 0.4) and z.max() == 0
    stem, foot = (z < 0) & (y > ROWS / 2 - 70), (z < 0) & (y < ROWS / 2 - 85)
    assert x[stem].max() < x[foot].max() < 0 < y[foot].min()


def test_unmeasured_places_are_holes():
    height = np.zeros((3, 3), np.float32)
    height[0, 0] = np.nan
    faces = Mesh.of(height, 1).faces
    assert len(faces) == 7 and 0 not in faces


def test_in_relief_a_pit_s_left_wall_is_in_shadow():
    grey = np.full((ROWS, COLUMNS, 3), 200, np.uint8)
    relief = shaded(grey, -l_shape(1).astype(np.float32), 0.4)[50, :, 0]
    assert relief[30] < relief[200] < relief[60]
