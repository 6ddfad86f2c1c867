"""What an analysis declares, and what it is given. `findings.py` has what it gives back."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fusion_core.analysis.findings import Figure, Findings
from fusion_core.analysis.geometry import Point
from fusion_core.errors import InputError
from fusion_core.methods.contract import Memo
from fusion_core.model.calibration import Calibration
from fusion_core.model.lazy_result import LARGE_PIXELS
from fusion_core.model.parameters import Parameter, Settings
from fusion_core.model.progress import Progress
from fusion_core.model.raster import Pyramid, Raster
from fusion_core.model.region import Region
from fusion_core.model.result import Result, needs_heights
from fusion_core.model.units import Units

STRIKE_RADIUS_PX = 5  # new settings can move a row's place by about the height filter's window


@dataclass(frozen=True, eq=False)
class Field:
    """One field of view: a result, or a plain picture."""

    image: np.ndarray  # grey or RGB, at its own bit depth; of a large mosaic, an overview
    calibration: Calibration
    result: Result | None = None  # never None for an analysis that needs heights

    @classmethod
    def of(cls, result: Result) -> Field:
        return cls(result.overview(), result.calibration, result)

    @property
    def shape(self) -> tuple[int, int]:
        return self.result.shape if self.result else (self.image.shape[0], self.image.shape[1])

    @property
    def is_large(self) -> bool:
        return bool(self.result and self.result.is_large)

    @cached_property
    def raster(self) -> Raster:
        """The picture, to be read in parts and at any scale."""
        return self.result.raster() if self.result else Pyramid(self.image)

    def pixels_in(self, box: Region) -> np.ndarray:
        """Of the picture, at full resolution."""
        if not self.result:
            return self.image[box.slices]
        if self.is_large:
            check_part(box)
        return self.result.raster().read(box)

    @property
    def units(self) -> Units:
        return Units.of(self.calibration)

    @property
    def has_heights(self) -> bool:
        return bool(self.result and self.result.has_heights)

    @property
    def is_profile(self) -> bool:
        """Whether it is an imported profile, whose picture is only that profile drawn sideways."""
        return bool(self.result and self.result.imported and self.result.imported.is_profile)


@dataclass(frozen=True)
class Task:
    field: Field
    settings: Settings  # every parameter's value, checked
    struck: tuple[Point, ...]  # the places of the rows that the user has struck out
    memo: Memo  # lasts from one run to the next, and from field to field; one for each analysis
    progress: Progress

    def is_struck(self, place: Point) -> bool:
        return any(same_place(place, point) for point in self.struck)


@dataclass(frozen=True)
class Analysis:
    """`run` raises `InputError` for settings that it cannot use, and the user keeps the old ones.

    For a field that it cannot measure, it returns findings with a `refusal`.
    """

    title: str
    summary: str  # one sentence
    parameters: tuple[Parameter, ...]
    run: Callable[[Task], Findings]
    needs_heights: bool = False  # every analysis gets the picture
    # Without a scale, the window shows pixels and frames; commands and the report refuse.
    needs_scale: bool = False
    takes_imports: bool = False  # whether it holds for other instruments' heights and profiles
    takes_large: bool = False  # whether it reads a large mosaic in parts, at full resolution
    limitations: str = ""  # printed in the report, under the figures
    # Renames the figures of several fields, where one name would not mean the same in all.
    matched: Callable[[Sequence[Sequence[Figure]]], list[Sequence[Figure]]] = list

    def why_not(self, field: Field) -> str:
        """Why it cannot take this kind of field, whatever the scale; empty if it can."""
        if self.needs_heights and not field.has_heights:
            return needs_heights(f"'{self.title}'")
        if field.result and field.result.imported and not self.takes_imports:
            return f"'{self.title}' needs a fused stack; these heights were imported."
        if field.is_large and not self.takes_large:
            return f"'{self.title}' cannot take so large a mosaic; measure its tiles."
        return ""

    def missing_scale(self, calibration: Calibration) -> dict[str, str]:
        """What must still be supplied: the names of the calibration's fields, and their titles."""
        missing = {}
        if self.needs_scale and calibration.pixel_um is None:
            missing["pixel_um"] = "pixel size"
        if self.needs_scale and self.needs_heights and calibration.step_um is None:
            missing["step_um"] = "Z step"
        if self.needs_heights and calibration.bottom_up is None:  # a guess could swap pit and bump
            missing["bottom_up"] = "direction of the frames"
        return missing


def check_part(box: Region) -> None:
    """Refuse a part of a mosaic that is too large to measure in one piece."""
    rows, columns = box.shape
    if rows * columns > LARGE_PIXELS:
        raise InputError(
            f"That takes {columns} x {rows} pixels of the mosaic, and the limit is "
            f"{LARGE_PIXELS // 10**6} megapixels. Choose a smaller box, or a line that is shorter "
            "or runs more nearly across or down."
        )


def same_place(first: Point, second: Point) -> bool:
    return math.dist(first, second) <= STRIKE_RADIUS_PX
