import tempfile
from collections import Counter
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest

from fusion_core.model import frame_cache
from fusion_core.model.stack import Source, Stack


@pytest.mark.parametrize(
    ("memory_bytes", "spare_bytes", "most"), [(10**6, 0, 1), (1000, 0, 1), (1000, 10**18, 9)]
)
def test_frames_are_decoded_once_unless_the_disk_is_nearly_full(
    memory_bytes, spare_bytes, most, monkeypatch
):
    monkeypatch.setattr(frame_cache, "MEMORY_BYTES", memory_bytes)
    monkeypatch.setattr(frame_cache, "_SPARE_BYTES", spare_bytes)
    decodings = Counter()

    def decode(index):
        decodings[index] += 1
        return np.full((20, 20), index, np.uint8)

    stack = Stack([Source(str(k), partial(decode, k)) for k in range(9)])
    for _ in range(8):
        assert [frame[5, 5] for frame in stack] == list(range(9))
    assert max(decodings.values()) == most


def test_a_frame_whose_file_was_removed_is_decoded_again(monkeypatch, tmp_path):
    monkeypatch.setattr(frame_cache, "MEMORY_BYTES", 0)
    monkeypatch.setattr(frame_cache, "_SPARE_BYTES", 0)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    frame = np.arange(600, dtype=">u2").reshape(10, 20, 3).swapaxes(0, 1)
    cache, decode = frame_cache.FrameCache(1), Mock(side_effect=lambda: frame.copy("K"))
    for _ in range(2):
        assert np.array_equal(cache.get("a", decode), frame)
    (stored,) = tmp_path.glob("*/*")

    cache.remove_files().join()

    assert not stored.exists()
    assert np.array_equal(cache.get("a", decode), frame)
    assert decode.call_count == 2
