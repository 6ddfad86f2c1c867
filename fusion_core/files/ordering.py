"""From file names to the order and spacing of frames."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from fusion_core.errors import InputError
from fusion_core.files.name_lengths import (
    Lengths,
    find_bare_z,
    find_z,
    with_decimal_points,
    without_lengths,
)
from fusion_core.files.name_times import HALF_OF_DAY, find_times, round_the_clock
from fusion_core.model.notes import warning

_NUMBER = re.compile(r"([-+−]?\d+(?:[.,]\d+)?)")
# The usual names, which spare the 10 ms that the patterns of lengths and times take to compile.
_PLAINLY_COUNTED = re.compile(r"(?:[a-z]|img|dsc|image|frame|slice)?_?(\d{1,5})", re.IGNORECASE)
_FIRST_MARK = 0xE000  # characters for private use, which stand in for what was read from a name
# Cameras and screenshot tools number only the later pictures of one second.
_SAME_SECOND = r"(?:(?<=\d{8}[-_t ]\d{6})[-_~]|(?<=\d\d[-_.]\d\d|\d{5}) ?\()(\d+)\)?$"
_FEWEST_PAUSES, _PAUSE_SHARE = 3, 0.1  # frames go missing here and there; a clock skips all along


class FrameOrder(NamedTuple):
    paths: list[Path]
    steps: list[float]  # from the first frame; empty where the names do not tell
    warnings: list[str]
    lengths: Lengths | None = None  # the Z in the names, in the order of `paths`
    # Whether only numbers of 0 or less tell the frames apart, so that either end may be the first.
    is_below_zero: bool = False


class _Field(NamedTuple):
    """A value that stands at one place in every name."""

    values: list[Fraction]
    texts: Sequence[str] = ()  # of a plain number, which may count the frames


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
    if len(paths) == 1:
        return FrameOrder(list(paths), [], [])
    if len({_pattern(path) for path in paths}) > 1 or len({p.parent for p in paths}) > 1:
        return _natural(paths)
    fields, lengths = _fields(paths)
    varying = [field for field in fields if len(set(field.values)) > 1]
    keys = [tuple(field.values[k] for field in varying) for k in range(len(paths))]
    ranks = sorted(range(len(paths)), key=lambda k: (keys[k], paths[k]))
    for one, other in pairwise(ranks):
        if keys[one] == keys[other]:
            raise InputError(
                f"{paths[one].name} and {paths[other].name} in {paths[one].parent} have the same "
                "number, so their order is unclear; remove one."
            )
    ordered = [paths[k] for k in ranks]
    if lengths:
        if len(set(lengths.um)) < len(paths):
            _check_one_series(ordered, [f for f in varying if f.values != lengths.um])
        lengths = lengths._replace(um=[lengths.um[k] for k in ranks])
        return FrameOrder(ordered, [], [], lengths, len(varying) == 1 and max(lengths.um) <= 0)
    counters = [field for field in varying if field.texts]
    numbers = [counters[0].values[k] for k in ranks] if counters else []
    if counters and len(set(numbers)) == len(paths) and numbers == sorted(numbers):
        texts = [counters[0].texts[k] for k in ranks]
        order = _spaced(ordered, numbers, min(len(text.lstrip("+-")) for text in texts))
        if order.steps and _are_pauses(ordered[0], texts[0], numbers):
            return _one_step_apart(ordered, numbers)
        z = find_bare_z([path.stem.casefold() for path in order.paths])
        if len(varying) == 1 and numbers[-1] <= 0:  # `z_0, z_-1 ...` are heights
            heights = z._replace(upward=1) if z and z.um == numbers else None
            return order._replace(lengths=heights, is_below_zero=True)
        has_own_z = z and _spacing(z.um) != _spacing(numbers)
        return FrameOrder(order.paths, [], [], z) if has_own_z else order
    if varying[0].texts and len(set(varying[0].values)) < len(paths):
        _check_one_series(ordered, varying[1:], after=varying[0])
    return FrameOrder(ordered, [], [])


def _fields(paths: Sequence[Path]) -> tuple[list[_Field], Lengths | None]:
    """The values in the names from left to right, and the Z among them."""
    plain = [found[1] for path in paths if (found := _PLAINLY_COUNTED.fullmatch(path.stem))]
    if len(plain) == len(paths):
        return [_Field([Fraction(int(text)) for text in plain], plain)], None
    names = with_decimal_points([path.stem.casefold() for path in paths])
    later = [re.search(_SAME_SECOND, name) for name in names]
    last = []
    if not all(later):
        last = [_Field([Fraction(found[1] if found else 0) for found in later])]
        names = [re.sub(_SAME_SECOND, "", name) for name in names]
    marked: dict[str, _Field] = {}

    def take(values: list[Fraction], spans: Sequence[tuple[int, int]]) -> list[str]:
        mark = chr(_FIRST_MARK + len(marked))
        marked[mark] = _Field(values)
        return [name[:a] + mark + name[b:] for name, (a, b) in zip(names, spans, strict=True)]

    if lengths := find_z(names):
        names = take(lengths.um, lengths.spans)
    while times := find_times(names):
        names = take(*times)
    numbers = [re.findall("|".join([_NUMBER.pattern[1:-1], *marked]), name) for name in names]
    if len(set(map(len, numbers))) > 1:
        raise _mixed(paths[0], paths[-1])
    fields = [
        marked.get(texts[0]) or _Field(_values(paths, texts), texts)
        for texts in zip(*numbers, strict=True)
        if len(set(texts)) > 1 or texts[0] in marked
    ]
    return fields + last, lengths


def _check_one_series(ordered: list[Path], rest: list[_Field], after: _Field | None = None) -> None:
    """Where one field repeats, the `rest` may not: that is a second stack or channel."""
    # But seconds come round again `after` minutes. Few counters get as high.
    is_clock = after is not None and all(
        re.fullmatch(r"-?[0-5]\d([.,]\d+)?", text) for text in (*after.texts, *rest[0].texts)
    )
    has_hours = len(_NUMBER.findall(ordered[0].stem)) >= 3
    passes_a_minute = is_clock and has_hours and max(rest[0].values) > 50
    repeats = len(set(zip(*(field.values for field in rest), strict=True))) < len(ordered)
    if repeats and not passes_a_minute:
        raise _mixed(ordered[0], ordered[-1])


def _pattern(path: Path) -> str:
    name = path.stem.casefold()
    if not _PLAINLY_COUNTED.fullmatch(name):
        name = without_lengths(re.sub(HALF_OF_DAY, "", re.sub(_SAME_SECOND, "", name)))
    return _NUMBER.sub("#", name)


def _natural(paths: Sequence[Path]) -> FrameOrder:
    from natsort import natsorted, ns

    ordered = natsorted(paths, alg=ns.PATH | ns.IGNORECASE)
    return FrameOrder(ordered, [], [], find_z([path.stem.casefold() for path in ordered]))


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


def _spacing(numbers: Sequence[Fraction]) -> list[Fraction]:
    return [(number - numbers[0]) / (numbers[-1] - numbers[0]) for number in numbers]


def _are_pauses(first: Path, text: str, numbers: list[Fraction]) -> bool:
    """Whether the numbers may be a clock's, and skip too often for frames that went missing."""
    stride = min(after - before for before, after in pairwise(numbers))
    skips = sum(after - before > stride for before, after in pairwise(numbers))
    if skips < max(_FEWEST_PAUSES, _PAUSE_SHARE * len(numbers)):
        return False
    name, digits = first.stem.casefold(), re.escape(text.lstrip("+-"))
    if re.search(rf"(?<![a-z])ts?[-_ =]?{digits}(?!\d)", name):
        return True
    # Two digits are minutes or seconds only after two others, and counters start at 0 or 1.
    on_a_clock = numbers[0] % 100 > 1 and all(number % 100 < 60 for number in numbers)
    return on_a_clock and bool(re.search(rf"(?=(?!00)\d{{4}}){digits}|\d\d\D{digits}", name))


