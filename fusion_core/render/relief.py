"""A picture for heights that came with none."""

import numpy as np

from fusion_core.imaging.inpaint import inpaint

QUANTILES, GREYS = (0.01, 0.99), (30, 240)  # those slopes get these grey levels


def shaded_relief(height: np.ndarray, spacing: tuple[float, float]) -> np.ndarray:
    """Grey, and lit from the upper left, however gentle the slopes. Gaps are black."""
    measured = np.isfinite(height)
    filled = inpaint(height, measured)
    facing = np.gradient(filled, spacing[1], axis=1)
    if len(height) > 1:
        facing += np.gradient(filled, spacing[0], axis=0)
    grey = np.interp(facing, np.quantile(facing[measured], QUANTILES), GREYS)
    return grey.astype(np.uint8) * measured
