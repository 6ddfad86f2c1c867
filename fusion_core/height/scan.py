"""The first pass: boil each frame down to small maps. A capture feeds it as frames arrive."""

from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.imaging.pixels import luminance, usual_range, workable
from fusion_core.imaging.planes import Planes
from fusion_core.model.progress import Progress
from fusion_core.model.stack import Stack
from fusion_core.parallel import in_parallel
from fusion_core.prepare.hot_pixels import Spikes, mended
from fusion_core.prepare.shading import shading_gain

_DETAIL = np.array([[1, 0, 1], [0, -4, 0], [1, 0, 1]], np.float32)  # a Laplacian
_FINEST_SHARE = 0.4  # more would add noise; less would miss textures of 2 or 3 pixels


class _Digest(NamedTuple):
    energy: np.ndarray
    thumbnail: np.ndarray
    spiking: np.ndarray
    extremes: tuple[float, float]
    signature: np.ndarray


class Scan:
    """For each frame and cell, the log energy of fine detail and the mean grey."""

    def __init__(self, flat: np.ndarray | None = None) -> None:
        self.energy, self.thumbnails = Planes(), Planes()
        self.signatures: list[np.ndarray] = []
        self.extremes = (np.inf, -np.inf)
        self.gain: np.ndarray | None = None
        self._flat = flat

    @classmethod
    def of(cls, stack: Stack, progress: Progress) -> "Scan":
        scan = cls(stack.flat)
        scan.add(stack[0])
        for digest in in_parallel(lambda k: scan._digest(stack[k]), range(1, len(stack))):
            scan._keep(digest)
            progress(len(scan) / len(stack), "Reading frames")
        return scan

    def __len__(self) -> int:
        return len(self.signatures)

    def add(self, frame: np.ndarray) -> None:
        if not len(self):
            grey = luminance(workable(frame))
            self._spikes = Spikes(grey)
            grain = max(float(np.ptp(usual_range(grey))) / 1000, frame.dtype.kind != "f" or 1e-15)
            self._least_energy = np.float32(grain**2 / 12 * np.sum(_DETAIL**2))  # of rounding
            self._spike_counts = np.zeros(len(self._spikes.points), int)
            if self._flat is not None:
                self.gain = shading_gain(self._flat, frame.shape)
                self._half_gain = cv2.pyrDown(luminance(self.gain))
        self._keep(self._digest(frame))

    def leave_out(self, indices: list[int]) -> None:
        for index in sorted(indices, reverse=True):
            del self.energy[index], self.thumbnails[index], self.signatures[index]

    @property
    def hot_pixels(self) -> np.ndarray:
        """(row, column) pairs. In a few frames, a glint cannot be told from a faulty pixel."""
        return self._spikes.points[self._spike_counts >= max(0.8 * len(self), 5)]

    def _digest(self, frame: np.ndarray) -> _Digest:
        grey = luminance(workable(frame))
        spiking = self._spikes.standing_out(grey)
        grey = mended(grey, self._spikes.points[spiking])
        half = cv2.pyrDown(grey).astype(np.float32, copy=False)
        finest = grey[::2, ::2] - half  # what halving took away
        if self.gain is not None:
            half *= self._half_gain
        detail = cv2.filter2D(half, -1, _DETAIL)
        np.square(detail, out=detail)
        cv2.scaleAdd(np.square(finest, out=finest), _FINEST_SHARE, detail, detail)
        energy = cv2.pyrDown(detail)
        energy += self._least_energy
        # Pooled as logs, so that one bright speck does not outvote the cells around it.
        energy = cv2.GaussianBlur(np.log(energy, out=energy), (5, 5), 1)
        thumbnail = cv2.pyrDown(half)
        extremes = (0, 255) if frame.dtype == np.uint8 else cv2.minMaxLoc(grey)[:2]
        signature = cv2.resize(thumbnail, (32, 32), interpolation=cv2.INTER_AREA)
        return _Digest(energy, thumbnail, spiking, extremes, signature)

    def _keep(self, digest: _Digest) -> None:
        self.energy.append(digest.energy)
        self.thumbnails.append(digest.thumbnail)
        self.signatures.append(digest.signature)
        self._spike_counts += digest.spiking
        low, high = digest.extremes
        self.extremes = min(self.extremes[0], low), max(self.extremes[1], high)
