"""Boundaries that the user adds and removes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fusion_core.analysis.grains.detection import Detection
from fusion_core.analysis.grains.regions import boundaries, close_gaps
from fusion_core.analysis.strokes import Stroke, Tool, covered
from fusion_core.imaging.morphology import dilate


def corrected(found: Detection, added: Sequence[Stroke], removed: Sequence[Stroke]) -> Detection:
    """Only the grains that a stroke touches change."""
    if (drawn := _mask(added, found)).any():
        grains = _split(found.grains, drawn)
        found = replace(found, grains=grains, clear=found.clear | drawn)
    for stroke in removed:
        if (touched := np.unique(found.grains[_mask([stroke], found)])).size:
            joined = np.isin(found.grains, touched)
            grains = np.where(joined, touched[0], found.grains)
            settled = dilate(boundaries(found.grains) & ~boundaries(grains), 2)
            found = replace(found, grains=grains, traces=found.traces & ~settled)
    return found


def _split(grains: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    """A line that stops a little short is closed like any gap."""
    from skimage.measure import label

    touched = np.isin(grains, grains[drawn])
    pieces = close_gaps(boundaries(grains) | drawn, touched)
    # The pair of numbers keeps each piece within the grain that it came from.
    return label(grains + pieces.astype(np.int64) * (grains.max() + 1)).astype(np.int32)


def _mask(strokes: Sequence[Stroke], found: Detection) -> np.ndarray:
    part = found.part
    moved = [Stroke(tuple(part.from_picture(np.array(each.points)))) for each in strokes]
    return covered(moved, Tool.LINE, part.shown.shape) & (found.grains > 0)
