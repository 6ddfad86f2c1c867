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


def test_what_is_derived_ahead_follows_the_planes_and_is_not_computed_again():
    calls = []

    def doubled(plane):
        calls.append(plane)
        return 2 * plane

    stored = Planes([np.full(3, 1)])
    stored.derive_ahead(doubled)
    for index, value in ((1, 2), (2, 3), (2, 4)):
        stored[index] = np.full(3, value)
    del stored[1]
    calls.clear()

    assert [stored.derived(doubled, index)[0] for index in range(2)] == [2, 8]
    assert not calls
    assert stored.derived(np.negative, 1)[0] == -4


def test_more_planes_than_were_expected_are_kept_too():
    values = np.arange(12).reshape(4, 3)
    np.testing.assert_array_equal(list(Planes(values, expected=2)), values)
