"""A stroke of the retouch brush, which paints the picture from one source frame."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import cv2
import numpy as np

from fusion_core.model.region import Region

CODE = "brush"  # of a stroke in `result.json`
MAX_WIDTH_PX = 1000  # a stroke's mask has this margin, so it bounds the memory


@dataclass(frozen=True)
class Retouch:
    frame: int  # its number, counted from 1 with the frames that were left out
    points: tuple[tuple[int, int], ...]  # the path, as (row, column) of the result
    width_px: float
    softness: float  # the share of the radius over which the paint fades out

    def __post_init__(self) -> None:
        if not (self.points and 1 <= self.width_px <= MAX_WIDTH_PX and 0 <= self.softness <= 1):
            raise ValueError(
                f"a stroke needs a point, a width from 1 to {MAX_WIDTH_PX} px "
                "and a softness from 0 to 1"
            )

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Retouch:
        if record["code"] != CODE:
            raise ValueError(f"there is no retouch '{record['code']}'")
        values = record["values"]
        points = tuple((int(row), int(column)) for row, column in values["points"])
        return cls(int(values["frame"]), points, values["width_px"], values["softness"])

    def along(self, points: Sequence[tuple[float, float]]) -> Retouch:
        """The same brush on another path."""
        return replace(self, points=tuple((round(row), round(column)) for row, column in points))

    def record(self) -> dict[str, Any]:
        return {"code": CODE, "values": asdict(self)}

    def box_in(self, region: Region) -> Region | None:
        """The part of `region` that the stroke can reach."""
        rows, columns = zip(*self.points, strict=True)
        reach = math.ceil(self.width_px / 2)
        box = Region(
            max(min(rows) - reach, region.top),
            max(min(columns) - reach, region.left),
            min(max(rows) + reach + 1, region.bottom),
            min(max(columns) + reach + 1, region.right),
        )
        return box if min(box.shape) > 0 else None

    def opacity(self, region: Region, level: int = 0) -> np.ndarray:
        """From 0 to 1, for the pixels that a `Raster` gives for this region and level."""
        radius = self.width_px / 2 / 2**level
        pixels, margin = region.at_level(level), math.ceil(radius) + 1
        # The path may run just outside the region, and still paint into it.
        off_path = np.ones(np.add(pixels.shape, 2 * margin), np.uint8)
        path = np.array(self.points) // 2**level - (pixels.top - margin, pixels.left - margin)
        path = np.vstack([path[:1], path])  # so that one point is a line too
        cv2.polylines(off_path, [path[:, ::-1].astype(np.int32)], isClosed=False, color=0)
        distance = cv2.distanceTransform(off_path, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        inward = radius + 0.5 - distance[margin:-margin, margin:-margin]
        ramp = (inward / max(self.softness * radius, 1)).clip(0, 1)  # a hard edge takes a pixel
        return ramp * ramp * (3 - 2 * ramp)  # with no corner at either end


def frames_of(retouches: Sequence[Retouch]) -> list[int]:
    return sorted({retouch.frame for retouch in retouches})
