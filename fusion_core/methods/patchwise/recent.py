import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from fusion_core.model.progress import Progress

Value = TypeVar("Value")


class Recent:
    """The values used last. A Memo keeps only one, but crops and compared settings take turns."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._lock = threading.Lock()
        self.kept: dict[Hashable, Any] = {}

    def get(
        self,
        key: Hashable,
        compute: Callable[[], Value],
        progress: Progress,
        serves: Callable[[Any], bool] = lambda other: False,
    ) -> Value:
        """The value of `key`, or of a kept key that `serves` as well, or else a new one."""
        # A preview and Apply often want the same value, so the second waits for the first.
        while not self._lock.acquire(timeout=0.1):
            progress(0, "Waiting for another job")
        try:
            key = next(filter(serves, self.kept), key)
            if key not in self.kept and len(self.kept) >= self._limit:
                del self.kept[next(iter(self.kept))]
            self.kept[key] = self.kept.pop(key) if key in self.kept else compute()
            return self.kept[key]
        finally:
            self._lock.release()
