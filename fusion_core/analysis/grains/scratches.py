"""Scratches: straight traces that run on through several grains, as no boundary does."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from fusion_core.analysis.grains.contrast import Contrast
from fusion_core.analysis.grains.counting import Intercepts
from fusion_core.analysis.grains.traces import crests

ANGLE_STEP = np.radians(0.75)  # a line stays within its band for 150 pixels
ANGLE_TOLERANCE = np.radians(9)  # of a single pixel's direction
BAND_PX = 2
LONGEST_BREAK_PX = 20  # where it crosses a boundary, a scratch has no direction
SHORTEST_PX = 40  # in fine grains, a shorter run comes by chance
LEAST_FILL = 0.5  # of its length has its direction
FEWEST_GRAINS = 4  # on each side. A straight boundary has many small grains on one side at most
ASIDE_PX = 4  # where those grains are looked for, clear of the junctions
SHORTEST_INTERCEPTS = 4.5  # in its own direction. Two boundaries in line seldom reach so far
WIDTH_PX = 2  # of what is wiped out
FAINTEST = 0.6  # of the threshold, since a scratch that is traced only here and there misleads too
LEAST_COVER = 0.8  # of its length is at least that strong


def find_scratches(
    contrast: Contrast, threshold: float, grains: np.ndarray, intercepts: Intercepts
) -> np.ndarray:
    """A mask. `grains` are those that the traces enclose, scratches and all."""
    mask = np.zeros(grains.shape, np.uint8)
    marked = (contrast.strength > FAINTEST * threshold) & (grains > 0)
    for start, end in _straight_runs(crests(contrast, marked), contrast.across, intercepts):
        line = np.linspace(start, end, round(math.dist(start, end)))
        if _values_at(line, marked).mean() >= LEAST_COVER and _crosses_grains(line, grains):
            cv2.line(mask, start.tolist(), end.tolist(), 1, WIDTH_PX)
    return mask.view(bool)


def _straight_runs(
    traces: np.ndarray, across: np.ndarray, intercepts: Intercepts
) -> Iterator[np.ndarray]:
    """The ends, as (x, y), by a Hough transform in which a pixel votes near its own direction."""
    points = np.argwhere(traces)[:, ::-1]
    order = np.argsort(across[traces])
    points = np.tile(points[order], (3, 1))
    angles = np.concatenate([across[traces][order] + turn for turn in (-np.pi, 0, np.pi)])
    pitch = 4 * sum(traces.shape)  # lays the bands end to end, too far apart for a run to span
    for angle in np.arange(0, np.pi, ANGLE_STEP):
        near = points[slice(*np.searchsorted(angles, angle + ANGLE_TOLERANCE * np.array([-1, 1])))]
        x, y = near.T
        offset = x * np.cos(angle) + y * np.sin(angle)
        along = y * np.cos(angle) - x * np.sin(angle)
        shortest_px = max(SHORTEST_PX, SHORTEST_INTERCEPTS * intercepts.along(angle + np.pi / 2))
        for shift in (0, 0.5):
            place = np.floor(offset / BAND_PX + shift) * pitch + along
            order = np.argsort(place)
            place = place[order]
            firsts = np.flatnonzero(np.diff(place, prepend=-np.inf) > LONGEST_BREAK_PX)
            lasts = np.append(firsts, len(place))[1:] - 1
            length = place[lasts] - place[firsts]
            pixels = length * max(abs(np.cos(angle)), abs(np.sin(angle)))
            is_run = (length >= shortest_px) & (lasts - firsts >= LEAST_FILL * pixels)
            yield from near[order[np.column_stack([firsts[is_run], lasts[is_run]])]]


def _crosses_grains(line: np.ndarray, grains: np.ndarray) -> bool:
    x, y = line[1] - line[0]
    aside = ASIDE_PX * np.array([-y, x])
    inner = line[ASIDE_PX:-ASIDE_PX]
    sides = (_values_at(inner + side, grains) for side in (-aside, aside))
    return all(len(np.unique(side)) >= FEWEST_GRAINS for side in sides)


def _values_at(points: np.ndarray, plane: np.ndarray) -> np.ndarray:
    x, y = np.clip(np.rint(points).astype(int), 0, np.subtract(plane.shape[::-1], 1)).T
    return plane[y, x]
