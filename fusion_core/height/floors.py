"""The floor of a small pit in bare metal, of which too few cells are lit to give a height.

The walls are dark, and the hollow floor makes an image of the lamp. So along the pit's axis the
light has a maximum, and it is not the same above the rim as below it. A flat, dark spot shows
neither. The lamp's image lies above the floor, and so does the peak of the floor's own detail,
which the walls draw upwards; the deeper of the two is the better guide.

The constants were fitted to 400 ray-cast pits, 13 to 72 pixels wide: bowls, hemispheres and pans.
"""

from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.height.focus_curves import FocusCurves
from fusion_core.height.focus_measure import to_nats
from fusion_core.height.holes.dark import light_around
from fusion_core.imaging.enclosed import fill_holes
from fusion_core.imaging.morphology import dilate, erode
from fusion_core.imaging.planes import Planes
from fusion_core.model.region import Region

_WIDEST_CELLS = 9  # the radius; a wider pit's floor has heights of its own
_FEWEST_CELLS, _COMPACT = 6, 0.45  # of the square around it; a disc has 0.79
_WALL_SHARE, _BLURRED_WALL_SHARE = 0.6, 0.85  # of the light around, in focus and out of it
_MOST_SPOTS = 400  # the largest ones; each takes about a millisecond
_RING_CELLS = 3  # around a spot, which give the height and the light of its rim
# Sigmas of the windows around the axis, as a share of the radius and at least in cells.
_AXIS_WINDOW, _FLOOR_WINDOW = (0.1, 0.3), (0.3, 0.45)
_MIRRORED_SPREADS = np.linspace(0.5, 2.5, 9)  # from the rim, where its two sides are compared
_DETAIL_WEIGHT = 0.05  # a nat of detail tells the side as surely as this share of the light
_LEAST_EVIDENCE = 0.125  # 19 flat spots in 20 have less, and 19 pits in 20 have more
# Cells are too coarse to show the glint of a pit under this radius, where the picture still does.
_NARROW_CELLS = 2.8
_DOUBTFUL_EVIDENCE = 0.04  # with this much, the picture is asked about a wider one too
# The lamp's image is looked for from above the rim to below the floor's detail, in spreads. The
# curve is taken further, in shoulders, to show the veil on which the image lies.
_LAMP_ABOVE_RIM, _LAMP_BELOW_DETAIL, _VEIL_BELOW_DETAIL = 1.5, 2, 1.3
_GLINT_WEIGHT = 0.5  # a peak counts for less than an asymmetry, since noise alone makes some
_WALL_QUANTILE = 0.25  # of a spot's light, whose middle is the brighter floor
_FINE_SLICES = 0.1  # the spacing at which the curve of detail is resampled
_FAINTEST_GLINT = 0.04  # of the rim's light; the place of a fainter one is chance
# In spreads for each cell of the radius. A shallower floor is too flat to focus the lamp near it.
_SHALLOW = 0.5
_WALL_NOISE = 0.1  # added to the wall's light, since even a black wall has noise
_TOP_NATS, _TOP_SHARE = 0.4, 0.5  # the part of a blunt peak whose centre is taken
# The standard deviation of that part. A floor's has up to 0.8, and the rim's glow over 3.
_WIDEST_TOP_SPREADS = 1.5
# How far above the floor the two peaks lie, in spreads for each cell of the pit's radius.
_DETAIL_RISE, _LAMP_RISE = 0.06, 0.16
_LONE_DETAIL_RISE = 0.13  # a pit with no glint to see is a steep one
_MOST_RISE_CELLS = 5.5  # in a wider pit the floor's own detail prevails
_MOST_APART_SPREADS = 0.6  # a maximum of the light any deeper than the detail is not the lamp's


class Floors(NamedTuple):
    """Maps of cells."""

    pits: np.ndarray  # the spots that are surely not flat
    position: np.ndarray  # in slices, at one cell of each spot that may be a pit; elsewhere NaN


class _Floor(NamedTuple):
    position: float
    evidence: float  # that the spot is not flat


