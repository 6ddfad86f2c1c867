"""Guided-filter fusion (Li, Kang and Hu 2013), with that paper's values as defaults.

A mean filter splits each frame into a base and a detail layer. At each pixel, the frame with the
largest smoothed |Laplacian| wins. Each frame's map of wins, guided-filtered by the frame, weights
its layers: widely for the base and tightly for the detail. The ε are for grey levels of 0..1.
"""

from functools import partial

import cv2
import numpy as np

from fusion_core.imaging.guided import box_mean, guided_filter
from fusion_core.imaging.pixels import luminance
from fusion_core.imaging.tiles import tiles_in_turn
from fusion_core.methods.contract import Fused, Method, Task
from fusion_core.methods.near_focus import NEAR_FOCUS
from fusion_core.model.parameters import Parameter
from fusion_core.model.progress import Progress, part
from fusion_core.model.region import Region
from fusion_core.parallel import in_parallel

TILE_PX = 1536  # the station's frame of 1472 pixels is one tile
MIN_WINNER_WEIGHT = 1e-6  # so that no sum of weights is 0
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

    def weighted_layers(index: int) -> list[tuple[Region, np.ndarray, np.ndarray]]:
        """For each layer: where the frame has weight, the weight, and the weighted layer."""
        frame, won = task.frames.read(index, box), winner == index
        base, grey = box_mean(frame, settings["split_radius"]), luminance(frame)
        won_box, weighted = Region.around(won), []
        for name, layer in zip(LAYERS, (base, frame - base), strict=True):
            radius, epsilon = settings[f"{name}_radius"], settings[f"{name}_epsilon"]
            near = won_box.grown(2 * radius + 1, box.shape)
            chosen = won[near.slices].astype(np.float32)
            weight = guided_filter(grey[near.slices], chosen, radius, epsilon)
            weight = weight.clip(MIN_WINNER_WEIGHT * chosen, 1)[..., None]
            weighted.append((near, weight, weight * np.atleast_3d(layer)[near.slices]))
        return weighted

    shape = box.shape + task.frames.shape[2:]
    weights = np.zeros((len(LAYERS), *box.shape, 1), np.float32)
    layers = np.zeros((len(LAYERS), *box.shape, *(shape[2:] or [1])), np.float32)
    winning_frames = np.flatnonzero(np.bincount(winner.ravel())).tolist()
    for done, weighted in enumerate(in_parallel(weighted_layers, winning_frames)):
        progress(0.2 + 0.8 * done / len(winning_frames), "Blending layers")
        for number, (near, weight, layer) in enumerate(weighted):
            weights[number][near.slices] += weight
            layers[number][near.slices] += layer
    return (layers / weights).sum(axis=0).reshape(shape)


def _fuse(task: Task) -> Fused:
    settings = task.settings
    guided_reach = 2 * max(settings["base_radius"], settings["detail_radius"])
    margin_px = max(guided_reach + settings["saliency_radius"] + 1, settings["split_radius"])
    tiles, fuse_box = task.region.even_tiles(TILE_PX), partial(_fuse_box, task)
    return Fused(tiles_in_turn(fuse_box, tiles, task.frames.shape, margin_px, task.progress))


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
        NEAR_FOCUS,
    ),
    _fuse,
    exact_crops=True,
)