def _one_step_apart(paths: list[Path], numbers: list[Fraction]) -> FrameOrder:
    before, after = max(pairwise(range(len(paths))), key=lambda k: numbers[k[1]] - numbers[k[0]])
    jump = warning("numbers_jump", before=paths[before].name, after=paths[after].name)
    return FrameOrder(paths, [], [jump])


def _spaced(paths: list[Path], numbers: list[Fraction], digits: int) -> FrameOrder:
    if digits >= 3 and numbers[0] <= 1 and numbers[-1] == 10**digits - 1 > 2 * len(numbers):
        start = sum(number < 10**digits / 2 for number in numbers)  # a camera's counter ran over
        return FrameOrder(paths[start:] + paths[:start], [], [])
    crosses_a_hundred = numbers[0] // 100 != numbers[-1] // 100
    if digits >= 4 and crosses_a_hundred and all(number % 100 < 60 for number in numbers):
        # The time of day, which skips from 59 to 100.
        times = round_the_clock([60 * (number // 100) + number % 100 for number in numbers])
        start = times.index(min(times)) if times and digits == 4 else 0
        return FrameOrder(paths[start:] + paths[:start], [], [])
    stride = _stride(numbers)
    if stride is None or numbers[-1] - numbers[0] > 2 * len(numbers) * stride:
        return _one_step_apart(paths, numbers)
    missing = [
        f"{float(a + stride):.12g}"
        + (f" to {float(b - stride):.12g}" if b - a > 2 * stride else "")
        for a, b in pairwise(numbers)
        if b - a > stride
    ]
    steps = [float((number - numbers[0]) / stride) for number in numbers]
    return FrameOrder(paths, steps, [warning("frames_missing", numbers=missing)] if missing else [])