def find_floors(
    curves: FocusCurves,
    brightness: Planes,
    position: np.ndarray,
    light: np.ndarray,
    measured: np.ndarray,
) -> Floors:
    """`light` is each cell's brightness at its focus `position`."""
    floors = Floors(np.zeros_like(measured), np.full_like(position, np.nan))
    spots = _unmeasured_spots(light, measured)
    boxes = [region.slices for region, _ in spots]
    cut_out = zip(spots, _columns(brightness, boxes), _columns(curves.own, boxes), strict=True)
    for (region, spot), levels, log_energy in cut_out:
        box = region.slices
        ring = dilate(spot, _RING_CELLS) & ~dilate(spot, 1) & measured[box]
        if not ring.any():
            continue
        grey, energy = levels.astype(np.float32), to_nats(log_energy)
        rim = float(np.median(position[box][ring]))
        grey /= max(float(np.median(grey[round(rim)][ring])), 1e-30)
        distance = _distance_from_axis(grey, spot, rim, curves.shoulder)
        floor = _floor(curves, grey, energy, spot, distance, rim)
        if floor is None:
            continue
        is_bare = curves.relief.share[box][spot].mean() > 0.5
        is_doubtful = _radius(spot) < _NARROW_CELLS or floor.evidence > _DOUBTFUL_EVIDENCE
        if floor.evidence > _LEAST_EVIDENCE or (is_bare and is_doubtful):
            nearest = np.where(spot & ~measured[box], distance, np.inf).argmin()
            floors.position[box][np.unravel_index(nearest, spot.shape)] = floor.position
            floors.pits[box] |= spot & (floor.evidence > _LEAST_EVIDENCE)
    return floors


def _columns(planes: Planes, boxes: list[tuple[slice, slice]]) -> list[np.ndarray]:
    """Each box through all the planes. Those may be in a file, so each is read once."""
    if not boxes:
        return []
    by_plane = [[plane[box].copy() for box in boxes] for plane in planes]
    return [np.array(pieces) for pieces in zip(*by_plane, strict=True)]


def _unmeasured_spots(light: np.ndarray, measured: np.ndarray) -> list[tuple[Region, np.ndarray]]:
    """Each small, compact, dark area with a gap, in a box that has room for its rim."""
    if measured.all():
        return []
    dark = fill_holes(light < _WALL_SHARE * light_around(light, _WIDEST_CELLS))
    count, labels, stats, _ = cv2.connectedComponentsWithStats(dark.view(np.uint8))
    extent, area = stats[:, 2:4].max(axis=1), stats[:, cv2.CC_STAT_AREA]
    is_spot = (area >= np.maximum(_FEWEST_CELLS, _COMPACT * extent**2)) & (
        extent <= 2 * _WIDEST_CELLS
    )
    is_spot &= np.bincount(labels[~measured], minlength=count) > 0
    is_spot[0] = False
    spots = []
    for label in sorted(np.flatnonzero(is_spot), key=lambda each: -area[each])[:_MOST_SPOTS]:
        left, top, width, height = stats[label, :4].tolist()
        region = Region(top, left, top + height, left + width).grown(_RING_CELLS, light.shape)
        spots.append((region, labels[region.slices] == label))
    return spots


def _distance_from_axis(
    grey: np.ndarray, spot: np.ndarray, rim: float, shoulder: int
) -> np.ndarray:
    """Out of focus the spot is blurred, so its centre can be placed between the cells."""
    near_rim = np.abs(np.arange(len(grey)) - rim) <= shoulder
    darkness = np.maximum(_BLURRED_WALL_SHARE - grey[near_rim].mean(axis=0), 1e-6)
    darkness = np.where(erode(spot, 1), darkness[spot].max(), darkness) * dilate(spot, 1)
    rows, columns = np.mgrid[: spot.shape[0], : spot.shape[1]]
    down, across = (each - np.average(each, weights=darkness) for each in (rows, columns))
    return np.hypot(down, across)


