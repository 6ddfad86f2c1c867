"""Noise and flatness, from results on a flat."""

import math
from collections.abc import Sequence
from itertools import combinations, pairwise

import cv2
import numpy as np

from fusion_core.analysis.station.series import Measured, check_alike, check_count, stage_step_um
from fusion_core.analysis.step.grid import stride_for
from fusion_core.analysis.topography.form import CURVED, PLANE, scaled, terms_at
from fusion_core.errors import InputError
from fusion_core.imaging.pixels import luminance, workable
from fusion_core.imaging.smoothing import blur, weighted_mean
from fusion_core.model.result import Result

FEWEST_REPEATS = 2
FEWEST_PLACES = 3  # with fewer, the flat's own waves cannot be told from the station's
MIN_MEASURED_SHARE = 0.9  # with less, the corners that bend most may be missing
# A lens bends a field smoothly. What departs from such a bend by more than both of these, on more
# than a speck of dust, is a pit, a step or a rough specimen.
MAX_RELIEF_UM, MAX_RELIEF_UNCERTAINTIES, SPECK_SHARE = 1.0, 6, 0.005
FORM_SIGMA_SHARE = 1 / 64  # of the field's side; this leaves its bend, and takes out noise
# The correlation of two pictures' detail is near 1 at one place and near 0 at two.
SAME_PLACE = 0.5
DETAIL_SIGMAS = (1, 6)  # in points: coarse enough to bear some drift, and free of shading


def noise_of(repeats: Sequence[Result]) -> Measured:
    """The root mean square difference of successive repeats, over the root of 2.

    A shift or a tilt of the whole field is taken out, since it changes no height difference.
    """
    heights = _levelled_heights(repeats)
    if any(_likeness(*pair) < SAME_PLACE for pair in pairwise(map(_detail, repeats))):
        raise InputError("The repeats show different places; the flat must not move between them.")
    check_count(repeats, FEWEST_REPEATS, "repeats")
    squares = [np.nanmean((one - other) ** 2) for one, other in pairwise(heights)]
    return Measured(math.sqrt(np.mean(squares) / 2), None, _conditions(repeats, "repeats"))


def flatness_of(places: Sequence[Result]) -> Measured:
    """From the lowest to the highest point of the places' mean, in which only the station stays."""
    heights = np.array(_levelled_heights(places))
    if any(_likeness(*pair) >= SAME_PLACE for pair in combinations(map(_detail, places), 2)):
        raise InputError("Two results show the same place; move the flat by more than a field.")
    check_count(places, FEWEST_PLACES, "places")
    counts = np.sum(~np.isnan(heights), axis=0).astype(np.float32)
    mean = (np.nansum(heights, axis=0) / np.maximum(counts, 1)).astype(np.float32)
    form = weighted_mean(mean, counts, FORM_SIGMA_SHARE * math.sqrt(mean.size))
    return Measured(float(np.ptp(form[counts > 0])), None, _conditions(places, "places"))


def _levelled_heights(results: Sequence[Result]) -> list[np.ndarray]:
    check_alike(results)
    return [_levelled(result) for result in results]


def _levelled(result: Result) -> np.ndarray:
    stride = stride_for(result)
    height = result.height[::stride, ::stride].astype(float)
    if (share := np.mean(~np.isnan(height))) < MIN_MEASURED_SHARE:
        raise InputError(
            f"Only {share:.0%} of the field has a height. Use a flat with a fine, matte texture, "
            "and a range that holds all of it."
        )
    allowed = MAX_RELIEF_UM
    if result.uncertainty is not None:
        typical = np.nanmedian(result.uncertainty[::stride, ::stride])
        allowed = max(allowed, MAX_RELIEF_UNCERTAINTIES * typical)
    if np.mean(np.abs(_without_form(height, CURVED)) > allowed) > SPECK_SHARE:
        raise InputError(
            f"This is no flat: it has relief of over {allowed:.2g} µm. "
            "Clean it, or choose another place or another flat."
        )
    return _without_form(height, PLANE)


def _without_form(height: np.ndarray, count: int) -> np.ndarray:
    rows, columns = np.mgrid[: height.shape[0], : height.shape[1]]
    y, x = scaled(rows, columns, height.shape)
    terms, measured = terms_at(x, y)[..., :count], ~np.isnan(height)
    return height - terms @ np.linalg.lstsq(terms[measured], height[measured])[0]


def _detail(result: Result) -> np.ndarray:
    shrink = 1 / stride_for(result)
    grey = luminance(workable(result.image)).astype(np.float32)
    small = cv2.resize(grey, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    return blur(small, DETAIL_SIGMAS[0]) - blur(small, DETAIL_SIGMAS[1])


def _likeness(one: np.ndarray, other: np.ndarray) -> float:
    return float(cv2.matchTemplate(one, other, cv2.TM_CCOEFF_NORMED)[0, 0])


def _conditions(results: Sequence[Result], what: str) -> str:
    rows, columns = results[0].height.shape
    step_um = stage_step_um(results[0])
    return f"{len(results)} {what} of {columns} × {rows} px, in Z steps of {step_um:g} µm"
