"""An analysis's figures pooled over each specimen's fields, with all that a reader must be told."""

import math
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

from fusion_core.analysis import get_analysis
from fusion_core.analysis.field_figures import FieldFigures, Status, load_figures
from fusion_core.analysis.findings import Figure
from fusion_core.analysis.parameters import Box, Cutoff, Placed
from fusion_core.analysis.pooling import number_of, pool
from fusion_core.model.parameters import Parameter, Settings
from fusion_core.model.specimen import Specimen


@dataclass(frozen=True)
class PooledFigure:
    # Its uncertainty is the 95 % half-width. One field has none, and nor has a lower bound.
    mean: Figure
    largest: Figure  # of the fields' values; a lower bound if any of them is
    count: int  # of the fields that have a value
    more_fields: int | None  # that an estimate needs for the wanted accuracy


@dataclass(frozen=True)
class SpecimenFigures:
    specimen: Specimen
    fields: list[FieldFigures]  # all of them, also those that are left out
    renamed: Sequence[FieldFigures] = ()  # those whose figures have other names here than alone

    @classmethod
    def of(cls, specimen: Specimen, name: str, alone: Sequence[FieldFigures]) -> SpecimenFigures:
        """From each field's figures of analysis `name`."""
        matched = get_analysis(name).matched([each.figures for each in alone])
        fields = [replace(old, figures=tuple(new)) for old, new in zip(alone, matched, strict=True)]
        renamed = [new for old, new in zip(alone, fields, strict=True) if _names(old) - _names(new)]
        return cls(specimen, fields, renamed)

    @cached_property
    def pooled(self) -> dict[str, PooledFigure]:
        """By the figure's name."""
        return pool_figures([each.figures for each in self.fields])

    @property
    def expected(self) -> list[FieldFigures]:
        """Those that should have figures. A picture that is snapped beside stacks is no gap."""
        return [each for each in self.fields if each.status is not Status.NO_HEIGHTS] or self.fields

    @property
    def left_out(self) -> list[FieldFigures]:
        return [each for each in self.expected if each.status is not Status.MEASURED]

    @property
    def copies(self) -> list[FieldFigures]:
        """Those that are the same result as another, which makes an interval too narrow."""
        counts = Counter(each.field.created for each in self.fields if each.figures)
        return [each for each in self.fields if counts[each.field.created] > 1]


def specimen_figures(specimen: Specimen, name: str) -> SpecimenFigures:
    """From the figures of analysis `name` that the fields keep. It measures nothing."""
    kept = [load_figures(entry, name) for entry in specimen.fields]
    return SpecimenFigures.of(specimen, name, kept)


def _names(field: FieldFigures) -> set[str]:
    return {figure.name for figure in field.figures}


def pool_figures(fields: Sequence[Sequence[Figure]]) -> dict[str, PooledFigure]:
    """The interval has the scatter between fields and, in quadrature, their systematic uncertainty.

    Fields share the station's errors, which neither show in the scatter nor average out.
    """
    numbers = [each for field in fields for each in field if number_of(each) is not None]
    pooled = {}
    for name, (mean, scatter, count, is_bound, more_fields) in pool(fields).items():
        figures = [each for each in numbers if each.name == name]
        if is_bound:
            least = [_least(each) for each in figures]
            bound = replace(figures[0], lower_bound=True, uncertainty=None)
            average = replace(bound, value=statistics.fmean(least))
            largest = replace(bound, value=max(least))
        else:
            shared = statistics.fmean(map(_systematic, figures))
            half_width = None if scatter is None else math.hypot(scatter, shared)
            average = replace(figures[0], value=mean, uncertainty=half_width)
            largest = max(figures, key=lambda each: number_of(each) or 0)
        pooled[name] = PooledFigure(average, largest, count, more_fields)
    return pooled


def _systematic(figure: Figure) -> float:
    return (figure.uncertainty or 0) if figure.systematic is None else figure.systematic


def _least(figure: Figure) -> float:
    """What a field's figure surely reaches: a bound must not rest on the middle of an interval."""
    value = cast(float, figure.value)
    return value if figure.lower_bound else value - (figure.uncertainty or 0)


def differences(name: str, fields: Sequence[FieldFigures]) -> dict[str, list[FieldFigures]]:
    """What the measured fields differ in, by its title, with those that are unlike the most."""
    measured = [each for each in fields if each.status is Status.MEASURED]
    traits: dict[str, list[object]] = {
        "Pixel size": [each.field.pixel_um for each in measured],
        "Field size": [each.shape for each in measured],
        "Being simulated": [each.field.simulated for each in measured],
    }
    for parameter in _shared_parameters(name):
        traits[parameter.label] = [_setting(parameter, each) for each in measured]
    unlike = {}
    for title, values in traits.items():
        if len(counts := Counter(values)) > 1:
            usual = counts.most_common(1)[0][0]
            unlike[title] = [each for each, v in zip(measured, values, strict=True) if v != usual]
    return unlike


def shared_settings(name: str, settings: Settings) -> Settings:
    """Those that can be handed to another field: none that rests on a place in the picture."""
    parameters = get_analysis(name).parameters
    placed = [each.only_with for each in parameters if isinstance(each, Placed)]
    shared = ((each.name, settings[each.name]) for each in _shared_parameters(name))
    return dict(pair for pair in shared if pair not in placed)


def _shared_parameters(name: str) -> list[Parameter]:
    return [each for each in get_analysis(name).parameters if not isinstance(each, Placed | Box)]


def _setting(parameter: Parameter, field: FieldFigures) -> object:
    if isinstance(parameter, Cutoff):  # an automatic one follows the field's size
        return field.used.get(parameter.name)
    return (field.settings or {})[parameter.name]
