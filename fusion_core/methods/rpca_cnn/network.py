"""The Siamese network, run over whole pictures in NumPy.

A branch is convolution, convolution, 2 x 2 max-pool, convolution. None is padded, so one pass
over a picture gives exactly the scores of all its 16 x 16 patches at stride 2. There are no
biases, the first kernels sum to zero and the joined features are divided by their mean, so
neither brightness nor contrast changes a score.
"""

from functools import cache
from importlib import resources
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fusion_core.files.stored import read_arrays

FORMAT_VERSION = 1
PATCH = 16  # the paper's
FEATURE_SIDE = 4  # what a branch leaves of a patch: (16 - 2 - 2) / 2 - 2
STRENGTH_FLOOR = 1e-4  # added to the features' mean, so that two blank patches tie


class Branch(NamedTuple):
    """One picture's share of the hidden layer, for each patch; any two can then be compared."""

    as_first: np.ndarray
    as_second: np.ndarray
    strength: np.ndarray


class Network(NamedTuple):
    """Kernels are (rows, columns, inputs, outputs)."""

    conv1: np.ndarray
    conv2: np.ndarray
    conv3: np.ndarray
    hidden: np.ndarray  # half its outputs act on the first picture, half on the second
    output: np.ndarray  # (hidden units, 2): the first is sharper, the second is sharper

    def branch(self, image: np.ndarray) -> Branch:
        """For a float32 picture of even sides; the answer is (side - 16) / 2 + 1 patches a side."""
        maps = np.maximum(_convolve(image[..., None], self.conv1), 0)
        maps = _convolve(maps, self.conv2)
        maps = np.maximum(maps[::2], maps[1::2])
        maps = np.maximum(np.maximum(maps[:, ::2], maps[:, 1::2]), 0)
        maps = np.maximum(_convolve(maps, self.conv3), 0)
        windows = sliding_window_view(maps.mean(axis=2), (FEATURE_SIDE, FEATURE_SIDE))
        as_first, as_second = np.split(_convolve(maps, self.hidden), 2, axis=2)
        return Branch(as_first, as_second, windows.mean(axis=(2, 3)))

    def first_is_sharper(self, first: Branch, second: Branch) -> np.ndarray:
        """The softmax output for each patch, taken over both orders so that order is no matter."""
        hidden = np.maximum(first.as_first + second.as_second, 0)
        hidden -= np.maximum(second.as_first + first.as_second, 0)
        logit = hidden @ (self.output[:, 0] - self.output[:, 1])
        logit /= first.strength + second.strength + STRENGTH_FLOOR
        return 0.5 + 0.5 * np.tanh(logit / 2)


@cache
def shipped_network() -> Network:
    with resources.as_file(resources.files("resources") / "rpca_cnn.npz") as path:
        return Network(**read_arrays(path, FORMAT_VERSION))


def _convolve(maps: np.ndarray, kernels: np.ndarray) -> np.ndarray:
    """Unpadded correlation of (rows, columns, inputs) maps: one matrix product a kernel row."""
    side, outputs = len(kernels), kernels.shape[3]
    rows, columns = maps.shape[0] - side + 1, maps.shape[1] - side + 1
    strips = sliding_window_view(maps, side, axis=1).swapaxes(2, 3).reshape(len(maps) * columns, -1)
    strips = np.ascontiguousarray(strips)
    total = np.zeros((rows * columns, outputs), np.float32)
    for row, kernel in enumerate(kernels):
        total += strips[row * columns : (row + rows) * columns] @ kernel.reshape(-1, outputs)
    return total.reshape(rows, columns, outputs)
