"""The pits of a mosaic that is too large to hold.

One level holds for all of it. Pits are found at full resolution, in blocks that overlap. A pit that
a block's edge cuts is measured again in a window of its own, and one that two blocks find counts
once.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.analysis.pits.corrections import ADD, MERGE, SPLIT, merge
from fusion_core.analysis.pits.dark_spots import DarkSpot, blind_middles, in_order, inner_part
from fusion_core.analysis.pits.hollows import Pit, numbered
from fusion_core.analysis.pits.outlines import Outline
from fusion_core.analysis.pits.pitting import Pitting, criteria_for, detect_below, outlined
from fusion_core.analysis.strokes import Stroke
from fusion_core.analysis.topography.filtering import FilteredHeights
from fusion_core.analysis.topography.large import filtered, levelled
from fusion_core.analysis.topography.levelling import check_within_scan, find_form
from fusion_core.model.parameters import Settings
from fusion_core.model.progress import Progress, silent
from fusion_core.model.region import Region
from fusion_core.model.result import Gap, Result
from fusion_core.model.units import Units

BLOCK_PX, OVERLAP_PX = 1792, 128  # with its overlap on each side, a block takes 0.3 GB
CLEAR_PX = 48  # a pit this far from a window's edge is whole: its rules reach about 40 pixels
MAX_WINDOW_PIXELS = 8_000_000  # takes 0.5 GB, and holds a pit of 2,500 pixels across
BLIND_CELL_PX = 16  # unmeasured patches that are closer together may count as one

type Strokes = tuple[tuple[Stroke, ...], tuple[Stroke, ...]]  # to add, and to split


class _Seen(NamedTuple):
    """What one window shows of the `core` that it was opened for, in the mosaic's pixels."""

    pits: list[Pit]
    spots: list[DarkSpot]
    blind_cells: np.ndarray  # rows and columns, in squares of BLIND_CELL_PX
    specimen_px: int


@dataclass(eq=False)
class _Found:
    """One pit. If no window holds all of it, its deepest piece stands for it."""

    pit: Pit
    is_whole: bool
    pieces: list[Outline]

    def meets(self, pit: Pit) -> bool:
        return any(piece.meets(pit.outline) for piece in self.pieces)


