"""Find the defects in a whole field, and name each."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from fusion_core.analysis.contract import Field
from fusion_core.analysis.defects.unusual import CELL_PX, unusual_cells
from fusion_core.analysis.topography.filtering import connected_regions
from fusion_core.features.classifier import UNKNOWN, Classifier, Verdict
from fusion_core.features.descriptors import SMALLEST_PX, describe
from fusion_core.features.library import MAX_CROP_PX, is_sound
from fusion_core.imaging.enclosed import fill_holes
from fusion_core.imaging.morphology import closing
from fusion_core.model.progress import Progress, nth, part, reporting
from fusion_core.model.region import Region
from fusion_core.parallel import in_parallel

PART_CELLS = 700  # a larger field is searched in parts, each with its own usual surface
MARGIN_CELLS = 16  # around a part; three times the widest smoothing
GAP_CELLS, GAP_SHARE = 2, 0.1  # marks within twice this, or that of a crop's side, are one defect
MOST_DEFECTS = 500  # the largest are named; a field with more is a texture, not a list
MOST_CROPS = 9  # that vote on one large defect
FILLING_SHARE = 0.75  # of a crop's side: a defect this large each way is also judged from inside
INSET_PX = 2 * CELL_PX  # an outline lies up to this far outside its defect
SURFACE_CROPS = 24  # sampled to tell whether the surface itself is defective


class Patch(NamedTuple):
    """Connected cells."""

    box: Region  # counted in cells
    mask: np.ndarray


@dataclass(frozen=True, eq=False)
class Defect:
    patch: Patch
    verdict: Verdict
    crop: Region  # the pixels that the verdict is on


class Found(NamedTuple):
    defects: list[Defect]  # the largest first
    shown: np.ndarray  # a mask of the cells that were searched
    is_complete: bool  # or else the smallest were left out
    covers_surface: bool  # whether most of the field is like the library's defects


class Marks(NamedTuple):
    unusual: np.ndarray  # a mask of cells
    shown: np.ndarray  # likewise; False on scale bars and blank margins


def mark(field: Field, threshold: float, progress: Progress) -> Marks:
    """What stands out from the field's usual surface. This needs no library."""
    grid = Region.whole([math.ceil(side / CELL_PX) for side in field.shape])
    unusual, shown = np.zeros((2, *grid.shape), bool)
    tiles = grid.even_tiles(PART_CELLS)
    for done, tile in enumerate(tiles):  # in turn, since each takes about 0.4 GB
        progress(done / len(tiles), "Searching the field")
        box = tile.grown(MARGIN_CELLS, grid.shape)
        marked, searched = unusual_cells(field.pixels_in(in_pixels(box, field.shape)), threshold)
        inner = tile.within(box).slices
        unusual[tile.slices] = marked[inner]
        shown[tile.slices] = searched[inner]
    return Marks(unusual, shown)


def in_pixels(box: Region, shape: Sequence[int]) -> Region:
    return box.scaled(CELL_PX).grown(0, shape)


