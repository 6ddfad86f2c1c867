"""The parameters of a profile: P before the L filter, and R after it."""

import math
from typing import NamedTuple

import numpy as np

from fusion_core.analysis.roughness.amplitude import MaterialRatio, moments
from fusion_core.analysis.roughness.evaluation import Evaluation
from fusion_core.analysis.roughness.filters import Filters, high_passed, low_passed
from fusion_core.analysis.roughness.surface import Surface

USUAL_SECTIONS = 5
# Of the total height: a lower peak or valley makes no element of its own. NIST's values use this.
ELEMENT_SHARE = 0.05
_DERIVATIVE = np.array([1, -9, 45, 0, -45, 9, -1]) / 60  # the seven-point one, likewise


class Sections(NamedTuple):
    """Where the R parameters are taken, in points."""

    run_in: int  # left out at each end, where the filter reaches past the profile
    length: int  # of each
    number: int


def sections_of(profile: Surface, filters: Filters) -> Sections:
    """Each is one cut-off long. Without an L filter, the profile is parted in five."""
    count, spacing = profile.height.size, profile.spacing[1]
    run_in = round(filters.s_cutoff / spacing)
    if not filters.l_cutoff:
        length = (count - 2 * run_in) // USUAL_SECTIONS
        return Sections(run_in, length, USUAL_SECTIONS if length > 1 else 0)
    length = round(filters.l_cutoff / spacing)
    # Under 1 % of the filter's weight lies further out than half a cut-off.
    run_in = max(run_in, length if count >= (USUAL_SECTIONS + 2) * length else length // 2)
    return Sections(run_in, length, max((count - 2 * run_in) // length, 0))


def evaluate_profile(levelled: Surface, filters: Filters) -> list[Evaluation]:
    """The primary profile, then the roughness profile if there is room for a section.

    Heights count from the mean lines that the form and the L filter give.
    """
    smooth = low_passed(levelled, filters.s_cutoff)
    primary = _without_ends(smooth, round(filters.s_cutoff / levelled.spacing[1]))
    evaluations = [_evaluate("P", primary, primary.height)]
    run_in, length, number = sections_of(levelled, filters)
    if number:
        roughness = _without_ends(high_passed(smooth, filters.l_cutoff), run_in)
        sections = roughness.height[0, : number * length].reshape(number, length)
        if np.isfinite(sections).any():
            evaluations.append(_evaluate("R", roughness, sections))
    return evaluations


def _without_ends(profile: Surface, points: int) -> Surface:
    return profile.with_height(profile.height[:, points : profile.height.size - points])


def _evaluate(letter: str, profile: Surface, sections: np.ndarray) -> Evaluation:
    height, spacing = profile.height[0], profile.spacing[1]
    measured = height[np.isfinite(height)]
    material, values = MaterialRatio(measured), moments(measured)
    sections = sections[np.isfinite(sections).any(axis=1)]
    peaks, valleys = np.nanmax(sections, axis=1), -np.nanmin(sections, axis=1)
    values |= {"t": values["z"], "p": float(peaks.mean()), "v": float(valleys.mean())}
    values["z"] = values["p"] + values["v"]
    slopes = np.convolve(height, _DERIVATIVE, "valid") / spacing
    slopes = slopes[np.isfinite(slopes)]
    values["dq"] = math.sqrt(np.mean(slopes**2)) if slopes.size else math.nan
    width, values["c"] = _elements(height, ELEMENT_SHARE * values["z"])
    values["Sm"] = width * spacing
    if letter == "R":
        values |= {"max": float((peaks + valleys).max()), **material.core()}
    return Evaluation(profile, {letter + name: each for name, each in values.items()}, material)


def _elements(height: np.ndarray, least: float) -> tuple[float, float]:
    """The mean width, in points, and the mean height of a peak with the valley beside it."""
    widths, heights = [], []
    gaps = np.flatnonzero(np.diff(np.isnan(height))) + 1
    for stretch in np.split(height, gaps):  # a gap may hide any number of elements
        starts, extremes = _peaks_and_valleys(stretch, least)
        whole = max(len(starts) - 1, 0) // 2 * 2
        widths += np.diff(starts[: whole + 1 : 2]).tolist()
        heights += np.abs(extremes[:whole]).tolist()
    if not widths:
        return math.nan, math.nan
    return sum(widths) / len(widths), sum(heights) / len(widths)


def _peaks_and_valleys(height: np.ndarray, least: float) -> tuple[list[float], list[float]]:
    """Where each leaves the mean line, and how far. Those that an end cuts off do not count."""
    crossings = np.flatnonzero(np.diff(height > 0))
    starts: list[float] = []
    extremes: list[float] = []
    for before, run in zip(crossings[:-1], np.split(height, crossings + 1)[1:-1], strict=True):
        extreme = float(run[np.abs(run).argmax()])
        if abs(extreme) <= least:
            continue
        if extremes and extremes[-1] * extreme > 0:
            extremes[-1] = max(extremes[-1], extreme, key=abs)
        else:
            starts.append(before + float(height[before] / (height[before] - height[before + 1])))
            extremes.append(extreme)
    return starts, extremes
