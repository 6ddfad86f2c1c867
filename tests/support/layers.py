"""Pictures of coatings, and their measurement."""

import cv2
import numpy as np

from fusion_core.analysis.choices import Choices
from fusion_core.analysis.contract import Field
from fusion_core.analysis.measurement import analyse
from fusion_core.model.calibration import Calibration


def photographed(reflectance, noise=0.01, shading=0.0, blur_px=1.0):
    light = 1 - shading * np.linspace(-0.4, 1, reflectance.shape[1]) ** 2
    picture = cv2.GaussianBlur(reflectance, (0, 0), blur_px) * light
    return np.uint8(255 * np.random.default_rng(0).normal(picture, noise).clip(0, 1))


def findings_of(picture, click, pixel_um=1.0, **settings):
    """`click` is a row and a column."""
    choices = Choices().with_settings("layer", {"at": f"{click[1]},{click[0]}", **settings})
    return analyse("layer", Field(picture, Calibration(pixel_um=pixel_um)), choices).findings


def thickness_of(picture, click, **settings):
    """The figure of the mean; None if the picture is declined."""
    return next(iter(findings_of(picture, click, **settings).figures), None)
