"""The grey levels with which a result's picture is shown, on the screen and on paper alike."""

import numpy as np

from fusion_core.imaging.pixels import SCREEN_GAMMA, Levels
from fusion_core.model.result import Result


def shown_levels(picture: np.ndarray, result: Result | None) -> Levels:
    """`picture` is all of `result`, perhaps reduced. Without a gamma, HDR's floors look black."""
    levels = Levels.of(picture)
    return levels._replace(gamma=SCREEN_GAMMA) if result and result.hdr else levels
