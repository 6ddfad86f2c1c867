from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest
from threadpoolctl import ThreadpoolController, threadpool_limits

from fusion_core import Cancelled, Stack, fuse
from fusion_core.fusion import Fusion
from tests.support.stacks import rendered

FRAMES = np.random.default_rng(0).integers(0, 256, (5, 32, 40), np.uint8)


def test_a_job_that_waits_for_another_survey_can_be_cancelled():
    fusion, begun, finish = Fusion(Stack.of(FRAMES)), Event(), Event()

    def slow(done, step):
        begun.set()
        assert finish.wait(10)

    def cancel(done, step):
        raise Cancelled

    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(fusion.survey, True, slow)
        begun.wait(10)
        with pytest.raises(Cancelled):
            fusion.survey(True, cancel)
        finish.set()
        assert first.result() is fusion.survey()


def test_blas_has_one_thread_during_a_fusion_and_its_own_number_afterwards():
    blas, during = ThreadpoolController().select(user_api="blas"), set()

    def threads():
        return {library["num_threads"] for library in blas.info()}

    with threadpool_limits(2, "blas"):
        before = threads()
        fuse(FRAMES, progress=lambda *_: during.update(threads()))
        assert (during, threads()) == ({1}, before)


def test_what_the_survey_warns_of_has_codes():
    (featureless,) = fuse(np.full((5, 64, 64), 100, np.uint8)).warnings
    assert (featureless.code, featureless.values) == ("never_sharp", {"share": 1.0})
    (cut_short, *_) = fuse(rendered("pit").frames[:10]).warnings
    assert cut_short.code == "beyond_last_frame"
