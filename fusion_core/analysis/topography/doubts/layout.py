"""How the areas above and below a form lie among the points on it.

A pit or a mound bulges into the surface around it, even where the picture's border cuts it. A rim,
a flank or the far side of a step only lies beside the surface, outside its convex hull.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.analysis.topography.filtering import RIM_BLUR_PX, connected_regions
from fusion_core.analysis.topography.fitting import Fit
from fusion_core.imaging.morphology import opening

MIN_BULGE = 0.25  # share of an area inside the hull; a disc centred on a corner has 0.36
MIN_AREA = 0.001  # share of the field; a smaller area has too few points to show its shape
MIN_SOLIDITY = 0.8  # area over convex hull: 1 for a disc, 0.37 for what three touching pits leave


class Area(NamedTuple):
    """A connected area on one side of a form, which reaches a pit's depth or rises as high."""

    mask: np.ndarray
    bulges: bool


@dataclass(frozen=True, eq=False)
class Layout:
    fit: Fit

    @cached_property
    def hull(self) -> np.ndarray:
        """Of the surface, without the thin lines along which its form cuts through slopes."""
        inliers, samples = self.fit.inliers, self.fit.samples
        wide = inliers & opening(inliers | samples.blank, 1)
        if self.fit.curvatures[1] > self.fit.pit_depth:
            # A groove's own curve meets the flats beside it at a shallow angle, so in wider lines.
            framed = np.pad(inliers | samples.blank, 1)
            wide &= opening(framed, samples.points_in(RIM_BLUR_PX))[1:-1, 1:-1]
        return convex_hull(wide if 2 * wide.sum() > inliers.sum() else inliers)

    @cached_property
    def raised(self) -> list[Area]:
        return self._areas(self.fit.rise)

    @cached_property
    def sunken(self) -> list[Area]:
        return self._areas(self.fit.depth)

    @property
    def has_pits(self) -> bool:
        return bool(self.sunken)

    def beside(self, areas: list[Area]) -> np.ndarray:
        """The mask of those areas that do not bulge into the surface."""
        mask = np.zeros_like(self.hull)
        for area in areas:
            if not area.bulges:
                mask |= area.mask
        return mask

    def _areas(self, distance: np.ndarray) -> list[Area]:
        areas = []
        min_diameter = 2 * np.sqrt(MIN_AREA * distance.size / np.pi)
        for region, part in connected_regions(distance > self.fit.band, min_diameter):
            mask = np.zeros(distance.shape, bool)
            mask[region.slices] = part
            if distance[mask].max() > self.fit.pit_depth:
                areas.append(Area(mask, bool(self.hull[mask].mean() > MIN_BULGE)))
        return areas


def convex_hull(mask: np.ndarray) -> np.ndarray:
    hull = np.zeros(mask.shape, np.uint8)
    if mask.any():
        cv2.fillConvexPoly(hull, cv2.convexHull(cv2.findNonZero(mask.view(np.uint8))), 1)
    return hull.view(bool)


def is_convex(mask: np.ndarray) -> bool:
    return bool(mask.sum() > MIN_SOLIDITY * convex_hull(mask).sum())


def edge_share(mask: np.ndarray) -> float:
    """Of the picture's border."""
    return float(np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]]).mean())
