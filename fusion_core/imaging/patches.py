"""Sliding square patches: cut a picture into them, and average them back into a picture."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def starts(length: int, size: int, stride: int) -> np.ndarray:
    """Where patches begin along one axis. The last ends at the edge, so no pixel is missed."""
    return np.unique(np.append(np.arange(0, length - size + 1, stride), length - size))


def cut_at(image: np.ndarray, size: int, tops: np.ndarray, lefts: np.ndarray) -> np.ndarray:
    """The patches with these corners, each flattened row by row along a new last axis."""
    patches = sliding_window_view(image, (size, size))[tops, lefts]
    return patches.reshape(*patches.shape[:-2], size * size)


def cut(image: np.ndarray, size: int, stride: int) -> np.ndarray:
    """Every sliding patch of a grey picture, as (patch row, patch column, size²)."""
    tops, lefts = (starts(length, size, stride) for length in image.shape)
    return cut_at(image, size, tops[:, None], lefts)


def sample(image: np.ndarray, size: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` patches from random places of a grey picture, as (count, size²)."""
    tops, lefts = (rng.integers(0, length - size + 1, count) for length in image.shape)
    return cut_at(image, size, tops, lefts)


def add_up(patches: np.ndarray, shape: tuple[int, ...], stride: int) -> np.ndarray:
    """For each pixel, the sum of the patches that cover it. They are laid out as by `cut`."""
    size = math.isqrt(patches.shape[2])
    tops, lefts = (starts(length, size, stride) for length in shape)
    blocks = patches.reshape(len(tops), len(lefts), size, size)
    # One axis at a time takes 2 x size passes, where both at once would take size².
    strips = np.zeros((shape[0], len(lefts), size), patches.dtype)
    for offset in range(size):
        strips[tops + offset] += blocks[:, :, offset]
    total = np.zeros(shape, patches.dtype)
    for offset in range(size):
        total[:, lefts + offset] += strips[:, :, offset]
    return total


def coverage(shape: tuple[int, ...], size: int, stride: int) -> np.ndarray:
    """How many patches cover each pixel."""
    down, across = (
        np.bincount((starts(length, size, stride)[:, None] + np.arange(size)).ravel())
        for length in shape
    )
    return np.outer(down.astype(np.float32), across.astype(np.float32))


def average(patches: np.ndarray, shape: tuple[int, ...], stride: int) -> np.ndarray:
    """The inverse of `cut`: each pixel is the mean of the patches that cover it."""
    return add_up(patches, shape, stride) / coverage(shape, math.isqrt(patches.shape[2]), stride)


def centred(patches: np.ndarray) -> np.ndarray:
    """Flattened patches, each less its own mean."""
    return patches - patches.mean(axis=-1, keepdims=True)


def sheet(squares: np.ndarray, per_row: int, frame_level: int) -> np.ndarray:
    """8-bit (count, size, size) patches as one picture, each in a frame a pixel wide."""
    rows = max(math.ceil(len(squares) / per_row), 1)
    padding = (0, rows * per_row - len(squares)), (1, 1), (1, 1)
    framed = np.pad(squares, padding, constant_values=frame_level)
    side = framed.shape[1]
    return framed.reshape(rows, per_row, side, side).swapaxes(1, 2).reshape(rows * side, -1)
