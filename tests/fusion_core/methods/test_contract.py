import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from fusion_core.methods.contract import Memo
from fusion_core.model.progress import Cancelled, silent


def test_the_value_unused_for_longest_goes_first():
    memo, computed = Memo(), []
    for key in "abacab":
        memo.get("stage", key, partial(computed.append, key), keep=2)
    assert computed == ["a", "b", "c", "b"]


def test_a_second_job_waits_for_the_first_but_can_be_cancelled():
    memo, begun, finish = Memo(), threading.Event(), threading.Event()

    def slow():
        begun.set()
        finish.wait(10)
        return "first"

    def cancel(done, step):
        raise Cancelled

    with ThreadPoolExecutor(1) as pool:
        pool.submit(memo.get, "stage", "key", slow, silent)
        begun.wait(10)
        with pytest.raises(Cancelled):
            memo.get("stage", "key", lambda: "second", cancel)
        assert memo.get("stage", "key", lambda: "second", lambda *_: finish.set()) == "first"
