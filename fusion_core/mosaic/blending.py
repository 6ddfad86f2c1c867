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
        """The other maps than the picture are blended together, and kept for the thread."""
        wanted = region.at_level(level)
        if name == "image":
            return self._picture(wanted, list(self._pieces(wanted, 2**level)))
        if getattr(self._latest, "wanted", None) != (wanted, level):
            pieces = list(self._pieces(wanted, 2**level))
            maps = {"gap": np.full(wanted.shape, Gap.NOT_SPECIMEN, np.uint8)}
            for piece in pieces:
                maps["gap"][piece.place] = Gap.UNKNOWN
            if self._levels:
                maps |= self._heights(wanted, pieces, self._levels, maps["gap"])
            self._latest.maps, self._latest.wanted = maps, (wanted, level)
        return self._latest.maps[name]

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

    def _picture(self, region: Region, pieces: list[_Piece]) -> np.ndarray:
        mean = _WeightedMean((*region.shape, *self._kind.shape[2:]))
        for piece in pieces:
            values = piece.read(self._tiles, "image") * piece.of(self._lighting.shading)
            mean.add(piece.place, values * self._lighting.gains[piece.tile], piece.weight)
        picture, dtype = mean.result(empty=0), self._kind.dtype
        if dtype.kind != "f":
            picture = np.rint(picture).clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
        return picture.astype(dtype)

    def _heights(
        self, region: Region, pieces: list[_Piece], levels: Levels, gap: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Uncertainties are averaged: two views of one texture err alike, so nothing is gained."""
        blended = [name for name in ("height", "raw_height", "uncertainty") if name in self.names]
        means = {name: _WeightedMean(region.shape) for name in blended}
        labels = {
            "confidence": np.zeros_like(gap),
            "beyond": np.zeros_like(gap, np.int8),
            "gap": gap,
        }
        best = np.full(region.shape, -np.inf, np.float32)
        for piece in pieces:
            index, place, weight = piece.tile, piece.place, piece.weight
            if np.isnan(levels.offsets[index]):
                continue
            lift = piece.of(levels.flattening) + np.float32(levels.offsets[index])
            maps = {name: piece.read(self._tiles, name) for name in blended}
            for name, values in maps.items():
                means[name].add(place, values if name == "uncertainty" else values + lift, weight)
            # Labels come from one tile: that with a height, and among those the one of most weight.
            rank = np.where(np.isfinite(maps["height"]), weight, -1 / weight)
            leads = rank > best[place]
            np.maximum(best[place], rank, out=best[place])
            for label, values in labels.items():
                if self._tiles[index].result.has_map(label):
                    np.copyto(values[place], piece.read(self._tiles, label), where=leads)
        maps = {name: mean.result(empty=np.nan) for name, mean in means.items()}
        if "uncertainty" in maps:
            maps["uncertainty"] = np.sqrt(maps["uncertainty"] ** 2 + levels.uncertainty**2)
        return maps | labels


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
