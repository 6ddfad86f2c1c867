"""Weighted sums of the few frames around each pixel's best focus."""

import numpy as np

from fusion_core.parallel import in_parallel
from fusion_core.prepare.frames import PreparedFrames
from fusion_core.progress import Progress
from fusion_core.region import Region

PHASES = 8  # best focus is rounded to this fraction of a frame


def phase_of(sharpest: np.ndarray, count: int) -> np.ndarray:
    return (sharpest * PHASES + 0.5).clip(0, (count - 1) * PHASES).astype(np.uint16)


def blend(
    frames: PreparedFrames,
    region: Region,
    phase: np.ndarray,
    weights: np.ndarray,
    progress: Progress,
) -> list[np.ndarray]:
    """One picture for each set of weights.

    `weights[s, p, d]` is what frame `p // PHASES + d - reach` adds to picture s at pixels of
    phase p, where the last axis is `2 * reach + 2` long.

    With the pixels sorted by phase, those that a frame contributes to are one run. So each frame
    is read once, and only where it is nearly sharp.
    """
    reach = weights.shape[2] // 2 - 1
    order = np.argsort(phase, axis=None, kind="stable")
    counts = np.bincount(phase.ravel(), minlength=weights.shape[1])
    starts = np.concatenate([[0], np.cumsum(counts)])
    channels = frames.shape[2:]
    sums = np.zeros((len(weights), phase.size, *channels), np.float32)

    def contribution(index: int) -> tuple[slice, np.ndarray] | None:
        phases = np.arange(
            max((index - reach - 1) * PHASES, 0), min((index + reach + 1) * PHASES, len(counts))
        )
        run = slice(starts[phases[0]], starts[phases[-1] + 1])
        if run.start == run.stop:
            return None
        values = frames.sample(index, region, order[run])
        share = weights[:, phases, index - phases // PHASES + reach].repeat(counts[phases], axis=1)
        return run, (share[..., None] if channels else share) * values

    for index, found in enumerate(in_parallel(contribution, range(len(frames)))):
        if found:
            sums[:, found[0]] += found[1]
        progress((index + 1) / len(frames), "Blending")
    pictures = np.empty_like(sums)
    pictures[:, order] = sums
    return [picture.reshape(*region.shape, *channels) for picture in pictures]
