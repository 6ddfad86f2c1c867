"""Histograms of a field's pits, and the forecast of the deepest."""

import numpy as np

from fusion_core.analysis.findings import Chart, Mark, Series
from fusion_core.analysis.histogram import histogram
from fusion_core.analysis.pits.evaluation import UM2_PER_MM2, Evaluation
from fusion_core.analysis.pits.extremes import NoForecast

FEWEST_PITS = 3  # a histogram of fewer says less than their table
CURVE_POINTS = 16


def charts(evaluation: Evaluation) -> list[Chart]:
    pits, units = evaluation.pits, evaluation.units
    if len(pits) < FEWEST_PITS:
        return []
    bounded, cut = sum(bool(pit.flags) for pit in pits), sum("border" in p.flags for p in pits)
    return [
        _histogram("Depth", units.height, [pit.depth for pit in pits], bounded),
        _histogram("Diameter", units.length, [pit.diameter for pit in pits], cut),
        *_forecast(evaluation),
    ]


def _histogram(quantity: str, unit: str, values: list[float], bounds: int) -> Chart:
    note = f"Lower bounds, counted at their value: {bounds}." if bounds else ""
    return Chart(
        f"{quantity}s of the pits", f"{quantity}, {unit}", "Pits", [histogram(values)], note
    )


def _forecast(evaluation: Evaluation) -> list[Chart]:
    if not evaluation.forecast_fields:
        return []
    fields = np.geomspace(1, evaluation.forecast_fields, CURVE_POINTS)
    try:
        tail = evaluation.tail
        low, median, high = np.transpose([tail.deepest_on(each) for each in fields])
    except NoForecast:  # the figure gives the reason
        return []
    field_mm2 = evaluation.area / UM2_PER_MM2
    x = np.log10(fields * field_mm2)
    # A pit as deep as the n-th deepest is found once in an n-th of the field.
    seen_at = np.log10(field_mm2 / np.arange(1, len(tail.depths) + 1))
    limits = np.concatenate([x, x[-1:], x]), np.concatenate([low, [np.nan], high])
    series = [
        Series(seen_at, tail.depths, Mark.POINTS, "Measured"),
        Series(x, median, label="Forecast"),
        Series(*limits, label="95 % interval"),
    ]
    note = "It holds only if the field is typical of the whole area."
    return [Chart("The deepest pit by area", "log10 of the area in mm²", "Depth, µm", series, note)]
