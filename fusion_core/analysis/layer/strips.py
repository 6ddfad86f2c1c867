"""The picture, straightened along a line. Only what a strip covers is read, at its scale."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from fusion_core.analysis.layer.course import Course, Edge
from fusion_core.analysis.section import Section
from fusion_core.imaging.pixels import Levels
from fusion_core.model.raster import Raster
from fusion_core.model.region import Region

_OVERVIEW_PX = 1500  # along the longer side, at most; labels and margins are found at this size
_COLUMNS_PER_READ = 128


@dataclass(frozen=True, eq=False)
class Micrograph:
    raster: Raster
    levels: Levels
    shown: np.ndarray  # a mask of the specimen, at the overview's size
    round_surround: np.ndarray  # what was left out of it as a field stop

    @classmethod
    def of(cls, raster: Raster) -> Micrograph:
        halvings = math.ceil(math.log2(max(raster.shape) / _OVERVIEW_PX))
        overview = raster.read(level=min(max(halvings, 0), raster.coarsest_level))
        section = Section.of(overview)
        return cls(raster, Levels.of(overview), section.shown, section.stop)

    def shows(self, points: np.ndarray) -> np.ndarray:
        shares = (points + 0.5) / self.raster.shape
        rows, columns = (shares[..., axis] * self.shown.shape[axis] for axis in (0, 1))
        mask = self.shown.view(np.uint8)
        maps = (np.atleast_2d(np.float32(np.floor(each))) for each in (columns, rows))
        return cv2.remap(mask, *maps, cv2.INTER_NEAREST).reshape(rows.shape).view(bool)

    def colours(self, points: np.ndarray, step_px: float) -> np.ndarray:
        """At a grid of points about `step_px` apart, in 0..1, as (row, column, channel)."""
        level = min(max(math.floor(math.log2(step_px)), 0), self.raster.coarsest_level)
        points = points.clip(0, np.subtract(self.raster.shape, 1))
        starts = range(_COLUMNS_PER_READ, points.shape[1], _COLUMNS_PER_READ)
        return np.hstack([self._read(part, level) for part in np.hsplit(points, starts)])

    def _read(self, points: np.ndarray, level: int) -> np.ndarray:
        rows, columns = points[..., 0], points[..., 1]
        box = Region(*map(int, (rows.min(), columns.min(), rows.max() + 1, columns.max() + 1)))
        box = box.grown(2**level, self.raster.shape)
        corner = box.at_level(level)[:2]
        places = np.float32((points + 0.5) / 2**level - 0.5 - corner)
        pixels = np.float32(self.levels.to_unit(self.raster.read(box, level)))
        maps = places[..., 1], places[..., 0]
        return np.atleast_3d(
            cv2.remap(pixels, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        )


@dataclass(frozen=True, eq=False)
class Strip:
    """Its columns go along the course, and its rows across."""

    colour: np.ndarray  # (row, column, channel)
    shown: np.ndarray
    first_row: Edge
    step_px: float  # from row to row

    @classmethod
    def beside(
        cls,
        line: Edge,
        reach: tuple[float, float],
        step_px: float,
        course: Course,
        picture: Micrograph,
    ) -> Strip:
        """Between two distances from `line`. A negative step makes the rows run backwards."""
        across = line.across + np.arange(*reach, step_px)[:, None]
        points = course.points(line.along, across)
        colour = picture.colours(points, abs(step_px))
        return cls(colour, picture.shows(points), Edge(line.along, across[0]), step_px)

    @classmethod
    def whole(cls, course: Course, picture: Micrograph, samples: int) -> Strip:
        """All that the course covers, with about so many samples from side to side."""
        along, across = course.extent(picture.raster.shape)
        side = math.sqrt(math.prod(picture.raster.shape))
        if course.radius:
            side = min(side, 2 * np.ptp(across))
        step_px = side / samples
        stations = np.arange(*along, step_px)
        return cls.beside(Edge(stations, np.zeros_like(stations)), across, step_px, course, picture)

    def edge(self, rows: np.ndarray) -> Edge:
        """The line that passes each column at this row."""
        return Edge(self.first_row.along, self.first_row.across + rows * self.step_px)

    def rows_of(self, edge: Edge) -> np.ndarray:
        return (edge.at(self.first_row.along) - self.first_row.across) / self.step_px

    @property
    def click(self) -> tuple[float, int]:
        """Its row and column."""
        column = int(np.abs(self.first_row.along).argmin())
        return -self.first_row.across[column] / self.step_px, column
