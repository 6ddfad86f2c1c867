"""A profile as a picture for print."""

import numpy as np

from fusion_core.analysis.findings import Chart, Series
from fusion_core.analysis.topography.profile import Profile
from fusion_core.model.units import Units
from fusion_core.render.chart import LETTER_PX, Plot
from fusion_core.render.overlay import MARK


def profile_plot(profile: Profile, units: Units) -> np.ndarray:
    """8-bit RGB, with the cursors. Gaps stay gaps."""
    titles = f"Distance, {units.length}", f"Height, {units.height}"
    plot = Plot(Chart("", *titles, [Series(profile.distance, profile.height)]))
    for name, index in zip("AB", profile.cursors, strict=True):
        x = float(plot.x(profile.distance[index]))
        plot.line([(x, plot.top), (x, plot.bottom)], MARK, thickness=2)
        plot.text(name, x, plot.top - LETTER_PX / 6)
    return plot.picture
