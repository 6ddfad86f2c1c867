"""A picture of a polished section, and the part of it that shows the specimen."""

from dataclasses import dataclass

import numpy as np

from fusion_core.imaging.pixels import Levels, luminance
from fusion_core.prepare.labels import drawn_labels
from fusion_core.prepare.margins import black_corners, blank_ground, field_stop


@dataclass(frozen=True, eq=False)
class Section:
    colour: np.ndarray  # float32 in 0..1, as (row, column, channel), with one channel or three
    grey: np.ndarray
    shown: np.ndarray  # False on a scale bar, a data strip, a blank margin or a field stop
    stop: np.ndarray  # the field stop alone, which may also be the resin round a wire

    @classmethod
    def of(cls, pixels: np.ndarray) -> Section:
        unit = Levels.of(pixels).to_unit(pixels).clip(0, 1)
        grey = luminance(unit)
        stop = field_stop(grey)
        hidden = drawn_labels(grey) | blank_ground(grey) | black_corners(grey) | stop
        return cls(np.atleast_3d(unit), grey, ~hidden, stop)
