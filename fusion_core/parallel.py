"""Threads for array work. NumPy and OpenCV release the GIL, so threads are enough."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

WORKERS = min(os.cpu_count() or 1, 8)  # each holds a frame or a tile, so more would cost memory

# glibc hands each freed array back to the system, and getting the next one takes longer than
# filtering it. Once it has seen a block of this size freed, it reuses smaller ones: see mallopt(3).
_REUSED_BYTES = 4_000_000
np.empty(_REUSED_BYTES, np.uint8)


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
