"""The first pass: reduce each frame to small maps. A capture feeds it as frames arrive."""

from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.height.focus_measure import (
    band_pass,
    change_energy,
    contrast_energy,
    halved_energy,
    rounding_energy,
    to_log,
)
from fusion_core.height.slices import sample_cells
from fusion_core.imaging.grid import even_points
from fusion_core.imaging.pixels import luminance, usual_range, workable
from fusion_core.imaging.planes import Planes
from fusion_core.model.progress import Progress, counting
from fusion_core.model.stack import Stack
from fusion_core.parallel import all_in_parallel, both
from fusion_core.prepare.hot_pixels import Spikes, mend, mended
from fusion_core.prepare.margins import picture_outline
from fusion_core.prepare.shading import shading_gain

_SIGNATURE_PX = 32  # so coarse that focus hardly shows, which leaves brightness and position
_GREY_STEPS = 1000  # in a frame's range; no camera's noise is finer than about one of these
_SMALLEST_FLOAT_STEP = 1e-15  # for a blank frame; its square is still a float32
_HOT_SHARE, _HOT_FRAMES = 0.8, 5  # in fewer frames, a glint cannot be told from a faulty pixel
_CLIPPED_PIXELS = 64  # with a frame's highest value; noise alone leaves only a few there


class _Digest(NamedTuple):
    signature: np.ndarray
    outline: np.ndarray | None
    spiking: np.ndarray
    extremes: tuple[float, float]
    is_clipped: bool


class Scan:
    """What later stages need of each frame, in the frame's own geometry."""

    def __init__(self, flat: np.ndarray | None = None) -> None:
        self.contrast = Planes()  # the log energy of each cell
        self.halves = Planes()  # grey, at half the size
        self.change = Planes()  # the log energy of the change around each frame, as `add` finds it
        self._bands: deque[np.ndarray] = deque(maxlen=3)
        self.signatures: list[np.ndarray] = []
        self.outlines: list[np.ndarray | None] = []  # of the picture inside a blank margin
        self.extremes = (np.inf, -np.inf)
        self._highest_clipped = -np.inf
        self.shading: np.ndarray | None = None
        self._flat = flat

    @classmethod
    def of(cls, stack: Stack, progress: Progress, row_gains: np.ndarray | None = None) -> Scan:
        """`row_gains` has a factor for each row of each frame."""

        def digest(index: int) -> _Digest:
            tick()
            return scan._digest(
                index, stack[index], None if row_gains is None else row_gains[index]
            )

        scan, tick = cls(stack.flat), counting(progress, len(stack), "Reading frames")
        second = min(1, len(stack) - 1)  # decoded meanwhile, and kept by the stack
        both(lambda: scan._begin(stack[0]), lambda: stack[second])
        for each in all_in_parallel(digest, range(len(stack))):
            scan._keep(each)
        return scan

    def __len__(self) -> int:
        return len(self.signatures)

    def add(self, frame: np.ndarray) -> None:
        if not len(self):
            self._begin(frame)
            # A capture has time between its frames for what the survey would do after the last.
            self.halves.derive_ahead(cv2.pyrDown, even_points)
            self.contrast.derive_ahead(halved_energy, sample_cells)
            self.change.derive_ahead(halved_energy, sample_cells)
        self._keep(self._digest(len(self), frame))
        self._bands.append(band_pass(self.halves[len(self) - 1]))
        if len(self._bands) == self._bands.maxlen:  # now, so that the result need not wait for it
            change = self.log_change(self._bands[0], self._bands[-1])
            # An end has no frame on one side, so it takes the change of its neighbour.
            for index in range(max(len(self.change) - 1, 0), len(self)):
                self.change[index] = change

    def log_change(self, band_before: np.ndarray, band_after: np.ndarray) -> np.ndarray:
        return to_log(change_energy(band_before, band_after) + self.least_energy / 2)

    def leave_out(self, indices: list[int]) -> None:
        self.change = Planes()
        for index in sorted(indices, reverse=True):
            del self.contrast[index], self.halves[index]
            del self.signatures[index], self.outlines[index]

    def release_maps(self) -> None:
        """Free the large maps, once the focus has been measured from them."""
        self.contrast, self.change, self.halves = Planes(), Planes(), Planes()

    @property
    def hot_pixels(self) -> np.ndarray:
        """(row, column) pairs."""
        return self._spikes.points[self._spike_counts >= max(_HOT_SHARE * len(self), _HOT_FRAMES)]

    @property
    def clipping_level(self) -> float:
        """Where the camera saturates. Infinite if it never does: the bit depth is only a guess."""
        return self._highest_clipped if self._highest_clipped == self.extremes[1] else np.inf

    def _begin(self, first: np.ndarray) -> None:
        grey = luminance(workable(first))
        self._spikes = Spikes(grey)
        self._spike_counts = np.zeros(len(self._spikes.points), int)
        quantum = _SMALLEST_FLOAT_STEP if first.dtype.kind == "f" else 1.0
        quantum = max(float(np.ptp(usual_range(grey))) / _GREY_STEPS, quantum)
        self.least_energy = np.float32(rounding_energy(quantum))
        if self._flat is not None:
            self.shading = shading_gain(self._flat, first.shape)
            self._grey_shading = luminance(self.shading)

    def _digest(
        self, index: int, frame: np.ndarray, row_gains: np.ndarray | None = None
    ) -> _Digest:
        """Store the frame's maps, and return the rest. Any thread may call it."""
        grey = luminance(workable(frame))
        spiking, certain = self._spikes.standing_out(grey)
        if grey is frame:
            grey = mended(grey, self._spikes.points[certain])
        else:  # a copy already
            mend(grey, self._spikes.points[certain])
        extremes = (0, 255) if frame.dtype == np.uint8 else cv2.minMaxLoc(grey)[:2]
        is_clipped = frame.dtype == np.uint8 or np.sum(grey == extremes[1]) >= _CLIPPED_PIXELS
        outline = picture_outline(grey)
        if self.shading is not None:
            grey = grey * self._grey_shading
        if row_gains is not None:
            grey = grey * row_gains[:, None]
        half = cv2.pyrDown(grey)
        self.halves[index] = half
        self.contrast[index] = to_log(contrast_energy(grey, half) + self.least_energy)
        return _Digest(_signature(half), outline, spiking, extremes, bool(is_clipped))

    def _keep(self, digest: _Digest) -> None:
        self.signatures.append(digest.signature)
        self.outlines.append(digest.outline)
        self._spike_counts += digest.spiking
        low, high = digest.extremes
        self.extremes = min(self.extremes[0], low), max(self.extremes[1], high)
        if digest.is_clipped:
            self._highest_clipped = max(self._highest_clipped, high)


def _signature(half: np.ndarray) -> np.ndarray:
    """The mean grey of each block, from a sample of eight by eight of its pixels."""
    sample = cv2.resize(half, (8 * _SIGNATURE_PX,) * 2, interpolation=cv2.INTER_NEAREST)
    return cv2.resize(sample.astype(np.float32), (_SIGNATURE_PX,) * 2, interpolation=cv2.INTER_AREA)
