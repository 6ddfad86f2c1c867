"""Threads for array work. NumPy and OpenCV release the GIL, so threads are enough."""

import ctypes
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

WORKERS = min(os.cpu_count() or 1, 8)  # each holds a frame or a tile, so more would cost memory

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # see mallopt(3)
_LARGEST_REUSED_BYTES = 32 * 2**20  # the most that glibc allows


def _reuse_freed_memory() -> None:
    """Getting a new array from the system takes longer than filtering it.

    By default glibc hands each freed one back, and keeps a heap for each thread.
    """
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, _LARGEST_REUSED_BYTES)
        mallopt(_M_TRIM_THRESHOLD, 2 * _LARGEST_REUSED_BYTES)
        mallopt(_M_ARENA_MAX, 1)
        # NumPy asks for huge pages under large arrays, and the small ones then find them there.
        _ = [np.empty(_LARGEST_REUSED_BYTES * 7 // 8, np.uint8) for _ in range(2)]


_reuse_freed_memory()


def in_parallel[Item, Answer](
    work: Callable[[Item], Answer], items: Iterable[Item]
) -> Iterator[Answer]:
    """Yield `work(item)` in order, running only a little ahead so that memory stays bounded."""
    pending: deque[Future[Answer]] = deque()
    with ThreadPoolExecutor(WORKERS) as pool:
        try:
            for item in items:
                pending.append(pool.submit(work, item))
                if len(pending) > WORKERS + 1:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


def all_in_parallel[Item, Answer](
    work: Callable[[Item], Answer], items: Iterable[Item]
) -> list[Answer]:
    """`work(item)` for every item. Each thread fetches its own next one.

    On items of under a millisecond, that is a third quicker than handing them over one by one.
    """
    waiting, answers = deque(enumerate(items)), {}

    def take_turns() -> None:
        try:
            while numbered := _next_of(waiting):
                answers[numbered[0]] = work(numbered[1])
        finally:
            waiting.clear()  # so that an error stops the other threads too

    with ThreadPoolExecutor(WORKERS) as pool:
        others = [pool.submit(take_turns) for _ in range(min(WORKERS, len(waiting)) - 1)]
        take_turns()
        for other in others:
            other.result()
    return [answers[number] for number in range(len(answers))]


def _next_of[Item](waiting: deque[Item]) -> Item | None:
    try:
        return waiting.popleft()
    except IndexError:  # testing first would leave another thread time to take the last one
        return None


def both[First, Second](
    first: Callable[[], First], second: Callable[[], Second]
) -> tuple[First, Second]:
    """The answers of two jobs that do not depend on each other, run at the same time."""
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(second)
        return first(), other.result()