class Blocks:
    """It keeps what each window showed, so that a stroke redoes only those that it reaches."""

    def __init__(self, result: Result, settings: Settings, progress: Progress) -> None:
        """It reads the settings of DETECTION. It and `pitting` raise `NoFlatSurface`."""
        self._result, self._settings = result, settings
        self._form = find_form(result, None, settings, progress)
        self._criteria = criteria_for(self._form, result, settings)
        self._pixel = Units.of(result.calibration).pixel
        self._height = levelled(filtered(result.raster("height")), self._form.level_at)
        self._seen: dict[tuple[Region, Region, Strokes], _Seen] = {}

    def pitting(self, settings: Settings, progress: Progress) -> Pitting:
        """With the user's corrections in `settings`."""
        shape, strokes = self._result.shape, (settings[ADD.name], settings[SPLIT.name])
        if self._settings["level"] == "none":  # so that a refusal to level comes at once
            area = math.prod(shape) * self._pixel**2
            return Pitting(self._form, self._criteria, self._height, area, blind_spots=0)
        found: list[_Found] = []
        spots: list[DarkSpot] = []
        blind = np.zeros([math.ceil(size / BLIND_CELL_PX) for size in shape], np.uint8)
        specimen_px = 0
        blocks = Region.whole(shape).even_tiles(BLOCK_PX)
        for done, block in enumerate(blocks):
            progress(done / len(blocks), "Finding pits")
            window = block.grown(OVERLAP_PX, shape)
            seen = self._look(window, block, strokes)
            near = [each for each in found if any(p.region.meets(window) for p in each.pieces)]
            for pit in seen.pits:
                if not any(each.is_whole and each.meets(pit) for each in near):
                    for new in self._followed(pit, window, strokes):
                        _enter(new, found, near)
            known = [spot.outline for spot in spots if spot.outline.region.meets(window)]
            spots += [spot for spot in seen.spots if not any(map(spot.outline.meets, known))]
            blind[tuple(seen.blind_cells)] = 1
            specimen_px += seen.specimen_px
        pits = [each.pit for each in found]
        merged, idle = merge(pits, settings[MERGE.name])
        return Pitting(
            self._form,
            self._criteria,
            self._height,
            max(specimen_px, 1) * self._pixel**2,
            cv2.connectedComponents(blind)[0] - 1,
            numbered(merged),
            tuple(in_order(spots)),
            (*_idle(pits, settings), *idle),
            oversized=sum(not each.is_whole for each in found),
        )

    def _followed(self, pit: Pit, window: Region, strokes: Strokes) -> Iterator[_Found]:
        """In wider and wider windows, until one holds it all. It may then prove to be no pit."""
        shape, box = self._result.shape, pit.outline.region
        is_whole = window.contains(box.grown(CLEAR_PX, shape))
        margins = max(OVERLAP_PX, min(box.shape) // 2), OVERLAP_PX
        wider = [box.grown(margin, shape) for margin in margins]
        wider = [each for each in wider if math.prod(each.shape) <= MAX_WINDOW_PIXELS]
        if is_whole or not wider:
            yield _Found(pit if is_whole else _as_bound(pit), is_whole, [pit.outline])
            return
        for each in self._look(wider[0], box, strokes).pits:
            if each.outline.meets(pit.outline):
                yield from self._followed(each, wider[0], strokes)

    def _look(self, window: Region, core: Region, strokes: Strokes) -> _Seen:
        added, cuts = (tuple(each for each in kind if _reaches(each, window)) for kind in strokes)
        key = window, core, (added, cuts)
        if key not in self._seen:
            self._seen[key] = self._measured(*key)
        return self._seen[key]

    def _measured(self, window: Region, core: Region, strokes: Strokes) -> _Seen:
        part, corner = self._result.part(window), window[:2]
        heights = FilteredHeights.of(part)
        form = self._form.within(window, heights.height)
        check_within_scan(form, part, heights)
        detection = detect_below(form, part, heights, self._settings, silent)
        added, cuts = ([each.counted_from(corner) for each in kind] for kind in strokes)
        found = outlined(detection, added, cuts)
        pits = [
            replace(
                pit,
                outline=pit.outline.shifted(*corner),
                deepest=(pit.deepest[0] + window.top, pit.deepest[1] + window.left),
            )
            for pit in found.pits
        ]
        spots = [replace(spot, outline=spot.outline.shifted(*corner)) for spot in found.spots]
        outside = 0
        if part.gap is not None:
            outside = int(np.sum(part.gap[core.within(window).slices] == Gap.NOT_SPECIMEN))
        return _Seen(
            [pit for pit in pits if pit.outline.region.meets(core)],
            [spot for spot in spots if spot.outline.region.meets(core)],
            self._blind_cells(found.blind, window),
            math.prod(core.shape) - int(outside),
        )

    def _blind_cells(self, blind: np.ndarray, window: Region) -> np.ndarray:
        inner = inner_part(self._result.shape)
        if not (inner.meets(window) and blind.any()):
            return np.zeros((2, 0), np.int16)
        box = inner.shared_with(window)
        least_px = self._criteria.min_diameter / self._pixel
        rows, columns = np.nonzero(blind_middles(blind[box.within(window).slices], least_px))
        cells = np.zeros([size // BLIND_CELL_PX + 1 for size in box[2:]], bool)
        cells[(rows + box.top) // BLIND_CELL_PX, (columns + box.left) // BLIND_CELL_PX] = True
        return np.array(np.nonzero(cells), np.int16)


def _enter(new: _Found, found: list[_Found], near: list[_Found]) -> None:
    """Add it to both lists. It takes the place of the pieces of it that are there."""
    same = [each for each in near if each.meets(new.pit)]
    if any(each.is_whole for each in same):
        return
    if not new.is_whole:
        deepest = max((each.pit for each in (new, *same)), key=lambda pit: pit.depth)
        new = _Found(deepest, False, [piece for each in (new, *same) for piece in each.pieces])
    for listed in (found, near):
        for each in same:
            listed.remove(each)
        listed.append(new)


def _as_bound(pit: Pit) -> Pit:
    """A pit that comes close to its window's edge may go on beyond it."""
    if "border" in pit.flags:
        return pit
    volume = pit.volume if pit.flags else max(pit.volume - pit.volume_half_width, 0)
    return replace(pit, depth=pit.least_depth, volume=volume, flags=("border", *pit.flags))


def _reaches(stroke: Stroke, window: Region) -> bool:
    first, last = np.min(stroke.points, axis=0), np.max(stroke.points, axis=0)
    return window.meets(Region(*(first - stroke.width_px), *(last + stroke.width_px)))


def _idle(pits: Sequence[Pit], settings: Settings) -> Iterator[str]:
    """The setting of each stroke to add or to split that has left no mark on a pit."""
    for parameter, mark in ((ADD, "added"), (SPLIT, "split")):
        marked = [pit.outline for pit in pits if mark in pit.marks]
        for stroke in settings[parameter.name]:
            if not any(outline.lies_under(stroke, parameter.tool) for outline in marked):
                yield parameter.name
