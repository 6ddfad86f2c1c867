"""Which tiles may overlap, found without trying every pair.

Patches that look alike get the same hash, so sorting brings them together. Each such pair of spots
votes for an offset between its two tiles, and only a real overlap collects several votes.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fusion_core.model.progress import CancelCheck, never_cancel
from fusion_core.mosaic.sketch import PATCH_LENGTH, Spots
from fusion_core.parallel import in_parallel

_HASHES = 16  # a true pair of spots shares about one hash in eight
_SPARE_BITS = 3  # more hash values than spots, so that few meet by chance
_COMPONENTS = 18  # of a patch's 25; the rest are mostly noise
_SAMPLE = 20_000  # patches, from which those are found
_CHUNK = 100_000  # patches hashed at once
_MIN_LIKENESS = 0.8  # the correlation of two patches
_BIN_PX = 4  # spots shift by a pixel from one tile to the next
_MIN_VOTES = 3
_MOST_PER_TILE = 12  # its eight neighbours, and a few mistakes


class Candidate(NamedTuple):
    first: int
    second: int
    offset: np.ndarray  # rows and columns of detail, from the first's corner to the second's


def find_candidates(spots: Sequence[Spots], check: CancelCheck = never_cancel) -> list[Candidate]:
    """At most one for a pair of tiles, those with most votes first."""
    tiles = np.repeat(np.arange(len(spots)), [len(each.places) for each in spots])
    if len(tiles) < _COMPONENTS:
        return []
    places = np.concatenate([each.places for each in spots])
    first, second = _alike(np.concatenate([each.patches for each in spots]), tiles, check)
    offsets = places[first].astype(int) - places[second]
    moved = np.abs(offsets).max(axis=1) > 1  # dust on the camera is at one place in every tile
    first, second, offsets = first[moved], second[moved], offsets[moved]

    found: dict[tuple[int, int], Candidate] = {}
    per_tile: Counter[int] = Counter()
    for votes in _ballots(tiles[first] * len(spots) + tiles[second], offsets):
        pair = int(tiles[first[votes[0]]]), int(tiles[second[votes[0]]])
        if pair not in found and min(per_tile[tile] for tile in pair) < _MOST_PER_TILE:
            found[pair] = Candidate(*pair, np.median(offsets[votes], axis=0))
            per_tile.update(pair)
    return list(found.values())


def _alike(patches: np.ndarray, tiles: np.ndarray, check: CancelCheck) -> tuple[np.ndarray, ...]:
    """The numbers of spots in different tiles that look alike, the lower one first."""
    count = len(patches)
    sample = patches[:: count // _SAMPLE + 1].astype(np.float32)
    variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))
    whitening = (axes / np.sqrt(np.abs(variances) + 1))[:, -_COMPONENTS:]
    bits = math.ceil(math.log2(count)) + _SPARE_BITS

    def pairs_by_hash(seed: int) -> np.ndarray:
        check()
        directions = np.random.default_rng(seed).normal(size=(_COMPONENTS, bits))
        planes = (whitening @ directions).astype(np.float32)
        chunks = np.array_split(patches, count // _CHUNK + 1)
        hashes = np.concatenate([_hashes(chunk, planes) for chunk in chunks])
        hashes, order = np.divmod(np.sort(hashes * count + np.arange(count)), count)
        same = np.pad(hashes[1:] == hashes[:-1], 1)
        # Exactly two: a patch that is found more often is part of a pattern.
        at = np.flatnonzero(same[1:-1] & ~same[:-2] & ~same[2:])
        first, second = order[at], order[at + 1]
        likeness = np.einsum("ij,ij->i", patches[first], patches[second], dtype=np.int32)
        good = (tiles[first] != tiles[second]) & (likeness > _MIN_LIKENESS * PATCH_LENGTH**2)
        return first[good] * count + second[good]

    pairs = np.sort(np.concatenate(list(in_parallel(pairs_by_hash, range(_HASHES)))))
    return np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], count)


def _hashes(patches: np.ndarray, planes: np.ndarray) -> np.ndarray:
    """One bit for each plane: on which side of it the patch lies."""
    sides = np.zeros((len(patches), 32), bool)
    sides[:, : planes.shape[1]] = patches.astype(np.float32) @ planes > 0
    return np.packbits(sides, bitorder="little").view("<u4").astype(np.int64)


def _ballots(pairs: np.ndarray, offsets: np.ndarray) -> list[np.ndarray]:
    """The numbers of the votes for each offset of each pair of tiles, the most first."""
    ballots = []
    for shift in (0, _BIN_PX // 2):  # so that the edge of a bin splits no offset's votes
        rows, columns = ((offsets + shift) // _BIN_PX).T
        keys = (pairs << 32) + (rows << 16) + columns
        order = np.argsort(keys)
        _, starts, counts = np.unique(keys[order], return_index=True, return_counts=True)
        enough = counts >= _MIN_VOTES
        ballots += [order[s : s + n] for s, n in zip(starts[enough], counts[enough], strict=True)]
    return sorted(ballots, key=len, reverse=True)
