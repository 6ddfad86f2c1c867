"""A straight line and a circle through a profile's points, by least squares."""

from typing import NamedTuple

import numpy as np

MIN_COSINE = 0.2  # of a circle's slope: a residual along Z means little where it is steeper


class Curve(NamedTuple):
    value: float  # a line's slope, or a circle's curvature: positive for a hollow
    weights: np.ndarray  # how much the value changes with each height
    residuals: np.ndarray  # of the heights
    terms: int  # how many coefficients were fitted


def fit_line(x: np.ndarray, z: np.ndarray) -> Curve:
    x, z = x - x.mean(), z - z.mean()
    weights = x / (x @ x)
    slope = float(weights @ z)
    return Curve(slope, weights, z - slope * x, terms=2)


def fit_circle(x: np.ndarray, z: np.ndarray) -> Curve:
    """Fits z = a + b x + c (x² + z²), which is linear, and also holds for a straight line."""
    x, z = x - x.mean(), z - z.mean()
    design = np.column_stack([np.ones_like(x), x, x**2 + z**2])
    solver = np.linalg.pinv(design)
    a, b, c = solver @ z
    root = np.sqrt(1 + b**2 - 4 * a * c)  # a and c have opposite signs, since z has a mean of 0
    by_coefficient = np.array([4 * c**2, -2 * b * c, 2 * root**2 + 4 * a * c]) / root**3
    by_height = 1 - 2 * c * z  # of the equation's error; 0 where the circle is vertical
    residuals = (z - design @ (a, b, c)) / np.maximum(by_height, MIN_COSINE * root)
    return Curve(float(2 * c / root), by_coefficient @ solver * by_height, residuals, terms=3)
