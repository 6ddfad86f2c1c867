"""The thickness in figures, a table and a chart."""

import math

import numpy as np

from fusion_core.analysis.findings import (
    CSV_DECIMALS,
    Chart,
    Column,
    Figure,
    Row,
    Series,
    Shape,
    Table,
)
from fusion_core.analysis.layer.chords import Chords
from fusion_core.analysis.pooling import half_width_of_mean
from fusion_core.model.units import Units

_STRETCHES = 6  # whose means count as independent readings
_LISTED = 10  # chords, in the table and on the picture


def figures_of(chords: Chords, systematic_px: float, units: Units) -> list[Figure]:
    lengths = chords.lengths_px[chords.counted] * units.pixel
    sampling = half_width_of_mean([part.mean() for part in np.array_split(lengths, _STRETCHES)])
    systematic = systematic_px * units.pixel
    length = len(lengths) * chords.spacing_px * units.pixel
    return [
        Figure(
            "mean_um",
            "Mean thickness",
            float(lengths.mean()),
            units.length,
            uncertainty=math.hypot(systematic, sampling or 0),
            is_estimate=True,
            systematic=systematic,
        ),
        Figure("min_um", "Least", float(lengths.min()), units.length),
        Figure("max_um", "Greatest", float(lengths.max()), units.length),
        Figure("sd_um", "Standard deviation", float(lengths.std()), units.length),
        Figure("length_um", "Length measured", length, units.length),
    ]


def table_of(chords: Chords, units: Units) -> Table:
    counted, lengths = np.flatnonzero(chords.counted), chords.lengths_px
    listed = [part[len(part) // 2] for part in np.array_split(counted, _LISTED)]
    named = {str(number): index for number, index in enumerate(listed, 1)}
    named |= {"Least": np.nanargmin(lengths), "Greatest": np.nanargmax(lengths)}
    rows = [
        Row(
            (name, float(index * chords.spacing_px * units.pixel), lengths[index] * units.pixel),
            shape=_chord_shape(chords.ends[index], name),
        )
        for name, index in named.items()
    ]
    columns = [
        Column("id", "Chord"),
        Column("along_um", "Along the layer", units.length, CSV_DECIMALS),
        Column("thickness_um", "Thickness", units.length, CSV_DECIMALS),
    ]
    note = f"The figures come from {len(counted)} evenly spaced chords."
    return Table("chords", "Chords", columns, rows, note)


def _chord_shape(ends: np.ndarray, label: str) -> Shape:
    """Its label stands outside the layer, where it hides no edge."""
    row, column = ends[1] + (ends[1] - ends[0]) / 8
    return Shape([ends], closed=False, label=label, label_at=(row, column))


def chart_of(chords: Chords, units: Units) -> Chart:
    lengths = chords.lengths_px * units.pixel
    along = np.arange(len(lengths)) * chords.spacing_px * units.pixel
    mean = Series(along[[0, -1]], np.full(2, np.nanmean(lengths)), label="Mean")
    return Chart(
        "Thickness along the layer",
        f"Along the layer ({units.length})",
        f"Thickness ({units.length})",
        [Series(along, lengths, label="Thickness"), mean],
    )
