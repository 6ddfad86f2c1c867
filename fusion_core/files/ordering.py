"""From file names to the order and spacing of frames."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from fusion_core.errors import InputError
from fusion_core.model.notes import warning

_NUMBER = re.compile(r"([-+−]?\d+(?:[.,]\d+)?)")


class FrameOrder(NamedTuple):
    paths: list[Path]
    steps: list[float]  # from the first frame; empty where the names do not tell
    warnings: list[str]


def pick_frames(pictures: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """Split a folder's pictures into its numbered series and the unrelated ones."""
    families = defaultdict(list)
    for path in pictures:
        families[_pattern(path)].append(path)
    series = sorted((f for f in families.values() if len(f) > 1), key=len, reverse=True)
    if not series or 2 * sum(map(len, series)) < len(pictures):
        return list(pictures), []
    if len(series) > 1 and 4 * len(series[1]) > len(series[0]):
        raise _mixed(series[0][0], series[1][0])
    frames = set(series[0])
    return series[0], [path for path in pictures if path not in frames]


def order_frames(paths: Sequence[Path]) -> FrameOrder:
    if len({_pattern(path) for path in paths}) > 1 or len({p.parent for p in paths}) > 1:
        return _natural(paths)
    fields = zip(*(_NUMBER.findall(path.stem) for path in paths), strict=True)
    varying = [texts for texts in fields if len(set(texts)) > 1]
    columns = [_values(paths, texts) for texts in varying]
    keys = [tuple(column[k] for column in columns) for k in range(len(paths))]
    ranked = sorted(zip(keys, paths, strict=True))
    for (key, path), (next_key, next_path) in pairwise(ranked):
        if key == next_key:
            raise InputError(
                f"{path.name} and {next_path.name} in {path.parent} have the same number, "
                "so their order is unclear; remove one."
            )
    ordered, leading = [path for _, path in ranked], [key[0] for key, _ in ranked]
    if len(set(leading)) == len(paths):
        return _spaced(ordered, leading, digits=min(len(text.lstrip("+-")) for text in varying[0]))
    # Minutes and seconds come round again; so do the numbers of a second stack or channel.
    is_clock = len(_NUMBER.findall(paths[0].stem)) >= 3 and all(
        re.fullmatch(r"-?[0-5]\d([.,]\d+)?", text) for texts in varying[:2] for text in texts
    )
    passes_a_minute = is_clock and max(key[1] for key in keys) > 50  # few counters get that high
    repeats = len({key[1:] for key in keys}) < len(keys)
    if repeats and not passes_a_minute:
        raise _mixed(ordered[0], ordered[-1])
    return FrameOrder(ordered, [], [])


def _pattern(path: Path) -> str:
    return _NUMBER.sub("#", path.stem.casefold())


def _natural(paths: Sequence[Path]) -> FrameOrder:
    from natsort import natsorted, ns

    return FrameOrder(natsorted(paths, alg=ns.PATH | ns.IGNORECASE), [], [])


def _mixed(one: Path, other: Path) -> InputError:
    return InputError(
        f"{one.parent} seems to hold more than one series of pictures ({one.name}, {other.name}); "
        "give each stack a folder of its own, or select its files."
    )


def _values(paths: Sequence[Path], texts: Sequence[str]) -> list[Fraction]:
    """The numbers that stand at one place in every name."""
    texts = [text.replace("−", "-").replace(",", ".") for text in texts]
    # The dash of `z-1, z-2` joins; that of `z-1, z0` or `z_-1, z_-2` is a minus sign.
    if all(text.startswith("-") for text in texts) and not re.search(
        r"(^|[-_ =(])-" + re.escape(texts[0][1:]), paths[0].stem.replace(",", ".")
    ):
        texts = [text[1:] for text in texts]
    decimals = [Fraction(text) for text in texts]
    wholes, _, tails = zip(*(text.partition(".") for text in texts), strict=True)
    if len(set(wholes)) > 1 or not all(tails) or len({len(tail) for tail in tails}) == 1:
        return decimals
    # `a1.9, a1.10` counts; `z1.25, z1.5` measures. The reading that is evenly spaced is meant.
    counts = [Fraction(tail) for tail in tails]
    even = [reading for reading in (decimals, counts) if _stride(sorted(reading))]
    if len(even) == 1:
        return even[0]
    if sorted(range(len(texts)), key=decimals.__getitem__) == sorted(
        range(len(texts)), key=counts.__getitem__
    ):
        return decimals
    raise InputError(
        f"The names in {paths[0].parent}, such as {paths[0].name}, could be decimals or counts, "
        "so their order is unclear; number them 1, 2, 3."
    )


def _stride(numbers: Sequence[Fraction]) -> Fraction | None:
    """The spacing of sorted numbers, if they are even but for some that are missing."""
    gaps = Counter(b - a for a, b in pairwise(numbers))
    stride = min(gaps)
    regular = stride > 0 and all(gap % stride == 0 for gap in gaps)
    return stride if regular and 2 * gaps[stride] >= len(numbers) - 1 else None


def _spaced(paths: list[Path], numbers: list[Fraction], digits: int) -> FrameOrder:
    if digits >= 3 and numbers[0] <= 1 and numbers[-1] == 10**digits - 1 > 2 * len(numbers):
        start = sum(number < 10**digits / 2 for number in numbers)  # a camera's counter ran over
        return FrameOrder(paths[start:] + paths[:start], [], [])
    crosses_a_hundred = numbers[0] // 100 != numbers[-1] // 100
    if digits >= 4 and crosses_a_hundred and all(number % 100 < 60 for number in numbers):
        return FrameOrder(paths, [], [])  # the time of day, which skips from 59 to 100
    stride = _stride(numbers)
    if stride is None or numbers[-1] - numbers[0] > 2 * len(numbers) * stride:
        before, after = max(
            pairwise(range(len(paths))), key=lambda k: numbers[k[1]] - numbers[k[0]]
        )
        jump = warning("numbers_jump", before=paths[before].name, after=paths[after].name)
        return FrameOrder(paths, [], [jump])
    missing = [
        f"{float(a + stride):.12g}"
        + (f" to {float(b - stride):.12g}" if b - a > 2 * stride else "")
        for a, b in pairwise(numbers)
        if b - a > stride
    ]
    steps = [float((number - numbers[0]) / stride) for number in numbers]
    return FrameOrder(paths, steps, [warning("frames_missing", numbers=missing)] if missing else [])
