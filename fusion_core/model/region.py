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
    def whole(cls, shape: Sequence[int]) -> "Region":
        return cls(0, 0, shape[0], shape[1])

    @classmethod
    def around(cls, mask: np.ndarray) -> "Region":
        """The smallest that holds all of a boolean or 8-bit mask."""
        left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
        return cls(top, left, top + height, left + width)

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def grown(self, margin: int, shape: Sequence[int]) -> "Region":
        """This region with a margin, as far as a picture of `shape` reaches."""
        return Region(
            max(self.top - margin, 0),
            max(self.left - margin, 0),
            min(self.bottom + margin, shape[0]),
            min(self.right + margin, shape[1]),
        )

    def shifted(self, rows: int, columns: int) -> "Region":
        return Region(
            self.top + rows, self.left + columns, self.bottom + rows, self.right + columns
        )

    def within(self, outer: "Region") -> "Region":
        """This region, counted from the corner of `outer`."""
        return self.shifted(-outer.top, -outer.left)

    def tiles(self, rows: int, columns: int | None = None) -> Iterator["Region"]:
        """Square, unless `columns` is given."""
        columns = columns or rows
        for top in range(self.top, self.bottom, rows):
            for left in range(self.left, self.right, columns):
                bottom, right = min(top + rows, self.bottom), min(left + columns, self.right)
                yield Region(top, left, bottom, right)

    def even_tiles(self, most: int) -> list["Region"]:
        """The fewest tiles of about equal size with no side over `most`."""
        rows, columns = (
            pairwise(np.linspace(span.start, span.stop, -(-side // most) + 1).astype(int).tolist())
            for span, side in zip(self.slices, self.shape, strict=True)
        )
        return [Region(r[0], c[0], r[1], c[1]) for r, c in product(rows, columns)]
