"""Parts of the picture at the working size, at which a boundary is two or three pixels wide."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from fusion_core.analysis.contract import Field
from fusion_core.analysis.section import Section
from fusion_core.imaging.morphology import distance_to, erode
from fusion_core.imaging.pixels import Levels
from fusion_core.imaging.smoothing import blur, local_planes
from fusion_core.model.raster import Pyramid
from fusion_core.model.region import Region

MOST_PIXELS = 1_000_000  # at the working size: some 1000 grains. A larger picture is sampled
SAMPLE_PX = 320  # the side of a sample
SAMPLES = 9
LEAST_SHOWN = 0.25  # of a part
MIDDLE_STEP_PX, DEEP = 8, 0.7  # the middle need only be found roughly
MARGIN_PX = 5  # a filter feels a label's edge this far off
SHADING_PX = 50  # more than a grain, and less than the lamp's unevenness
SHADING_STEP_PX = 6
LEAST_TINT = 0.04  # of the brightness
SIGMA_TINT_PX = 1.5  # takes out the noise of colour
DARKEST = 0.2  # of the mean: in a darker area, dividing by the light would only raise the noise


@dataclass(frozen=True, eq=False)
class Part:
    box: Region  # in the picture
    colour: np.ndarray  # as (row, column, channel), without shading, and about 1 on average
    shown: np.ndarray

    @property
    def zoom(self) -> np.ndarray:
        """The picture's pixels in one of these, down and across."""
        return np.divide(self.box.shape, self.shown.shape)

    @cached_property
    def is_tinted(self) -> bool:
        """Whether the colours scatter off their main axis, as grey ones of any cast do not."""
        if self.colour.shape[2] == 1:
            return False
        colours = blur(self.colour[::2, ::2], SIGMA_TINT_PX)[self.shown[::2, ::2]]
        return bool(np.linalg.eigvalsh(np.cov(colours.T))[1] > LEAST_TINT**2)

    def to_picture(self, points: np.ndarray) -> np.ndarray:
        return (points + 0.5) * self.zoom - 0.5 + self.box[:2]

    def from_picture(self, points: np.ndarray) -> np.ndarray:
        return (points - self.box[:2] + 0.5) / self.zoom - 0.5


class Reader:
    def __init__(self, field: Field) -> None:
        self.whole = Region.whole(field.shape)
        self._raster = field.result.raster() if field.result else Pyramid(field.image)
        self._levels = Levels.of(field.image)
        self._shown = Section.of(field.image).shown  # of a large mosaic, it is reduced

    def middle(self, side_px: int, zoom: float) -> Part | None:
        """A square in the middle of the specimen, or as much of it as the picture has."""
        row, column = self._middle
        box = Region(row, column, row, column).grown(round(side_px * zoom / 2), self.whole.shape)
        return self._read(box, zoom)

    @cached_property
    def _middle(self) -> list[int]:
        """Of the points that lie about the farthest from what is not specimen, the most central."""
        shown = self._shown[::MIDDLE_STEP_PX, ::MIDDLE_STEP_PX]
        depth = distance_to(np.pad(~shown, 1, constant_values=True))[1:-1, 1:-1]
        shares = (np.argwhere(depth >= DEEP * depth.max()) + 0.5) / shown.shape
        central = shares[np.linalg.norm(shares - 0.5, axis=1).argmin()]
        return (central * self.whole.shape).astype(int).tolist()

    def parts(self, zoom: float) -> list[Part]:
        """The whole picture, or samples that are spread over it."""
        boxes = [self.whole]
        if math.prod(self.whole.shape) / zoom**2 > MOST_PIXELS:
            tiles = self.whole.even_tiles(round(SAMPLE_PX * zoom))
            tiles = [tile for tile in tiles if self._shown_in(tile).mean() >= LEAST_SHOWN]
            spread = np.linspace(0, len(tiles) - 1, min(SAMPLES, len(tiles)))
            boxes = [tiles[round(index)] for index in spread]
        return [part for box in boxes if (part := self._read(box, zoom))]

    def _read(self, box: Region, zoom: float) -> Part | None:
        """None if it shows too little of the specimen."""
        size = [max(round(side / zoom), 1) for side in box.shape[::-1]]
        shown = cv2.resize(
            self._shown_in(box).view(np.uint8), size, interpolation=cv2.INTER_NEAREST
        )
        shown = erode(shown.view(bool), MARGIN_PX)
        if shown.mean() < LEAST_SHOWN:
            return None
        level = max(int(math.log2(zoom)) - 1, 0)  # one finer, so that resizing blurs all alike
        unit = np.nan_to_num(self._levels.to_unit(self._raster.read(box, level)))
        way = cv2.INTER_AREA if zoom > 1 else cv2.INTER_CUBIC
        colour = np.atleast_3d(cv2.resize(unit, size, interpolation=way))
        return Part(box, _without_shading(colour, shown), shown)

    def _shown_in(self, box: Region) -> np.ndarray:
        reduction = self.whole.shape[0] / self._shown.shape[0]
        return self._shown[box.at_level(round(math.log2(reduction))).slices]


def mean_of_channels(colour: np.ndarray) -> np.ndarray:
    return np.einsum("...c->...", colour) / colour.shape[-1]


def _light(grey: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """From local planes, which unlike a blur follow a falling light right to the edge."""
    size = [max(side // SHADING_STEP_PX, 2) for side in grey.shape[::-1]]
    weight = shown.astype(np.float32)
    total, weight = (
        cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in (grey * weight, weight)
    )
    planes = local_planes(total / np.maximum(weight, 1e-6), weight, SHADING_PX / SHADING_STEP_PX)
    return cv2.resize(np.nan_to_num(planes.value).astype(np.float32), grey.shape[::-1])


def _without_shading(colour: np.ndarray, shown: np.ndarray) -> np.ndarray:
    grey = mean_of_channels(colour)
    light = _light(grey, shown)
    return colour / np.maximum(light, DARKEST * grey.mean() + 1e-6)[..., None]
