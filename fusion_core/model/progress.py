"""The one hook through which long calls report progress and are cancelled."""

import itertools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Called with the share done (0..1) and a few words on the step. It cancels the call by raising,
# usually `Cancelled`. Call it at least five times a second; any thread may.
Progress = Callable[[float, str], None]
# A call of that hook with its arguments filled in, for an inner loop that knows no share done.
CancelCheck = Callable[[], None]

_LOCK_POLL_S = 0.1  # often enough for those five calls a second


class Cancelled(Exception):
    """The user no longer wants the result."""


def silent(done: float, step: str) -> None:
    """The hook for callers that neither watch nor cancel."""


def never_cancel() -> None:
    """The `CancelCheck` of such callers."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """A hook for one stage, whose 0..1 is `start`..`end` of the whole."""
    return lambda done, step: progress(start + (end - start) * done, step)


def nth(progress: Progress, index: int, count: int) -> Progress:
    """A hook for one of `count` equal stages."""
    return part(progress, index / count, (index + 1) / count)


def counting(progress: Progress, count: int, step: str) -> CancelCheck:
    """For any thread to call once for each of `count` items."""
    done = itertools.count(1)
    return lambda: progress(min(next(done) / count, 1), step)


def reporting[Item](
    items: Iterator[Item], count: int, progress: Progress, step: str
) -> Iterator[Item]:
    """The `count` items, with progress before each."""
    for done, item in enumerate(items):
        progress(done / count, step)
        yield item


def side_by_side(progress: Progress) -> tuple[Progress, Progress]:
    """Hooks for a job and for a shorter one beside it, which repeats the first one's report."""
    last = (0.0, "")

    def leading(done: float, step: str) -> None:
        nonlocal last
        last = done, step
        progress(done, step)

    return leading, lambda _, step: progress(last[0], last[1] or step)


@contextmanager
def holding(lock: threading.Lock, progress: Progress) -> Iterator[None]:
    """Hold a lock that another job may have for long. The wait can be cancelled."""
    while not lock.acquire(timeout=_LOCK_POLL_S):
        progress(0, "Waiting for another job")
    try:
        yield
    finally:
        lock.release()
