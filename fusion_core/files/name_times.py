"""Dates and times in frames' names. They give the order, and never the spacing."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

_HOUR_S, _HALF_DAY_S, _DAY_MINUTES = 3600, 12 * 3600, 24 * 60
_LONG_PAUSE = 10  # times the way round the clock, which is then what the frames took
_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0?[1-9]|1[0-2])", r"(?:0?[1-9]|[12]\d|3[01])"
_HOUR, _SIXTY = r"(?:[01]\d|2[0-3])", r"[0-5]\d"
_FRACTION = r"(?:[.,]\d+)?"
HALF_OF_DAY = r"(?<=\d)[-_ \u202f]?[ap]\.?m\.?(?![a-z])"
_END = rf"(?!\d)(?P<half>{HALF_OF_DAY})?"
_NOT_COUNTED = r"(?<!z)(?<!z[-_])(?<!frame)(?<!frame[-_])(?<!slice)(?<!slice[-_])"
_TAKEN = r"[\ue000-\uf8ff]"  # what `ordering` puts in the place of a time that was found

_DATES = (
    rf"(?<!\d)(?P<year>{_YEAR})([-_.])(?P<month>{_MONTH})\2(?P<day>{_DAY})(?!\d)",
    rf"(?<!\d)(?P<day>{_DAY})([-_.])(?P<month>{_DAY})\2(?P<year>{_YEAR})(?!\d)",  # either way round
    rf"(?<!\d)(?P<year>{_YEAR})(?P<month>0[1-9]|1[0-2])(?P<day>[0-3]\d)(?!\d)",
)
_CLOCKS = (
    rf"(?<![\da-su-z])(?P<h>{_HOUR}|\d)([-_.: ∶꞉'])(?P<m>{_SIXTY})\2(?P<s>{_SIXTY}{_FRACTION})"
    rf"(?![-_.]\d\d(?!\d)){_END}",
    rf"(?<!\d)(?:(?P<h>\d+)h[-_ ]?)?(?P<m>\d+)(?:min|m|:)[-_ ]?(?P<s>\d\d?{_FRACTION})(?:s|(?!\w))",
    rf"(?<![\d.,])(?P<h>\d\d?)h(?P<m>{_SIXTY})(?:m(?P<s>{_SIXTY}))?{_END}",
    rf"(?<![\d.,]){_NOT_COUNTED}(?P<h>{_HOUR})(?P<m>{_SIXTY})(?P<s>{_SIXTY}{_FRACTION}){_END}",
    rf"(?<!\d)(?P<h>{_HOUR})(?:[-_.,;]|[h时時시] ?| ?uhr ?)(?P<m>{_SIXTY})(?:[-_.,; ]|[分분] ?)"
    rf"(?P<s>{_SIXTY})(?![-_.]\d\d(?!\d)){_END}",
    rf"(?<={_TAKEN}[-_ t])(?P<h>{_HOUR})(?P<m>{_SIXTY}){_END}",
)
_ELAPSED = (
    rf"(?<![\d.,])(?P<s>\d+{_FRACTION})[-_ ]?(?:ms|msec|s|secs?|seconds?|min)(?![a-z\d])",
    rf"(?:time(?:stamp)?|elapsed|zeit)[-_= ]?(?P<s>\d+{_FRACTION})",
    rf"(?<![\d.,])(?P<s>\d{{8,}}{_FRACTION})",  # nobody counts so far: Unix time, or all in one
)

# Two pairs of digits may be anything, so they are a time only where they go round the clock.
_SHORT_CLOCK = (
    rf"(?<![\d.,]){_NOT_COUNTED}(?P<m>{_SIXTY})[-_.∶꞉' ]?(?P<s>{_SIXTY}{_FRACTION})"
    r"(?!\d|[-_.]\d\d(?!\d))"
)


class Times(NamedTuple):
    """One date or time from each name."""

    order: list[Fraction]
    spans: list[tuple[int, int]]  # where each stands in its name


def find_times(names: Sequence[str]) -> Times | None:
    """One thing that is a date or a time in every one of these case-folded names."""
    for form in (*_DATES, *_CLOCKS, *_ELAPSED):
        for matches in _columns(form, names):
            if not all(re.match(r"000\d*$", match[0]) for match in matches):  # a padded counter
                order = [_date(m) for m in matches] if form in _DATES else _seconds(matches)
                return Times(order, [match.span() for match in matches])
    for matches in _columns(_SHORT_CLOCK, names):
        if rising := round_the_clock(_as_written(matches)):
            return Times(rising, [match.span() for match in matches])
    return None


def round_the_clock(times: Sequence[Fraction]) -> list[Fraction] | None:
    """Rising times, if these pass from 59:59 to 00:00, or as hours and minutes from 23:59."""
    ordered = sorted(times)
    pause, start = max((after - before, after) for before, after in pairwise(ordered))
    for turn in (_HOUR_S, _DAY_MINUTES) if ordered[-1] < _HOUR_S else (_HOUR_S,):
        way_round = turn - (ordered[-1] - ordered[0])
        is_long = pause > turn / 2 and pause > _LONG_PAUSE * way_round
        if is_long and ordered[0] // turn == ordered[-1] // turn:
            return [time + turn if time < start else time for time in times]
    return None


def _columns(form: str, names: Sequence[str]) -> Iterator[tuple[re.Match[str], ...]]:
    if re.search(form, names[0]):
        found = [list(re.finditer(form, name)) for name in names]
        if len(set(map(len, found))) == 1:
            yield from zip(*found, strict=True)


def _date(match: re.Match[str]) -> Fraction:
    return Fraction(f"{match['year']}{match['month']:0>2}{match['day']:0>2}")


def _as_written(matches: Sequence[re.Match[str]]) -> list[Fraction]:
    """In seconds."""
    seconds = []
    for match in matches:
        parts = match.groupdict()
        h, m, s = (Fraction((parts.get(unit) or "0").replace(",", ".")) for unit in "hms")
        if half := parts.get("half"):
            h = h % 12 + (12 if "p" in half else 0)
        seconds.append(3600 * h + 60 * m + s)
    return seconds


def _seconds(matches: Sequence[re.Match[str]]) -> list[Fraction]:
    seconds, parts = _as_written(matches), matches[0].groupdict()
    # Through midnight, or through one o'clock where the hours run to 12.
    turn_s = _HALF_DAY_S if _HALF_DAY_S <= max(seconds) < _HALF_DAY_S + 3600 else 2 * _HALF_DAY_S
    if parts.get("h") and max(seconds) - min(seconds) > turn_s / 2:
        return [each + turn_s if each < turn_s / 2 else each for each in seconds]
    return (round_the_clock(seconds) or seconds) if "m" in parts else seconds
