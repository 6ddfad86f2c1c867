from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from enum import IntEnum
from functools import cached_property, partial
from typing import Any

import numpy as np

from fusion_core.errors import InputError
from fusion_core.model.calibration import Calibration
from fusion_core.model.checks import Check, Quantity, StationRecord
from fusion_core.model.imported import Imported
from fusion_core.model.mosaic import MosaicRecord
from fusion_core.model.notes import corrections_between
from fusion_core.model.parameters import Settings
from fusion_core.model.raster import Pyramid, Raster
from fusion_core.model.region import Region
from fusion_core.model.retouch import Retouch
from fusion_core.model.video import check_countable


class Gap(IntEnum):
    """Why a pixel has no height. The numbers are stored."""

    UNKNOWN = 0  # or it has one
    NOT_SPECIMEN = 1  # a drawn bar, a field stop or a blank margin
    SATURATED = 2
    HOLE = 3  # a narrow, dark one, whose floor is not seen
    WAVY_MIRROR = 4  # which shows images of the lamp, and no texture of its own


@dataclass(frozen=True)
class Recipe:
    """How to fuse: all that a user chooses."""

    method: str = "surface"
    parameters: Settings = field(default_factory=dict)
    align: bool = True
    denoise: bool = False
    smoothing_um: float | None = None  # the heights' Gaussian cut-off; 0 is off, None is adaptive
    denoise_strength: float = 1.0  # 1 removes what is surely noise, and 2 all graininess
    denoise_one_pass: bool = False  # the paper's own form


