"""What a mosaic's seams add to the uncertainty of heights that lie in different tiles.

Each seam's Z offset has an error. Some differ from seam to seam, and add up as a random walk.
Others are the same at every seam, and tilt the mosaic. Both are taken to be as large as recorded.
"""

from typing import NamedTuple

import numpy as np

from fusion_core.model.result import Result

_PITCH = 0.8  # of a tile's shorter side: the usual way from one seam to the next


class Drift(NamedTuple):
    at_seam: float = 0  # a standard uncertainty, in the unit of height
    pitch_px: float = 1

    @classmethod
    def of(cls, result: Result | None) -> Drift:
        if not (result and result.mosaic):
            return cls()
        step, mosaic = abs(result.calibration.rise_per_step), result.mosaic
        return cls(mosaic.drift_steps * step, _PITCH * min(mosaic.tile_shape))

    def walk_variance(self, distance_px: float) -> float:
        """Of the difference of two heights, once a fit has taken the tilt away."""
        return self.at_seam**2 * distance_px / self.pitch_px

    def sum_variance(self, weights: np.ndarray, points: np.ndarray) -> float:
        """Of a sum of the heights at `points` along a path, whose `weights` add up to zero."""
        seams = np.diff(points, axis=0) / self.pitch_px
        beyond = np.cumsum(weights)[:-1]  # how much an offset between two points counts
        walk = beyond**2 @ np.linalg.norm(seams, axis=1)
        tilt = np.square(beyond @ seams).sum()
        return float(self.at_seam**2 * (walk + tilt))
