"""A thin plate laid through the cells' heights, to even out their noise.

The plate p minimises  Σ w (p - z)² + Σ s (p_xx² + p_yy²),  for heights z with weights w. The
stiffness s is 1 over the mean square curvature nearby, found by turns with p, so the plate is
stiff where the surface proves smooth and limp where it bends: iteratively reweighted least squares.
Heights are in focus widths.
"""

from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.imaging.smoothing import blur, extended

_LEAST_CURVATURE = 0.016  # which bounds the stiffness, and so the window on a plane
_CURVATURE_SIGMA = 2  # nodes; a narrower window would follow the noise
_ROUNDS, _MOST_STEPS = 4, 25  # more of either changed no rendered scene's error by a tenth
_SETTLED = 1e-3  # what a step may still gain, in variances a node
_MARGIN_CELLS = 6  # without weight; halving and doubling would bend a slope at the border
_SECOND_DIFFERENCE = np.array([[1, -2, 1]], np.float32)
_BENDING_DIAGONAL = 12  # of the operator: 1 + 4 + 1, along each of two axes


class Plate(NamedTuple):
    """Maps of cells."""

    height: np.ndarray
    curvature: np.ndarray  # its RMS nearby, for a cell


def fit_plate(heights: np.ndarray, weight: np.ndarray) -> Plate:
    """The plate has a node at every other cell; finer detail is added afterwards."""

    inner = np.s_[_MARGIN_CELLS:-_MARGIN_CELLS, _MARGIN_CELLS:-_MARGIN_CELLS]
    heights, weight = extended(heights, _MARGIN_CELLS), np.pad(weight, _MARGIN_CELLS)

    def to_cells(nodes: np.ndarray) -> np.ndarray:
        return cv2.pyrUp(nodes, dstsize=heights.shape[::-1])

    # A plain weighted mean would slide along a slope, so only what the smooth copy misses is one.
    smooth = cv2.pyrDown(heights)
    smooth += cv2.pyrDown(heights - to_cells(smooth))
    mean_weight = cv2.pyrDown(weight) + np.float32(1e-6)
    target = smooth + cv2.pyrDown(weight * (heights - to_cells(smooth))) / mean_weight
    data_weight = 4 * mean_weight
    plate = target
    for _ in range(_ROUNDS):
        stiffness = 1 / (_mean_square_curvature(plate) + np.float32(_LEAST_CURVATURE**2))
        plate = _solve_pcg(plate, target, data_weight, stiffness)
    curvature = np.sqrt(_mean_square_curvature(plate)) / 4  # a node is two cells wide
    return Plate(to_cells(plate)[inner], to_cells(curvature)[inner])


def _mean_square_curvature(plate: np.ndarray) -> np.ndarray:
    across, down = _curvatures(plate)
    return blur(np.square(across + down), _CURVATURE_SIGMA)


def _curvatures(plate: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    across = cv2.filter2D(plate, -1, _SECOND_DIFFERENCE)
    down = cv2.filter2D(plate, -1, _SECOND_DIFFERENCE.T)
    across[:, 0] = across[:, -1] = down[0] = down[-1] = 0  # the plate's edges are free
    return across, down


def _solve_pcg(
    plate: np.ndarray, target: np.ndarray, data_weight: np.ndarray, stiffness: np.ndarray
) -> np.ndarray:
    """Conjugate gradients with a Jacobi preconditioner. SciPy's would double the start-up time."""

    def apply_operator(shape: np.ndarray) -> np.ndarray:
        total = data_weight * shape
        kernels = _SECOND_DIFFERENCE, _SECOND_DIFFERENCE.T
        for curvature, kernel in zip(_curvatures(shape), kernels, strict=True):
            curvature *= stiffness
            total += cv2.filter2D(curvature, -1, kernel, borderType=cv2.BORDER_CONSTANT)
        return total

    inverse_diagonal = 1 / (data_weight + _BENDING_DIAGONAL * stiffness)
    residual = data_weight * target - apply_operator(plate)
    direction, last_rho = np.zeros_like(plate), np.inf
    for _ in range(_MOST_STEPS):
        preconditioned = inverse_diagonal * residual
        rho = float(np.vdot(residual, preconditioned))
        if rho < _SETTLED * plate.size:
            break
        direction = cv2.scaleAdd(direction, rho / last_rho, preconditioned)
        a_direction = apply_operator(direction)
        alpha = rho / float(np.vdot(direction, a_direction))
        plate = cv2.scaleAdd(direction, alpha, plate)
        residual = cv2.scaleAdd(a_direction, -alpha, residual)
        last_rho = rho
    return plate
