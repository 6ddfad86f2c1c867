"""Steps 1 to 3: a dictionary made of one K-SVD sub-dictionary for each class of patches."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fusion_core.imaging import patches
from fusion_core.imaging.pixels import Levels, luminance
from fusion_core.methods.contract import Frames
from fusion_core.methods.patchwise.grid import PatchGrid
from fusion_core.methods.sift_lrr import ksvd
from fusion_core.methods.sift_lrr.classes import Keypoints, find_keypoints, k_means
from fusion_core.model.parameters import Settings
from fusion_core.model.progress import Progress, part
from fusion_core.model.region import Region
from fusion_core.parallel import in_parallel

WHOLE_STACK_PIXELS = 2**20  # a larger stack is sampled
WINDOW_COUNT, WINDOW_PX = 16, 192  # spread over the stack's depth
PATCHES_PER_CLASS = 600  # about 20 for each of a class's 28 atoms, at the default settings


@dataclass(frozen=True)
class Dictionary:
    atoms: np.ndarray  # (atoms, pixels of a patch)
    atom_class: np.ndarray
    class_patches: np.ndarray  # how many of the patches looked at fell in each class
    class_error: np.ndarray  # RMS error of each sub-dictionary on its patches; NaN if it has none

    def compact(self, signals: np.ndarray) -> np.ndarray:
        """Signals with at most one more dimension than there are atoms.

        All that lies outside the atoms' span goes to E, where only its length matters.
        """
        if signals.shape[1] <= len(self.atoms):
            return signals
        inside = signals @ self._span
        return np.column_stack([inside, np.linalg.norm(signals - inside @ self._span.T, axis=1)])

    @cached_property
    def _span(self) -> np.ndarray:
        return np.linalg.qr(self.atoms.T)[0]


class _Window(NamedTuple):
    grey: np.ndarray
    keypoints: Keypoints


def learn(frames: Frames, grid: PatchGrid, settings: Settings, progress: Progress) -> Dictionary:
    """From a seeded sample of all frames' patches. The classes share the atoms evenly."""
    rng = np.random.default_rng(settings["seed"])
    windows = _sample_windows(frames, grid, settings, rng, part(progress, 0, 0.45))
    labels = _classify(windows, settings, rng, part(progress, 0.45, 0.5))
    counts = np.bincount(labels.ravel(), minlength=settings["classes"] + 1)
    present = np.flatnonzero(counts)  # the share of an empty class goes to the others
    atom_class = np.sort(np.resize(present, settings["atoms"]))
    greys = np.stack([window.grey for window in windows])
    tops, lefts = (patches.starts(length, grid.size, grid.stride) for length in greys.shape[1:])
    done = 0

    def check_cancel() -> None:
        progress(0.5 + 0.5 * done / len(present), "Learning the dictionary")

    def learn_class(label: int) -> tuple[np.ndarray, float]:
        own_rng = np.random.default_rng([settings["seed"], label])
        count = min(int(counts[label]), PATCHES_PER_CLASS)
        drawn = own_rng.choice(np.flatnonzero(labels == label), count, replace=False)
        window, row, column = np.unravel_index(drawn, labels.shape)
        stacked = greys.reshape(-1, greys.shape[2])
        signals = patches.cut_at(
            stacked, grid.size, window * greys.shape[1] + tops[row], lefts[column]
        )
        size, sparsity = int(np.count_nonzero(atom_class == label)), settings["sparsity"]
        atoms = ksvd.learn(signals, size, sparsity, settings["ksvd_rounds"], own_rng, check_cancel)
        residual = signals - ksvd.sparse_codes(signals, atoms, sparsity) @ atoms
        return atoms, float(np.sqrt(np.mean(residual**2)))

    parts, errors = [], np.full(len(counts), np.nan)
    for atoms, error in in_parallel(learn_class, present.tolist()):
        parts.append(atoms)
        errors[present[done]] = error
        done += 1
    return Dictionary(np.concatenate(parts), atom_class, counts, errors)


def window_places(frames: Frames, rng: np.random.Generator) -> list[tuple[int, Region]]:
    """Every frame whole or, in a large stack, windows of one size spread over its depth."""
    rows, columns = frames.shape[:2]
    if len(frames) * rows * columns <= WHOLE_STACK_PIXELS:
        return [(index, Region(0, 0, rows, columns)) for index in range(len(frames))]
    window = Region(0, 0, min(rows, WINDOW_PX), min(columns, WINDOW_PX))
    corners = rng.integers(
        0, [rows - window.bottom + 1, columns - window.right + 1], (WINDOW_COUNT, 2)
    )
    return [
        (number * len(frames) // WINDOW_COUNT, window.shifted(*corner))
        for number, corner in enumerate(corners.tolist())
    ]


def _sample_windows(
    frames: Frames,
    grid: PatchGrid,
    settings: Settings,
    rng: np.random.Generator,
    progress: Progress,
) -> list[_Window]:
    def describe(place: tuple[int, Region]) -> _Window:
        grey = luminance(frames.read(*place))
        eight_bit = Levels(0, 255).from_unit(grey, np.dtype(np.uint8))
        sift = settings["sift_layers"], settings["sift_sigma"]
        return _Window(grey, find_keypoints(eight_bit, grid.size, grid.stride, *sift))

    places, windows = window_places(frames, rng), []
    for window in in_parallel(describe, places):
        windows.append(window)
        progress(len(windows) / len(places), "Finding SIFT keypoints")
    return windows


def _classify(
    windows: list[_Window], settings: Settings, rng: np.random.Generator, progress: Progress
) -> np.ndarray:
    """The class of each patch of each window: 0 without a keypoint, else its cluster from 1."""
    found = [window.keypoints for window in windows]
    offsets = np.cumsum([0] + [len(one.descriptors) for one in found])
    keypoint = np.stack(  # counted over all windows from 1, with 0 for none
        [
            np.where(one.of_patch < 0, 0, one.of_patch + at + 1)
            for one, at in zip(found, offsets, strict=False)
        ]
    )
    clusters = k_means(
        np.concatenate([one.descriptors for one in found]),
        np.bincount(keypoint.ravel(), minlength=offsets[-1] + 1)[1:],
        settings["classes"],
        settings["kmeans_rounds"],
        settings["kmeans_tolerance"],
        rng,
        lambda: progress(0, "Sorting patches into classes"),
    )
    return np.append(0, clusters + 1).astype(np.uint8)[keypoint]
