"""Where the layer's own material ends, in a strip whose rows run out of the layer."""

import cv2
import numpy as np

from fusion_core.analysis.layer.paths import best_within_reach
from fusion_core.analysis.layer.sides import spread_of
from fusion_core.analysis.layer.strips import Strip
from fusion_core.imaging.morphology import closing, opening

_CORE = 0.5, 0.9  # the depths, as shares of the thickness, that give the layer's colour
_DEEPEST = 0.35  # likewise; no gap on the interface reaches further
_STRETCHES = 8  # each has its own colour, which follows shading
_TOLERANCE = 3.0  # standard deviations, within which a colour is the layer's
_LEAST_TOLERANCE = 0.15  # of the contrast, for a layer with hardly any texture
_LINING = 0.15  # pores line an interface if they take so much more of it than of the layer
_MOST_SPECKS = 0.01  # of the layer; if more has the outside's colour, that is the colour of pores
_SPECK = 1.5  # tolerances towards the outside's colour, which noise does not reach
_SPECK_ROWS = 4  # specks of the outside that are under twice this apart make a mixed zone
# What the layer gains by taking in a sample, where one of its own material gains 1.
_PORE = -0.7
_OUTSIDE = -3.0  # so a zone of mixed grains is no part of it
_BLEND = 0.05  # of the two colours, so that a blurred edge ends halfway
# What an outline loses for each row that it climbs, so that it follows no crack into the layer.
_LINED_CLIMB = 1.5
_BARE_CLIMB = 4.0


def outline(strip: Strip, depth: np.ndarray, found: int, beyond: int) -> np.ndarray | None:
    """Its row in each column; None if the layer has about the colour of what lies outside.

    `depth` is 1 on the other interface, and 0 a thickness from it.
    The interface was found in row `found`, and the rows from `beyond` are outside.
    """
    colour = np.atleast_3d(cv2.GaussianBlur(strip.colour, (0, 0), 0.8))
    core = strip.shown & (depth > _CORE[0]) & (depth < _CORE[1])
    if not (core.any() and strip.shown[beyond:].any()):
        return None
    offset = colour - _levels(colour, core)
    step = np.median(offset[beyond:][strip.shown[beyond:]], axis=0)
    contrast, tolerance = np.linalg.norm(step), _TOLERANCE * _spread(offset[core])
    if contrast < tolerance:
        return None
    tolerance = max(tolerance, _LEAST_TOLERANCE * contrast)
    share = offset @ step / contrast**2  # of the way to the outside's colour
    is_outside = share > 0.5
    is_pore = np.linalg.norm(offset - share.clip(0, 1)[..., None] * step, axis=-1) > tolerance
    # The opening drops the blurred seam of a pore, which passes through the layer's colour.
    is_own = opening(np.linalg.norm(offset, axis=-1) < tolerance, 1)
    near = strip.shown & (depth < _CORE[0])
    row_porosity = (is_pore & near).sum(axis=1) / near.sum(axis=1).max()
    if row_porosity.max() < is_pore[core].mean() + _LINING:
        gains, climb = np.select([is_pore, is_outside], [0, -1], 1), _BARE_CLIMB
        gains[found:][~is_own[found:]] = -1  # such as a thin layer of a colour between the two
    else:
        gains = np.select([is_pore | is_outside, is_own], [_PORE, 1], _BLEND)
        climb = _LINED_CLIMB
        if is_outside[core].mean() <= _MOST_SPECKS:
            is_speck = share * contrast > _SPECK * tolerance
            gains[is_own & closing(is_speck, _SPECK_ROWS)] = _PORE
            gains[is_outside & ~is_pore] = _OUTSIDE
        # A pore that only a crack joins to the outside is enclosed, however large it is.
        gains[(gains < 0) & ~_reaching(opening(gains < 1, 1), beyond)] = 0
    return _best_rows(np.where(depth > _DEEPEST, 1, gains)[:beyond] * strip.shown[:beyond], climb)


def _reaching(mask: np.ndarray, row: int) -> np.ndarray:
    """The parts of the mask that reach this row, or lie past it."""
    _, labels = cv2.connectedComponents(mask.view(np.uint8))
    return mask & np.isin(labels, labels[row:])


def _levels(colour: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """The usual colour in each column, between the medians of some stretches. Pores aside."""
    astray = np.linalg.norm(colour - np.median(colour[shown], axis=0), axis=-1)
    usual = shown & (astray <= _TOLERANCE * _spread(colour[shown]))
    usual = usual if usual.any() else shown
    columns = np.flatnonzero(usual.any(axis=0))
    stretches = np.array_split(columns, min(_STRETCHES, len(columns)))
    medians = np.array([np.median(colour[:, at][usual[:, at]], axis=0) for at in stretches])
    middles, every = [at.mean() for at in stretches], np.arange(colour.shape[1])
    return np.transpose([np.interp(every, middles, channel) for channel in medians.T])


def _spread(colours: np.ndarray) -> float:
    return float(np.linalg.norm([spread_of(channel) for channel in colours.T]))


def _best_rows(gains: np.ndarray, climb: float) -> np.ndarray:
    """The row in each column above which the gains add up to the most."""
    totals = np.float32(gains.cumsum(axis=0).T)
    for column in range(1, len(totals)):
        totals[column] += best_within_reach(totals[column - 1], climb)
    rows = np.arange(len(gains))
    path = [totals[-1].argmax()]
    for before in totals[-2::-1]:
        path.append((before - climb * np.abs(rows - path[-1])).argmax())
    return np.array(path[::-1]) + 0.5
