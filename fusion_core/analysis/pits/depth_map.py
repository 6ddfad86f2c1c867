"""What picture and heights say of each pixel, once the level is known."""

from dataclasses import dataclass

import cv2
import numpy as np

from fusion_core.analysis.topography.filtering import FilteredHeights, touches_border
from fusion_core.analysis.topography.form import Form
from fusion_core.imaging.grid import enlarge
from fusion_core.imaging.inpaint import inpaint
from fusion_core.imaging.morphology import closing, dilate, square
from fusion_core.imaging.pixels import Levels, luminance, workable
from fusion_core.imaging.smoothing import blur, weighted_mean
from fusion_core.imaging.statistics import SIGMA_PER_MAD
from fusion_core.model.region import Region
from fusion_core.model.result import Gap, Result
from fusion_core.model.units import Units

# Of the surface's light. A pit's wall returns a fifth to a half of it.
DARK_SHARE = 0.65
# On a surface that is itself streaked, dark is this many deviations below its light.
DARK_SIGMAS, DARKEST_SHARE = 3, 0.3
EDGE_PX = 3  # over which a sharp edge fades
SURFACE_LEVEL = 240  # the surface's light in 8 bits, which are several times quicker than floats
SAMPLE_HALVINGS = 3  # the surface's light needs only every eighth pixel
SHADING_SAMPLES = 12  # a sigma: lamp and lens shade the picture over longer distances


@dataclass(frozen=True, eq=False)
class DepthMap:
    """The maps have the picture's shape. Depths are in the result's unit of height."""

    result: Result
    form: Form
    level: np.ndarray  # the form's heights
    depth: np.ndarray  # of the filtered heights below the level, with gaps bridged
    measured: np.ndarray
    beyond: np.ndarray  # as in `FilteredHeights`
    unseen: np.ndarray  # the specimen has no height there, nor is it known to be out of range
    outside: np.ndarray  # the ground beside a mosaic's tiles, which is no part of the field
    holes: np.ndarray  # the narrow holes that fusion found
    lamps: np.ndarray  # where fusion found a small floor by its image of the lamp, or its detail
    light: np.ndarray  # 1 on the undamaged surface
    dark: np.ndarray
    step: float  # between frames
    pixel: float
    area: float  # of all that is the specimen

    @classmethod
    def of(cls, result: Result, heights: FilteredHeights, form: Form) -> DepthMap:
        level, measured = form.level, np.isfinite(heights.height)
        gap = np.zeros(level.shape, np.uint8) if result.gap is None else result.gap
        is_specimen = gap != Gap.NOT_SPECIMEN
        pixel = Units.of(result.calibration).pixel
        light, dark_below = _relative_light(result.image, form.reference)
        # Such a floor has a raw height, and no other.
        lamps = np.isnan(result.height)
        lamps &= False if result.raw_height is None else np.isfinite(result.raw_height)
        return cls(
            result,
            form,
            level,
            depth=level - heights.filled,
            measured=measured,
            beyond=heights.beyond,
            unseen=~measured & (heights.beyond == 0) & is_specimen,
            outside=~is_specimen & bool(result.mosaic),
            holes=gap == Gap.HOLE,
            lamps=lamps,
            light=light,
            dark=_dark(light, dark_below) & is_specimen,
            step=heights.step,
            pixel=pixel,
            area=max(int(np.count_nonzero(is_specimen)), 1) * pixel**2,
        )

    @property
    def blind(self) -> np.ndarray:
        return ~(self.measured | self.outside)

    def at_border(self, region: Region, mask: np.ndarray) -> bool:
        """Whether an area, which is `mask` over `region`, may go on where nothing was seen."""
        if touches_border(region, self.depth.shape):
            return True
        around = region.grown(1, self.depth.shape)
        outside = self.outside[around.slices]
        return bool(outside.any() and dilate(outside, 1)[region.within(around).slices][mask].any())


def _dark(light: np.ndarray, dark_below: float) -> np.ndarray:
    """A dark area's edge lies where the light is halfway between its own and the surface's."""
    levels = cv2.convertScaleAbs(light, alpha=SURFACE_LEVEL)
    darkest = cv2.erode(levels, square(EDGE_PX))
    halfway = (darkest >> 1) + np.uint8(SURFACE_LEVEL // 2)
    return closing((darkest < round(dark_below * SURFACE_LEVEL)) & (levels < halfway), 1)


def _relative_light(image: np.ndarray, surface: np.ndarray) -> tuple[np.ndarray, float]:
    """The brightness over that of the `surface` nearby, and the share of it that is dark."""
    grey = blur(Levels.of(image).to_unit(luminance(workable(image))), 1)
    grid = np.s_[:: 2**SAMPLE_HALVINGS, :: 2**SAMPLE_HALVINGS]
    sample, known = np.ascontiguousarray(grey[grid]), surface[grid]
    if not known.any():
        return np.ones_like(grey), DARK_SHARE
    # Flat, dark spots belong to the surface, but must not dim its light.
    lit = known & (sample >= DARK_SHARE * weighted_mean(sample, np.float32(known), SHADING_SAMPLES))
    shading = blur(inpaint(sample, lit), SHADING_SAMPLES / 3) + np.float32(1e-6)
    deviation = SIGMA_PER_MAD * np.median(np.abs(sample / shading - 1)[known])
    dark_below = float(np.clip(1 - DARK_SIGMAS * deviation, DARKEST_SHARE, DARK_SHARE))
    return grey / enlarge(shading, SAMPLE_HALVINGS, grey.shape), dark_below
