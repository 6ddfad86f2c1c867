import math
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

import cv2
import numpy as np


class Region(NamedTuple):
    """A rectangle of pixels. `bottom` and `right` lie just outside it."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def whole(cls, shape: Sequence[int]) -> Region:
        return cls(0, 0, shape[0], shape[1])

    @classmethod
    def around(cls, mask: np.ndarray) -> Region:
        """The smallest that holds all of a boolean or 8-bit mask."""
        left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
        return cls(top, left, top + height, left + width)

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def grown(self, margin: int, shape: Sequence[int]) -> Region:
        """This region with a margin, as far as a picture of `shape` reaches."""
        return Region(
            max(self.top - margin, 0),
            max(self.left - margin, 0),
            min(self.bottom + margin, shape[0]),
            min(self.right + margin, shape[1]),
        )

    def shifted(self, rows: int, columns: int) -> Region:
        return Region(
            self.top + rows, self.left + columns, self.bottom + rows, self.right + columns
        )

    def within(self, outer: Region) -> Region:
        """This region, counted from the corner of `outer`."""
        return self.shifted(-outer.top, -outer.left)

    def shared_with(self, other: Region) -> Region:
        """The pixels that are in both. They must have some."""
        top, left = max(self.top, other.top), max(self.left, other.left)
        return Region(top, left, min(self.bottom, other.bottom), min(self.right, other.right))

    def meets(self, other: Region) -> bool:
        return min(self.shared_with(other).shape) > 0

    def contains(self, other: Region) -> bool:
        rows_inside = self.top <= other.top and other.bottom <= self.bottom
        return rows_inside and self.left <= other.left and other.right <= self.right

    def at_level(self, level: int) -> Region:
        """The pixels that cover this region in a picture halved `level` times."""
        side = 2**level
        top, left = self.top // side, self.left // side
        return Region(top, left, math.ceil(self.bottom / side), math.ceil(self.right / side))

    def scaled(self, factor: int) -> Region:
        return Region(*(edge * factor for edge in self))

    def tiles(self, rows: int, columns: int | None = None) -> Iterator[Region]:
        """Square, unless `columns` is given."""
        columns = columns or rows
        for top in range(self.top, self.bottom, rows):
            for left in range(self.left, self.right, columns):
                bottom, right = min(top + rows, self.bottom), min(left + columns, self.right)
                yield Region(top, left, bottom, right)

    def even_tiles(self, most_rows: int, most_columns: int | None = None) -> list[Region]:
        """The fewest tiles of about equal size; square at most, unless `most_columns` is given."""
        rows = _even_spans(self.top, self.bottom, most_rows)
        columns = _even_spans(self.left, self.right, most_columns or most_rows)
        return [
            Region(top, left, bottom, right)
            for (top, bottom), (left, right) in product(rows, columns)
        ]


def _even_spans(start: int, stop: int, most: int) -> Iterator[tuple[int, int]]:
    count = math.ceil((stop - start) / most)
    return pairwise(np.linspace(start, stop, count + 1).astype(int).tolist())
