"""Places on a picture."""

Point = tuple[float, float]  # (row, column), where (0, 0) is the middle of the first pixel
Line = tuple[Point, Point]
