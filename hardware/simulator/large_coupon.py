"""A tilted and slightly bowed coupon of bare metal, for the XY stage. It is made a field at a time.

Places are those of the field's middle, in µm along the picture's axes.
"""

import math
from itertools import count, product
from typing import Any, NamedTuple

import cv2
import numpy as np

from hardware.acquisition.tiling import OVERLAP
from hardware.known_surface import Place
from hardware.simulator.specimens import OBJECTIVE, SURFACE_UM, Specimen, Workshop

PIXEL_UM = OBJECTIVE.pixel_um or 0.0
SLOPES = 0.012, -0.007  # along x and y: 0.8° in all, as a mount that was ground by hand
BOW_RADIUS_UM = 2e6  # the rim lies 40 µm below a plane through the middle
PERIOD = 5  # the pits repeat after this many tiles
# Each is its column and row in tiles of a grid that starts at zero, its radius as a share of the
# picture, and its depth in µm. At a half, it lies on a seam.
PITS = (
    (0.10, -0.05, 0.12, 38.0),
    (0.50, 1.10, 0.14, 45.0),
    (1.50, 1.50, 0.10, 28.0),  # where four tiles meet
    (2.00, 0.05, 0.22, 115.0),  # deeper than the usual range
    (1.05, 0.50, 0.06, 14.0),
    (-0.10, 2.10, 0.05, 10.0),
    (3.10, 0.90, 0.16, 56.0),
    (3.50, 2.20, 0.08, 21.0),
    (2.10, 3.50, 0.12, 33.0),
    (0.80, 3.10, 0.07, 17.0),
    (4.00, 3.90, 0.18, 64.0),
)
_FIRST_PIT_TEXTURE = 20  # after those of the face
_NOISE_CELLS = 1021  # a prime, so that textures of different sizes never repeat together


class Pit(NamedTuple):
    x_um: float
    y_um: float
    radius_um: float
    depth_um: float


def face_um[Length: (float, np.ndarray)](x_um: Length, y_um: Length) -> Length:
    """The Z of the uncorroded face."""
    bow_um = (x_um**2 + y_um**2) / (2 * BOW_RADIUS_UM)
    return SURFACE_UM + SLOPES[0] * x_um + SLOPES[1] * y_um - bow_um


class LargeCoupon:
    """A smaller sensor sees smaller pits of the same depth, on the same seams."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._shape = shape[0], shape[1]
        self._pitch_um = [(1 - OVERLAP) * side * PIXEL_UM for side in (shape[1], shape[0])]
        self._noise = np.random.default_rng(7).standard_normal((_NOISE_CELLS,) * 2, np.float32)

    def pits(self, across: int = 0, down: int = 0) -> list[Pit]:
        """Those of one block of PERIOD x PERIOD tiles."""
        return [
            Pit(
                (column + PERIOD * across) * self._pitch_um[0],
                (row + PERIOD * down) * self._pitch_um[1],
                radius * min(self._shape) * PIXEL_UM,
                depth_um,
            )
            for column, row, radius, depth_um in PITS
        ]

    def field_at(self, place: Place) -> Specimen:
        rows, columns = self._shape
        left_px, top_px = place[0] / PIXEL_UM - columns / 2, place[1] / PIXEL_UM - rows / 2
        blocks = (
            math.floor(at_um / pitch_um / PERIOD)
            for at_um, pitch_um in zip(place, self._pitch_um, strict=True)
        )
        near = product(*((block, block + 1) for block in blocks))
        pits = [
            (
                (pit.y_um / PIXEL_UM - top_px) / rows,
                (pit.x_um / PIXEL_UM - left_px) / columns,
                pit.radius_um / PIXEL_UM / min(self._shape),
                pit.depth_um,
            )
            for block in near
            for pit in self.pits(*block)
        ]
        return Specimen.of(*_Window(self._shape, left_px, top_px, self._noise).coupon(pits))


class _Window(Workshop):
    """Its textures depend on the place alone, so that fields agree where they overlap."""

    def __init__(
        self, shape: tuple[int, int], left_px: float, top_px: float, noise: np.ndarray
    ) -> None:
        super().__init__(shape, 0)
        self._corner_px, self._noise = np.array([left_px, top_px]), noise
        self._whole = np.s_[0 : shape[0], 0 : shape[1]]
        self._texture_numbers = count()

    def corrode(self, *maps_and_pit: Any) -> None:
        self._texture_numbers = count(_FIRST_PIT_TEXTURE)  # whichever other pits are in view
        super().corrode(*maps_and_pit)

    def face_um(self) -> np.ndarray:
        rows, columns = np.ogrid[self._whole]
        left_px, top_px = self._corner_px
        return face_um((left_px + columns) * PIXEL_UM, (top_px + rows) * PIXEL_UM).astype("f4")

    def grooves(self) -> np.ndarray:
        return 0.055 * self.field(2, 160) + 0.025 * self.field(9, 500)

    def marks(self) -> np.ndarray:
        scratches = np.clip(self.field(2.3, 700) - 1.9, 0, 0.6)
        inclusions = np.clip(2 * (self.field(5, 7) - 2.6), 0, 0.7)
        return (1 - 0.7 * scratches) * (1 - inclusions)

    def field(
        self, down_px: float, across_px: float | None = None, shape: tuple[int, int] | None = None
    ) -> np.ndarray:
        return self._texture(self._whole, down_px, across_px or down_px)

    def field_in(self, box: tuple[slice, slice], size_px: float) -> np.ndarray:
        return self._texture(box, max(size_px, 2), max(size_px, 2))

    def _texture(self, box: tuple[slice, slice], down_px: float, across_px: float) -> np.ndarray:
        """The noise, stretched and turned to the direction of grinding."""
        rows, columns = box
        to_cells = cv2.getRotationMatrix2D((0, 0), -14, 1) / [[across_px], [down_px]]
        corner_px = self._corner_px + np.array([columns.start, rows.start])
        own_cells = next(self._texture_numbers) * np.array([97, 389])  # so that no two are alike
        to_cells[:, 2] = (to_cells[:, :2] @ corner_px + own_cells) % _NOISE_CELLS
        return cv2.warpAffine(
            self._noise,
            to_cells,
            (columns.stop - columns.start, rows.stop - rows.start),
            flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_WRAP,
        )
