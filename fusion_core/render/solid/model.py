"""A height map made ready for the 3D view."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from fusion_core.analysis.measurement import Measurement
from fusion_core.imaging.inpaint import inpaint
from fusion_core.imaging.pixels import as_rgb, to_display
from fusion_core.model.units import Units, round_down
from fusion_core.render.levels import shown_levels
from fusion_core.render.pictures import height_span, shrunk
from fusion_core.render.solid.camera import Box

MAX_SIDE_PX = 1500  # finer than a screen or a page shows it
# Gaps come in cells of 4 pixels. Blurring them so, and widening them a little, rounds their steps.
HOLE_SIGMA_PX, MIN_MEASURED = 2.0, 0.6
SLOPE_SIGMA_PX = 1.0  # of the blur before slopes are taken, so that the light shows no pixels
# The automatic exaggeration makes the relief at most this high, as a share of the field's width,
TALL_SHARE = 0.3
TRUE_SCALE_SHARE = 1.0  # but flattens only what is higher than this,
STEEP_SLOPE = 0.6  # and keeps the median slope under this, so that noise is no forest of spikes.
MAX_AUTOMATIC = 200


@dataclass(frozen=True, eq=False)
class SurfaceModel:
    """The maps have one size, and cover the box."""

    height: np.ndarray  # with the gaps filled
    measured: np.ndarray  # from 0 in a gap to 1 well away from one
    picture: np.ndarray  # 8-bit RGB
    box: Box
    units: Units

    @classmethod
    def of(cls, measurement: Measurement) -> SurfaceModel:
        """Of the heights that the measurement shows."""
        assert measurement.height is not None
        field = measurement.field
        picture = to_display(field.image, shown_levels(field.image, field.result))
        return cls.of_maps(measurement.height, picture, field.units, field.shape)

    @classmethod
    def of_maps(
        cls,
        height: np.ndarray,
        picture: np.ndarray,
        units: Units,
        shape: tuple[int, int] | None = None,
    ) -> SurfaceModel:
        """`shape` is that of the field, if the maps are reduced."""
        known = np.isfinite(height)
        filled = inpaint(np.asarray(height, np.float32), known)
        measured = known * cv2.GaussianBlur(known.astype(np.float32), (0, 0), HOLE_SIGMA_PX)
        rows, columns = shape or height.shape
        return cls(
            shrunk(filled, MAX_SIDE_PX),
            shrunk(measured, MAX_SIDE_PX),
            as_rgb(shrunk(picture, MAX_SIDE_PX)),
            Box(columns * units.pixel, rows * units.pixel, *height_span(height)),
            units,
        )

    @property
    def pixel(self) -> np.ndarray:
        """The size (x, y) of a pixel of these maps."""
        return np.divide(self.box[:2], self.height.shape[::-1])

    @property
    def is_to_scale(self) -> bool:
        return self.units.length == self.units.height

    @cached_property
    def has_holes(self) -> bool:
        return bool((self.measured < MIN_MEASURED).any())

    @cached_property
    def slopes(self) -> np.ndarray:
        """Along x and y, as two channels."""
        smooth = cv2.GaussianBlur(self.height, (0, 0), SLOPE_SIGMA_PX)
        along_y, along_x = np.gradient(smooth, *self.pixel[::-1].tolist())
        return np.dstack([along_x, along_y])

    @cached_property
    def automatic_exaggeration(self) -> float:
        """A round number."""
        share = (self.box.high - self.box.low) / max(self.box[:2])
        if share > TRUE_SCALE_SHARE:
            return round_down(TRUE_SCALE_SHARE / share)
        slopes = np.hypot(*self.slopes[self.measured >= MIN_MEASURED].T)
        slope = float(np.median(slopes)) if slopes.size else 0
        wanted = min(TALL_SHARE / share, STEEP_SLOPE / slope if slope else math.inf, MAX_AUTOMATIC)
        return round_down(max(wanted, 1))
