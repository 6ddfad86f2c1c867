"""A height map as a closed solid of triangles."""

import numpy as np

from fusion_core.imaging.inpaint import inpaint
from fusion_core.render.pictures import shrunk

MAX_SIDE = 500  # vertices: finer than a printer's nozzle at 100 mm across, and 25 MB of STL
BASE_SHARE = 0.05  # of the longer side: the solid's thickness under its lowest point


def closed_solid(height: np.ndarray, pixel: float) -> np.ndarray:
    """Triangles of (x, y, z), anticlockwise from outside: the surface, four sides and a flat base.

    x runs right, y up the picture and z towards the objective, from the base: nothing is mirrored.
    Gaps are filled from around them. `pixel` is a pixel's size in the unit of height.
    """
    filled = shrunk(inpaint(np.asarray(height, np.float32), np.isfinite(height)), MAX_SIDE)
    rows, columns = filled.shape
    x = (np.arange(columns) + 0.5) * (pixel * height.shape[1] / columns)
    y = (np.arange(rows)[::-1] + 0.5) * (pixel * height.shape[0] / rows)
    z = filled - filled.min() + BASE_SHARE * pixel * max(height.shape)
    top = np.stack(np.broadcast_arrays(x, y[:, None], z), axis=-1).astype(np.float32)

    rim = np.vstack([top[-1, :-1], top[:0:-1, -1], top[0, :0:-1], top[:-1, 0]])  # anticlockwise
    foot = rim * np.float32((1, 1, 0))
    next_rim, next_foot = np.roll(rim, -1, axis=0), np.roll(foot, -1, axis=0)
    middle = np.broadcast_to(foot.mean(axis=0), foot.shape)
    return np.vstack(
        [
            _halved(top[:-1, :-1], top[1:, :-1], top[1:, 1:], top[:-1, 1:]),
            _halved(rim, foot, next_foot, next_rim),
            _triangles(middle, next_foot, foot),
        ]
    )


def _halved(*corners: np.ndarray) -> np.ndarray:
    """Two triangles for each quadrilateral."""
    first, second, third, fourth = corners
    return np.vstack([_triangles(first, second, third), _triangles(first, third, fourth)])


def _triangles(*corners: np.ndarray) -> np.ndarray:
    return np.stack(corners, axis=-2).reshape(-1, 3, 3)
