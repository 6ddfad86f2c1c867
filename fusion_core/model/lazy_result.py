"""A result whose maps stay on disk, as a mosaic's and its tiles' must."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from fusion_core.errors import InputError
from fusion_core.model.raster import Pyramid, Raster
from fusion_core.model.result import Result

LARGE_PIXELS = 10_000_000  # finding pits in so many at once takes about 0.6 GB
MAX_WHOLE_PIXELS = 50_000_000  # of one map; 5 x 5 of the station's fields


class _OnDemand:
    """A field that may hold a `Raster`, which is read whole when the field is first used."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, result: Result, value: object) -> None:
        vars(result)[self._name] = value

    def __get__(self, result: Result | None, owner: type) -> Any:
        if result is None:
            return self
        value = vars(result)[self._name]
        if isinstance(value, Raster):
            rows, columns = value.shape
            if rows * columns > MAX_WHOLE_PIXELS:
                raise InputError(
                    f"This needs the whole mosaic in memory, and {columns} x {rows} pixels is over "
                    f"the limit of {MAX_WHOLE_PIXELS // 10**6} megapixels; stitch fewer tiles."
                )
            value = vars(result)[self._name] = value.read()
        return value


class LazyResult(Result):
    """Give it rasters for arrays. `raster(name)` reads a part, and a field such as `height` all."""

    image: Any = _OnDemand()
    height: Any = _OnDemand()
    confidence: Any = _OnDemand()
    beyond: Any = _OnDemand()
    uncertainty: Any = _OnDemand()
    raw_height: Any = _OnDemand()
    gap: Any = _OnDemand()

    @property
    def is_large(self) -> bool:
        return bool(self.mosaic) and math.prod(self.shape) > LARGE_PIXELS

    def __repr__(self) -> str:
        return f"LazyResult(sample={self.sample!r}, shape={self.shape})"  # which reads no map

    @cached_property
    def _rasters(self) -> dict[str, Raster]:
        maps = {name: v for name, v in vars(self).items() if isinstance(v, np.ndarray | Raster)}
        return {name: v if isinstance(v, Raster) else Pyramid(v) for name, v in maps.items()}
