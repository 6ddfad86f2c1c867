"""Weighted sums of the few frames around each pixel's best focus."""

import cv2
import numpy as np

from fusion_core.methods.surface.weights import PHASES
from fusion_core.parallel import in_parallel
from fusion_core.prepare.frames import PreparedFrames
from fusion_core.progress import Progress
from fusion_core.region import Region


def blend(
    frames: PreparedFrames,
    region: Region,
    phase: np.ndarray,
    weights: np.ndarray,
    progress: Progress,
    pixels: np.ndarray | None = None,
) -> np.ndarray:
    """An array (channel, set of weights, row, column), over `region` or some `pixels` of it.

    With the pixels sorted by phase, those that a frame contributes to are one run. So each frame
    is read once, and only where it is nearly sharp.
    """
    order = np.argsort(phase, axis=None, kind="stable")
    sources = order if pixels is None else pixels.ravel()[order]
    counts = np.bincount(phase.ravel(), minlength=weights.shape[1])
    starts = np.concatenate([[0], np.cumsum(counts)])
    channels, reach = int(np.prod(frames.shape[2:])), weights.shape[2] // 2 - 1
    sums = np.zeros((channels, len(weights), phase.size), np.float32)

    def contribution(index: int) -> tuple[slice, np.ndarray, np.ndarray] | None:
        phases = np.arange(
            max((index - reach - 1) * PHASES, 0), min((index + reach + 1) * PHASES, len(counts))
        )
        shares = weights[:, phases, index - phases // PHASES + reach]
        used = np.flatnonzero(shares.any(axis=0) & (counts[phases] > 0))
        if not used.size:
            return None
        phases, shares = phases[used[0] : used[-1] + 1], shares[:, used[0] : used[-1] + 1]
        run = slice(starts[phases[0]], starts[phases[-1] + 1])
        values = frames.sample(index, region, sources[run]).reshape(-1, channels).T
        return run, np.ascontiguousarray(values), shares.repeat(counts[phases], axis=1)

    for index, found in enumerate(in_parallel(contribution, range(len(frames)))):
        if found:
            run, values, shares = found
            for channel, picture in np.ndindex(sums.shape[:2]):
                cv2.accumulateProduct(values[channel], shares[picture], sums[channel, picture, run])
        progress((index + 1) / len(frames), "Blending")

    def unsort(picture: np.ndarray) -> None:
        picture[order] = picture.copy()

    list(in_parallel(unsort, sums.reshape(-1, phase.size)))
    return sums.reshape(channels, -1, *phase.shape)
