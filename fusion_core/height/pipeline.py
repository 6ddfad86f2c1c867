"""From a scan to a survey: the order of the stages. docs/heights.md explains each."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fusion_core.height.energies import measure_brightness
from fusion_core.height.focus_curves import make_curves
from fusion_core.height.glow import find_glow
from fusion_core.height.holes.close_up import CloseUp
from fusion_core.height.maps import make_maps
from fusion_core.height.registration import register
from fusion_core.height.retakes import find_retakes
from fusion_core.height.scan import Scan
from fusion_core.height.slices import Slices
from fusion_core.height.survey import Survey
from fusion_core.height.visibility import find_visible, foreign_cells
from fusion_core.imaging.pixels import Levels
from fusion_core.model.calibration import Origin
from fusion_core.model.progress import Progress, part
from fusion_core.model.stack import Stack
from fusion_core.prepare.banding import band_gains
from fusion_core.prepare.flicker import flicker_gains
from fusion_core.prepare.frames import PreparedFrames
from fusion_core.prepare.outlier_frames import find_outlier_frames


class Selection(NamedTuple):
    stack: Stack  # of the frames that are kept
    kept: np.ndarray  # indices into the whole stack, as are the next two
    outliers: list[int]
    retakes: list[int]
    is_one_sweep: bool


def select_frames(stack: Stack, scan: Scan, black: float) -> Selection:
    """The frames of one sweep. The others leave the `scan`."""
    outliers = find_outlier_frames(scan.signatures, black)
    kept = np.delete(np.arange(len(stack)), outliers)
    stack = _without(stack, scan, outliers)
    has_z = stack.origin("z") not in (Origin.UNKNOWN, Origin.NUMBERS)  # which shows any retakes
    if has_z or stack.is_focused_by_hand:
        return Selection(stack, kept, outliers, [], True)
    again, steps, is_sure = find_retakes(
        scan, stack.steps, np.searchsorted(kept, outliers).tolist()
    )
    if again or outliers:
        stack = replace(_without(stack, scan, again), steps=steps)
    return Selection(stack, np.delete(kept, again), outliers, kept[again].tolist(), is_sure)


def make_survey(stack: Stack, scan: Scan, align: bool, progress: Progress) -> Survey:
    """The `scan` of `stack` is used up."""
    levels, count = Levels.between(*scan.extremes, stack.dtype), len(stack)
    stack, kept, outliers, retakes, is_one_sweep = select_frames(stack, scan, levels.black)
    middle = min(int(np.searchsorted(kept, count // 2)), len(kept) - 1)
    row_gains = band_gains(scan.halves, stack.shape[0])
    if row_gains is not None:
        scan = Scan.of(stack, part(progress, 0, 0.1), row_gains)
    gains = flicker_gains(np.mean(scan.signatures, axis=(1, 2)) - levels.black)

    slices = Slices.of(np.array(stack.steps, float), scan.contrast)
    registered = register(scan, slices, gains, middle if align else None, part(progress, 0.1, 0.6))
    motion = registered.motion
    if not registered.relief.share.any():  # only relief needs it, and memory is at its peak here
        registered.energies.change.clear()
    brightness = measure_brightness(scan, slices, gains, motion.matrices, levels.black)
    scan.release_maps()
    curves = make_curves(
        registered.energies,
        registered.relief,
        slices.spread,
        gains,
        find_visible(registered.fixed, scan.outlines, slices, motion.matrices),
        foreign_cells(registered.fixed, scan.outlines[middle]),
        part(progress, 0.6, 0.7),
    )
    sensor_range = Levels(levels.black, scan.clipping_level)
    del registered  # its energies are as large as the curves
    frames = PreparedFrames(
        stack, levels, scan.hot_pixels, scan.shading, gains, row_gains, motion.matrices
    )
    close_up, mapping = CloseUp(frames, slices), part(progress, 0.7, 1)
    glow = find_glow(brightness, curves.shoulder // 2 + 1) if stack.hdr else None
    return Survey(
        frames,
        sorted(outliers + retakes),
        retakes,
        is_one_sweep,
        motion.unmatched,
        slices,
        curves.tolerance,
        max(curves.width, curves.spread) * slices.frames_per_slice,
        make_maps(curves, brightness, close_up, sensor_range, motion.shaken, mapping, glow),
    )


def _without(stack: Stack, scan: Scan, indices: list[int]) -> Stack:
    """These frames leave the `scan` too."""
    if not indices:
        return stack
    scan.leave_out(indices)
    return stack.only(np.delete(np.arange(len(stack)), indices).tolist())
