from collections.abc import Callable
from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


def recall(kept: dict[Key, Value], key: Key, compute: Callable[[], Value], limit: int) -> Value:
    """`kept[key]`, computed if need be. Only the `limit` values used last are kept.

    A Memo holds one value a stage, but crops and parameter sets that are compared take turns.
    """
    if key in kept:
        kept[key] = kept.pop(key)
    else:
        if len(kept) >= limit:
            del kept[next(iter(kept))]
        kept[key] = compute()
    return kept[key]
