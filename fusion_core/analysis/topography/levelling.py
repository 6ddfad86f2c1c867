"""Find the reference surface, from which heights and depths are measured.

A robust fit that merely follows the majority would settle on the floor of a wide pit, and one that
keeps to the top would settle on a mound. So `search` lists the surfaces in the field, and `doubts`
strikes out each one that may not be the undamaged surface. docs/levelling.md has the rules.
"""

from collections.abc import Iterator

import numpy as np

from fusion_core.analysis.strokes import Tool, covered_points
from fusion_core.analysis.topography.doubts import Doubt, NoFlatSurface, doubt_about, main_doubt
from fusion_core.analysis.topography.doubts.layout import Layout
from fusion_core.analysis.topography.evidence import (
    best_for_each_surface,
    follows_slopes,
    has_support,
)
from fusion_core.analysis.topography.filtering import FilteredHeights
from fusion_core.analysis.topography.fitting import Fit, band_of
from fusion_core.analysis.topography.form import CURVED, PLANE, Form, LevelUncertainty
from fusion_core.analysis.topography.large import filtered
from fusion_core.analysis.topography.painted import painted_surface
from fusion_core.analysis.topography.samples import Samples
from fusion_core.analysis.topography.search import refinements, surfaces
from fusion_core.analysis.topography.three_points import plane_through
from fusion_core.model.parameters import Settings
from fusion_core.model.progress import Progress, silent
from fusion_core.model.raster import Pyramid
from fusion_core.model.result import Result

# Multiples of the finest band. A rough surface shows only in a wide one; each fit then widens or
# narrows its own band, so few are needed.
BAND_WIDTHS = (1, 6)
SURE_UNCERTAINTIES = 3  # as many as a lower bound takes off, so it would be zero


def find_form(
    result: Result, heights: FilteredHeights | None, settings: Settings, progress: Progress = silent
) -> Form:
    """The plane or curved form that stands for the undamaged specimen, in the unit of `heights`.

    `settings` holds the values of `LEVELLING`, in settings.py. The level "none" gives a form of
    zero. Raises `NoFlatSurface`, with the reason, rather than guess. A large mosaic has no
    `heights`; give each of its parts to `check_within_scan`.
    """
    level = settings["level"]
    if level == "none":
        return _no_form(result)
    progress(0, "Levelling")
    samples = Samples.of(result, heights)
    if level == "points":
        height = Pyramid(heights.height) if heights else filtered(result.raster("height"))
        fit = plane_through(settings["points"], height, samples)
    elif level == "painted":
        painted = covered_points(settings["reference"], Tool.BRUSH, result.shape, samples.stride_px)
        fit = painted_surface(painted, samples)
    else:
        fit = _undamaged_surface(samples, level, progress)
    form = fit.form(shape_is_given=level != "auto")
    if level == "auto":
        _check_hollows_are_sure(fit, form)
    if heights:
        check_within_scan(form, result, heights)
    return form


def _undamaged_surface(samples: Samples, level: str, progress: Progress) -> Fit:
    shape_is_given = level != "auto"
    fits: list[Fit] = []
    for number, width in enumerate(BAND_WIDTHS):
        for fit in _candidates(samples, level, width * band_of(0, samples.step)):
            progress(number / len(BAND_WIDTHS), "Levelling")
            if has_support(fit) and (shape_is_given or follows_slopes(fit)):
                fits.append(fit)
        best = best_for_each_surface(fits)
        doubts = {fit: doubt for fit in best if (doubt := doubt_about(fit, shape_is_given))}
        if credible := [fit for fit in best if fit not in doubts]:
            # The flat beside a mound, rather than the mound.
            return min(credible, key=lambda fit: (len(fit.coefficients), -fit.support))
    raise NoFlatSurface(main_doubt(samples, doubts).value)


def _candidates(samples: Samples, level: str, band: float) -> Iterator[Fit]:
    if level != "curved":
        yield from surfaces(samples, PLANE, band)
    if level != "plane":
        for curved in surfaces(samples, CURVED, band):
            yield curved
            yield from refinements(curved)


def _check_hollows_are_sure(fit: Fit, form: Form) -> None:
    """A hollow that lies within the level's own uncertainty may be a pit, or none."""
    rows, columns = np.mgrid[fit.samples.grid]
    for mask, _ in Layout(fit).sunken:
        deepest = np.where(mask, fit.depth, -np.inf).argmax()
        uncertainty = form.uncertainty_at(rows.flat[deepest], columns.flat[deepest])
        if fit.depth.flat[deepest] < SURE_UNCERTAINTIES * uncertainty:
            raise NoFlatSurface(Doubt.LITTLE_SURFACE.value)


def check_within_scan(form: Form, result: Result, heights: FilteredHeights) -> None:
    """A depth greater than the scan is long can only come from a level that was never seen."""
    bottom, top = result.height_range
    level = form.level
    if level.max() <= top:
        return
    lowest = np.where(heights.beyond < 0, result.beyond_bounds[0], heights.height)
    if (level - lowest > top - bottom).any():
        raise NoFlatSurface(
            "The level runs above the captured range, so a depth would exceed what was scanned. "
            "Capture again from higher up, if that level is right."
        )


def _no_form(result: Result) -> Form:
    return Form(
        coefficients=np.zeros(PLANE),
        residual_sigma=0,
        band=band_of(0, abs(result.calibration.rise_per_step)),
        peak_height=0,
        support=0,
        raised=0,
        reference=np.zeros((1, 1) if result.is_large else result.shape, bool),
        field_shape=result.shape,
        uncertainty=LevelUncertainty(np.zeros((PLANE, PLANE)), 0),
    )
