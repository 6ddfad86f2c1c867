"""Steel surfaces whose shape and sharp picture are known."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from hardware.acquisition.plan import ZPlan
from hardware.objective import Objective
from hardware.simulator.sections.grains import etched_grains
from hardware.simulator.sections.indents import hardened_case, indented
from hardware.simulator.sections.layer import wavy_coating
from hardware.simulator.sections.phases import porous_alloy

SIZE_PX = 1472
OBJECTIVE = Objective(
    "Simulated 20x", pixel_um=0.275, depth_of_field_um=1.8, working_distance_um=3100.0
)
RANGE = ZPlan(top_um=0.0, bottom_um=-99.0, step_um=1.0)  # holds every specimen
SURFACE_UM = -12.0  # where the ground face lies, and the stage starts
STEP_UM = 50.0  # the exact height of the specimen "step"
STEP_RANGE = ZPlan(top_um=-2.0, bottom_um=-72.0, step_um=1.0)
FLAT_RANGE = ZPlan(top_um=-2.0, bottom_um=-22.0, step_um=1.0)
BLACKENED = 0.065  # of a pit's light is left in "dark": its floor has a thirtieth of the face's
# Each is its row, column and radius as shares of the picture, and its depth in µm.
COUPON_PITS = (
    (0.42, 0.40, 0.190, 62.0),
    (0.74, 0.76, 0.120, 38.0),
    (0.20, 0.80, 0.080, 24.0),
    (0.82, 0.20, 0.060, 17.0),
    (0.47, 0.86, 0.040, 11.0),
    (0.12, 0.13, 0.030, 8.0),
)


@dataclass(frozen=True, eq=False)
class Specimen:
    reflectance: np.ndarray  # float32, 0..1
    height_um: np.ndarray  # float32: the Z at which each pixel is in focus
    # float32: the reflectance that relief adds for each µm of defocus. A painted texture has none.
    phase_contrast: np.ndarray | None = None
    is_dark: bool = False  # whether parts of it would get only a few of 256 grey levels

    @classmethod
    def of(cls, reflectance: np.ndarray, height_um: np.ndarray, *rest: Any) -> Specimen:
        return cls(np.clip(reflectance, 0.02, 1), height_um.astype(np.float32, copy=False), *rest)


def make_specimen(
    name: str, shape: tuple[int, int] = (SIZE_PX, SIZE_PX), place: int = 0
) -> Specimen:
    """The same specimen every time. A smaller one has smaller features of the same depth.

    Another `place` on it has another texture.
    """
    workshop = Workshop(shape, place)
    if name == "dark":
        return workshop.dark_coupon()
    makers: dict[str, Callable[[], tuple]] = {
        "coupon": workshop.coupon,
        "pit": workshop.one_pit,
        "pits": workshop.many_pits,
        "fracture": workshop.fracture,
        "step": workshop.step,
        "flat": workshop.flat,
        "grains": lambda: (etched_grains(shape, seed=place).reflectance, workshop.face_um()),
        "phases": lambda: (porous_alloy(shape, place), workshop.face_um()),
        "indents": lambda: (indented(shape, hardened_case(shape), seed=place), workshop.face_um()),
        "layer": lambda: (wavy_coating(shape, place), workshop.face_um()),
    }
    return Specimen.of(*makers[name]())


class Workshop:
    """Makes the maps of one field."""

    def __init__(self, shape: tuple[int, int], place: int) -> None:
        self.shape, self.size = shape, min(shape)
        self.random = np.random.default_rng(7 + place)
        self.y = np.linspace(-0.5, 0.5, shape[0], dtype=np.float32)[:, None]
        self.x = np.linspace(-0.5, 0.5, shape[1], dtype=np.float32)[None, :]

    def coupon(self, pits: Iterable[tuple[float, ...]] = COUPON_PITS) -> tuple[np.ndarray, ...]:
        """Bare, ground metal with corrosion pits. Most of its detail is relief, not colour."""
        grooves = self.grooves()
        # In focus a groove shows only where its flank is steep, whichever way that leans.
        reflectance = (0.68 - 1.5 * np.maximum(np.abs(grooves) - 0.02, 0)) * self.marks()
        phase_contrast = self.curvature(2.6 * grooves + 0.07 * self.field(3))
        height_um = self.face_um()
        for pit in pits:
            self.corrode(reflectance, height_um, phase_contrast, *pit)
        return reflectance, height_um, phase_contrast

    def dark_coupon(self) -> Specimen:
        """The coupon with its pits blackened, as by oxide."""
        reflectance, height_um, phase_contrast = self.coupon()
        light = 1 - (1 - BLACKENED) * np.minimum(self.face_um() - height_um, 1)
        return Specimen(reflectance.clip(0, 1) * light, height_um, phase_contrast * light, True)

    def corrode(
        self,
        reflectance: np.ndarray,
        height_um: np.ndarray,
        phase_contrast: np.ndarray,
        row: float,
        column: float,
        radius: float,
        deepest_um: float,
    ) -> None:
        """Cut a pit into the three maps. Its floor mirrors the lamp, and its steep wall cannot."""
        radius_px = radius * self.size
        down = (np.arange(self.shape[0], dtype=np.float32) - row * self.shape[0]) / radius_px
        across = (np.arange(self.shape[1], dtype=np.float32) - column * self.shape[1]) / radius_px
        rows, columns = (
            np.flatnonzero(np.abs(way) < 1.3) for way in (down, across)
        )  # past any rim
        if not (rows.size and columns.size):
            return
        box = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]

        def field(size_px: float) -> np.ndarray:
            return self.field_in(box, size_px)

        ragged = 1 + 0.045 * field(radius_px / 1.5) + 0.015 * field(radius_px / 7)
        fallen = np.minimum((np.hypot(down[rows, None], across[columns]) * ragged) ** 4, 1)
        depth_um = deepest_um * (1 - fallen)
        inside = np.minimum(depth_um, 1)
        mirrored = np.exp(-9 * fallen * np.exp(0.35 * field(12)))
        glints = np.exp(0.3 * field(3) + 0.15 * field(9))
        corroded = (0.05 + 0.07 * (1 - fallen) + 0.26 * mirrored) * glints
        reflectance[box] += inside * (corroded - reflectance[box])
        rough = 0.2 * mirrored * self.curvature(field(3))
        phase_contrast[box] += inside * (rough - phase_contrast[box])
        height_um[box] -= depth_um

    def one_pit(self) -> tuple[np.ndarray, np.ndarray]:
        return self.pitted([(0.53, 0.47, 0.27, 74.0)])

    def many_pits(self) -> tuple[np.ndarray, np.ndarray]:
        return self.pitted(
            [
                (0.30, 0.28, 0.17, 66.0),
                (0.68, 0.70, 0.14, 48.0),
                (0.22, 0.76, 0.10, 35.0),
                (0.76, 0.22, 0.09, 27.0),
                (0.47, 0.56, 0.05, 16.0),
                (0.89, 0.45, 0.04, 11.0),
                (0.49, 0.89, 0.035, 8.0),
            ]
        )

    def pitted(
        self, pits: list[tuple[float, float, float, float]]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each pit is its row, column and radius as shares of the picture, and its depth in µm."""
        ragged = (
            1 + 0.06 * self.field(self.size / 9) + 0.015 * self.field(self.size / 45)
        ) + 0.004 * self.field(self.size / 200)
        nearness = np.zeros(self.shape, np.float32)  # 1 at a rim, and more inside it
        depth_um = np.zeros(self.shape, np.float32)
        for row, column, radius, deepest_um in pits:
            rows = (self.y + 0.5 - row) * (self.shape[0] / self.size / radius)
            columns = (self.x + 0.5 - column) * (self.shape[1] / self.size / radius)
            bowl = 1 - (rows**2 + columns**2) * ragged**2
            nearness = np.maximum(nearness, 1 + bowl)
            depth_um = np.maximum(depth_um, deepest_um * bowl)
        inside = np.clip(depth_um / 1.5, 0, 1)
        lumps = self.field(self.size / 28) + 0.3 * self.field(self.size / 90)
        corroded = self.grains(0.40) * self.lit(lumps, self.size / 190) * (1 - depth_um / 260)
        tarnish = np.clip(nearness - 0.45, 0, 0.55) ** 2 * (1 + 0.3 * lumps)
        reflectance = self.ground() * (1 - tarnish) * (1 - inside) + corroded * inside
        return reflectance, self.face_um() - depth_um + np.minimum(depth_um / 12, 0.9) * lumps

    def fracture(self) -> tuple[np.ndarray, np.ndarray]:
        relief = self.field(self.size / 2.5) - 0.45 * np.abs(self.field(self.size / 7))
        relief -= 0.1 * np.abs(self.field(self.size / 25))
        height_um = cv2.normalize(relief, None, -90, -9, cv2.NORM_MINMAX)
        dimples = np.abs(self.field(22)) + 0.08 * height_um
        return self.grains(0.46) * self.lit(dimples, 3) * self.lit(height_um, 1.5), height_um

    def step(self) -> tuple[np.ndarray, np.ndarray]:
        """Two ground faces, the right one exactly STEP_UM below the left."""
        lower = np.broadcast_to(self.x > 0.04 + 0.1 * self.y, self.shape)
        ground = self.ground()
        return np.where(lower, 0.8 * ground[::-1], ground), SURFACE_UM - np.float32(STEP_UM) * lower

    def flat(self) -> tuple[np.ndarray, np.ndarray]:
        """A perfect plane, lapped to a matte finish."""
        return self.grains(0.5), self.face_um()

    def face_um(self) -> np.ndarray:
        """No specimen lies quite level."""
        return SURFACE_UM + 1.6 * self.x + 0.8 * self.y

    def ground(self) -> np.ndarray:
        """Steel from the grinding paper: fine grooves, some deep scratches, a few inclusions."""
        grooves, marks = self.grooves(), self.marks()
        return (0.66 + grooves + 0.03 * self.field(2)) * marks

    def grooves(self) -> np.ndarray:
        rows, columns = self.shape
        side = int(1.25 * max(self.shape))
        sheet = 0.055 * self.field(2, 160, (side, side)) + 0.025 * self.field(9, 500, (side, side))
        turn = cv2.getRotationMatrix2D((side / 2, side / 2), 14, 1)
        turn[:, 2] -= (side - columns) / 2, (side - rows) / 2
        return cv2.warpAffine(sheet, turn, (columns, rows))

    def marks(self) -> np.ndarray:
        """Scratches and inclusions, as a factor on the reflectance."""
        rows, columns = self.shape
        marks = np.full(self.shape, 128, np.uint8)
        for _ in range(self.size // 14):
            middle = self.random.uniform(0, (columns, rows))
            angle = np.radians(self.random.normal(-14, 25 if self.random.random() < 0.15 else 1.5))
            half = (
                self.random.uniform(0.05, 0.5)
                * self.size
                * np.array([np.cos(angle), np.sin(angle)])
            )
            ends = np.array([middle - half, middle + half], np.int32)
            strength = self.random.uniform(15, 60)
            cv2.polylines(
                marks,
                [ends + np.array([0, 2], np.int32)],
                False,
                128 + strength / 2,
                1,
                cv2.LINE_AA,
            )
            cv2.polylines(marks, [ends], False, 128 - strength, 1 + int(strength > 50), cv2.LINE_AA)
        for _ in range(rows * columns // 16_000):
            centre = self.random.integers(0, (columns, rows)).tolist()
            axes = (1 + self.random.exponential((2.0, 1.2))).astype(int).tolist()
            cv2.ellipse(
                marks, centre, axes, -14, 0, 360, self.random.uniform(30, 80), -1, cv2.LINE_AA
            )
        return marks * np.float32(1 / 128)

    def curvature(self, relief: np.ndarray) -> np.ndarray:
        """What gathers or spreads the light out of focus: a bump, but not a level or a slope."""
        return relief - cv2.GaussianBlur(relief, (0, 0), 1.5)

    def grains(self, brightness: float) -> np.ndarray:
        return brightness * np.exp(0.2 * self.field(2.5) + 0.13 * self.field(8))

    def lit(self, relief: np.ndarray, strength: float) -> np.ndarray:
        """Shading under a lamp that is a little off the axis."""
        slope = cv2.Sobel(relief, cv2.CV_32F, 1, 0) + cv2.Sobel(relief, cv2.CV_32F, 0, 1)
        return 1 + 0.5 * np.tanh(slope * np.float32(strength / 8))

    def field_in(self, box: tuple[slice, slice], size_px: float) -> np.ndarray:
        rows, columns = (part.stop - part.start for part in box)
        return self.field(size_px, shape=(rows, columns))

    def field(
        self, down_px: float, across_px: float | None = None, shape: tuple[int, int] | None = None
    ) -> np.ndarray:
        """Smooth noise of about unit variance, with features of the given size."""
        rows, columns = shape or self.shape
        cells = int(rows / max(down_px, 2)) + 2, int(columns / max(across_px or down_px, 2)) + 2
        coarse = self.random.standard_normal(cells, np.float32)
        return cv2.resize(coarse, (columns, rows), interpolation=cv2.INTER_CUBIC)
