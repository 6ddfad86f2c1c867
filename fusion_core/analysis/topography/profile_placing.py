"""Where the profile runs until the user places one."""

from collections.abc import Sequence

import numpy as np

from fusion_core.analysis.contract import same_place
from fusion_core.analysis.findings import Findings
from fusion_core.analysis.geometry import Line, Point


def automatic_line(findings: Findings, chosen_row: Point | None, shape: Sequence[int]) -> Line:
    """Through the row at this place, or where the analysis says, or else across the middle."""
    for table in findings.tables:
        for row in table.counted:
            if chosen_row and row.place and row.shape and same_place(row.place, chosen_row):
                return line_through(row.place, row.shape.paths, shape[1])
    middle = shape[0] // 2
    return findings.profile_line or ((middle, 0), (middle, shape[1] - 1))


def line_through(place: Point, outline: Sequence[np.ndarray], columns: int) -> Line:
    """With half the outline's width to spare on each side."""
    spanned = np.vstack(outline)[:, 1]
    spare = np.ptp(spanned) / 2
    left, right = np.clip([spanned.min() - spare, spanned.max() + spare], 0, columns - 1)
    return (place[0], round(left)), (place[0], round(right))
