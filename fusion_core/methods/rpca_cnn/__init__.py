"""Fusion by robust PCA and a Siamese network (Wang and Jiang).

Each picture is split into a low-rank and a sparse part. The network chooses among the first, and
the Laplacian among the second. Grey levels are 0..1. It suits pairs and short stacks; see
docs/rpca-cnn.md.
"""

import numpy as np

from fusion_core.imaging.pixels import luminance
from fusion_core.methods.contract import Fused, Method, Task
from fusion_core.methods.near_focus import NEAR_FOCUS
from fusion_core.methods.rpca_cnn import decision
from fusion_core.methods.rpca_cnn.candidates import candidate_pictures
from fusion_core.methods.rpca_cnn.rpca import SPARSITY, low_rank_parts
from fusion_core.model.parameters import Parameter
from fusion_core.model.progress import part

# Read around a crop. By default, it covers the reach of the network, its vote and the blending.
MARGIN_PX = 32

PARAMETERS = (
    NEAR_FOCUS,
    Parameter("contenders", 3, "How many frames around the sharpest compete at each pixel", 2, 7),
    Parameter(
        "sparsity", SPARSITY, "RPCA's λ, times √(longer side); more leaves less in S", 0.25, 4
    ),
    Parameter("tile_px", 256, "Largest side of the tiles that RPCA splits", 64, 1024, "px"),
    Parameter("network", True, "Off: a Laplacian takes the network's place, as a control"),
    Parameter("vote_px", 8, "Radius over which the scores are averaged", 1, 32, "px"),
    Parameter("min_region", 1.0, "Smaller regions join their neighbours", 0, 20, "% of the area"),
    Parameter(
        "sparse_rule",
        "boundary",
        "Where the Laplacian picks the sparse part; everywhere gives the paper's printed form",
        choices=("boundary", "everywhere"),
    ),
    Parameter("boundary_px", 1, "How far a boundary reaches to each side", 1, 64, "px"),
    Parameter("blend_px", 2, "Radius of the guided filter that blends at boundaries", 1, 32, "px"),
    Parameter("radius_px", 7, "Radius of the guided filter in the printed form", 1, 32, "px"),
    Parameter("epsilon", 0.01, "Guided filter: more smooths across stronger edges", 1e-6, 1),
)


def fuse(task: Task) -> Fused:
    settings, progress = task.settings, task.progress
    window = task.region.grown(MARGIN_PX, task.frames.shape)
    pictures = candidate_pictures(task, window, part(progress, 0, 0.15))
    greys = [luminance(picture) for picture in pictures]
    low_rank = low_rank_parts(
        greys, settings["tile_px"], settings["sparsity"], part(progress, 0.15, 0.7)
    )
    sparse_parts = [grey - low for grey, low in zip(greys, low_rank, strict=True)]

    def check_cancel() -> None:
        progress(0.95, "Blending")

    guide, count = np.mean(greys, axis=0), len(pictures)
    is_printed = settings["sparse_rule"] == "everywhere"

    def blending(choice: np.ndarray, radius_px: int) -> list[np.ndarray]:
        epsilon = settings["epsilon"]
        return decision.guided_weights(choice, count, guide, radius_px, epsilon, check_cancel)

    if settings["network"]:
        scores = decision.network_scores(low_rank, part(progress, 0.7, 0.95))
    else:
        scores = decision.laplacian_scores(low_rank, check_cancel)
    vote_guide = None if is_printed else guide
    choice = decision.best_on_average(scores, vote_guide, settings["vote_px"], check_cancel)
    choice = decision.without_small_regions(choice, settings["min_region"] / 100, check_cancel)
    sparse_choice = decision.laplacian_choice(sparse_parts, check_cancel)
    if is_printed:
        low_weights = list(decision.masks(choice, count))
        sparse_weights = blending(sparse_choice, settings["radius_px"])
    else:
        near = decision.near_boundary(choice, settings["boundary_px"])
        low_weights = blending(choice, settings["blend_px"])
        sparse_weights = blending(np.where(near, sparse_choice, choice), settings["blend_px"])

    # L is picture - S. In colour, S is the luminance's and L has the rest.
    fused = np.zeros_like(np.atleast_3d(pictures[0]))
    parts = zip(pictures, sparse_parts, low_weights, sparse_weights, strict=True)
    for picture, sparse, low_weight, sparse_weight in parts:
        check_cancel()
        fused += low_weight[..., None] * np.atleast_3d(picture)
        fused += ((sparse_weight - low_weight) * sparse)[..., None]
    return Fused(fused.reshape(pictures[0].shape)[task.region.within(window).slices])


METHOD = Method(
    summary="Splits each frame by robust PCA; a trained network picks the sharp regions.",
    parameters=PARAMETERS,
    fuse=fuse,
    exact_crops=False,
)