def _floor(
    curves: FocusCurves,
    grey: np.ndarray,
    energy: np.ndarray,
    spot: np.ndarray,
    distance: np.ndarray,
    rim: float,
) -> _Floor | None:
    """None if the floor does not show, or may lie beyond the range. `grey` is 1 on the rim."""
    radius, spread, last = _radius(spot), curves.spread, len(grey) - 1

    def along_axis(values: np.ndarray, window: tuple[float, float]) -> np.ndarray:
        weight = np.exp(-0.5 * (distance / max(window[0] * radius, window[1])) ** 2)
        return np.tensordot(values, weight / weight.sum(), 2)

    detail = np.pad(along_axis(energy, _FLOOR_WINDOW), len(curves.kernel) // 2, "edge")
    detail = np.convolve(detail, curves.kernel, "valid")
    brighter = _asymmetry(along_axis(grey, _FLOOR_WINDOW) - grey[:, spot].mean(axis=1), rim, spread)
    on_axis = along_axis(grey, _AXIS_WINDOW)
    if brighter + _DETAIL_WEIGHT * _asymmetry(detail, rim, spread) < 0:
        # The frames may run either way. From here on, the floor comes after the rim.
        detail, on_axis, brighter, start, sense = detail[::-1], on_axis[::-1], -brighter, last, -1
    else:
        start, sense = 0, 1
    wall, rim = np.quantile(grey[round(rim)][spot], _WALL_QUANTILE), sense * (rim - start)

    below = np.arange(rim, last + _FINE_SLICES / 2, _FINE_SLICES)
    detail = np.interp(below, np.arange(len(grey)), detail)
    top = np.maximum(detail - detail.max() + _TOP_NATS, 0)
    by_detail = np.average(below, weights=top)
    scatter = np.sqrt(np.average((below - by_detail) ** 2, weights=top))
    if by_detail > last - spread or scatter > _WIDEST_TOP_SPREADS * spread:
        return None
    near = np.arange(max(round(rim - curves.shoulder), 0), last + 1)
    near = near[near <= by_detail + _VEIL_BELOW_DETAIL * curves.shoulder]
    glint = on_axis[near] - _lower_hull(on_axis[near])
    glint[near < rim - _LAMP_ABOVE_RIM * spread] = 0
    glint[near > by_detail + _LAMP_BELOW_DETAIL * spread] = 0
    evidence = (_GLINT_WEIGHT * glint.max() + brighter) / (wall + _WALL_NOISE)
    rise = min(radius, _MOST_RISE_CELLS) * spread
    least, spreads_down = by_detail + _DETAIL_RISE * rise, (by_detail - rim) / spread
    if radius >= _NARROW_CELLS and spreads_down < _SHALLOW * radius:
        floor = least
    elif glint.max() < _FAINTEST_GLINT:
        floor = by_detail + _LONE_DETAIL_RISE * rise
    else:
        by_lamp = np.average(near, weights=np.maximum(glint - _TOP_SHARE * glint.max(), 0))
        floor = np.clip(by_lamp + _LAMP_RISE * rise, least, least + _MOST_APART_SPREADS * spread)
    return _Floor(start + sense * min(float(floor), last), float(evidence))


def _radius(spot: np.ndarray) -> float:
    return float(np.sqrt(spot.sum() / np.pi))


def _asymmetry(curve: np.ndarray, rim: float, spread: float) -> float:
    """How much higher the curve is after the rim than before it, as far as both were captured."""
    offsets = np.minimum(_MIRRORED_SPREADS * spread, min(rim, len(curve) - 1 - rim))
    after, before = np.interp([rim + offsets, rim - offsets], np.arange(len(curve)), curve)
    return float(np.mean(after - before))


def _lower_hull(curve: np.ndarray) -> np.ndarray:
    """The highest convex curve under this one. The rim's blur, which veils the axis, is convex."""
    corners: list[int] = []
    for index, value in enumerate(curve):
        while len(corners) > 1:
            before, last = corners[-2:]
            slope = (value - curve[before]) / (index - before)
            if curve[last] < curve[before] + slope * (last - before):
                break
            corners.pop()
        corners.append(index)
    return np.interp(np.arange(len(curve)), corners, curve[corners])
