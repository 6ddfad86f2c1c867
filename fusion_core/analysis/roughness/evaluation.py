"""What evaluating a surface or a profile gives."""

from typing import NamedTuple

from fusion_core.analysis.roughness.amplitude import MaterialRatio
from fusion_core.analysis.roughness.surface import Surface


class Evaluation(NamedTuple):
    """The parameters of one filtered surface or profile."""

    texture: Surface  # what the filters leave
    values: dict[str, float]  # by name; NaN for one that the texture does not define
    material: MaterialRatio


def values_of(evaluations: list[Evaluation]) -> dict[str, float]:
    return {name: value for each in evaluations for name, value in each.values.items()}
