"""A mosaic's maps, blended from its tiles wherever they are read.

Tiles go to the nearest whole pixel. Interpolating would soften the picture, and smooth the noise
of the heights by an amount that differs from tile to tile.
"""

import threading
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fusion_core.model.raster import Raster, halved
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
    place: tuple[slice, slice]  # in the region
    weight: np.ndarray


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

    def raster(self, name: str) -> Raster:
        return _Blended(self, name)

    def maps(self, region: Region) -> dict[str, np.ndarray]:
        """All maps are blended together, and kept for the thread's next call."""
        if getattr(self._latest, "region", None) != region:
            pieces = list(self._pieces(region))
            maps = {"image": self._picture(region, pieces)}
            maps["gap"] = np.full(region.shape, Gap.NOT_SPECIMEN, np.uint8)
            for piece in pieces:
                maps["gap"][piece.place] = Gap.UNKNOWN
            if self._levels:
                maps |= self._heights(region, pieces, self._levels, maps["gap"])
            self._latest.maps, self._latest.region = maps, region
        return self._latest.maps

    def _pieces(self, region: Region) -> Iterator[_Piece]:
        ends = self._corners + self._tile_shape
        touches = ((self._corners < region[2:]) & (ends > region[:2])).all(axis=1)
        for index in np.flatnonzero(touches).tolist():
            whole = Region(*self._corners[index].tolist(), *ends[index].tolist())
            shared = whole.shared_with(region)
            own = shared.within(whole)
            weight = np.outer(self._ramps[0][own.slices[0]], self._ramps[1][own.slices[1]])
            yield _Piece(index, own, shared.within(region).slices, weight)

    def _picture(self, region: Region, pieces: list[_Piece]) -> np.ndarray:
        mean = _WeightedMean((*region.shape, *self._kind.shape[2:]))
        for index, own, place, weight in pieces:
            values = self._tiles[index].read("image", own) * self._lighting.shading[own.slices]
            mean.add(place, values * self._lighting.gains[index], weight)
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
        for index, own, place, weight in pieces:
            if np.isnan(levels.offsets[index]):
                continue
            tile = self._tiles[index]
            lift = levels.flattening[own.slices] + np.float32(levels.offsets[index])
            maps = {name: tile.read(name, own) for name in blended}
            for name, values in maps.items():
                means[name].add(place, values if name == "uncertainty" else values + lift, weight)
            # Labels come from one tile: that with a height, and among those the one of most weight.
            rank = np.where(np.isfinite(maps["height"]), weight, -1 / weight)
            leads = rank > best[place]
            np.maximum(best[place], rank, out=best[place])
            for label, values in labels.items():
                if tile.result.has_map(label):
                    np.copyto(values[place], tile.read(label, own), where=leads)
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


class _Blended(Raster):
    def __init__(self, blend: Blend, name: str) -> None:
        self.shape, self._blend, self._name = blend.shape, blend, name

    def _read(self, region: Region, level: int) -> np.ndarray:
        covering = region.at_level(level).scaled(2**level).grown(0, self.shape)
        values = self._blend.maps(covering)[self._name]
        for _ in range(level):
            values = halved(values)
        return values
