"""Fusion by robust PCA and a Siamese network (Wang and Jiang).

Each picture is split into a low-rank and a sparse part. The network chooses among the first, and
the Laplacian among the second. Grey levels are 0..1. It suits pairs and short stacks; see
docs/rpca-cnn.md.
"""

import numpy as np

from fusion_core.imaging.pixels import luminance
from fusion_core.methods.contract import Fused, Method, Task
from fusion_core.methods.rpca_cnn import decision
from fusion_core.methods.rpca_cnn.candidates import candidate_pictures
from fusion_core.methods.rpca_cnn.rpca import SPARSITY, low_rank_parts
from fusion_core.model.parameters import Parameter
from fusion_core.model.progress import part

# Read around a crop. It covers the network's reach of 16 pixels, and the default boundary of 8.
MARGIN_PX = 24

PARAMETERS = (
    Parameter("contenders", 3, "How many frames around the sharpest compete at each pixel", 2, 7),
    Parameter(
        "sparsity", SPARSITY, "RPCA's λ, times √(longer side); more leaves less in S", 0.25, 4
    ),
    Parameter("tile_px", 256, "Largest side of the tiles that RPCA splits", 64, 1024, "px"),
    Parameter("network", True, "Off: average the low-rank parts, to see what the network adds"),
    Parameter("min_region", 1.0, "Smaller regions join their neighbours", 0, 20, "% of the area"),
    Parameter(
        "sparse_rule",
        "boundary",
        "Where the Laplacian picks the sparse part: at the network's boundaries, or everywhere",
        choices=("boundary", "everywhere"),
    ),
    Parameter("boundary_px", 8, "How far a boundary reaches to each side", 1, 64, "px"),
    Parameter("radius_px", 7, "Radius of the guided filter", 1, 32, "px"),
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

    sparse_choice = decision.laplacian_choice(
        sparse_parts, lambda: progress(0.7, "Measuring detail")
    )
    if settings["network"]:
        choice = decision.network_choice(low_rank, part(progress, 0.7, 0.95))
        choice = decision.without_small_regions(choice, settings["min_region"] / 100, check_cancel)
        low_weights = [(choice == index).astype(np.float32) for index in range(len(pictures))]
        if settings["sparse_rule"] == "boundary":
            near = decision.near_boundary(choice, settings["boundary_px"])
            sparse_choice = np.where(near, sparse_choice, choice)
    else:
        low_weights = [np.full_like(greys[0], 1 / len(greys))] * len(greys)
    sparse_weights = decision.guided_weights(
        sparse_choice, greys, settings["radius_px"], settings["epsilon"], check_cancel
    )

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
