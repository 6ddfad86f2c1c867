"""The sharpness meter's reading, which peaks at true focus on paint and on bare metal.

Bare metal shows its focus by how fast the picture changes along Z. One picture cannot tell that, so
the meter remembers those from the last few positions.
"""

from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.height.focus_measure import band_pass, change_energy, instant_envelope
from fusion_core.imaging.pixels import luminance

# These lengths are in depths of field.
_LEAST_GAP = 0.25  # nearer pictures differ by little but noise
_REACH = 2.0  # further ones say nothing of the slope here
# Of a curve of contrast. With more, the flanks of paint outweigh its peak. With less, the lobes of
# bare metal come near to its focus.
_SPREAD = 0.6
_NEIGHBOURS = 2  # with the present picture they fix a parabola, whose slope does not lag
_REMEMBERED = 16  # a whole fine sweep of Autofocus, so that the meter reads true where that ends
# Paint and relief are told apart in each tile. In one of this side, noise is known to about 5 %.
_TILE_PX = 120
_NOISE_MARGIN = 1.2  # the noise is itself measured from one noisy pair
_SCENE_CHANGE = 4.0  # times the noise's energy; noise alone gives 1


class _Seen(NamedTuple):
    z_um: float
    band: np.ndarray


class Sharpness:
    def __init__(self) -> None:
        self._conditions: object = None
        self._grid = (1, 1)  # the rows and columns of tiles
        self._earlier: deque[_Seen] = deque(maxlen=_REMEMBERED)  # at least a gap apart
        self._last: _Seen | None = None
        self._at_rest: np.ndarray | None = None  # the band of the first steady picture at this Z
        self._noise: np.ndarray | None = None  # one picture's energy in each tile

    def read(self, image: np.ndarray, z_um: float, depth_um: float, settings: object) -> float:
        """In per cent of the brightness. Other `settings` or another depth of field start anew."""
        if (conditions := (settings, depth_um, image.shape)) != self._conditions:
            self._conditions, self._last, self._noise = conditions, None, None
            self._earlier.clear()
            self._grid = max(image.shape[0] // _TILE_PX, 1), max(image.shape[1] // _TILE_PX, 1)
        half = cv2.pyrDown(luminance(image))
        now = _Seen(z_um, band_pass(half))
        if self._last and self._last.z_um == z_um:
            self._watch_scene(self._last.band, now.band)
        else:
            self._at_rest = None
            if self._last:
                self._remember(self._last, _LEAST_GAP * depth_um)
        self._last = now
        contrast = self._tiles(cv2.multiply(now.band, now.band, dtype=cv2.CV_32F)) + 1  # it divides
        energy = instant_envelope(contrast, self._change(now, depth_um), _SPREAD * depth_um)
        return 100 * float(np.sqrt(energy).mean()) / max(cv2.mean(half)[0], 1)

    def _remember(self, seen: _Seen, gap_um: float) -> None:
        if all(abs(seen.z_um - other.z_um) >= gap_um for other in self._earlier):
            self._earlier.append(seen)

    def _watch_scene(self, before: np.ndarray, band: np.ndarray) -> None:
        """At one Z, pictures differ only by their noise, unless the specimen or the light moves."""
        noise = 2 * self._tiles(change_energy(before, band))
        if self._at_rest is None:  # the picture before may have been exposed during the move
            self._at_rest = band
        elif self._earlier and self._noise is not None:
            drift = 2 * change_energy(self._at_rest, band).mean()
            if drift > _SCENE_CHANGE * min(noise.mean(), self._noise.mean()):
                self._earlier.clear()
        self._noise = noise

    def _change(self, now: _Seen, depth_um: float) -> np.ndarray:
        """The energy of the derivative along Z, for each µm, without that of its noise."""

        def distance(seen: _Seen) -> float:
            return abs(seen.z_um - now.z_um) / depth_um

        usable = (seen for seen in self._earlier if _LEAST_GAP <= distance(seen) <= _REACH)
        fitted = [now, *sorted(usable, key=distance)[:_NEIGHBOURS]]
        if len(fitted) == 1 or self._noise is None:
            return np.zeros(self._grid, np.float32)
        offsets_um = [seen.z_um - now.z_um for seen in fitted]
        weights = np.linalg.inv(np.vander(offsets_um, increasing=True))[1]  # of the linear term
        slope = np.zeros(now.band.shape, np.float32)
        for seen, weight in zip(fitted, weights, strict=True):
            slope += seen.band * np.float32(weight)
        noise = self._noise * np.float32(_NOISE_MARGIN * weights @ weights)
        return np.maximum(self._tiles(change_energy(-slope, slope)) - noise, 0)

    def _tiles(self, energy: np.ndarray) -> np.ndarray:
        return cv2.resize(energy, self._grid[::-1], interpolation=cv2.INTER_AREA)
