"""Uneven light, found without knowing the phases.

Two points of one phase differ only by the shading. So a polynomial is fitted to the differences
within pairs of points, and a pair that differs far more than most gets no weight. Near pairs come
first, since they mostly lie in one phase. A fit to the picture itself would bend to a coarse phase.
"""

from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np
from numpy.polynomial.legendre import legvander

from fusion_core.model.region import Region

DEGREE = 6  # follows a vignette that is off centre, or a lamp's bright spot
STAGES = ((32, 2), (10, 4), (3, 4), (1, DEGREE))  # pairs share one of n x n cells; the degree
ROUNDS = 3  # of reweighting, in each stage
POINTS = 6000
# What is added to the picture before light multiplies it: nothing for a lamp, more for a haze or
# a detector's ramp, and less than -1 for a negative.
OFFSETS = (0.02, 0.5, 5.0, -1.02)
LAMP_FAVOUR = 1.01  # where one phase fills the picture, all offsets fit alike
NEAR_CELLS = 8
WIDTH_QUARTILES = 4  # of the weights, in lower quartiles of the differences: 1 to 3 times the noise
WIDENING = 1.2  # from stage to stage at most, since far pairs may mostly join unlike phases
LEAST_WIDTH = 1 / 255  # for pictures without noise
CLIPPED = 0.99  # an overexposed pixel does not follow the light
LEAST_UNCLIPPED, LEAST_CLIPPED = 0.2, 0.01  # shares of the picture that are worth the while
RIDGE = 1e-5  # keeps the polynomial calm where there is no point

_ORDERS = np.add.outer(np.arange(DEGREE + 1), np.arange(DEGREE + 1)).ravel()


@dataclass(frozen=True, eq=False)
class Shading:
    coefficients: np.ndarray  # of the light's logarithm, as (term, channel)
    offset: float

    @classmethod
    def of(cls, smooth: np.ndarray, usable: np.ndarray) -> Shading:
        """From a picture with little noise, and a mask of its pixels that lie on no edge."""
        unclipped = usable & (reduce(np.maximum, cv2.split(smooth)) < CLIPPED)
        if np.count_nonzero(unclipped) >= LEAST_UNCLIPPED * np.count_nonzero(usable):
            usable = unclipped
        chosen = np.random.default_rng(0).choice(np.flatnonzero(usable), POINTS)
        places = np.array(np.unravel_index(chosen, usable.shape))
        values = smooth[tuple(places)].astype(float)
        shares = (places + 0.5) / np.reshape(usable.shape, (2, 1))
        down, across = (_polynomials(each) for each in shares)
        terms = (down[:, :, None] * across[:, None, :]).reshape(POINTS, -1)
        fits, widths = zip(*(_fitted(values, shares, terms, each) for each in OFFSETS), strict=True)
        lamp, width = fits[0], min(widths)

        def agreement(fit: Shading, cells: int) -> float:
            order = _by_cells(shares, cells)
            return float(_weights(fit.differences(values[order], terms[order]), width).sum())

        # Far pairs tell the offset best, but also reward making two phases alike. Near ones do not.
        least = agreement(lamp, NEAR_CELLS)
        sound = (fit for fit in fits if agreement(fit, NEAR_CELLS) >= least)
        return max(sound, key=lambda fit: agreement(fit, 1) * (LAMP_FAVOUR if fit is lamp else 1))

    def differences(self, values: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """Between each point and the next, once both have the same light."""
        half_ratio = np.exp(np.diff(terms @ self.coefficients, axis=0) / 2)
        light = values + self.offset
        return np.linalg.norm(light[1:] / half_ratio - light[:-1] * half_ratio, axis=1)

    def removed(self, colour: np.ndarray, box: Region, shape: tuple[int, ...]) -> np.ndarray:
        """`colour` shows this box of a picture of this shape."""
        down = _polynomials((np.arange(box.top, box.bottom) + 0.5) / shape[0]).astype(np.float32)
        across = _polynomials((np.arange(box.left, box.right) + 0.5) / shape[1]).astype(np.float32)
        matrices = -self.coefficients.T.reshape(-1, DEGREE + 1, DEGREE + 1).astype(np.float32)
        gain = cv2.merge([cv2.exp(down @ matrix @ across.T) for matrix in matrices])
        even = colour + np.float32(self.offset)
        even *= np.atleast_3d(gain)
        even -= np.float32(self.offset)
        clipped = colour >= CLIPPED
        if np.count_nonzero(clipped) > LEAST_CLIPPED * clipped.size:
            # Where clipping begins, the phase still has its true level, and that is the highest.
            for plane, mask in zip(
                np.moveaxis(even, 2, 0), np.moveaxis(clipped, 2, 0), strict=True
            ):
                if mask.any():
                    plane[mask] = np.maximum(plane[mask], np.quantile(plane[mask], 0.9))
        return even


def _fitted(
    values: np.ndarray, shares: np.ndarray, terms: np.ndarray, offset: float
) -> tuple[Shading, float]:
    """Also the width of the weights, which near pairs tell best."""
    fit, width = Shading(np.zeros((terms.shape[1], values.shape[1])), offset), np.inf
    for cells, degree in STAGES:
        order = _by_cells(shares, cells)
        quartile = float(np.quantile(fit.differences(values[order], terms[order]), 0.25))
        width = min(max(WIDTH_QUARTILES * quartile, LEAST_WIDTH), WIDENING * width)
        fit = _refined(fit, values[order], terms[order], degree, width)
    return fit, width


def _by_cells(shares: np.ndarray, cells: int) -> np.ndarray:
    """An order of the points in which neighbours share one of so many cells along each side."""
    row, column = (shares * cells).astype(int)
    return np.argsort(row * cells + column, kind="stable")


def _refined(
    fit: Shading, values: np.ndarray, terms: np.ndarray, degree: int, width: float
) -> Shading:
    """Each point is paired with the next."""
    used = (_ORDERS > 0) & (degree >= _ORDERS)
    design = np.diff(terms[:, used], axis=0)
    light = np.abs(values + fit.offset)
    ratios = np.diff(np.log(light), axis=0)
    trust = (np.minimum(light[1:], light[:-1]) ** 2).mean(axis=1)  # a dark point's log is noisy
    for _ in range(ROUNDS):
        weights = trust * _weights(fit.differences(values, terms), width)
        weighted = design.T * (weights / weights.sum())
        coefficients = np.zeros_like(fit.coefficients)
        normal = weighted @ design + RIDGE * np.eye(used.sum())
        coefficients[used] = np.linalg.solve(normal, weighted @ ratios)
        fit = Shading(coefficients, fit.offset)
    return fit


def _weights(differences: np.ndarray, width: float) -> np.ndarray:
    return np.exp(-0.5 * (differences / width) ** 2)


def _polynomials(shares: np.ndarray) -> np.ndarray:
    return legvander(2 * shares - 1, DEGREE)
