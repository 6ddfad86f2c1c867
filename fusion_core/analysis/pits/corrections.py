"""Pits that the user adds, splits and merges by drawing on the picture."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fusion_core.analysis.parameters import Strokes
from fusion_core.analysis.pits.depth_map import DepthMap
from fusion_core.analysis.pits.floor import FLAGS, Floor, find_floor
from fusion_core.analysis.pits.hollows import Hollow, Pit
from fusion_core.analysis.pits.outlines import Outline, joined
from fusion_core.analysis.pits.volume import Volume
from fusion_core.analysis.strokes import Stroke, Tool, covered
from fusion_core.analysis.topography.filtering import connected_regions
from fusion_core.imaging.morphology import nearest_known
from fusion_core.model.region import Region

ADD = Strokes("add", (), "Draw round a pit that was missed", title="Add", tool=Tool.OUTLINE)
SPLIT = Strokes("split", (), "Draw a line right across a pit", title="Split", tool=Tool.LINE)
MERGE = Strokes("merge", (), "Draw a line through the pits to join", title="Merge", tool=Tool.LINE)
MARKS = {"added": "added by hand", "split": "split by hand", "merged": "merged by hand"}
SLIVER_PX = 6  # a diameter; a line that grazes a ragged rim cuts off smaller pieces


class Corrector:
    """It notes each stroke that changes nothing."""

    def __init__(self, depths: DepthMap) -> None:
        self._depths = depths
        self.idle: list[str] = []  # the settings' names, once for each such stroke

    def add(self, hollows: Sequence[Hollow], strokes: Sequence[Stroke]) -> list[Hollow]:
        """A drawn area is a pit however shallow. It takes in any that it overlaps."""
        found = list(hollows)
        for stroke in strokes:
            mask = covered([stroke], ADD.tool, self._depths.depth.shape)
            if not mask.any():
                self.idle.append(ADD.name)
                continue
            region = Region.around(mask)
            drawn = Outline(region, mask[region.slices].copy(), self._depths.pixel)
            overlapped = [each.outline for each in found if each.outline.overlaps(mask)]
            found = [each for each in found if each.outline not in overlapped]
            found.append(self._measured(joined([drawn, *overlapped]), ("added",)))
        return found

    def split(self, hollows: Sequence[Hollow], strokes: Sequence[Stroke]) -> list[Hollow]:
        """The lines cut together, so that two which meet can part a pit."""
        if not strokes:
            return list(hollows)
        shape = self._depths.depth.shape
        cuts, found, parted = covered(strokes, SPLIT.tool, shape), [], []
        for hollow in hollows:
            pieces = _pieces(hollow.outline, cuts) if hollow.outline.overlaps(cuts) else []
            if len(pieces) < 2:
                found.append(hollow)
                continue
            parted.append(hollow.outline)
            found += [
                self._measured(piece, (*hollow.marks, "split"), hollow.floor) for piece in pieces
            ]
        for stroke in strokes:
            line = covered([stroke], SPLIT.tool, shape)
            if not any(outline.overlaps(line) for outline in parted):
                self.idle.append(SPLIT.name)
        return found

    def _measured(
        self, outline: Outline, marks: tuple[str, ...], whole: Floor | None = None
    ) -> Hollow:
        return Hollow(outline, find_floor(self._depths, outline, whole), marks)


def merge(pits: Sequence[Pit], strokes: Sequence[Stroke]) -> tuple[list[Pit], list[str]]:
    """The pits, and the setting's name once for each stroke that changes nothing."""
    found, idle = list(pits), []
    for stroke in strokes:
        parts = [pit for pit in found if pit.outline.lies_under(stroke, MERGE.tool)]
        if len(parts) < 2:
            idle.append(MERGE.name)
            continue
        found = [pit for pit in found if pit not in parts] + [_merged(parts)]
    return found, idle


def _pieces(outline: Outline, cuts: np.ndarray) -> list[Outline]:
    """The line's own pixels, and slivers, go to the nearest piece, so that no area is lost."""
    labels = np.zeros(outline.mask.shape, np.int32)
    remains = outline.mask & ~cuts[outline.region.slices]
    parts = list(connected_regions(remains, SLIVER_PX))
    if len(parts) < 2:
        return []
    for number, (region, part) in enumerate(parts, 1):
        labels[region.slices][part] = number
    labels = nearest_known(labels, labels > 0) * outline.mask
    pieces = []
    for number in range(1, len(parts) + 1):
        region = Region.around(labels == number)
        placed = region.shifted(*outline.region[:2])
        pieces.append(Outline(placed, labels[region.slices] == number, outline.pixel))
    return pieces


def _merged(parts: Sequence[Pit]) -> Pit:
    """The metal between the parts stays out. If any part may be deeper, so may the whole."""
    flags = tuple(flag for flag in FLAGS if any(flag in part.flags for part in parts))

    def depth(part: Pit) -> float:
        return part.least_depth if flags else part.depth

    def volume(part: Pit) -> float:
        found = Volume(part.volume, part.volume_half_width)
        return found.least().value if flags and not part.flags else found.value

    deepest = max(parts, key=depth)
    earlier = {mark for part in parts for mark in part.marks}
    return replace(
        deepest,
        depth=depth(deepest),
        volume=sum(map(volume, parts)),
        volume_half_width=sum(part.volume_half_width for part in parts),
        flags=flags,
        outline=joined([part.outline for part in parts]),
        marks=tuple(mark for mark in MARKS if mark in earlier or mark == "merged"),
    )
