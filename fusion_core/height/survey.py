"""What the first pass over a stack found. Every method shares it."""

from dataclasses import dataclass
from functools import cached_property
from operator import call
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.height.adaptive import MOST_SHARPENING
from fusion_core.height.gaps import wide
from fusion_core.height.maps import HeightMaps
from fusion_core.height.picture_focus import picture_focus
from fusion_core.height.slices import Slices
from fusion_core.imaging.grid import CELL_PX, to_pixels
from fusion_core.imaging.morphology import dilate, erode
from fusion_core.imaging.smoothing import SIGMA_PER_CUTOFF, extended, sharpening, weighted_mean
from fusion_core.model.notes import warning
from fusion_core.model.region import Region
from fusion_core.model.result import Gap
from fusion_core.model.stack import Stack
from fusion_core.parallel import all_in_parallel
from fusion_core.prepare.frames import PreparedFrames

# Shares of the field that are worth a warning. Cliffs and specks leave less in any stack.
_BEYOND_SHARE, _NEVER_SHARP_SHARE = 0.01, 0.03
_SPOILED_CELLS = 8  # around an overlay or a glint, by its strong edge
_INTERPOLATION_VARIANCE = 1 / 6  # in cells²: the blur of going linearly from cells to pixels


class PixelMaps(NamedTuple):
    """As a `Result` has them, but counted in steps from the first frame."""

    position: np.ndarray
    raw_position: np.ndarray
    uncertainty: np.ndarray
    confidence: np.ndarray
    outside: np.ndarray
    gap: np.ndarray


@dataclass(frozen=True, eq=False)
class Survey:
    frames: PreparedFrames
    rejected_frames: list[int]  # those of the original stack that `frames` leaves out
    retakes: list[int]  # those among them that show a focus again
    is_one_sweep: bool  # False if it is unclear where the focus turned
    unmatched_frames: list[int]  # those of `frames` that show nothing like the frame before
    slices: Slices
    tolerance: float  # positions further apart than this, in slices, are not the same focus
    width: float  # of a typical focus curve, as a standard deviation in frames
    cells: HeightMaps

    def sharpest(self, region: Region) -> np.ndarray:
        """The frame to take each pixel's picture from, as an index between frames too."""
        return self.slices.to_frames(self.picture_position[region.slices])

    @cached_property
    def picture_position(self) -> np.ndarray:
        """The same for every pixel, in slices. It jumps at cliffs."""
        return picture_focus(
            self.cells, self.slices, self.tolerance, Region.whole(self.frames.shape)
        )

    @property
    def range_margin_steps(self) -> float:
        """How far inside the captured range a surface may lie that seems to be beyond it."""
        unused = self.slices.steps[0] - self.slices.frame_steps[0]
        return float(unused + self.tolerance * self.slices.spacing)

    def pixel_maps(self, cutoff_px: float | None = None) -> PixelMaps:
        """With a `cutoff_px`, a Gaussian filter of that cut-off replaces the adaptive window."""
        cells, whole = self.cells, Region.whole(self.frames.shape)
        measured, has_raw = cells.confidence > 0, np.isfinite(cells.raw_position)
        raw = np.where(has_raw, cells.raw_position, cells.position)
        uncertainty = self.slices.with_interpolation_error(cells.uncertainty, cells.position)
        if cutoff_px is None:
            unblur = sharpening(cells.position, _INTERPOLATION_VARIANCE, MOST_SHARPENING / 2)
            position = cells.position + np.where(erode(measured, 1), unblur, 0)
        else:
            sigma = SIGMA_PER_CUTOFF * cutoff_px / CELL_PX
            smooth = weighted_mean(raw, measured.astype(np.float32), sigma) if sigma else raw
            position = np.where(measured, smooth, cells.position)
            # What the filter takes from the best estimate, or leaves of the noise, is error too.
            uncertainty = np.hypot(uncertainty, position - cells.position)

        def nearest(values: np.ndarray) -> np.ndarray:
            return to_pixels(values.view(np.uint8), whole, cv2.INTER_NEAREST).view(values.dtype)

        def masked(pixels: np.ndarray, unknown: np.ndarray) -> np.ndarray:
            if unknown.any():
                np.copyto(pixels, np.nan, where=nearest(unknown))
            return pixels

        def in_steps(position: np.ndarray) -> np.ndarray:
            steps = extended(self.slices.to_steps(position), 1)  # pixels lie beyond the last cell
            return to_pixels(steps, whole.shifted(CELL_PX, CELL_PX))

        uncertainty = uncertainty * np.float32(self.slices.spacing)
        jobs = (
            lambda: masked(in_steps(position), ~measured),
            lambda: masked(in_steps(raw), ~has_raw),
            lambda: masked(to_pixels(uncertainty, whole), ~measured),
            lambda: nearest(cells.confidence),
            lambda: nearest(cells.outside),
            lambda: nearest(cells.gap),
        )
        return PixelMaps(*all_in_parallel(call, jobs))

    def frame_warnings(self, stack: Stack) -> tuple[str, ...]:
        """`stack` is the original one."""
        found = []
        for code, frames, indices in (
            ("frames_rejected", stack.frames, sorted({*self.rejected_frames} - {*self.retakes})),
            ("retakes_left_out", stack.frames, self.retakes),
            ("frames_unaligned", self.frames.stack.frames, self.unmatched_frames),
        ):
            if indices:
                found.append(warning(code, files=[Path(frames[k].name).name for k in indices]))
        return tuple(found)

    def warnings(self, stack: Stack) -> tuple[str, ...]:
        """Those of the frames, and of the heights."""
        found, cells = list(self.frame_warnings(stack)), self.cells
        if not self.is_one_sweep:
            found.append(warning("sweep_unclear"))
        for code, side in (("beyond_first_frame", -1), ("beyond_last_frame", 1)):
            if (share := np.mean(cells.outside == side)) >= _BEYOND_SHARE:
                found.append(warning(code, share=float(share)))
        if share := np.mean(cells.saturated):
            found.append(warning("saturated", share=float(share)))
        if share := np.mean(cells.gap == Gap.WAVY_MIRROR):
            found.append(warning("wavy_mirror", share=float(share)))
        named = np.isin(cells.gap, (Gap.NOT_SPECIMEN, Gap.SATURATED, Gap.WAVY_MIRROR))
        explained = (cells.outside != 0) | dilate(named, _SPOILED_CELLS)
        if (share := np.mean(wide(cells.confidence == 0) & ~explained)) >= _NEVER_SHARP_SHARE:
            found.append(warning("never_sharp", share=float(share)))
        return tuple(found)
