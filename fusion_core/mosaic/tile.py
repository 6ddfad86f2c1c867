"""One field of a mosaic, and the checks that all its fields belong together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fusion_core.errors import InputError
from fusion_core.model.calibration import Calibration
from fusion_core.model.region import Region
from fusion_core.model.result import Result

_SAME_SCALE = 0.001  # a pixel or two across a tile


class Kind(NamedTuple):
    """What all tiles of a mosaic have in common. It is known before a stack is fused."""

    shape: tuple[int, ...]
    dtype: np.dtype
    has_heights: bool
    calibration: Calibration


@dataclass(frozen=True, eq=False)
class Tile:
    name: str
    result: Result  # from `open_result`, unless all tiles fit in memory
    position_px: tuple[float, float] | None = None  # x and y of its corner, by the stage
    z_um: float | None = None  # of its height 0, by the stage; used where no overlap has heights
    scale: Calibration = field(default_factory=Calibration)  # in place of the result's own

    @property
    def calibration(self) -> Calibration:
        scale = self.scale if self.result.has_z else self.scale.without_z()
        return self.result.calibration.overridden_by(scale)

    @property
    def kind(self) -> Kind:
        pixel = self.read("image", Region(0, 0, 1, 1))
        shape = *self.result.shape, *pixel.shape[2:]
        return Kind(shape, pixel.dtype, self.result.has_heights, self.calibration)

    @property
    def z_factor(self) -> float:
        """From the result's heights to those of `calibration`."""
        return self.calibration.rise_per_step / self.result.calibration.rise_per_step

    def read(self, name: str, region: Region | None = None) -> np.ndarray:
        """A map of the result, as `Result.recalibrated` would give it."""
        values, factor = self.result.raster(name).read(region), self.z_factor
        if factor == 1:
            return values
        factors = {"height": factor, "raw_height": factor, "uncertainty": abs(factor)}
        return values * (factors | {"beyond": 1 if factor > 0 else -1}).get(name, 1)


def check_alike(names: Sequence[str], kinds: Sequence[Kind]) -> None:
    for name, kind in zip(names, kinds, strict=True):
        for (one, advice), (other, _) in zip(
            _traits(kind, kinds[0]), _traits(kinds[0], kinds[0]), strict=True
        ):
            if one != other:
                raise InputError(f"{name} has {one}, but {names[0]} has {other}; {advice}.")


def _traits(kind: Kind, first: Kind) -> list[tuple[str, str]]:
    """Each in words, with what to do if it differs."""
    pixel_um, usual_um = kind.calibration.pixel_um, first.calibration.pixel_um
    if pixel_um and usual_um and math.isclose(pixel_um, usual_um, rel_tol=_SAME_SCALE):
        pixel_um = usual_um
    colour = "colour" if len(kind.shape) == 3 else "grey"
    return [
        (f"{kind.shape[1]} x {kind.shape[0]} pixels", "all tiles need one size"),
        (f"{colour} {kind.dtype.name} pixels", "all tiles need one type"),
        ("heights" if kind.has_heights else "no heights", "give only stacks or only pictures"),
        (
            f"a pixel size of {pixel_um:g} µm" if pixel_um else "no pixel size",
            "all tiles need one scale, so give the pixel size",
        ),
        (f"heights in {kind.calibration.height_unit}", "give the Z step"),
    ]
