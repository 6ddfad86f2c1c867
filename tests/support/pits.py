"""Results with the maps and the dark walls that the pit analysis reads."""

from dataclasses import replace

import numpy as np

from tests.support.surfaces import X, Y, result_of, roughness


def disc(radius_px, row=120, column=180):
    return np.hypot(Y - row, X - column) < radius_px


def with_maps(height, uncertainty_um=0.05):
    """An evenly bright result with raw heights, uncertainties and causes of gaps."""
    result = result_of(height)
    return replace(
        result,
        image=np.uint8(170 + roughness(6, seed=1)),
        raw_height=result.height.copy(),
        uncertainty=result.height * 0 + np.float32(uncertainty_um),
        gap=np.zeros(X.shape, np.uint8),
    )


def darkened(result, mask, share=0.2):
    result.image[mask] = share * result.image[mask]
    return result
