"""Fusion in the discrete wavelet transform, by the rule in `multiscale.py`.

The transform is decimated, so the picture changes a little when the frames are shifted.
"""

from collections.abc import Iterator

import numpy as np
import pywt

from fusion_core.imaging.tiles import tiles_in_turn
from fusion_core.methods.contract import Fused, Method, Task
from fusion_core.methods.multiscale import RULE, fuse_bands
from fusion_core.methods.near_focus import NEAR_FOCUS
from fusion_core.model.parameters import Parameter
from fusion_core.model.progress import Progress
from fusion_core.model.region import Region

TILE_PX = 1536  # the station's frame of 1472 pixels is one tile
PICTURE_AXES = (0, 1)
DETAILS_PER_LEVEL = 3  # horizontal, vertical and diagonal


def _fuse(task: Task) -> Fused:
    settings = task.settings
    wavelet, levels = pywt.Wavelet(settings["wavelet"]), settings["levels"]

    def decompose(image: np.ndarray) -> Iterator[np.ndarray]:
        for _ in range(levels):
            image, details = pywt.dwt2(image, wavelet, axes=PICTURE_AXES)
            yield from details
        yield image

    def fuse_box(box: Region, progress: Progress) -> np.ndarray:
        count = DETAILS_PER_LEVEL * levels
        *details, approximation = fuse_bands(task, box, decompose, count, progress)
        starts = reversed(range(0, count, DETAILS_PER_LEVEL))
        coarse_to_fine = [tuple(details[start : start + DETAILS_PER_LEVEL]) for start in starts]
        return pywt.waverec2([approximation, *coarse_to_fine], wavelet, axes=PICTURE_AXES)

    reach = wavelet.dec_len + settings["activity_radius"] + settings["vote_radius"]
    coarsest_px = 2**levels  # boxes start on this grid, so that all are decimated alike
    tiles, margin_px = task.region.even_tiles(TILE_PX), reach * coarsest_px
    return Fused(
        tiles_in_turn(fuse_box, tiles, task.frames.shape, margin_px, task.progress, coarsest_px)
    )


METHOD = Method(
    "Discrete wavelets: the strongest detail at each scale, over the mean of the frames.",
    (
        Parameter("levels", 4, "Scales of detail; more keeps more coarse contrast.", 1, 8),
        Parameter(
            "wavelet", "db2", "The wavelet.", choices=("haar", "db2", "sym4", "bior2.2", "bior4.4")
        ),
        *RULE,
        NEAR_FOCUS,
    ),
    _fuse,
    exact_crops=False,  # in a deep stack, vote after vote can carry a choice past the margin
)
