"""Pictures of generated grains, and their grain size as the analysis finds it."""

import math

import numpy as np

from fusion_core.analysis.choices import Choices
from fusion_core.analysis.contract import Field
from fusion_core.analysis.measurement import analyse
from fusion_core.model.calibration import Calibration
from hardware.simulator.sections.grains import etched_grains

GREY_LEVELS = {"line_depth": 0, "spread": 0.28}
TINTED = GREY_LEVELS | {"tinted": True}


def photographed(shape, intercept_px, noise=0.02, **options):
    """An 8-bit picture whose sides get 30 % less light, and its true mean intercept."""
    grains = etched_grains(shape, intercept_px, **options)
    light = 1 - 0.3 * np.linspace(-1, 1, shape[1])[:, None] ** 2
    picture = np.atleast_3d(grains.reflectance) * light
    picture += np.random.default_rng(0).normal(0, noise, picture.shape)
    return np.uint8(255 * picture.squeeze().clip(0, 1)), grains.intercept_px


def findings_of(picture, pixel_um=1.0, memo=None, **settings):
    field = picture
    if not isinstance(picture, Field):
        field = Field(picture, Calibration(pixel_um=pixel_um))
    return analyse("grains", field, Choices().with_settings("grains", settings), memo=memo).findings


def figures_of(findings):
    return {figure.name: figure for figure in findings.figures}


def true_g(intercept_um):
    return -6.643856 * math.log10(intercept_um / 1000) - 3.288
