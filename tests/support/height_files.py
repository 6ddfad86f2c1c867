"""Other instruments' files, and their roughness."""

import numpy as np
import tifffile

from fusion_core.analysis.choices import Choices
from fusion_core.analysis.contract import Field
from fusion_core.analysis.measurement import analyse

UNFILTERED = {"form": "none", "s_filter_um": 0, "l_filter_um": 0}


def write_map(path, height, down_um=0.5, across_um=0.5, unit="um"):
    """As ImageJ saves a calibrated picture."""
    notes = {"unit": "um", **({"vunit": unit} if unit else {})}
    resolution = 1 / across_um, 1 / down_um
    tifffile.imwrite(path, np.float32(height), imagej=True, resolution=resolution, metadata=notes)
    return path


def roughness_of(result, **settings):
    return analyse("roughness", Field.of(result), Choices().with_settings("roughness", settings))


def figures_of(result, **settings):
    return {figure.name: figure for figure in roughness_of(result, **settings).findings.figures}


def values_of(result, **settings):
    return {name: figure.value for name, figure in figures_of(result, **settings).items()}
