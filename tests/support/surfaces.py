"""Height maps with known pits, as results to measure. They are oblong, with a 0.5 µm step."""

import cv2
import numpy as np

from fusion_core.model.calibration import Calibration
from fusion_core.model.result import Recipe, Result

ROWS, COLUMNS = 240, 360
PIXEL_UM, STEP_UM = 0.4, 0.5
Y, X = np.mgrid[:ROWS, :COLUMNS]
TILTED = -6 + 0.01 * X - 0.015 * Y
CALIBRATED = Calibration(PIXEL_UM, STEP_UM, bottom_up=False, objective="20x")


def bowl(row, column, radius_px, depth_um):
    """A paraboloid's depths. Its volume is half that of the cylinder around it."""
    return depth_um * np.clip(1 - np.hypot(Y - row, X - column) ** 2 / radius_px**2, 0, None)


def l_shape(depth_um=8):
    """An L in the upper left, whose foot points right."""
    stem = (Y >= 20) & (Y < 110) & (X >= 30) & (X < 60)
    foot = (Y >= 80) & (Y < 110) & (X >= 30) & (X < 130)
    return depth_um * (stem | foot)


def roughness(sigma_um, seed=0, grain_px=2):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=X.shape), (0, 0), grain_px)
    return sigma_um * noise / noise.std()


def result_of(height, calibration=CALIBRATED, range_um=50, **fields):
    """A stack so deep would give this. What lies outside that range is unmeasured."""
    height = np.float32(height + roughness(0.05))
    beyond = (height > 0).astype(np.int8) - (height < -range_um)
    height[beyond != 0] = np.nan
    image = np.uint8(np.clip(170 + 4 * np.nan_to_num(height) + roughness(8, seed=1), 0, 255))
    confidence = np.uint8(255) * ~np.isnan(height)
    steps = round(range_um / STEP_UM)
    return Result(
        image, height, confidence, beyond, Recipe(), calibration, steps, steps + 1, **fields
    )


def bar_length_px(picture):
    """The longest white run in a picture that has no other white than its scale bar."""
    white = np.atleast_3d(picture).min(axis=2) > 235
    edges = np.flatnonzero(np.diff(np.pad(white, ((0, 0), (1, 1))).ravel()))
    return (edges[1::2] - edges[::2]).max()
