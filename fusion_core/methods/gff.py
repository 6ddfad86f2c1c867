"""Guided-filter fusion (Li, Kang and Hu 2013)."""

from functools import partial

import cv2
import numpy as np

from fusion_core.imaging.guided import box_mean, guided_filter
from fusion_core.imaging.pixels import luminance
from fusion_core.methods.contract import Fused, Method, Task
from fusion_core.methods.tiling import by_tiles
from fusion_core.model.parameters import Parameter
from fusion_core.model.progress import Progress, part
from fusion_core.model.region import Region
from fusion_core.parallel import in_parallel

TILE_PX = 1536
LAYERS = ("base", "detail")


def _most_salient(task: Task, box: Region, progress: Progress) -> np.ndarray:
    radius = task.settings["saliency_radius"]

    def saliency(index: int) -> np.ndarray:
        edges = np.abs(cv2.Laplacian(luminance(task.frames.read(index, box)), -1))
        return cv2.GaussianBlur(edges, (2 * radius + 1, 2 * radius + 1), radius)

    best, winner = np.zeros(box.shape, np.float32), np.zeros(box.shape, np.uint16)
    for index, salient in enumerate(in_parallel(saliency, range(len(task.frames)))):
        progress(index / len(task.frames), "Finding the most salient frames")
        np.copyto(winner, index, where=salient > best)
        np.maximum(best, salient, out=best)
    return winner


def _fuse_box(task: Task, box: Region, progress: Progress) -> np.ndarray:
    settings = task.settings
    winner = _most_salient(task, box, part(progress, 0, 0.2))

    def weigh(index: int) -> list[tuple[Region, np.ndarray, np.ndarray]]:
        """For each layer: where the frame has weight, the weight, and the weighted layer."""
        frame, won = task.frames.read(index, box), winner == index
        base, grey = box_mean(frame, settings["split_radius"]), luminance(frame)
        held, weighed = Region.around(won), []
        for name, layer in zip(LAYERS, (base, frame - base), strict=True):
            radius, epsilon = settings[f"{name}_radius"], settings[f"{name}_epsilon"]
            near = held.grown(2 * radius + 1, box.shape)
            chosen = won[near.slices].astype(np.float32)
            weight = guided_filter(grey[near.slices], chosen, radius, epsilon)
            weight = weight.clip(1e-6 * chosen, 1)[..., None]  # so that no sum of weights is 0
            weighed.append((near, weight, weight * np.atleast_3d(layer)[near.slices]))
        return weighed

    shape = box.shape + task.frames.shape[2:]
    weights = np.zeros((len(LAYERS), *box.shape, 1), np.float32)
    layers = np.zeros((len(LAYERS), *box.shape, *(shape[2:] or [1])), np.float32)
    entrants = np.flatnonzero(np.bincount(winner.ravel())).tolist()
    for done, weighed in enumerate(in_parallel(weigh, entrants)):
        progress(0.2 + 0.8 * done / len(entrants), "Blending layers")
        for number, (near, weight, layer) in enumerate(weighed):
            weights[number][near.slices] += weight
            layers[number][near.slices] += layer
    return (layers / weights).sum(axis=0).reshape(shape)


def _fuse(task: Task) -> Fused:
    settings = task.settings
    spread = 2 * max(settings["base_radius"], settings["detail_radius"])
    margin = max(spread + settings["saliency_radius"] + 1, settings["split_radius"])
    return by_tiles(task, partial(_fuse_box, task), TILE_PX, margin)


METHOD = Method(
    "Guided-filter fusion: base and detail layers, blended by smoothed maps of saliency.",
    (
        Parameter("base_radius", 45, "Guided filter's radius for the base layer.", 1, 200, "px"),
        Parameter("base_epsilon", 0.3, "Its ε: higher follows edges less.", 1e-7, 10),
        Parameter("detail_radius", 7, "Guided filter's radius for the detail layer.", 1, 100, "px"),
        Parameter("detail_epsilon", 1e-6, "Its ε: higher follows edges less.", 1e-7, 10),
        Parameter("saliency_radius", 5, "Smoothing of the saliency map.", 1, 50, "px"),
        Parameter(
            "split_radius", 15, "Radius of the mean that gives the base layer.", 1, 100, "px"
        ),
    ),
    _fuse,
    exact_crops=True,
)
