"""One figure of several specimens as a chart: a row each, with its mean and its interval."""

from collections.abc import Iterator, Sequence
from itertools import batched
from typing import NamedTuple

import cv2
import numpy as np

from app.report.sections import Number, printable
from fusion_core.render.chart import COLOURS, FAINT, GRID, LETTER_PX, MIN_TICKS, PAGE_PX, ticks
from fusion_core.render.text import BOLD, CENTRE, RIGHT, WHITE, has_letters, put_text, text_width

WIDTH_PX = PAGE_PX // 2
NAME_PX, ROW_PX, TOP_PX = 300, 52, 2 * LETTER_PX
LEFT_PX, RIGHT_PX = NAME_PX + LETTER_PX, WIDTH_PX - 2 * LETTER_PX
MAX_ROWS = 16  # a taller chart would be printed smaller
HEADROOM = 0.1  # of the range, so that a bound's arrow stays inside
MEAN_PX, FIELD_PX, LINE_PX, ARROW_PX = 9, 5, 3, 56
NO_SPREAD = 1e-9  # of a figure: the rounding error of a mean
LEGEND = (
    "Blue: the mean, with its 95 % interval. Grey: the fields. "
    "An arrow marks a lower bound: the true mean lies at its start or to the right."
)


class Entry(NamedTuple):
    name: str
    mean: Number | None
    values: Sequence[float]  # of the fields


def interval_charts(title: str, entries: Sequence[Entry]) -> Iterator[np.ndarray]:
    """8-bit RGB, all on one scale. None for a figure that never varies, as a cut-off."""
    means = [each.mean for each in entries if each.mean]
    ends = [mean.value + side * (mean.half_width or 0) for mean in means for side in (-1, 1)]
    ends += [value for each in entries for value in each.values]
    room = HEADROOM * (max(ends) - min(ends))
    if room <= NO_SPREAD * abs(ends[0]):
        return
    labelled = [each._replace(name=label_of(each.name, n)) for n, each in enumerate(entries, 1)]
    for some in batched(labelled, MAX_ROWS, strict=False):
        yield _chart(title, some, (min(ends) - room, max(ends) + room))


def _chart(title: str, entries: Sequence[Entry], span: tuple[float, float]) -> np.ndarray:
    def x(value: float) -> int:
        return round(float(np.interp(value, span, (LEFT_PX, RIGHT_PX))))

    bottom = TOP_PX + len(entries) * ROW_PX
    picture = np.full((bottom + 2 * LETTER_PX, WIDTH_PX, 3), WHITE, np.uint8)
    for tick in ticks(*span, MIN_TICKS - 1):
        cv2.line(picture, (x(tick), TOP_PX), (x(tick), bottom), GRID if tick else FAINT)
        put_text(picture, f"{tick:zg}", x(tick), bottom + LETTER_PX, LETTER_PX, FAINT, CENTRE)
    put_text(picture, title, LEFT_PX, TOP_PX - LETTER_PX / 2, LETTER_PX, weight=BOLD)
    for number, (name, mean, values) in enumerate(entries):
        y = TOP_PX + number * ROW_PX + ROW_PX // 2
        put_text(picture, name, NAME_PX, y + LETTER_PX / 3, LETTER_PX, anchor=RIGHT)
        for value in values:
            cv2.circle(picture, (x(value), y + 3 * FIELD_PX), FIELD_PX, FAINT, -1, cv2.LINE_AA)
        if mean:
            spread = mean.half_width or 0
            left, centre, right = (x(mean.value + side * spread) for side in (-1, 0, 1))
            cv2.line(picture, (left, y), (right, y), COLOURS[0], LINE_PX)
            cv2.circle(picture, (centre, y), MEAN_PX, COLOURS[0], -1, cv2.LINE_AA)
            if mean.lower_bound:
                tip = centre + ARROW_PX, y
                cv2.arrowedLine(picture, (centre, y), tip, COLOURS[0], LINE_PX, cv2.LINE_AA, 0, 0.3)
    return picture


def label_of(name: str, row: int) -> str:
    """Cut in the middle, since the names of a series often differ only at their ends."""
    name = " ".join(printable(name).split())
    if not has_letters(name):
        return f"Table row {row}"
    cuts = (f"{name[:kept]}…{name[-kept:]}" for kept in range(NAME_PX // LETTER_PX, 0, -1))
    return next(text for text in (name, *cuts) if text_width(text, LETTER_PX) <= NAME_PX)
