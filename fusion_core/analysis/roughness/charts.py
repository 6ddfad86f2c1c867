"""The material-ratio curve, and a profile with what the L filter leaves of it."""

import numpy as np

from fusion_core.analysis.findings import Chart, Series
from fusion_core.analysis.roughness.amplitude import RATIOS
from fusion_core.analysis.roughness.evaluation import Evaluation
from fusion_core.analysis.roughness.surface import Surface
from fusion_core.model.units import Units


def charts_of(evaluations: list[Evaluation], units: Units) -> list[Chart]:
    material, height = evaluations[-1].material, f"Height, {units.height}"
    curve = Series(100 * RATIOS, material.curve, label="Heights")
    core = Series(np.array([0, 100]), np.array(material.core_line()), label="Core line")
    charts = [Chart("Material ratio", "Material ratio, %", height, [curve, core])]
    if (primary := evaluations[0].texture).is_profile:
        series = [
            Series(_distances(each.texture, primary), each.texture.height[0], label=label)
            for each, label in zip(evaluations, ("Primary", "Roughness"), strict=False)
        ]
        charts.append(Chart("Filtered profile", f"Distance, {units.length}", height, series))
    return charts


def _distances(profile: Surface, primary: Surface) -> np.ndarray:
    """The filters shorten both ends alike."""
    start = (primary.height.size - profile.height.size) / 2
    return (start + np.arange(profile.height.size)) * profile.spacing[1]
