"""Phases by grey level or colour."""

from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np

from fusion_core.analysis.phases.edges import sample_of, thinned
from fusion_core.analysis.phases.levels import find_levels
from fusion_core.analysis.phases.one_phase import OnePhase
from fusion_core.analysis.phases.settings import Unsuitable
from fusion_core.analysis.phases.source import Part
from fusion_core.analysis.phases.thresholds import Division, Thresholds, shares_of
from fusion_core.imaging.morphology import diagonals, dilate

# Of the area. Beyond it the picture is declined; the second holds if the user gave the count.
MAX_DOUBT, MAX_DOUBT_COUNTED = 0.035, 0.12
MAX_RELATIVE_DOUBT, SMALL_DOUBT = 0.8, 0.01  # of a phase; the second, of the area, always passes
MAX_BLUR_SHARE = 0.02  # of the picture's shorter side
ONLY_LINES = 0.95  # of a phase; the rest is where scratches cross
LINE_WIDTH_BLURS, LINE_LENGTH_BLURS = 5, 20  # the most and the least that a line has


@dataclass(frozen=True, eq=False)
class ByLevel:
    axes: np.ndarray  # (plane, channel): of colour, the two directions in which it differs most
    thresholds: Thresholds  # the darkest phase first
    is_counted: bool  # whether the user gave the number of phases
    colour: np.ndarray  # the picture's mean, which gives what the axes leave out

    @property
    def grey_levels(self) -> list[float]:
        """The mean of each phase's channels."""
        offsets = (self.thresholds.levels - self.axes @ self.colour) @ np.linalg.pinv(self.axes).T
        return (self.colour + offsets).mean(axis=1).tolist()

    def divide(self, part: Part) -> Division:
        labels, doubts, *_ = self.thresholds.divide(_planes(part, self.axes), part.shown)
        # Such lines are more often etched boundaries or scratches than a phase.
        lines = _share_in_lines(labels == 0, part.shown, self.thresholds.blur_px)
        between = [0, shares_of(thinned(labels), len(doubts)).argmax()]
        doubts[between] = np.hypot(doubts[between], lines)
        return Division(labels, doubts, lines=lines)

    def check(self, division: Division, shares: np.ndarray) -> None:
        """Raises `Unsuitable`."""
        doubts = division.doubts
        doubt = doubts.sum() / 2  # a doubtful pixel counts for two phases
        are_lines = division.lines > doubt / 2
        # Few pores with a scratch are vague too, but to decline them would raise a pooled mean.
        most = np.maximum(MAX_RELATIVE_DOUBT * shares, SMALL_DOUBT)
        is_vague = (doubts > most).any() and not are_lines
        if doubt > MAX_DOUBT_COUNTED or (not self.is_counted and (doubt > MAX_DOUBT or is_vague)):
            if are_lines:
                raise Unsuitable(
                    "Much of what is dark is thin lines, such as etched grain boundaries or "
                    "scratches. If they are a phase, give the number of phases."
                )
            raise Unsuitable(
                f"Grey levels or colours leave {100 * doubt:.0f} % of the area in doubt: the "
                "phases overlap, or are too fine. Magnify more, give the number of phases, or "
                "paint a few strokes on each and learn from those."
            )


def divider_by_level(sample: Part, count: int) -> ByLevel | OnePhase:
    """With a `count` of 0, for as many phases as stand out. Raises `Unsuitable`."""
    if count == 1:
        return OnePhase.of(sample, is_vouched_for=True)
    colours = sample_of(sample.colour, sample.shown)
    axes = _principal_axes(colours)
    thresholds = find_levels(_planes(sample, axes), sample.shown, count)
    if not thresholds:
        if count > 2:
            raise Unsuitable(
                f"The picture shows no {count} distinct grey levels or colours. If this field "
                "lacks a phase, lower the number of phases."
            )
        return OnePhase.of(sample, is_vouched_for=False)
    if thresholds.blur_px > MAX_BLUR_SHARE * min(sample.shown.shape):
        raise Unsuitable("The picture has no sharp edges between phases. Focus it.")
    darkest_first = np.argsort((thresholds.levels @ axes).sum(axis=1))
    divider = ByLevel(axes, thresholds.in_order(darkest_first), bool(count), colours.mean(axis=0))
    if not count and _has_only_lines(divider, sample):
        with suppress(Unsuitable):  # if they are too many to be scratches
            return OnePhase.of(sample, is_vouched_for=True)
    return divider


def _has_only_lines(divider: ByLevel, sample: Part) -> bool:
    if divider.thresholds.is_thin.tolist() != [True, False]:
        return False
    division = divider.divide(sample)
    return division.lines > ONLY_LINES * np.mean(sample_of(division.labels, sample.shown) == 0)


def _share_in_lines(dark: np.ndarray, shown: np.ndarray, blur_px: float) -> float:
    width = 2 * round(LINE_WIDTH_BLURS * blur_px / 2) + 1
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))
    wide = cv2.morphologyEx(dark.view(np.uint8), cv2.MORPH_OPEN, disc).view(bool)
    thin = dark & shown & ~dilate(wide, 1)
    stats = cv2.connectedComponentsWithStats(thin.view(np.uint8))[2][1:]
    is_long = diagonals(stats) > LINE_LENGTH_BLURS * blur_px
    return int(stats[is_long, cv2.CC_STAT_AREA].sum()) / np.count_nonzero(shown)


def _planes(part: Part, axes: np.ndarray) -> np.ndarray:
    return part.colour if axes.size == 1 else np.atleast_3d(cv2.transform(part.colour, axes))


def _principal_axes(colours: np.ndarray) -> np.ndarray:
    if colours.shape[1] == 1:
        return np.ones((1, 1))
    return np.linalg.eigh(np.cov(colours.T))[1].T[::-1][:2] / np.sqrt(3)  # grey keeps its scale
