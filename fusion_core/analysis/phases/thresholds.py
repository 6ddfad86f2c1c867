"""Give each pixel to the phase whose grey level or colour is nearest."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from fusion_core.analysis.phases.edges import sample_of, slope, smoothed, thinned
from fusion_core.analysis.phases.source import Part
from fusion_core.imaging.morphology import dilate, square

CORE_SLOPE = 0.3  # of the steepest nearby; an edge that passes a third level has 0.45 or more
CORE_REACH = 1.6  # in blurs: how far an edge's middle lies from where it has that slope
# Of the slope that a blurred step has. Two steps with a rim of a third phase between have less.
STEP_SLOPE, STEP_MARGIN = 0.8, 0.15
SOBEL_VARIANCE = 1 / 3  # in pixels squared: the blur that taking the slope adds
# Of the contrast: how far the true edge may lie from halfway. Set so that 95 % of the errors on
# generated sections lie within the uncertainty.
LEVEL_DOUBT = 0.06
SHARPENING = 2  # 1 is right for gentle curves; particles of two blurs' radius need more
SHARPENING_DOUBT = 0.5  # of what it changes
THIN_DOUBT = 0.7  # of its area, since such a phase never shows its true level
LEAST_DOUBT = 0.0003  # of the area, for specks that are too small to be seen
BARRED = np.float32(-1e6)


class Division(NamedTuple):
    labels: np.ndarray  # each pixel's phase, from 0
    doubts: np.ndarray  # for each phase, the 95 % half-width of its share of the shown area
    strange: float = 0  # the share that is unlike all examples
    lines: float = 0  # the share that lies in thin dark lines


class Divider(Hashable, Protocol):
    def divide(self, part: Part) -> Division: ...

    def check(self, division: Division, shares: np.ndarray) -> None:
        """Raises `Unsuitable` if the division of the field's sample cannot be trusted."""


@dataclass(frozen=True, eq=False)
class Thresholds:
    levels: np.ndarray  # (phase, plane)
    textures: np.ndarray  # how much each phase varies besides its noise, as a standard deviation
    is_thin: np.ndarray  # whether it has only lines and specks, as narrow as the blur
    smoothing_px: float
    blur_px: float  # of the edges, once they are smoothed

    @property
    def contrasts(self) -> np.ndarray:
        """Between each two phases."""
        return np.linalg.norm(self.levels[:, None] - self.levels, axis=2)

    @property
    def least_contrast(self) -> float:
        return float(self.contrasts[np.triu_indices(len(self.levels), 1)].min())

    def spans(self, phase: int) -> list[float]:
        """The contrast of each two other phases whose blurred edge passes through this one."""
        others = np.delete(self.levels, phase, axis=0) - self.levels[phase]
        return [math.dist(one, other) for one, other in combinations(others, 2) if one @ other < 0]

    def in_order(self, order: np.ndarray) -> Thresholds:
        levels, textures, is_thin = self.levels[order], self.textures[order], self.is_thin[order]
        return replace(self, levels=levels, textures=textures, is_thin=is_thin)

    def divide(self, planes: np.ndarray, shown: np.ndarray) -> Division:
        smooth = smoothed(planes, self.smoothing_px)
        # Blur moves a curved edge inwards, so that small particles shrink. This undoes that.
        wider = smoothed(smooth, self.blur_px)
        sharp = cv2.addWeighted(smooth, 1 + SHARPENING, wider, -SHARPENING, 0)
        scores = list(self._scores(sharp))
        of_rims = self._bar_edges(scores, smooth)
        sampled = np.array([sample_of(score, shown) for score in scores])
        unsharpened = np.array(list(self._scores(thinned(smooth))))[:, thinned(shown)]
        return Division(best_of(scores), np.hypot(self._doubts(sampled, unsharpened), of_rims))

    def _scores(self, planes: np.ndarray) -> Iterator[np.ndarray]:
        """The highest is that of the nearest level."""
        for level in self.levels:
            yield cv2.transform(planes, np.append(level, -level @ level / 2)[None])

    def _bar_edges(self, scores: list[np.ndarray], smooth: np.ndarray) -> np.ndarray:
        """Keep each phase out of the edges between two others. Gives each phase's doubt of that."""
        count = len(scores)
        doubts = np.zeros(count)
        if not (phases := [phase for phase in range(count) if self.spans(phase)]):
            return doubts
        nearest, slopes = best_of(list(self._scores(smooth))), slope(smooth)
        reach = math.ceil(CORE_REACH * self.blur_px)
        steepest = cv2.dilate(slopes, square(reach))
        # A step's height over its slope.
        width_px = math.sqrt(2 * math.pi * (self.blur_px**2 + SOBEL_VARIANCE))
        level = slopes < CORE_SLOPE * cv2.max(steepest, self.least_contrast / width_px)
        near = [dilate(nearest == phase, reach).view(np.uint8) for phase in range(count)]
        near_count = sum(near)
        for phase in phases:
            own = nearest == phase
            on_edge = (near_count - near[phase] >= 2) & ~dilate(level & own, reach)
            step_slope = min(self.spans(phase)) / width_px
            is_step = steepest[own & on_edge] > STEP_SLOPE * step_slope
            steps, rims = np.count_nonzero(is_step), np.count_nonzero(~is_step)
            # The thinnest rims look like soft steps, so those go with what the picture has more of.
            least = STEP_SLOPE + (STEP_MARGIN if rims > steps else -STEP_MARGIN)
            scores[phase][on_edge & (steepest > least * step_slope)] = BARRED
            mixed = 2 * steps * rims / max(steps + rims, 1) / own.size
            doubts += np.where(np.arange(count) == phase, mixed, mixed / 2)
        return doubts

    def _doubts(self, scores: np.ndarray, unsharpened: np.ndarray) -> np.ndarray:
        """From the scores of some pixels, as (phase, pixel)."""
        count = len(self.levels)
        shares = shares_of(scores.argmax(axis=0), count)
        unsharpened[scores == BARRED] = BARRED
        change = shares - shares_of(unsharpened.argmax(axis=0), count)
        # What a thin phase has too much or too little, the largest phase lacks or gains.
        of_thin = THIN_DOUBT * shares * self.is_thin
        of_thin[shares.argmax()] = of_thin.sum()
        parts = self._near_thresholds(scores), SHARPENING_DOUBT * change, of_thin
        return np.linalg.norm(parts, axis=0) + LEAST_DOUBT

    def _near_thresholds(self, scores: np.ndarray) -> np.ndarray:
        """Half of what each phase would gain and lose if the thresholds moved either way."""
        second, best = np.argsort(scores, axis=0)[-2:]
        pixels = np.arange(len(best))
        contrast = self.contrasts[best, second]
        from_threshold = (scores[best, pixels] - scores[second, pixels]) / contrast
        texture = np.maximum(self.textures[best], self.textures[second])
        near = from_threshold < np.hypot(LEVEL_DOUBT * contrast, texture)
        counts = np.bincount(np.append(best[near], second[near]), minlength=len(self.levels))
        return counts / (2 * max(len(best), 1))


def shares_of(labels: np.ndarray, count: int) -> np.ndarray:
    return np.bincount(labels.ravel(), minlength=count) / max(labels.size, 1)


def best_of(scores: list[np.ndarray]) -> np.ndarray:
    """The number of the highest map at each pixel; several times quicker than `argmax`."""
    labels, best = np.zeros(scores[0].shape, np.uint8), scores[0]
    for number, score in enumerate(scores[1:], 1):
        labels = cv2.max(labels, (score > best).view(np.uint8) * np.uint8(number))
        best = cv2.max(best, score)
    return labels
