"""Stage readings as the camera sees them: it is never mounted quite square to the stage."""

import math

import numpy as np

from fusion_core.mosaic.network import scatter

_LEAST_ERROR = 0.002  # of a reading, as a share of a tile's side
_FEW_LINKS = 3  # their scatter says nothing, so `_USUAL_ERROR` stands in
_USUAL_ERROR = 0.01
_SHORTEST_MOVE = 0.1  # of a side; a shorter one shows no direction
_SIGMAS = 3


def fit_readings(
    readings: np.ndarray, corners: np.ndarray, pairs: np.ndarray, side: int
) -> tuple[np.ndarray, float | None]:
    """The readings turned, scaled and perhaps mirrored to fit the matched `pairs` of `corners`.

    Also the turn in degrees, or None if no pair shows it.
    """
    # As complex numbers, a turn and a scale are one factor.
    read, found = readings @ (1j, 1), corners @ (1j, 1)
    first, second = pairs[np.abs(np.diff(read[pairs])[:, 0]) > _SHORTEST_MOVE * side].T
    if not len(first):
        return readings, None
    moves, offsets = read[second] - read[first], found[second] - found[first]
    factor, error = _factor(moves, offsets, side)
    mirrored_factor, mirrored_error = _factor(moves.conj(), offsets, side)
    if _SIGMAS * mirrored_error < error:  # one of the stage's axes runs against the picture's
        read, factor = read.conj(), mirrored_factor
    turned = read * factor
    out_of_square_deg = math.remainder(np.angle(factor, deg=True), 90)
    return np.column_stack([turned.imag, turned.real]), out_of_square_deg


def _factor(moves: np.ndarray, offsets: np.ndarray, side: int) -> tuple[complex, float]:
    """What makes offsets of the moves, and the error that is left."""
    ratios = offsets / moves
    misses = np.abs(offsets - moves * complex(np.median(ratios.real), np.median(ratios.imag)))
    least = side * (_USUAL_ERROR if len(moves) <= _FEW_LINKS else _LEAST_ERROR)
    error = max(scatter(misses), least)
    good = misses <= _SIGMAS * error
    length = np.linalg.norm(moves[good])
    factor = complex(np.vdot(moves[good], offsets[good]) / length**2)
    return (factor if abs(factor - 1) > error / length else 1), error
