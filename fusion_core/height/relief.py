"""Where the detail is relief, whose contrast reverses at focus, and where it is painted.

At the middle of a focus curve, a painted texture stands still while relief changes fastest.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from fusion_core.height.energies import Energies
from fusion_core.height.focus_measure import from_log
from fusion_core.imaging.morphology import square
from fusion_core.imaging.smoothing import blur
from fusion_core.parallel import all_in_parallel

_FLANK_SPREADS = 1.2  # where a painted texture changes fastest
_FAR_FLANKS = 4  # where only noise is left
# The change at the middle over that on the flanks. Rendered paint gives up to 0.3, relief 0.75 up.
_PAINTED_SHARE, _RELIEF_SHARE = 0.35, 0.65
# The change at the middle over the contrast, for a curve of spread 1. What alignment leaves in a
# real stack gives about 0.16, and the faintest rendered relief 0.55.
_PAINTED_RATE, _RELIEF_RATE = 0.25, 0.45
_MIRROR_RATE = 12  # rendered ground metal has about 5, and polished metal about 30
_SAMPLING_VARIANCE = 0.4  # added to the spread's square, so that paint passes at coarse steps too
_NOISE_CELLS = 1.5  # a sigma; the lower of two single cells would underrate the noise
_NOISE_MARGIN = 0.5  # of the noise: a weaker change is no evidence of relief
# The evidence is pooled nearby, more weakly further off, and faintly over the whole field. A place
# with none of its own, as at an end of the stack, so follows its surroundings.
_NEAR_CELLS, _FAR_CELLS, _FAR_WEIGHT, _FIELD_WEIGHT = 2.5, 12, 0.15, 0.01
_STEEP_CELLS = 8  # three sigmas of the near pooling, over which a dark line can outvote relief


@dataclass(frozen=True, eq=False)
class Relief:
    """Maps of cells."""

    share: np.ndarray  # from 0 for paint to 1 for relief
    roughness: np.ndarray  # from 0 for a mirror, which is blank in focus, to 1

    @cached_property
    def nearby(self) -> np.ndarray:
        """The largest share around each cell, since a steep place on metal may pass for paint."""
        return cv2.dilate(self.share, square(_STEEP_CELLS))


def find_relief(energies: Energies, middle: np.ndarray, spread: float) -> Relief:
    """`middle` is each cell's rough focus, in slices."""
    index, flank = np.rint(middle), max(round(_FLANK_SPREADS * spread), 1)
    offsets = (-_FAR_FLANKS * flank, -flank, 0, flank, _FAR_FLANKS * flank)
    far_before, before, centre, after, far_after = from_log(energies.change.around(index, offsets))
    contrast = from_log(energies.contrast.around(index, (0,))[0])
    contrast /= np.float32(spread**2 + _SAMPLING_VARIANCE)
    noise = np.minimum(blur(far_before, _NOISE_CELLS), blur(far_after, _NOISE_CELLS))
    flanks = (before + after) / 2
    has_both_flanks = (index >= flank) & (index < len(energies.change) - flank)
    # Each cell gets about one vote, however strong it is.
    vote = 1 / np.maximum(blur(centre + flanks + contrast, 1), 2 * noise)
    vote[~has_both_flanks] = 0

    def pooled(energy: np.ndarray) -> np.ndarray:
        votes = energy * vote
        far = np.float32(_FAR_WEIGHT) * blur(votes, _FAR_CELLS)
        return blur(votes, _NEAR_CELLS) + far + np.float32(_FIELD_WEIGHT * votes.mean() + 1e-9)

    at_centre, at_flanks, of_noise, of_contrast = all_in_parallel(
        pooled, (centre - noise, flanks - noise, noise, contrast)
    )
    at_centre -= np.float32(1e-9)
    share = at_centre / (np.maximum(at_centre, at_flanks) + np.float32(_NOISE_MARGIN) * of_noise)
    rate = at_centre / of_contrast
    by_share = (share - _PAINTED_SHARE) / (_RELIEF_SHARE - _PAINTED_SHARE)
    by_rate = (rate - _PAINTED_RATE) / (_RELIEF_RATE - _PAINTED_RATE)
    roughness = 1 / (1 + np.square(rate / _MIRROR_RATE) ** 2)  # a fourth power is slow
    return Relief(np.minimum(by_share, by_rate).clip(0, 1), roughness)
