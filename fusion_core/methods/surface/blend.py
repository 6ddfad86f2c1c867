"""Weighted sums of the few frames around each pixel's best focus."""

import cv2
import numpy as np

from fusion_core.methods.surface.weights import PHASES, nearest_weights, phase_of
from fusion_core.model.progress import Progress
from fusion_core.model.region import Region
from fusion_core.parallel import in_parallel
from fusion_core.prepare.frames import PreparedFrames

_PIECE = 60_000  # pixels; small enough to stay in the processor's cache
_CODES = 256  # the size of a table of OpenCV's; one frame reaches fewer phases


def blend(
    frames: PreparedFrames,
    region: Region,
    phase: np.ndarray,
    weights: np.ndarray,
    progress: Progress,
    pixels: np.ndarray | None = None,
) -> np.ndarray:
    """An array (channel, set of weights, row, column), over `region` or some `pixels` of it.

    With the pixels sorted by best focus, those that a frame contributes to are one run. So each
    frame is read once, and only where it is nearly sharp.
    """
    # In one byte, as far as that holds it, the sort needs only one pass.
    own_frame = (phase.ravel() // PHASES).astype(np.min_scalar_type(len(frames)))
    order = np.argsort(own_frame, kind="stable")
    sources = order if pixels is None else pixels.ravel()[order]
    in_order = phase.ravel().take(order)
    starts = np.searchsorted(in_order // PHASES, np.arange(len(frames) + 1, dtype=phase.dtype))
    codes = in_order.astype(np.uint8)[None]  # the phase modulo _CODES
    channels, reach = int(np.prod(frames.shape[2:])), weights.shape[2] // 2 - 1
    sums = np.zeros((channels, len(weights), 1, phase.size), np.float32)

    def contribution(index: int) -> tuple[int, np.ndarray, np.ndarray] | None:
        """Where the frame's run starts, its values there, and its weight for each code."""
        first, stop = (index - reach - 1) * PHASES, (index + reach + 1) * PHASES
        phases = np.arange(max(first, 0), min(stop, weights.shape[1]))
        tables = np.zeros((len(weights), _CODES), np.float32)
        tables[:, phases % _CODES] = shares = weights[:, phases, index - phases // PHASES + reach]
        used = phases[shares.any(axis=0)] // PHASES
        run = slice(starts[used[0]], starts[used[-1] + 1])
        if run.start == run.stop:
            return None
        values = frames.sample(index, region, sources[run]).reshape(-1, channels).T
        return run.start, np.ascontiguousarray(values)[:, None], tables

    def add(start: int, values: np.ndarray, tables: np.ndarray) -> None:
        for done in range(0, values.shape[2], _PIECE):
            piece = values[..., done : done + _PIECE]
            run = slice(start + done, start + done + piece.shape[2])
            for picture, table in enumerate(tables):
                share = cv2.LUT(codes[:, run], table)
                for channel in range(channels):
                    cv2.accumulateProduct(piece[channel], share, sums[channel, picture, :, run])

    for index, found in enumerate(in_parallel(contribution, range(len(frames)))):
        if found:
            add(*found)
        progress((index + 1) / len(frames), "Blending")

    def unsort(picture: np.ndarray) -> None:
        picture[order] = picture.copy()

    list(in_parallel(unsort, sums.reshape(-1, phase.size)))
    return sums.reshape(channels, -1, *phase.shape)


def from_nearest_frames(
    frames: PreparedFrames,
    region: Region,
    focus: np.ndarray,
    pixels: np.ndarray,
    progress: Progress,
) -> np.ndarray:
    """Each of the `pixels` from the one frame nearest its `focus`, as (channel, row, column)."""
    count = len(frames)
    phase, weights = phase_of(focus, count), nearest_weights(count)
    return blend(frames, region, phase, weights, progress, pixels)[:, 0]
