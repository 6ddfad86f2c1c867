"""A mosaic's maps, blended from its tiles wherever they are read.

Tiles go to the nearest whole pixel. Interpolating would soften the picture, and smooth the noise
of the heights by an amount that differs from tile to tile.
"""

import threading
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from fusion_core.model.raster import Computed, Raster, halved
from fusion_core.model.region import Region
from fusion_core.model.result import Gap
from fusion_core.mosaic.levels import Levels
from fusion_core.mosaic.lighting import Lighting
from fusion_core.mosaic.tile import Tile

# A tile's weight is its distance from the edge to this power. One tile then gives way to the next
# over a quarter of their overlap: too wide for a seam, and too narrow to double much of an edge.
_WEIGHT_POWER = 4
# The maps that cannot be averaged, each with its value outside the tiles.
_LABELS = {"confidence": np.uint8(0), "beyond": np.int8(0), "gap": np.uint8(Gap.NOT_SPECIMEN)}


class _Piece(NamedTuple):
    """The part of a tile that lies in a region."""

    tile: int
    own: Region  # in the tile
    stride: int  # only every so many of its pixels count
    place: tuple[slice, slice]  # in the region
    weight: np.ndarray

    def read(self, tiles: Sequence[Tile], name: str) -> np.ndarray:
        return tiles[self.tile].read(name, self.own)[:: self.stride, :: self.stride]

    def of(self, correction: np.ndarray) -> np.ndarray:
        return correction[self.own.slices][:: self.stride, :: self.stride]


class Blend:
    def __init__(
        self, tiles: Sequence[Tile], corners: np.ndarray, lighting: Lighting, levels: Levels | None
    ) -> None:
        """`corners` are whole pixels."""
        self._tiles, self._corners, self._lighting, self._levels = tiles, corners, lighting, levels
        self._kind = tiles[0].kind
        self._tile_shape = tiles[0].result.shape
        self._ramps = [_ramp(side) for side in self._tile_shape]
        self._latest = threading.local()
        rows, columns = (corners.max(axis=0) + self._tile_shape).tolist()
        self.shape = rows, columns
        self.names = ["image", "gap"]
        if levels:
            self.names += ["height", "confidence", "beyond"]
            for name in ("uncertainty", "raw_height"):  # a result of format 1 has neither
                if all(tile.result.has_map(name) for tile in tiles):
                    self.names.append(name)

    def raster(self, name: str, quick: bool) -> Raster:
        """If `quick`, a reduced level blends only the pixels that it shows."""
        return Computed(self.shape, partial(self._sampled if quick else self._averaged, name))

    def _averaged(self, name: str, region: Region, level: int) -> np.ndarray:
        covering = region.at_level(level).scaled(2**level).grown(0, self.shape)
        values = self._sampled(name, covering, 0)
        for _ in range(level):
            values = halved(values)
        return values

    def _sampled(self, name: str, region: Region, level: int) -> np.ndarray:
        wanted = region.at_level(level)
        pieces = self._pieces(wanted, 2**level)
        if name == "image":
            return self._picture(wanted, pieces)
        if name not in _LABELS:
            return self._heights(name, wanted, pieces)
        # The labels are chosen together, and kept for the thread's next call.
        if getattr(self._latest, "wanted", None) != (wanted, level):
            self._latest.labels, self._latest.wanted = self._labels(wanted, pieces), (wanted, level)
        return self._latest.labels[name]

    def _pieces(self, region: Region, stride: int) -> Iterator[_Piece]:
        """`region` counts every `stride` pixels as one."""
        edges = self._corners, self._corners + self._tile_shape
        starts, ends = (np.ceil(each / stride).astype(int) for each in edges)
        starts, ends = np.maximum(starts, region[:2]), np.minimum(ends, region[2:])
        for index in np.flatnonzero((starts < ends).all(axis=1)).tolist():
            shared = Region(*starts[index].tolist(), *ends[index].tolist())
            top, left = self._corners[index].tolist()
            own = shared.scaled(stride).shifted(-top, -left).grown(0, self._tile_shape)
            ramps = (
                ramp[span][::stride] for ramp, span in zip(self._ramps, own.slices, strict=True)
            )
            yield _Piece(index, own, stride, shared.within(region).slices, np.outer(*ramps))

    def _picture(self, region: Region, pieces: Iterator[_Piece]) -> np.ndarray:
        mean = _WeightedMean((*region.shape, *self._kind.shape[2:]))
        for piece in pieces:
            values = piece.read(self._tiles, "image") * piece.of(self._lighting.shading)
            mean.add(piece.place, values * self._lighting.gains[piece.tile], piece.weight)
        picture, dtype = mean.result(empty=0), self._kind.dtype
        if dtype.kind != "f":
            picture = np.rint(picture).clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
        return picture.astype(dtype)

    def _heights(self, name: str, region: Region, pieces: Iterator[_Piece]) -> np.ndarray:
        """Uncertainties are averaged: two views of one texture err alike, so nothing is gained."""
        levels, mean = self._levels, _WeightedMean(region.shape)
        assert levels
        for piece in filter(self._is_levelled, pieces):
            values = piece.read(self._tiles, name)
            if name != "uncertainty":
                values = values + piece.of(levels.flattening)
                values += np.float32(levels.offsets[piece.tile])
            mean.add(piece.place, values, piece.weight)
        values = mean.result(empty=np.nan)
        return np.sqrt(values**2 + levels.uncertainty**2) if name == "uncertainty" else values

    def _labels(self, region: Region, pieces: Iterator[_Piece]) -> dict[str, np.ndarray]:
        """They come from one tile: that with a height, and among those the one of most weight."""
        labels = {name: np.full(region.shape, empty) for name, empty in _LABELS.items()}
        best = np.full(region.shape, -np.inf, np.float32)
        for piece in pieces:
            place, gap = piece.place, labels["gap"][piece.place]
            gap[np.isinf(best[place])] = Gap.UNKNOWN
            if not self._is_levelled(piece):
                continue
            has_height = np.isfinite(piece.read(self._tiles, "height"))
            rank = np.where(has_height, piece.weight, -1 / piece.weight)
            leads = rank > best[place]
            np.maximum(best[place], rank, out=best[place])
            for name, values in labels.items():
                if self._tiles[piece.tile].result.has_map(name):
                    np.copyto(values[place], piece.read(self._tiles, name), where=leads)
        return labels

    def _is_levelled(self, piece: _Piece) -> bool:
        return self._levels is not None and not np.isnan(self._levels.offsets[piece.tile])


def _ramp(length: int) -> np.ndarray:
    from_edge = np.minimum(np.arange(length), np.arange(length)[::-1]) + 1
    return ((from_edge / from_edge.max()) ** _WEIGHT_POWER).astype(np.float32)


class _WeightedMean:
    """It leaves out NaN."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._sums, self._weights = np.zeros(shape, np.float32), np.zeros(shape, np.float32)

    def add(self, place: tuple[slice, slice], values: np.ndarray, weight: np.ndarray) -> None:
        weight = weight[..., None] if values.ndim == 3 else weight
        is_known = np.isfinite(values)
        if not is_known.all():
            values, weight = np.where(is_known, values, 0), weight * is_known
        self._sums[place] += values * weight
        self._weights[place] += weight

    def result(self, empty: float) -> np.ndarray:
        means = np.full_like(self._sums, empty)
        return np.divide(self._sums, self._weights, out=means, where=self._weights > 0)