@dataclass(frozen=True, eq=False)
class Result:
    """A fused stack, imported heights, or one picture. The maps have its rows and columns."""

    image: np.ndarray  # the input's size, channels and type
    height: np.ndarray  # float32, in `calibration.height_unit`; up is positive; NaN if unmeasured
    confidence: np.ndarray  # uint8: 0 where the height is unmeasured, 255 where it is surest
    beyond: np.ndarray  # int8: -1 where the surface lies below the captured range, 1 above it
    recipe: Recipe  # with every parameter filled in
    calibration: Calibration
    span_steps: float  # from the first frame to the last
    frame_count: int
    sources: tuple[str, ...] = ()
    choice: dict[str, int] = field(default_factory=dict)  # the channel or time that was taken
    leave_out: tuple[int | str, ...] = ()  # the frames that the user left out
    speed_um_s: float | None = None  # of the focus, if a video's frames were placed by it
    first_frame: int = 1  # the number of the frame at height 0
    flat: str | None = None  # the file of the flat-field picture
    checksum: int = 0  # of the middle frame, to notice other frames under the same names
    warnings: tuple[str, ...] = ()  # each is a `Note`, as are the corrections
    sample: str = ""
    simulated: bool = False
    hdr: bool = False  # whether it was merged from several exposures, in linear light
    created: str = field(default_factory=lambda: now())  # tells one picture from the next
    corrections: tuple[str, ...] = ()  # later changes of calibration
    # A result of format 1 has none of the next three.
    uncertainty: np.ndarray | None = None  # float32: the standard uncertainty of each height
    raw_height: np.ndarray | None = None  # before smoothing; NaN where there is too little detail
    gap: np.ndarray | None = None  # uint8: the `Gap`
    range_margin_steps: float = 1.0  # a surface that is `beyond` may lie this far inside the range
    height_version: int = 2  # how the heights were found; 1 is the sharpest frame, as in format 1
    station: StationRecord = field(default_factory=StationRecord)
    imported: Imported | None = None  # for another instrument's heights, which have no frames
    has_heights: bool = True  # if not, as for one picture, the maps say "unmeasured" everywhere
    retouches: tuple[Retouch, ...] = ()  # the strokes that are painted on `image`, in order
    unretouched: np.ndarray | None = None  # `image` as it was fused, if it has been painted on
    fused_at: str | None = None  # what `created` was before the picture was first painted on
    mosaic: MosaicRecord | None = None  # if it was stitched from tiles
    extras: dict[str, np.ndarray] = field(default_factory=dict)  # a method's own maps; not stored

    @classmethod
    def without_heights(cls, image: Any, **known: Any) -> Result:
        """Its maps are read-only, and take no memory."""
        nothing = np.broadcast_to(np.float32("nan"), image.shape[:2])
        return cls(
            image,
            height=nothing,
            uncertainty=nothing,
            confidence=np.broadcast_to(np.uint8(0), nothing.shape),
            beyond=np.broadcast_to(np.int8(0), nothing.shape),
            has_heights=False,
            **known,
        )

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns. Unlike `image.shape`, it reads nothing of a mosaic."""
        return self.raster().shape

    @property
    def date(self) -> str:
        """When it was fused, imported or snapped, in ISO 8601. Retouching does not change it."""
        return self.fused_at or self.created

    @property
    def is_large(self) -> bool:
        """Whether it is a mosaic that must be read in parts, by `raster` or `part`."""
        return False

    @property
    def has_frames(self) -> bool:
        """Whether it was fused from a stack."""
        return self.frame_count > 1

    @property
    def has_z(self) -> bool:
        """Whether it has a Z step and a direction to set. A stack focused by hand has not."""
        return self.has_frames and self.has_heights

    @property
    def checks(self) -> dict[Quantity, Check]:
        """The station's checks that hold for these heights."""
        return self.station.in_force(self.calibration)

    @property
    def height_range(self) -> tuple[float, float]:
        """The lowest and the highest focus of the stack."""
        if self.mosaic:
            return self._as_heights(*self.mosaic.range_steps)
        last = self.span_steps * self.calibration.rise_per_step
        return min(last, 0.0), max(last, 0.0)

    @property
    def beyond_bounds(self) -> tuple[float, float]:
        """The heights that a surface is surely below, or above, where it is `beyond`."""
        if self.mosaic:
            return self._as_heights(*self.mosaic.beyond_steps)
        (low, high), step = self.height_range, abs(self.calibration.rise_per_step)
        margin = min(self.range_margin_steps * step, (high - low) / 2)
        return low + margin, high - margin

    def _as_heights(self, first: float, last: float) -> tuple[float, float]:
        """Two ends in Z steps as the lower and the upper one."""
        rise = self.calibration.rise_per_step
        return (first * rise, last * rise) if rise > 0 else (last * rise, first * rise)

    def has_map(self, name: str) -> bool:
        return name in self._rasters

    def raster(self, name: str = "image") -> Raster:
        """The picture, or a map such as "height", to be read by region and zoom level."""
        if not self.has_map(name):
            raise InputError(f"There is no map '{name}'; there are: {', '.join(self._rasters)}.")
        return self._rasters[name]

    def overview(self, name: str = "image") -> np.ndarray:
        """A whole map, for showing. Only that of a large mosaic is reduced."""
        return self.raster(name).overview if self.is_large else self.raster(name).read()

    def part(self, region: Region) -> Result:
        """The result that this region alone would be, in memory."""
        return self.taking(lambda raster: raster.read(region))

    def taking(self, read: Callable[[Raster], np.ndarray]) -> Result:
        """A result in memory, of the pixels that `read` takes from each map."""
        maps: dict[str, Any] = {name: read(raster) for name, raster in self._rasters.items()}
        return Result(**self._stored() | maps)

    def _stored(self) -> dict[str, Any]:
        """Its fields. The maps of a large mosaic stay on disk, as rasters."""
        names = [each.name for each in fields(self)]
        return {name: vars(self)[name] if self.is_large else getattr(self, name) for name in names}

    @cached_property
    def _rasters(self) -> dict[str, Raster]:
        return {name: Pyramid(v) for name, v in vars(self).items() if isinstance(v, np.ndarray)}

    def recalibrated(self, change: Calibration) -> Result:
        """This result with what `change` knows applied to its heights, and put on record."""
        if not self.has_frames:
            change = change.without_z()
        if change.step_um:
            check_countable(self.warnings)
        if not self.has_z:
            change = change.without_z()
        old, new = self.calibration, self.calibration.overridden_by(change)
        if new == old:
            return self
        corrections = self.corrections + corrections_between(old, new)
        stored = self._stored()
        stored.update(calibration=new, corrections=corrections)
        if not self.has_z:
            return type(self)(**stored)
        factor = np.float32(new.rise_per_step / old.rise_per_step)
        smoothing_um = self.recipe.smoothing_um
        if smoothing_um and old.pixel_um and new.pixel_um:
            smoothing_um *= new.pixel_um / old.pixel_um
        stored["recipe"] = replace(self.recipe, smoothing_um=smoothing_um)
        for name, by in {
            "height": factor,
            "raw_height": factor,
            "uncertainty": abs(factor),
            "beyond": np.int8(np.sign(factor)),
        }.items():
            if isinstance(values := stored[name], Raster):
                stored[name] = values.mapped(partial(np.multiply, by))
            elif values is not None:
                stored[name] = values * by
        return type(self)(**stored)


def needs_heights(subject: str) -> str:
    """The refusal of anything that is asked of a result with no heights."""
    return (
        f"{subject} needs heights, and one picture has none; capture or fuse a focus stack. "
        "A capture with no motor has none either."
    )


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="milliseconds")
