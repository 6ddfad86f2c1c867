"""What speaks for an outline being an indent's, besides the fit that gave it."""

from dataclasses import dataclass

import numpy as np

from fusion_core.analysis.hardness.edges import Fit
from fusion_core.analysis.hardness.outline import Outline, turned
from fusion_core.analysis.hardness.scales import Level, Scales

DIAGONAL_PX = 100  # every indent is judged at about this size, so that one set of limits holds
# Shares of an edge's length.
ALONG = np.linspace(0.05, 0.95, 46)
BAND = np.linspace(0.02, 0.06, 4)  # beside an edge: clear of its blur, yet narrow enough for a tip
FACET = np.linspace(0.32, 0.68, 14), np.linspace(-0.25, -0.08, 7)  # clear of edge and diagonals
# Shares of half a diagonal.
ARM = np.linspace(0.2, 0.8, 16)  # clear of the glare in the middle, and of the edges
TIP = np.linspace(0.9, 0.98, 5)
PAST_TIP = np.linspace(1.1, 1.5, 8)
BESIDE_ARM = np.linspace(-0.12, 0.12, 13)
TINY = 1e-4  # of white: under any real contrast, and keeps a blank area from dividing by zero


@dataclass(frozen=True)
class Evidence:
    """Only the edges that lie in the picture count."""

    contrast: float  # on the worst edge, the share of its length with a step in brightness
    direction: float  # 1 if the brightness changes square to the edges everywhere; about 0 in noise
    cross: float  # how far three arms of the cross stand out from the facets' texture
    run_on: float  # how much of the cross is found again past the tips; 1 is all
    texture: float  # the facets' scatter, as a share of the step at the edges
    tips: float  # how far they are filled with the facets' grey: low on a rounded pore
    disagreement: float  # of the two fits' diagonals, as a share
    is_cut: bool  # by the border of the picture


def weigh(scales: Scales, fit: Fit) -> Evidence:
    outline, is_seen = fit.outline, fit.signs != 0
    level = scales.showing(outline.size, DIAGONAL_PX)
    shown = level.shows(outline.places(ALONG, np.zeros(1)))[is_seen, :, 0]
    outside, inside = (level.grey_at(outline.places(ALONG, way * BAND)) for way in (1, -1))
    steps = ((outside - inside).mean(axis=2) * fit.signs[:, None])[is_seen]
    usual = np.quantile(np.abs(steps), 0.7, axis=1, keepdims=True) + TINY
    facets = level.grey_at(outline.places(*FACET))[is_seen]
    grain = np.hypot(np.diff(facets, axis=1)[:, :, 1:], np.diff(facets, axis=2)[:, 1:]).mean()
    arms, past_tips = (_across_arms(level, outline, part) for part in (ARM, PAST_TIP))
    past_tips *= level.shows(outline.corners)[:, None]  # beyond the border, pixels are repeated
    has_arm = is_seen | np.roll(is_seen, 1)
    return Evidence(
        contrast=_mean_where(np.clip(2 * steps / usual, -1, 1), shown).min(),
        direction=_mean_where(_directions(level, fit)[is_seen], shown).mean(),
        cross=np.sort(np.abs(arms[has_arm]).max(axis=1))[1] / (grain + TINY),
        run_on=np.median((arms * past_tips).sum(axis=1) / ((arms**2).sum(axis=1) + TINY**2)),
        texture=facets.std(axis=(1, 2)).mean() / usual.mean(),
        tips=_tips(level, outline, np.median(inside), np.median(outside)),
        disagreement=np.abs(outline.diagonals - fit.second.diagonals).max() / outline.size,
        is_cut=not (is_seen.all() and scales.levels[0].shows(outline.corners).all()),
    )


def _tips(level: Level, outline: Outline, inside: float, outside: float) -> float:
    places = outline.centre + TIP[:, None, None] * (outline.corners - outline.centre)
    filled = (level.grey_at(places).mean(axis=0) - outside) / (inside - outside or TINY)
    return float(np.median(filled))


def _directions(level: Level, fit: Fit) -> np.ndarray:
    """The cubed cosine between the slope of the brightness and each edge's normal."""
    step, on_edge = 0.01, np.zeros(1)
    beside = level.grey_at(fit.outline.places(ALONG, np.array([-step, step])))
    before, after = (level.grey_at(fit.outline.places(ALONG + by, on_edge)) for by in (-step, step))
    across = np.diff(beside, axis=2) * fit.signs[:, None, None]
    return (across / (np.hypot(across, after - before) + TINY))[..., 0] ** 3


def _across_arms(level: Level, outline: Outline, part: np.ndarray) -> np.ndarray:
    """(arm, across): the usual slope of the brightness across each half of a diagonal.

    Where two facets meet there is a line or a step, and either gives a slope.
    """
    arms = (outline.corners - outline.centre)[:, None, None]
    places = outline.centre + part[:, None, None] * arms + BESIDE_ARM[:, None] * turned(arms)
    grey = level.grey_at(places)
    return np.median(grey[..., 2:] - grey[..., :-2], axis=1)


def _mean_where(values: np.ndarray, shown: np.ndarray) -> np.ndarray:
    return (values * shown).sum(axis=1) / np.maximum(shown.sum(axis=1), 1)
