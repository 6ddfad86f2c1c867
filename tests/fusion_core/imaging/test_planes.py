import numpy as np

from fusion_core.imaging import planes
from fusion_core.imaging.planes import Planes


def test_points_are_gathered_alike_in_every_run(monkeypatch):
    monkeypatch.setattr(planes, "_RUN_POINTS", 10)
    rng = np.random.default_rng(1)
    values = rng.integers(0, 1000, (6, 7, 9), np.int16)
    stored = Planes(values)
    del stored[2]
    index, offsets = rng.integers(0, 5, (7, 9)), (-2, 0, 1)

    wanted = (index + np.array(offsets)[:, None, None]).clip(0, 4)
    expected = np.take_along_axis(np.delete(values, 2, axis=0), wanted, axis=0)
    np.testing.assert_array_equal(stored.around(index, offsets), expected)
