"""Run the analysis `phases` on an array, and read its findings."""

import numpy as np

from fusion_core.analysis.choices import Choices
from fusion_core.analysis.contract import Field
from fusion_core.analysis.measurement import analyse
from fusion_core.model.calibration import Calibration


def measured(picture, memo=None, pixel_um=None, struck=(), **settings):
    choices = Choices(struck={"phases": struck}).with_settings("phases", settings)
    return analyse("phases", Field(picture, Calibration(pixel_um)), choices, memo=memo).findings


def fractions(findings):
    return np.array([each.value / 100 for each in findings.figures if each.share_in])


def doubts(findings):
    return np.array([(each.uncertainty or 0) / 100 for each in findings.figures if each.share_in])


def shares(labels, count=0):
    return np.bincount(labels.ravel(), minlength=count) / labels.size
