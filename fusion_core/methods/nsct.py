"""Fusion in the non-subsampled contourlet transform (da Cunha, Zhou and Do 2006).

An à trous pyramid splits scales, and a tree of fan filters splits each scale into directions.
Every split is into H and 1 - H, so the bands add up to the picture exactly. The filters are
applied as frequency responses, in which upsampling a filter is a change of variable.
"""

from collections.abc import Iterator
from functools import partial, reduce

import cv2
import numpy as np
import scipy  # which loads its slow `fft` at first use, and so not in the thread of the window

from fusion_core.imaging.tiles import tiles_in_turn
from fusion_core.methods.contract import Fused, Method, Task
from fusion_core.methods.multiscale import RULE, fuse_bands
from fusion_core.methods.near_focus import NEAR_FOCUS
from fusion_core.model.parameters import Parameter
from fusion_core.model.progress import Progress
from fusion_core.model.region import Region

TILE_PX = 768  # half that of `dwt`, since each of the 25 default bands has the tile's full size
SEAM_PX = 16  # mirrored beyond the picture's edges, which the FFT would otherwise join


def _half_band(x: np.ndarray) -> np.ndarray:
    """The maximally flat step of degree 7, from 0 at x = -1 to 1 at x = 1.

    It is the integral of 35 (1 - x²)³ / 32.
    """
    square = x * x
    return 0.5 + x * (35 + square * (-35 + square * (21 - 5 * square))) / 32


def _directions(down: np.ndarray, across: np.ndarray, depth: int) -> Iterator[np.ndarray]:
    """The 2^depth wedges of the directional filter bank."""
    fan = _half_band((np.cos(down) - np.cos(across)) / 2)
    for cone, along, crosswise in ((fan, across, down), (1 - fan, down, across)):
        wedges = [cone]
        for _ in range(depth - 1):
            count, halves = len(wedges), []
            for number, wedge in enumerate(wedges):
                # The quincunx-upsampled fan filter, sheared onto this wedge's middle slope.
                slope = 2 * number + 1 - count
                upper = _half_band(np.sin(along) * np.sin(count * crosswise - slope * along))
                halves += [wedge * (1 - upper), wedge * upper]
            wedges = halves
        yield from wedges


def filter_bank(shape: tuple[int, int], levels: int, directions: int) -> list[np.ndarray]:
    """Responses on the grid of `rfft2`: details from fine to coarse, then the approximation."""
    down = (2 * np.pi * scipy.fft.fftfreq(shape[0])).astype(np.float32)[:, None]
    across = (2 * np.pi * scipy.fft.rfftfreq(shape[1])).astype(np.float32)
    bank, approximation = [], np.ones((len(down), len(across)), np.float32)
    for level in range(levels):
        dilation = 2**level
        # The cubic B-spline.
        low_pass = (np.cos(dilation * down / 2) * np.cos(dilation * across / 2)) ** 4
        depth = max(directions.bit_length() - 1 - level // 2, 1)  # halved every other scale
        detail = approximation * (1 - low_pass)
        bank += [detail * wedge for wedge in _directions(dilation * down, dilation * across, depth)]
        approximation = approximation * low_pass
    return [*bank, approximation]


def decompose(image: np.ndarray, bank: list[np.ndarray]) -> Iterator[np.ndarray]:
    spectra = [scipy.fft.rfft2(channel) for channel in cv2.split(image)]
    for response in bank:
        band = [
            scipy.fft.irfft2(one * response, image.shape[:2], overwrite_x=True) for one in spectra
        ]
        yield cv2.merge(band) if image.ndim == 3 else band[0]


def _fuse_box(task: Task, box: Region, progress: Progress) -> np.ndarray:
    rows, columns = box.shape
    # Inside the picture, the box's own margin keeps the seam away.
    seams = [
        2 * SEAM_PX if span.start == 0 or span.stop == length else 0
        for span, length in zip(box.slices, task.frames.shape, strict=False)
    ]
    shape = (
        scipy.fft.next_fast_len(rows + seams[0], real=True),
        scipy.fft.next_fast_len(columns + seams[1], real=True),
    )
    top, left = (shape[0] - rows) // 2, (shape[1] - columns) // 2
    border = top, shape[0] - rows - top, left, shape[1] - columns - left
    bank = filter_bank(shape, task.settings["levels"], int(task.settings["directions"]))

    def bands(image: np.ndarray) -> Iterator[np.ndarray]:
        return decompose(cv2.copyMakeBorder(image, *border, cv2.BORDER_REFLECT), bank)

    image = reduce(np.add, fuse_bands(task, box, bands, len(bank) - 1, progress))
    return image[top : top + rows, left : left + columns]


def _fuse(task: Task) -> Fused:
    margin_px = 2 * 2 ** task.settings["levels"]  # the reach of all the pyramid's 5-tap filters
    tiles, fuse_box = task.region.even_tiles(TILE_PX), partial(_fuse_box, task)
    return Fused(tiles_in_turn(fuse_box, tiles, task.frames.shape, margin_px, task.progress))


METHOD = Method(
    "Contourlets: the strongest detail at each scale and direction, over the mean of the frames.",
    (
        Parameter("levels", 4, "Scales of detail; more keeps more coarse contrast.", 1, 6),
        Parameter(
            "directions",
            "8",
            "Directions at the two finest scales; halved every two scales.",
            choices=("2", "4", "8", "16"),
        ),
        *RULE,
        NEAR_FOCUS,
    ),
    _fuse,
    exact_crops=False,
)
