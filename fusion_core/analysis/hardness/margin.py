"""How much of the specimen lies around an indent."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from fusion_core.analysis.hardness.blocks import scales_around
from fusion_core.analysis.hardness.outline import Outline
from fusion_core.imaging.morphology import opening
from fusion_core.model.raster import Raster

SAMPLES = 16  # to a diagonal
REACH = 4  # diagonals: past the largest margin that is asked for
DARK_SHARE = 0.55  # of the face's grey; mounting resin has under a third
STEP_SAMPLES = 4  # within which the grey must fall so far, as it does not under uneven light
RING = 0.6, 1  # diagonals from the centre, where the face's grey is read


def margin_of(outline: Outline, every: Sequence[Outline], raster: Raster) -> float:
    """From its centre to the specimen's edge, in diagonals; infinite if none shows nearby.

    What lies beyond an edge is dark, wider than a diagonal, and not one of `every` indent.
    """
    steps = np.arange(-REACH * SAMPLES, REACH * SAMPLES + 1) / SAMPLES
    offsets = np.stack(np.meshgrid(steps, steps, indexing="ij"), axis=-1)
    distance, places = np.linalg.norm(offsets, axis=-1), outline.centre + offsets * outline.size
    scales, level, origin = scales_around(raster, outline, REACH, SAMPLES)
    on_level = (places - origin + 0.5) / 2**level - 0.5
    view = scales.levels[0]
    grey, shown = cv2.medianBlur(view.grey_at(on_level), 5), view.shows(on_level)
    face = np.median(grey[(distance > RING[0]) & (distance < RING[1])])
    is_dark = grey < DARK_SHARE * face
    for other in every:
        if math.dist(other.centre, outline.centre) < REACH * outline.size + other.size:
            is_dark &= np.linalg.norm(places - other.centre, axis=-1) > other.size / 2
    brightest = cv2.dilate(grey, np.ones((2 * STEP_SAMPLES + 1,) * 2, np.uint8))
    is_edge = opening(is_dark, SAMPLES // 2) & shown & (grey < DARK_SHARE * brightest)
    return float(distance[is_edge].min(initial=np.inf))
