import threading

import pytest

from fusion_core.parallel import all_in_parallel, both


def test_answers_keep_the_order_of_the_items():
    assert all_in_parallel(lambda item: item * 2, range(500)) == list(range(0, 1000, 2))
    assert all_in_parallel(str, []) == []


@pytest.mark.parametrize("failing", [0, 1])
def test_an_error_in_any_thread_is_raised_and_stops_the_rest(failing):
    begun = []

    def work(item):
        begun.append(item)
        if item == failing:
            raise ValueError(item)
        threading.Event().wait(0.01)

    with pytest.raises(ValueError, match=str(failing)):
        all_in_parallel(work, range(1000))
    assert len(begun) < 1000


def test_both_jobs_run_at_once():
    meeting = threading.Barrier(2, timeout=30)
    assert sorted(both(meeting.wait, meeting.wait)) == [0, 1]
