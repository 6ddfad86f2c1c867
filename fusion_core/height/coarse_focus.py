"""A first, rough map of focus: the middle of each focus curve, whether it has one lobe or two."""

from typing import NamedTuple

import numpy as np

from fusion_core.height.energies import Energies
from fusion_core.height.focus_measure import envelope, halved_energy
from fusion_core.height.peaks import highest, parabola_offset
from fusion_core.height.slices import gaussian_kernel, smooth_along_z
from fusion_core.imaging.grid import enlarge

_TEXTURED = 1.5  # a smoothed curve's top over its floor; noise alone seldom reaches it


class CoarseFocus(NamedTuple):
    """Maps of cells."""

    position: np.ndarray  # in slices
    top: np.ndarray  # the smoothed energy there
    floor: np.ndarray  # and where it is lowest: the noise, if the stack is long enough

    @property
    def textured(self) -> np.ndarray:
        return self.top > _TEXTURED * self.floor


def find_coarse_focus(energies: Energies, spread: float) -> CoarseFocus:
    """Smoothing a curve by its own `spread` is the matched filter for it, and merges its lobes."""
    count = len(energies.contrast)

    def halved(index: int) -> np.ndarray:
        contrast, change = (
            each.derived(halved_energy, index) for each in (energies.contrast, energies.change)
        )
        return envelope(contrast, change, spread)

    smoothed = smooth_along_z(halved, count, gaussian_kernel(spread))
    index = highest(smoothed)
    before, top, after = smoothed.around(index, (-1, 0, 1))
    position = np.clip(index + parabola_offset(*np.log([before, top, after])), 0, count - 1)
    maps = position, top, smoothed.reduce(np.minimum)
    return CoarseFocus(*(enlarge(each, 1, energies.contrast.shape) for each in maps))
