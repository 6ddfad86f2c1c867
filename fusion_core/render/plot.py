"""A profile as a picture for print."""

import numpy as np

from fusion_core.analysis.findings import Chart, Series
from fusion_core.analysis.topography.profile import Profile
from fusion_core.analysis.topography.profile_readings import Readings
from fusion_core.model.units import Units
from fusion_core.render.chart import LETTER_PX, Plot
from fusion_core.render.overlay import MARK


def profile_plot(profile: Profile, readings: Readings, units: Units) -> np.ndarray:
    """8-bit RGB, with the cursors and what was fitted between them. Gaps stay gaps."""
    titles = f"Distance, {units.length}", f"Height, {units.height}"
    series = [Series(profile.distance, profile.height)]
    for label, heights in (("Fitted line", readings.line), ("Fitted circle", readings.arc)):
        if np.isfinite(heights).any():
            series.append(Series(profile.distance, heights, label=label))
    plot = Plot(Chart("", *titles, series))
    for name, index in zip("AB", profile.cursors, strict=True):
        x = float(plot.x(profile.distance[index]))
        plot.line([(x, plot.top), (x, plot.bottom)], MARK, thickness=2)
        plot.text(name, x, plot.top - LETTER_PX / 6)
    return plot.picture
