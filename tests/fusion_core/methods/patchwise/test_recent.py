import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from fusion_core.methods.patchwise.recent import Recent
from fusion_core.model.progress import Cancelled, silent


def test_the_value_unused_for_longest_goes_first():
    recent = Recent(2)
    for key in "abac":
        recent.get(key, key.upper, silent)
    assert recent.kept == {"a": "A", "c": "C"}


def test_a_second_job_waits_for_the_first_but_can_be_cancelled():
    recent, begun, finish = Recent(2), threading.Event(), threading.Event()

    def slow():
        begun.set()
        finish.wait(10)
        return "first"

    def cancel(done, step):
        raise Cancelled

    with ThreadPoolExecutor(1) as pool:
        pool.submit(recent.get, "key", slow, silent)
        begun.wait(10)
        with pytest.raises(Cancelled):
            recent.get("key", lambda: "second", cancel)
        assert recent.get("key", lambda: "second", lambda *_: finish.set()) == "first"
