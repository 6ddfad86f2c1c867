"""Places on a picture."""

import numpy as np

Point = tuple[float, float]  # (row, column), where (0, 0) is the middle of the first pixel
Line = tuple[Point, Point]


def band_corners(line: Line, width_px: float) -> np.ndarray:
    """The four corners of a band that has `line` along its middle."""
    start, end = np.array(line, float)
    aside = across(line) * width_px / 2
    return np.array([start - aside, end - aside, end + aside, start + aside])


def across(line: Line) -> np.ndarray:
    """A step of one pixel, square to the line."""
    down, right = np.subtract(line[1], line[0])
    angle = np.arctan2(down, right)
    return np.array([np.cos(angle), -np.sin(angle)])


def distance_to(line: Line, point: Point) -> float:
    """From the nearest point between the line's ends."""
    along, offset = np.subtract(line[1], line[0]), np.subtract(point, line[0])
    share = np.clip(offset @ along / (along @ along or 1), 0, 1)
    return float(np.linalg.norm(offset - share * along))
