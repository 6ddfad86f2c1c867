"""A height map as triangles, for a 3D view."""

from typing import NamedTuple

import numpy as np


class Mesh(NamedTuple):
    """x runs right, y up the picture and z towards the objective: nothing is mirrored."""

    vertices: np.ndarray  # centred on the field, whose longer side is 1
    faces: np.ndarray  # unmeasured places are left as holes

    @classmethod
    def of(cls, height: np.ndarray, pixel: float) -> Mesh:
        """`pixel` is a pixel's size in the unit of height."""
        rows, columns = height.shape
        y, x = np.mgrid[:rows, :columns]
        places = [x - (columns - 1) / 2, (rows - 1) / 2 - y, np.nan_to_num(height) / pixel]
        vertices = np.stack(places, axis=-1).reshape(-1, 3) / max(rows, columns)
        corner = (y * columns + x)[:-1, :-1].reshape(-1, 1)
        below, right = columns, 1
        two_triangles = np.array([0, below, right, right, below, below + right])
        faces = (corner + two_triangles).reshape(-1, 3)
        whole = ~np.isnan(height).ravel()[faces].any(axis=1)
        return cls(vertices.astype(np.float32), faces[whole].astype(np.uint32))