class Search:
    """Names what is marked, from crops as large as the library's examples."""

    def __init__(self, field: Field, marks: Marks, classifier: Classifier) -> None:
        self._field, self._marks, self._classifier = field, marks, classifier
        self._side_px = min(max(classifier.crop_px, 2 * SMALLEST_PX), MAX_CROP_PX)
        self._side_cells = math.ceil(self._side_px / CELL_PX)

    def run(self, progress: Progress) -> Found:
        gap_cells = max(GAP_CELLS, round(GAP_SHARE * self._side_cells))
        patches = _largest_first(fill_holes(_bridged(self._marks.unusual, gap_cells)))
        named = in_parallel(self._named, patches[:MOST_DEFECTS])
        defects = list(reporting(named, len(patches), part(progress, 0, 0.5), "Naming defects"))
        areas = self._defective_surface(part(progress, 0.5, 1))
        defects = areas + [each for each in defects if self._is_news(each, areas)]
        defects.sort(key=lambda each: -each.patch.mask.sum())
        return Found(defects, self._marks.shown, len(patches) <= MOST_DEFECTS, bool(areas))

    def _is_news(self, defect: Defect, areas: Sequence[Defect]) -> bool:
        """Whether it is neither sound, nor a detail of an area that is listed already."""
        name, box = defect.verdict.name, defect.patch.box
        covered = sum(
            _cells_in(area.patch, box) for area in areas if not self._shows_on(area, name)
        )
        return not is_sound(name) and 2 * covered < math.prod(box.shape)

    def _shows_on(self, area: Defect, name: str) -> bool:
        """Only against the usual surface does another kind of defect stand out."""
        is_usual = 2 * area.patch.mask.sum() > self._marks.shown.sum()
        return is_usual and name not in (area.verdict.name, UNKNOWN)

    def _judged(self, crop: Region) -> Verdict:
        matrix = describe(self._field.pixels_in(crop), self._classifier.settings["features"])
        return self._classifier.judge([matrix])[0]

    def _named(self, patch: Patch) -> Defect:
        """Examples may show a defect with its surroundings, or only its inside: the nearer wins."""
        framings = filter(None, (self._crops_along(patch), self._crops_inside(patch)))
        return min((self._voted(patch, crops) for crops in framings), key=_doubt)

    def _voted(self, patch: Patch, crops: Sequence[Region]) -> Defect:
        """It is unknown unless one name has half of the votes, and more than any other."""
        votes = [Defect(patch, self._judged(crop), crop) for crop in crops]
        counts = Counter(each.verdict.name for each in votes)
        name = max(counts, key=lambda name: (counts[name], name != UNKNOWN))
        best = min((each for each in votes if each.verdict.name == name), key=_doubt)
        rivals = [other for other in counts if other != name and other != UNKNOWN]
        if 2 * counts[name] >= len(votes) and all(counts[each] < counts[name] for each in rivals):
            return best
        verdict = best.verdict._replace(is_named=False, rival=next(iter(rivals), ""))
        return Defect(patch, verdict, best.crop)

    def _crops_inside(self, patch: Patch) -> list[Region]:
        """None for a defect that is small or, like a slanting scratch, leaves its box empty."""
        box = in_pixels(patch.box, self._field.shape)
        least_px = max(FILLING_SHARE * self._side_px, 2 * (SMALLEST_PX + INSET_PX))
        if min(box.shape) < least_px or patch.mask.mean() < 0.5:
            return []
        return _spread(self._tiles(box.grown(-INSET_PX, self._field.shape)), MOST_CROPS)

    def _crops_along(self, patch: Patch) -> list[Region]:
        tiles = Region.whole(patch.mask.shape).even_tiles(self._side_cells)
        tiles.sort(key=lambda tile: -patch.mask[tile.slices].sum())
        fullest = patch.mask[tiles[0].slices].sum()
        tiles = [tile for tile in tiles if 2 * patch.mask[tile.slices].sum() >= fullest]
        pieces = (
            Region.around(patch.mask[tile.slices].copy()).shifted(tile.top, tile.left)
            for tile in _spread(tiles, MOST_CROPS)
        )
        return [self._crop_around(piece.shifted(*patch.box[:2]), patch) for piece in pieces]

    def _crop_around(self, piece: Region, patch: Patch) -> Region:
        """Centred on these cells, unless it takes in less of other defects when moved aside."""
        grid = self._marks.unusual.shape
        starts = []
        for first, last, size in zip(piece[:2], piece[2:], grid, strict=True):
            slack = max((self._side_cells - (last - first)) // 2 - GAP_CELLS, 0)
            centred = (first + last - self._side_cells) // 2
            latest = max(size - self._side_cells, 0)
            starts.append([min(max(centred + move, 0), latest) for move in (0, -slack, slack)])
        side = self._side_cells
        boxes = [Region(top, left, top + side, left + side) for top, left in product(*starts)]

        def foreign(box: Region) -> int:
            cells = (self._marks.unusual[box.slices] | ~self._marks.shown[box.slices]).sum()
            return int(cells) - _cells_in(patch, box)

        return in_pixels(min(boxes, key=foreign), self._field.shape)

    def _tiles(self, box: Region) -> list[Region]:
        """They cover the box, and are as near to a crop's size as that allows."""
        rows, columns = (math.ceil(n / max(round(n / self._side_px), 1)) for n in box.shape)
        return box.even_tiles(rows, columns)

    def _defective_surface(self, progress: Progress) -> list[Defect]:
        """Nothing stands out where all is defective, so then each crop of the field is named.

        Sound surface is much like a crop with a small defect, so a mere name is not enough.
        """
        tiles = self._tiles(Region.whole(self._field.shape))
        tiles = [tile for tile in tiles if self._marks.shown[_in_cells(tile).slices].all()]
        sample = self._judged_all(_spread(tiles, SURFACE_CROPS), nth(progress, 0, 2))
        if 2 * sum(_is_defect(each) and each.is_typical for each in sample) <= len(sample):
            return []
        verdicts = self._judged_all(tiles, nth(progress, 1, 2))
        named = [each for each in zip(verdicts, tiles, strict=True) if _is_defect(each[0])]
        return list(self._joined(sorted(named, key=lambda each: each[0].distance)))

    def _judged_all(self, crops: Sequence[Region], progress: Progress) -> list[Verdict]:
        verdicts = in_parallel(self._judged, crops)
        return list(reporting(verdicts, len(crops), progress, "Naming the surface"))

    def _joined(self, named: Sequence[tuple[Verdict, Region]]) -> Iterator[Defect]:
        """Touching tiles of one name are one defect, with the verdict of the first of them."""
        for name in dict.fromkeys(verdict.name for verdict, _ in named):
            alike = [(verdict, tile) for verdict, tile in named if verdict.name == name]
            cells = np.zeros_like(self._marks.unusual)
            for _, tile in alike:
                cells[_in_cells(tile).slices] = True
            for patch in _largest_first(cells):
                first = next(each for each in alike if _cells_in(patch, _in_cells(each[1])))
                yield Defect(patch, *first)


def _bridged(cells: np.ndarray, gap: int) -> np.ndarray:
    """Padded, or else a mark near the border would be joined to it."""
    return closing(np.pad(cells, gap), gap)[gap:-gap, gap:-gap]


def _largest_first(cells: np.ndarray) -> list[Patch]:
    patches = (Patch(*each) for each in connected_regions(cells))
    return sorted(patches, key=lambda patch: -patch.mask.sum())


def _in_cells(box: Region) -> Region:
    return Region(*(edge // CELL_PX for edge in box))


def _cells_in(patch: Patch, box: Region) -> int:
    if not patch.box.meets(box):
        return 0
    return int(patch.mask[patch.box.shared_with(box).within(patch.box).slices].sum())


def _spread(crops: list[Region], most: int) -> list[Region]:
    """No more than `most` of them, taken evenly."""
    count = min(most, len(crops))
    return [crops[index * len(crops) // count] for index in range(count)]


def _doubt(defect: Defect) -> tuple[bool, float]:
    return not defect.verdict.is_named, defect.verdict.distance


def _is_defect(verdict: Verdict) -> bool:
    return verdict.is_named and not is_sound(verdict.name)
