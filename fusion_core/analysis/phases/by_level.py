"""Phases by grey level or colour."""

from dataclasses import dataclass

import cv2
import numpy as np

from fusion_core.analysis.phases.edges import thinned
from fusion_core.analysis.phases.levels import find_levels
from fusion_core.analysis.phases.settings import Unsuitable
from fusion_core.analysis.phases.source import Part
from fusion_core.analysis.phases.thresholds import Division, Thresholds

# Of the area. Beyond it the picture is declined; the second holds if the user gave the count.
MAX_DOUBT, MAX_DOUBT_COUNTED = 0.035, 0.12
MAX_RELATIVE_DOUBT, SMALL_DOUBT = 0.8, 0.01  # of a phase; the second, of the area, always passes
MAX_BLUR_SHARE = 0.02  # of the picture's shorter side


@dataclass(frozen=True, eq=False)
class ByLevel:
    axes: np.ndarray  # (plane, channel): of colour, the two directions in which it differs most
    thresholds: Thresholds  # the darkest phase first
    is_counted: bool  # whether the user gave the number of phases

    @classmethod
    def of(cls, sample: Part, count: int) -> ByLevel:
        """Raises `Unsuitable`."""
        axes = _principal_axes(sample)
        thresholds = find_levels(_planes(sample, axes), sample.shown, count)
        if thresholds.blur_px > MAX_BLUR_SHARE * min(sample.shown.shape):
            raise Unsuitable("The picture has no sharp edges between phases. Focus it.")
        brightness = (thresholds.levels @ axes).sum(axis=1)
        return cls(axes, thresholds.in_order(np.argsort(brightness)), bool(count))

    def divide(self, part: Part) -> Division:
        return self.thresholds.divide(_planes(part, self.axes), part.shown)

    def check(self, division: Division, shares: np.ndarray) -> None:
        """Raises `Unsuitable`."""
        doubts = division.doubts
        doubt = doubts.sum() / 2  # a doubtful pixel counts for two phases
        is_vague = (doubts > np.maximum(MAX_RELATIVE_DOUBT * shares, SMALL_DOUBT)).any()
        if doubt > MAX_DOUBT_COUNTED or (not self.is_counted and (doubt > MAX_DOUBT or is_vague)):
            raise Unsuitable(
                f"Grey levels or colours leave {100 * doubt:.0f} % of the area in doubt: the "
                "phases overlap, or are too fine. Magnify more, give the number of phases, or "
                "paint a few strokes on each and learn from those."
            )


def _planes(part: Part, axes: np.ndarray) -> np.ndarray:
    return part.colour if axes.size == 1 else np.atleast_3d(cv2.transform(part.colour, axes))


def _principal_axes(sample: Part) -> np.ndarray:
    if sample.colour.shape[2] == 1:
        return np.ones((1, 1))
    colours = thinned(sample.colour)[thinned(sample.shown)]
    return np.linalg.eigh(np.cov(colours.T))[1].T[::-1][:2] / np.sqrt(3)  # grey keeps its scale
