"""Fusion in the discrete wavelet transform."""

from collections.abc import Iterator

import numpy as np
import pywt

from fusion_core.methods.contract import Fused, Method, Task
from fusion_core.methods.multiscale import RULE, fuse_bands
from fusion_core.methods.tiling import by_tiles
from fusion_core.model.parameters import Parameter
from fusion_core.model.progress import Progress
from fusion_core.model.region import Region

TILE_PX = 1536
PLANE = (0, 1)


def _fuse(task: Task) -> Fused:
    settings = task.settings
    wavelet, levels = pywt.Wavelet(settings["wavelet"]), settings["levels"]

    def analyse(image: np.ndarray) -> Iterator[np.ndarray]:
        for _ in range(levels):
            image, details = pywt.dwt2(image, wavelet, axes=PLANE)
            yield from details
        yield image

    def fuse_box(box: Region, progress: Progress) -> np.ndarray:
        *details, image = fuse_bands(task, box, analyse, 3 * levels, progress)
        by_level = [tuple(details[3 * level : 3 * level + 3]) for level in reversed(range(levels))]
        return pywt.waverec2([image, *by_level], wavelet, axes=PLANE)

    reach = wavelet.dec_len + settings["activity_radius"] + settings["vote_radius"]
    return by_tiles(task, fuse_box, TILE_PX, reach * 2**levels, multiple=2**levels)


METHOD = Method(
    "Discrete wavelets: the strongest detail at each scale, over the mean of the frames.",
    (
        Parameter("levels", 4, "Scales of detail; more keeps more coarse contrast.", 1, 8),
        Parameter(
            "wavelet", "db2", "The wavelet.", choices=("haar", "db2", "sym4", "bior2.2", "bior4.4")
        ),
        *RULE,
    ),
    _fuse,
    exact_crops=False,  # in a deep stack, vote after vote can carry a choice past the margin
)
