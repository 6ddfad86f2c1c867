"""Where each tile lies: by its overlaps, else by its stage reading, else nowhere."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np

from fusion_core.model.progress import Progress, counting, part, silent
from fusion_core.mosaic.candidates import find_candidates
from fusion_core.mosaic.matching import best_guess, match
from fusion_core.mosaic.network import fit_differences, groups_of, in_largest
from fusion_core.mosaic.readings import fit_readings
from fusion_core.mosaic.sketch import Sketch, reduction
from fusion_core.parallel import all_in_parallel

# Shares of a tile's longer side.
READING_ERROR = 0.08  # a stage's backlash, and a camera that is turned by 3 degrees
_LOOP_ERROR = 0.02  # what the offsets around a loop of tiles may add up to
_WRONG_READING = 0.25
_LEAST_ERROR_PX = 0.3  # of an offset; lenses distort by about so much
_SEARCHES_PER_TILE = 24  # all pairs of 7 x 7 tiles; with more, time still follows their count
_STEP = "Matching the tiles"

Pair = tuple[int, int]


class Link(NamedTuple):
    first: int
    second: int
    offset: np.ndarray  # rows and columns from the first's corner to the second's


class Layout(NamedTuple):
    """The arrays have a row for each tile."""

    corners: np.ndarray  # row and column of its upper left corner; NaN if it has no place
    by_reading: np.ndarray  # whether no chain of overlaps joins it to the main part
    off_reading: np.ndarray  # whether its overlaps put it far from its reading
    misfit_px: np.ndarray  # the most by which one of its seams does not close
    rotation_deg: float | None  # of the stage's axes in the picture, clockwise
    links: list[Link]  # one for each overlap that was matched


class _Chains:
    """Tiles placed by the first link that joins each to another."""

    def __init__(self, count: int, side: int, links: Sequence[Link] = ()) -> None:
        self._groups, self._corners = np.arange(count), np.zeros((count, 2))
        self._tolerance_px = _LOOP_ERROR * side
        for link in links:
            self.join(link)

    def join(self, link: Link) -> bool:
        """False if its tiles were joined already."""
        joining = self._groups == self._groups[link.second]
        if joining[link.first]:
            return False
        self._corners[joining] += self._error(link)
        self._groups[joining] = self._groups[link.first]
        return True

    def bear_out(self, link: Link) -> bool:
        is_joined = self._groups[link.first] == self._groups[link.second]
        return bool(is_joined and np.abs(self._error(link)).max() <= self._tolerance_px)

    @property
    def is_one_group(self) -> bool:
        return bool((self._groups == self._groups[0]).all())

    def _error(self, link: Link) -> np.ndarray:
        return self._corners[link.first] + link.offset - self._corners[link.second]


def find_layout(
    sketches: Sequence[Sketch],
    readings: np.ndarray,
    progress: Progress = silent,
    known: Sequence[Link] = (),
) -> Layout:
    """`readings` has each tile's row and column by the stage, in pixels, or NaN.

    `known` are links that were found before.
    """
    shape = sketches[0].shape
    side, count = max(shape), len(sketches)

    def by_search(first: int, second: int) -> np.ndarray | None:
        guess = best_guess(sketches[first], sketches[second])
        return None if guess is None else match(sketches[first], sketches[second], guess)

    links = _consistent(count, _voted_links(sketches, known, part(progress, 0, 0.7)), side)
    layout, groups = _solved(links, readings, side)
    if np.isnan(layout.corners).any():
        pairs = _pairs_to_search(groups, np.isfinite(layout.corners[:, 0]))
        links = _consistent(count, links + _links(by_search, pairs, part(progress, 0.7, 0.9)), side)
        layout, groups = _solved(links, readings, side)

    # With the tiles roughly in place, narrow and faint overlaps need only a short search.
    expected = {(a, b): offset for a, b, offset in overlapping(layout.corners, shape)}

    def nearby(first: int, second: int) -> np.ndarray | None:
        error = _LOOP_ERROR / 2 if groups[first] == groups[second] else READING_ERROR
        return match(sketches[first], sketches[second], expected[first, second], error * side)

    unlinked = sorted(expected.keys() - {(link.first, link.second) for link in links})
    links += _links(nearby, unlinked, part(progress, 0.9, 1))
    return _solved(_consistent(count, links, side), readings, side)[0]


def overlapping(corners: np.ndarray, shape: Sequence[int]) -> list[Link]:
    """Every two tiles that share pixels."""
    links = []
    for first, corner in enumerate(corners):
        offsets = corners[first + 1 :] - corner
        near = np.flatnonzero((np.abs(offsets) < shape[:2]).all(axis=1))
        links += [Link(first, first + 1 + int(index), offsets[index]) for index in near]
    return links


def _voted_links(
    sketches: Sequence[Sketch], known: Sequence[Link], progress: Progress
) -> list[Link]:
    """Confirming a vote is slow, so those that only repeat what others say are passed over."""
    count, shape = len(sketches), sketches[0].shape
    chains = _Chains(count, max(shape), known)
    if chains.is_one_group:
        return list(known)
    candidates = find_candidates([each.spots for each in sketches], lambda: progress(0, _STEP))
    voted = {(a, b): offset * reduction(shape) for a, b, offset in candidates}

    def confirm(first: int, second: int) -> np.ndarray | None:
        return match(sketches[first], sketches[second], voted[first, second])

    joining = [pair for pair in voted if chains.join(Link(*pair, voted[pair]))]
    links = [*known, *_links(confirm, joining, part(progress, 0.3, 0.9))]
    chains = _Chains(count, max(shape), links)
    untried = sorted(voted.keys() - set(joining))
    others = [pair for pair in untried if not chains.bear_out(Link(*pair, voted[pair]))]
    return links + _links(confirm, others, part(progress, 0.9, 1))


def _links(
    find: Callable[[int, int], np.ndarray | None], pairs: Collection[Pair], progress: Progress
) -> list[Link]:
    count = counting(progress, len(pairs), _STEP)

    def link(pair: Pair) -> Link | None:
        count()
        offset = find(*pair)
        return None if offset is None else Link(*pair, offset)

    return [each for each in all_in_parallel(link, pairs) if each]


def _pairs_to_search(groups: np.ndarray, is_placed: np.ndarray) -> list[Pair]:
    """Those that could join a tile with no place. If too many, the nearest in order."""
    first, second = np.nonzero((groups[:, None] != groups) & ~(is_placed[:, None] & is_placed))
    order = np.argsort(np.abs(second - first), kind="stable")
    order = order[first[order] < second[order]][: _SEARCHES_PER_TILE * len(groups)]
    return list(zip(first[order].tolist(), second[order].tolist(), strict=True))


def _consistent(count: int, links: list[Link], side: int) -> list[Link]:
    """Without the links of any tile that fits in two places, as on a specimen that repeats."""
    chains = _Chains(count, side, links)
    doubtful = {tile for link in links if not chains.bear_out(link) for tile in link[:2]}
    return [link for link in links if doubtful.isdisjoint((link.first, link.second))]


def _solved(links: list[Link], readings: np.ndarray, side: int) -> tuple[Layout, np.ndarray]:
    """The layout, and the groups of tiles that the links join."""
    count = len(readings)
    pairs = np.array([link[:2] for link in links], int).reshape(-1, 2)
    offsets = np.array([link.offset for link in links]).reshape(-1, 2)
    fits = [fit_differences(count, pairs, along, _LEAST_ERROR_PX) for along in offsets.T]
    corners = np.column_stack([fit.values for fit in fits])
    misfit_px = np.zeros(count)
    np.maximum.at(misfit_px, pairs, np.hypot(*(fit.residuals for fit in fits))[:, None])

    groups = groups_of(count, pairs)
    expected, rotation_deg = fit_readings(readings, corners, pairs, side)
    is_main, has_reading = in_largest(groups), np.isfinite(expected[:, 0])
    for group in np.unique(groups):
        members = groups == group
        if has_reading[members].any() and has_reading[is_main].any():
            corners[members] += np.nanmedian((expected - corners)[members], axis=0)
        elif not is_main[members].any():
            corners[members] = np.nan
    by_reading = np.isfinite(corners[:, 0]) & ~(is_main & (is_main.sum() > 1))
    off_reading = np.hypot(*(corners - expected).T) > _WRONG_READING * side
    corners -= np.nanmin(corners, axis=0)
    return Layout(corners, by_reading, off_reading, misfit_px, rotation_deg, links), groups
