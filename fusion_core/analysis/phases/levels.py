"""How many phases a picture with even light has, their levels, and the smoothing that they need."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fusion_core.analysis.phases.edges import (
    LEAST_CONTRAST,
    edge_blur,
    first_smoothing,
    flat_parts,
    noise_left,
    pixel_noise,
    smoothed,
    smoothing_for,
    thinned,
)
from fusion_core.analysis.phases.peaks import peaks
from fusion_core.analysis.phases.settings import MAX_PHASES
from fusion_core.analysis.phases.thresholds import Thresholds
from fusion_core.imaging.morphology import erode
from fusion_core.imaging.statistics import SIGMA_PER_MAD

CONTRAST_NOISES = 16  # the least contrast over the smoothed noise, which then flips hardly a pixel
LEAST_CONTRAST_NOISES = 4  # halving mere noise gives 2
HISTOGRAM_PX, MEDIAN_POINTS = 1_500_000, 20_000
RARE_SPREADS, RARE_CONTRAST = 7, 0.06  # how far beyond the peaks a phase without one must lie
INSIDE_BLURS = 2.2  # so far from its edge, a phase has 99 % of its contrast
INSIDE_PX = 20  # fewer give no level
WIDE_SHARE = 0.02  # a phase with less of its area so far inside consists of lines and specks
FRINGE_CONTRAST = 0.35  # of the largest; so near another phase, such lines are the glow of an edge


def find_levels(planes: np.ndarray, shown: np.ndarray, count: int) -> Thresholds | None:
    """With a `count` of 0, as many as stand out. None if there are fewer, or only one."""
    first = np.ascontiguousarray(planes[..., 0])
    noise, smoothing_px = pixel_noise(first, shown), first_smoothing(first, shown)
    levels = _candidates(smoothed(planes, smoothing_px), shown, smoothing_px, count)
    while len(levels) >= max(count, 2):
        rule = _fitted_to_edges(levels, first, shown, noise, smoothing_px)
        rule = _refined(rule, planes, shown, noise)
        false = [n for n in range(len(levels)) if rule.is_thin[n] and _is_fringe(rule, n)]
        if false:
            levels = np.delete(levels, false[-1], axis=0)
        elif count and len(levels) > count:
            levels = levels[:count]
        elif rule.least_contrast > _least_contrast(noise, rule.smoothing_px):
            return rule
        else:
            levels = levels[:-1]
    return None


def _least_contrast(noise: float, smoothing_px: float) -> float:
    return max(LEAST_CONTRAST_NOISES * noise_left(noise, smoothing_px), LEAST_CONTRAST)


def _candidates(
    smooth: np.ndarray, shown: np.ndarray, smoothing_px: float, count: int
) -> np.ndarray:
    """The histogram's peaks; or clusters, if the user knows of more phases than it has."""
    flat = thinned(flat_parts(smooth, shown), HISTOGRAM_PX)
    fewer = thinned(smooth, HISTOGRAM_PX)
    flat_values, values = fewer[flat], fewer[thinned(shown, HISTOGRAM_PX)]
    together = max(math.pi * smoothing_px**2 * flat.size / shown.size, 1)
    found = peaks(flat_values, together)
    found = np.vstack([found, *_rare_levels(values, flat_values, found)])[:MAX_PHASES]
    if len(found) >= count:
        return found
    from sklearn.cluster import KMeans

    values = _some(values)
    if len(np.unique(values, axis=0)) < count:
        return found
    return KMeans(count, n_init=3, random_state=0).fit(values).cluster_centers_.astype(float)


def _rare_levels(
    values: np.ndarray, flat_values: np.ndarray, found: np.ndarray
) -> Iterator[np.ndarray]:
    """Small pores or inclusions make no peak, but lie far below or above all peaks."""
    usual = _some(flat_values)[:, None]
    spread = SIGMA_PER_MAD * np.median(np.linalg.norm(usual - found, axis=2).min(axis=1))
    margin = max(RARE_SPREADS * spread, RARE_CONTRAST)
    for sign in (-1, 1):
        beyond = sign * values[:, 0] - (sign * found[:, 0]).max()
        if np.count_nonzero(far := beyond > margin) >= INSIDE_PX:
            yield values[far][beyond[far] >= np.quantile(beyond[far], 0.9)].mean(axis=0)


def _fitted_to_edges(
    levels: np.ndarray, plane: np.ndarray, shown: np.ndarray, noise: float, smoothing_px: float
) -> Thresholds:
    rule = Thresholds(
        levels, np.zeros(len(levels)), np.zeros(len(levels), bool), smoothing_px, smoothing_px
    )
    ordered = np.sort(levels[:, 0])
    gap = int(np.diff(ordered).argmax())
    halfway = float(ordered[gap : gap + 2].mean())
    wanted_px = smoothing_for(noise, rule.least_contrast / CONTRAST_NOISES)
    for _ in range(3):  # soft edges take more smoothing, or else noise hides their slope
        smooth = smoothed(plane, wanted_px)[..., 0]
        blur_px = edge_blur(smooth, halfway, shown, max(rule.blur_px, 1.5 * wanted_px))
        rule = replace(rule, smoothing_px=wanted_px, blur_px=max(blur_px, wanted_px))
        if (wanted_px := blur_px / 2.5) < 1.3 * rule.smoothing_px:
            break
    return rule


def _refined(rule: Thresholds, planes: np.ndarray, shown: np.ndarray, noise: float) -> Thresholds:
    """With the levels that the phases have well inside, if they are wide enough for that."""
    labels = rule.divide(planes, shown).labels
    smooth = thinned(smoothed(planes, rule.smoothing_px), HISTOGRAM_PX)
    levels, textures, is_thin = rule.levels.copy(), rule.textures.copy(), rule.is_thin.copy()
    for phase in range(len(levels)):
        mask = (labels == phase) & shown
        inside = thinned(erode(mask, round(INSIDE_BLURS * rule.blur_px)), HISTOGRAM_PX)
        count = np.count_nonzero(inside)
        is_thin[phase] = count <= WIDE_SHARE * np.count_nonzero(thinned(mask, HISTOGRAM_PX))
        if count >= INSIDE_PX:
            values = _some(smooth[inside])
            levels[phase] = np.median(values, axis=0)
            spread = SIGMA_PER_MAD * np.median(np.abs(values - levels[phase]), axis=0).max()
            variance = spread**2 - noise_left(noise, rule.smoothing_px) ** 2
            textures[phase] = math.sqrt(max(variance, 0))
    return replace(rule, levels=levels, textures=textures, is_thin=is_thin)


def _some(values: np.ndarray) -> np.ndarray:
    return values[:: len(values) // MEDIAN_POINTS + 1]


def _is_fringe(rule: Thresholds, phase: int) -> bool:
    nearest = np.delete(rule.contrasts[phase], phase).min()
    return bool(rule.spans(phase)) or nearest < FRINGE_CONTRAST * rule.contrasts.max()
