"""A pit's depth, how sure that is, and whether its floor was seen at all."""

import math
from typing import NamedTuple

import numpy as np

from fusion_core.analysis.geometry import Point
from fusion_core.analysis.pits.depth_map import DepthMap
from fusion_core.analysis.pits.outlines import Outline
from fusion_core.analysis.pits.tip import NARROW_TIP_PX, NEAR_PX, Tip, find_tip, mirrored_tip
from fusion_core.analysis.topography.filtering import (
    RIM_BLUR_PX,
    connected_regions,
)
from fusion_core.imaging.enclosed import fill_holes
from fusion_core.imaging.grid import CELL_PX
from fusion_core.imaging.morphology import distance_to, opening
from fusion_core.imaging.smoothing import weighted_mean
from fusion_core.model.checks import COVERAGE, station_uncertainty

# Each makes the depth a lower bound.
FLAGS = {
    "border": "at the border",
    "beyond_range": "past the Z range",
    "unmeasured_floor": "floor unmeasured",
    "pointed": "pointed floor",
}
BOUND_UNCERTAINTIES = 3  # among a few hundred independent heights, about one errs by this many
FLOOR_SIGMA_PX = 3  # takes the noise out of the raw heights, and little from a bowl
LEAST_UNCERTAINTY_STEPS = 0.05  # what placing a peak between frames leaves
FIRST_VERSION_UNCERTAINTY_STEPS = 0.5  # of heights from the sharpest frame, which have no map of it
LAMP_UNCERTAINTY_WIDTHS = 0.5  # of a floor found by the lamp's image, in widths of a focus curve
NARROW_PX = 24  # a radius; in a narrower pit with dark walls, the rim draws the heights up
# The next come from rendered pits.
GLINT_RATIO = 1.15  # a level floor on bare metal is brighter than its wall by more than this
# These confirm a floor that fusion doubts. A small, flat spot is darkest in its middle, while a
# wider one may be mottled.
FAINT_GLINT_RATIO, CLEAR_GLINT_RATIO = 1.07, 1.5
SURE_GLINT_RATIO = 2.3  # which no mottled floor reaches by chance
# A small cone has less glint than this. What seems its floor is then where the rim's blur meets on
# the axis, up to this many widths of a focus curve down for each pixel of the radius.
CONE_GLINT_RATIO, RIM_WIDTHS_PER_PX = 1.2, 0.55
RIM_DOUBT = 0.3  # a standard uncertainty, as a share: that may be twice as deep as the cone
LAMP_CELLS = 3  # a lamp's image marks one cell of a floor; the floor's own detail marks them all
SURE_GLINT_PX = 18  # from this radius even the steepest bowl has a glint, so none means no floor
BLACK_SHARE = 0.1  # of the surface's light; among darker greys, noise makes any ratio
ROOM_PX = 10  # a floor with less room than this between its gaps may be a ledge on a wall
WIDEST_WALL_SHARE = 0.55  # of a pit's radius; a gap of more covers its middle
TUNNEL_PX = 3  # the radius of the smallest gap that can hide one
FLOOR_DEPTH_SHARE = 2 / 3  # what lies deeper than this is floor, and the rest wall
TIP_DOUBT = 0.65  # a standard uncertainty, as a share of a tip too small to flag
LARGEST_TIP = 0.6  # µm, or frames; a larger one that the uncertainty does not cover is flagged
LARGEST_DARK_TIP = 0.3  # a dark point is steep, and the heights show a quarter of what it hides
DIMMED_SHARE = 0.85  # of the surface's light; a mirroring wall that hides a tip returns less


class Floor(NamedTuple):
    seen: float  # the best estimate of the deepest point that was seen
    depth: float  # the same, or with `flags` a lower bound
    half_width: float  # of the 95 % interval of `seen`
    deepest: Point
    flags: tuple[str, ...]
    surely: float  # how deep the heights alone show it to be, beyond their doubt
    by_lamp: (
        bool  # fusion found the floor by the lamp's image or its detail, be that above the level
    )


