"""Number the phases of several fields alike, so that they can be pooled.

A field without pores has one phase fewer than the others. Its phases are told by their grey levels,
and it counts with none of the missing one.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fusion_core.analysis.findings import Figure
from fusion_core.analysis.phases.figures import LEVEL, SHARE, parts_of_name
from fusion_core.analysis.pooling import number_of

MAX_SHIFT = 0.3  # of the way to the next phase's level; further off, the exposure was changed
COUNTED = (SHARE, "particles", "per_mm2")  # are 0 for a phase that is missing


def matched(fields: Sequence[Sequence[Figure]]) -> list[Sequence[Figure]]:
    """A field that lacks a phase gets the names of those that have all, if its levels fit."""
    levels = [_by_phase(figures, LEVEL) for figures in fields]
    count = max((len(_by_phase(figures, SHARE)) for figures in fields), default=0)
    full = [number for number, each in enumerate(levels) if len(each) == count > 0]
    if not full:
        return list(fields)
    usual = np.median([list(levels[number].values()) for number in full], axis=0)
    model = {each.name: each for number in full for each in fields[number]}
    return [
        figures if len(own) in (0, count) else _matched(figures, usual, list(model.values()))
        for figures, own in zip(fields, levels, strict=True)
    ]


def _matched(figures: Sequence[Figure], usual: np.ndarray, model: list[Figure]) -> Sequence[Figure]:
    levels, shares = _by_phase(figures, LEVEL), _by_phase(figures, SHARE)
    if any(share and phase not in levels for phase, share in shares.items()):
        return figures  # a phase that was painted by hand has no level
    places = min(
        itertools.combinations(range(len(usual)), len(levels)),
        key=lambda places: math.dist(usual[list(places)], levels.values()),
    )
    moved = dict(zip(levels, places, strict=True))
    matrix = max(levels, key=shares.__getitem__)
    gap = np.abs(np.delete(usual, moved[matrix]) - usual[moved[matrix]]).min()
    if abs(levels[matrix] - usual[moved[matrix]]) > MAX_SHIFT * gap:
        return figures
    return list(_renamed(figures, moved, matrix, model))


def _renamed(
    figures: Sequence[Figure], moved: dict[int, int], matrix: int, model: list[Figure]
) -> Iterator[Figure]:
    own = {parts_of_name(each.name) or each.name: each for each in figures}
    origins = {place: phase for phase, place in moved.items()}
    for wanted in model:
        key = parts_of_name(wanted.name)
        if key and key[0] not in origins:
            if key[1] in COUNTED:  # what may hide in the matrix is the doubt of its share
                doubt = own[matrix, SHARE].uncertainty if key[1] == SHARE else None
                yield replace(wanted, value=0.0, uncertainty=doubt)
        elif found := own.get((origins[key[0]], key[1]) if key else wanted.name):
            yield replace(found, name=wanted.name, title=wanted.title, group=wanted.group)


def _by_phase(figures: Sequence[Figure], ending: str) -> dict[int, float]:
    named = ((parts_of_name(each.name), number_of(each)) for each in figures)
    return {key[0]: value for key, value in named if key and key[1] == ending and value is not None}
