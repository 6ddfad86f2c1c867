"""Which slices see the specimen in each cell.

A cell may drift out of the frame, lie in a blank margin, or be hidden by something that is fixed to
the sensor, such as a drawn scale bar.
"""

from typing import TYPE_CHECKING

import cv2
import numpy as np

from fusion_core.height.coarse_focus import CoarseFocus
from fusion_core.height.focus_measure import from_log, from_nats, to_nats
from fusion_core.height.peaks import highest
from fusion_core.height.slices import Slices
from fusion_core.imaging.grid import CELL_PX, warp
from fusion_core.imaging.morphology import dilate, erode, remove_small_objects, square
from fusion_core.imaging.planes import Planes

if TYPE_CHECKING:
    from fusion_core.height.focus_curves import FocusCurves

_FIXED_CONTRAST = 10  # times the usual floor; noise varies less than that with brightness
_FIXED_CHANGE = 3  # a specimen's edge loses more than this factor to defocus
_BAR_CELLS = 24  # an edge of 50 pixels; a specimen's own bright specks are smaller
_FEWEST_SLICES = 5  # in fewer, an edge of the specimen may never blur
_EDGE_CELLS = 2  # how far the pooled focus measure feels an edge
# A Gaussian curve stays this near its top for one spread, and the flattest rendered one for two.
_PLATEAU_NATS, _PLATEAU_SPREADS = 0.1, 5
_STAMP_CONTRAST = 100  # times the usual lowest, as drawn text has; a blur's edge has less
_STAMP_CELLS = 8  # about one letter's stroke
_BLANK_SHARE = 0.25  # of an area; stray light gives the cells near a stop's edge some texture
_FLANK_WIDTHS = 1.5  # a peak needs its curve to be seen this far to either side


def fixed_pattern(contrast: Planes, focus: CoarseFocus, spread: float) -> np.ndarray:
    """The cells of the sensor that show a drawn bar or a field stop, sharp in every frame."""
    if len(contrast) < _FEWEST_SLICES:
        return np.zeros(focus.floor.shape, bool)
    strong = focus.floor > _FIXED_CONTRAST * np.median(focus.floor[::3, ::3])
    always = remove_small_objects(strong & (focus.top < _FIXED_CHANGE * focus.floor), _BAR_CELLS)
    edges = dilate(always | _long_plateau(contrast, spread), _EDGE_CELLS)
    if edges.all() or not edges.any():
        return edges
    # What the edges cut off from the specimen, and never comes into focus, is theirs too.
    _, labels = cv2.connectedComponents((~edges).view(np.uint8), connectivity=4)
    areas = np.bincount(labels.ravel())
    is_blank = np.bincount(labels.ravel(), focus.textured.ravel()) < _BLANK_SHARE * areas
    is_blank[1 + areas[1:].argmax()] = False  # a specimen may be faint
    return edges | is_blank[labels]


def _long_plateau(contrast: Planes, spread: float) -> np.ndarray:
    """Cells whose contrast holds its top longer than any focus does: a stamp in some frames."""
    top, lowest = contrast.reduce(np.maximum), contrast.reduce(np.minimum)
    near_top, count = from_nats(to_nats(top) - _PLATEAU_NATS), np.zeros(top.shape, np.int16)
    for plane in contrast:
        count += plane > near_top
    strong = from_log(top) > _STAMP_CONTRAST * np.median(from_log(lowest[::3, ::3]))
    return remove_small_objects(strong & (count > _PLATEAU_SPREADS * max(spread, 2)), _STAMP_CELLS)


def foreign_cells(fixed: np.ndarray, outline: np.ndarray | None) -> np.ndarray:
    """The cells of a frame that are fixed, or outside the `outline` of its picture."""
    if outline is None:
        return fixed
    inside = np.zeros(fixed.shape, np.uint8)
    cv2.fillConvexPoly(inside, np.rint(outline / CELL_PX).astype(np.int32), 1)
    return fixed | ~erode(inside.view(bool), _EDGE_CELLS + 1)


def find_visible(
    fixed: np.ndarray, outlines: list[np.ndarray | None], slices: Slices, motion: np.ndarray | None
) -> Planes | None:
    """For each slice, 1 in the cells of the result where it shows the specimen; None if all do."""
    if motion is None and not fixed.any() and all(outline is None for outline in outlines):
        return None

    def in_frame(index: int) -> np.ndarray:
        visible = (~foreign_cells(fixed, outlines[index])).view(np.uint8)
        if motion is None:
            return visible
        matrix = motion[index] / (1, 1, CELL_PX)
        moved = warp(visible, matrix, fixed.shape, border=cv2.BORDER_CONSTANT)
        return erode(moved.view(bool), 1).view(np.uint8)  # the frame's last cell is half mirrored

    return Planes((slices.mean(k, in_frame) > 0.5).view(np.uint8) for k in range(len(slices)))


def within_view(position: np.ndarray, visible: Planes | None) -> tuple[np.ndarray, np.ndarray]:
    """The nearest position whose slice sees each cell; and that whose slice sees a neighbour.

    A frame's last cell is no good for a height, but its pixels are good for the picture.
    """
    if visible is None:
        return position, position
    end = len(visible) - 1
    first, last = highest(visible), end - highest(visible[end - k] for k in range(len(visible)))
    widened = cv2.erode(first, square(1)), cv2.dilate(last, square(1))
    return position.clip(first, last), position.clip(*widened)


def unseen_at_focus(curves: FocusCurves, position: np.ndarray) -> np.ndarray:
    """Where a peak at `position` may only be the place at which the cell came into view."""
    if curves.visible is None:
        return np.zeros(position.shape, bool)
    reach = round(_FLANK_WIDTHS * curves.tolerance)
    index = np.rint(position).clip(0, len(curves) - 1)
    return curves.visible.around(index, (-reach, 0, reach)).min(axis=0) == 0