class _Estimate(NamedTuple):
    depth: float
    uncertainty: float  # a standard one
    bound: float
    place: tuple[int, int]  # in the pit's region


def find_floor(depths: DepthMap, outline: Outline, whole: Floor | None = None) -> Floor:
    """`whole` is the floor of the pit from which this one was cut."""
    pit, region = _PitMaps(depths, outline), outline.region
    by_heights, by_fusion = pit.by_heights(), pit.by_lamp()
    by_lamp, by_detail = (None, by_fusion) if pit.is_detail else (by_fusion, None)
    best = _best(by_heights, by_lamp, is_narrow=pit.radius < NARROW_PX)
    lacks_glint = by_lamp and pit.radius >= SURE_GLINT_PX and pit.may_be_rim(by_lamp.depth)
    is_seen = (best is not by_heights and not lacks_glint) or pit.shows_floor(by_heights)
    if by_detail and by_detail.bound > best.bound:  # a mean over the floor, which may be pointed
        best, is_seen = by_detail, False
    if pit.below_range.any():
        best = max(best, pit.by_range(), key=lambda each: each.bound)
    has_tip = best is by_heights and is_seen and not pit.at_border
    deepest = region.top + best.place[0], region.left + best.place[1]
    if whole and not whole.flags:
        # A cut hides nothing, though it makes a floor look narrow and a wall look pointed.
        shares_floor = math.dist(deepest, whole.deepest) <= ROOM_PX
        is_seen |= shares_floor and best.depth > whole.seen - whole.half_width
        has_tip &= not shares_floor and pit.inside[best.place] > TUNNEL_PX
    tip, mirrored = (pit.tip(), pit.mirrored_tip()) if has_tip else (Tip(), 0)
    of_level = float(depths.form.uncertainty_at(*deepest))
    scanned = float(np.ptp(depths.result.height_range))
    is_dark_point = pit.gaps.any() and depths.dark[deepest] and tip.hidden and not pit.has_glint()
    largest_tip = LARGEST_DARK_TIP if is_dark_point else max(LARGEST_TIP, best.uncertainty)
    applies = {
        "border": pit.at_border,
        "beyond_range": pit.below_range.any() or best.depth > scanned,
        "unmeasured_floor": not pit.below_range.any() and not is_seen,
        "pointed": tip.hidden > largest_tip or mirrored > LARGEST_TIP,
    }
    flags = tuple(flag for flag in FLAGS if applies[flag])
    shared = math.hypot(of_level, station_uncertainty(depths.result.checks, best.depth))
    half_width = COVERAGE * math.hypot(
        best.uncertainty, shared, 0 if flags else TIP_DOUBT * max(*tip, mirrored)
    )
    depth = best.bound - BOUND_UNCERTAINTIES * shared if flags else best.depth
    depth = float(np.clip(depth, 0, scanned))
    surely = pit.surely() - of_level
    return Floor(best.depth, depth, half_width, deepest, flags, surely, bool(pit.lamp.any()))


def _best(by_heights: _Estimate, by_lamp: _Estimate | None, is_narrow: bool) -> _Estimate:
    """The mean of two estimates of one floor. If they differ, the shallower is of the wall."""
    if by_lamp is None:
        return by_heights
    if is_narrow:  # its heights may be too shallow, but hardly too deep
        return by_heights if by_heights.depth > by_lamp.depth + by_lamp.uncertainty else by_lamp
    doubt = COVERAGE * math.hypot(by_heights.uncertainty, by_lamp.uncertainty)
    if abs(by_heights.depth - by_lamp.depth) > doubt:
        return max(by_heights, by_lamp, key=lambda each: each.depth)
    # Both come from the same few cells, so their mean is no surer.
    return by_lamp._replace(depth=(by_heights.depth + by_lamp.depth) / 2)


