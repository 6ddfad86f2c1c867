"""Fusion by robust PCA and a Siamese network (Wang and Jiang). See docs/rpca-cnn.md."""

import numpy as np

from fusion_core.imaging.pixels import luminance
from fusion_core.methods.contract import Fused, Method, Task
from fusion_core.methods.rpca_cnn import decision
from fusion_core.methods.rpca_cnn.contenders import contenders
from fusion_core.methods.rpca_cnn.rpca import SPARSITY, low_rank_parts
from fusion_core.model.parameters import Parameter
from fusion_core.model.progress import part

MARGIN_PX = 24  # read around a crop, so that the network and the filters see past its edge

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
    pictures = contenders(task, window, part(progress, 0, 0.15))
    greys = [luminance(picture) for picture in pictures]
    low_ranks = low_rank_parts(
        greys, settings["tile_px"], settings["sparsity"], part(progress, 0.15, 0.7)
    )
    sparses = [grey - low_rank for grey, low_rank in zip(greys, low_ranks, strict=True)]

    def blending() -> None:
        progress(0.95, "Blending")

    sparse_choice = decision.laplacian_choice(sparses, lambda: progress(0.7, "Measuring detail"))
    if settings["network"]:
        choice = decision.network_choice(low_ranks, part(progress, 0.7, 0.95))
        choice = decision.without_small_regions(choice, settings["min_region"] / 100, blending)
        low_weights = [np.float32(1) * (choice == index) for index in range(len(pictures))]
        if settings["sparse_rule"] == "boundary":
            near = decision.near_boundary(choice, settings["boundary_px"])
            sparse_choice = np.where(near, sparse_choice, choice)
    else:
        low_weights = [np.full_like(greys[0], 1 / len(greys))] * len(greys)
    sparse_weights = decision.guided_weights(
        sparse_choice, greys, settings["radius_px"], settings["epsilon"], blending
    )

    # Σ a L + b S, with L = picture - S. In colour, S is the luminance's and L has the rest.
    fused = np.zeros_like(np.atleast_3d(pictures[0]))
    for picture, sparse, a, b in zip(pictures, sparses, low_weights, sparse_weights, strict=True):
        blending()
        fused += a[..., None] * np.atleast_3d(picture)
        fused += ((b - a) * sparse)[..., None]
    return Fused(fused.reshape(pictures[0].shape)[task.region.within(window).slices])


METHOD = Method(
    summary="Splits each frame by robust PCA; a trained network picks the sharp regions.",
    parameters=PARAMETERS,
    fuse=fuse,
    exact_crops=False,
)