class _PitMaps:
    """The maps over one pit's region."""

    def __init__(self, depths: DepthMap, outline: Outline) -> None:
        box, mask, result = outline.region.slices, outline.mask, depths.result
        self.depths, self.box, self.mask = depths, box, mask
        self.depth, self.light = depths.depth[box], depths.light[box]
        self.measured = mask & depths.measured[box]
        self.below_range = mask & (depths.beyond[box] < 0)
        self.gaps = mask & ~self.measured & ~self.below_range
        self.inside = outline.inside
        self.at_border = depths.at_border(outline.region, mask)
        self.radius = float(self.inside.max())
        self.focus_width = result.range_margin_steps * depths.step
        raw = np.nan if result.raw_height is None else result.raw_height[box]
        self.raw = depths.level[box] - raw
        self.lamp = mask & depths.lamps[box]
        self.is_detail = np.count_nonzero(self.lamp) > LAMP_CELLS * CELL_PX**2
        if result.uncertainty is None:
            least = FIRST_VERSION_UNCERTAINTY_STEPS * depths.step * (result.height_version == 1)
            unstated = max(least, depths.form.residual_sigma)
            self.uncertainty = np.full_like(self.depth, unstated)
        else:
            least = LEAST_UNCERTAINTY_STEPS * depths.step
            stated = np.fmax(result.uncertainty[box], 0)  # NaN in gaps
            self.uncertainty = np.sqrt(stated**2 + least**2)
        # A peak that the last frame cuts short makes a poor raw height.
        has_raw = self.measured & (raw > result.beyond_bounds[0])
        raw_or_filtered = np.where(has_raw, self.raw, self.depth)
        even = weighted_mean(raw_or_filtered, np.float32(self.measured), FLOOR_SIGMA_PX)
        self.evened = np.where(self.measured, even, -np.inf)

    def by_heights(self) -> _Estimate:
        """Smoothing makes a narrow floor shallow, and lets a wide one ring; raw heights do not."""
        known = np.where(self.measured, self.depth, -np.inf)
        if known.max() <= 0:
            return _Estimate(0, 0, 0, _highest(self.inside))
        place = _highest(known)
        smooth = float(known[place])
        raw = smooth if self.depths.result.raw_height is None else float(self.evened.max())
        # The deepest of many noisy heights is too deep to be a lower bound.
        bound = float((known - BOUND_UNCERTAINTIES * self.uncertainty).max())
        uncertainty = math.hypot(self.uncertainty[place], smooth - raw)
        return _Estimate(max(raw, (smooth + raw) / 2), uncertainty, bound, place)

    def surely(self) -> float:
        """Heights err beside a strong edge and at the picture's border, so those do not count."""
        both = np.minimum(self.evened, self.depth)
        both -= COVERAGE * self.uncertainty
        margin = min(RIM_BLUR_PX, self.radius / 2)
        both[self.inside < (RIM_BLUR_PX if self.at_border else margin)] = 0
        np.copyto(both, self.depth, where=self.below_range)
        return float(both.max())

    def by_lamp(self) -> _Estimate | None:
        if not self.lamp.any():
            return None
        place = _highest(np.where(self.lamp, self.raw, -np.inf))
        least = FAINT_GLINT_RATIO if self.radius < NARROW_PX / 2 else CLEAR_GLINT_RATIO
        is_hole = self.depths.holes[self.box][place] or self._glint(self.inside) > least
        if not is_hole or self.raw[place] <= 0:
            return None
        depth, uncertainty = float(self.raw[place]), LAMP_UNCERTAINTY_WIDTHS * self.focus_width
        if self.may_be_rim(depth) and not self.is_detail:
            uncertainty = max(uncertainty, RIM_DOUBT * depth)
        return _Estimate(depth, uncertainty, depth - BOUND_UNCERTAINTIES * uncertainty, place)

    def may_be_rim(self, depth: float) -> bool:
        """Whether a floor that fusion found at that depth may be only the blur of a cone's rim."""
        reach = RIM_WIDTHS_PER_PX * self.focus_width * self.radius
        return depth < reach and self._glint(self.inside) < CONE_GLINT_RATIO

    def has_glint(self) -> bool:
        """At the deepest point, or in the middle, since noise may put that point aside."""
        return any(self._glint(each) > CLEAR_GLINT_RATIO for each in (self.evened, self.inside))

    def by_range(self) -> _Estimate:
        place = _highest(np.where(self.below_range, self.depth, -np.inf))
        return _Estimate(float(self.depth[place]), 0, float(self.depth[place]), place)

    def shows_floor(self, floor: _Estimate) -> bool:
        """Whether the gaps are all on walls, so that nothing deeper can hide in them."""
        if not self.gaps.any():
            return True
        if floor.depth <= 0:
            return False
        gaps = opening(self.gaps, 1) | self.gaps & self.depths.holes[self.box]
        if distance_to(~gaps).max() > WIDEST_WALL_SHARE * self.radius:
            return False
        if self._has_tunnel(gaps, floor):
            return False
        lowest = self.evened >= self.evened.max() - COVERAGE * floor.uncertainty
        if (lowest & (distance_to(gaps) > ROOM_PX)).any():
            return True
        return self._glint(self.evened) > GLINT_RATIO

    def _has_tunnel(self, gaps: np.ndarray, floor: _Estimate) -> bool:
        """A wall's gap reaches the rim, runs round the floor, or is neither deep nor a hole."""
        holes, dark = self.depths.holes[self.box], self.depths.dark[self.box]
        for region, gap in connected_regions(gaps, 2 * TUNNEL_PX):
            box = region.slices
            if self.inside[box][gap].min() <= ROOM_PX / 2:
                continue
            row, column = np.subtract(floor.place, region[:2])
            surrounds = 0 <= row < gap.shape[0] and 0 <= column < gap.shape[1]
            if surrounds and fill_holes(gap)[row, column]:
                continue
            is_deep = self.depth[box][gap].mean() > FLOOR_DEPTH_SHARE * floor.depth
            is_wide = opening(np.pad(gap & dark[box], 1), ROOM_PX - TUNNEL_PX).any()
            is_wide |= is_deep and opening(np.pad(gap, 1), TUNNEL_PX).any()
            if is_wide or (is_deep and holes[box][gap].any()):
                return True
        return False

    def _glint(self, values: np.ndarray) -> float:
        """How many times brighter than its dark wall the pit is, where `values` are highest."""
        near = self._within(min(ROOM_PX, self.radius / 3), _highest(values))
        wall = self.mask & ~near & (self.inside > 2) & self.depths.dark[self.box]
        if not wall.any():
            return 1
        floor = np.quantile(self.light[near & self.mask], 0.8)
        return float(floor / max(np.median(self.light[wall]), BLACK_SHARE))

    def tip(self) -> Tip:
        radius = math.sqrt(np.count_nonzero(self.mask) / math.pi)
        part = self.mask
        if radius >= NARROW_TIP_PX:
            part = part & self._within(NEAR_PX, _highest(self.evened))
        measured = self.measured[part]
        tip = find_tip(np.where(measured, self.evened[part], self.depth[part]), measured, radius)
        # Only a level floor mirrors the lamp.
        return Tip() if any(tip) and self._glint(self.evened) > SURE_GLINT_RATIO else tip

    def mirrored_tip(self) -> float:
        """On bare metal, only its glint tells a bowl from a cone."""
        if self.depths.result.uncertainty is None or not self.measured.any():
            return 0
        depth = np.where(self.measured, self.evened, self.depth)[self.mask]
        hidden = mirrored_tip(depth, float(np.median(self.uncertainty[self.measured])))
        is_dimmed = hidden and np.median(self.light[self.mask]) < DIMMED_SHARE
        return hidden if is_dimmed and not self.has_glint() else 0

    def _within(self, radius: float, place: tuple[int, int]) -> np.ndarray:
        rows, columns = (np.arange(n, dtype=np.float32) for n in self.mask.shape)
        return (columns - place[1]) ** 2 <= radius**2 - (rows[:, None] - place[0]) ** 2


def _highest(values: np.ndarray) -> tuple[int, int]:
    return divmod(int(values.argmax()), values.shape[1])
