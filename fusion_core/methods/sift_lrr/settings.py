"""The parameters of `sift-lrr`, by the stage that a change makes it redo."""

from fusion_core.methods.near_focus import NEAR_FOCUS
from fusion_core.model.parameters import Parameter

LEARNING = (
    Parameter("patch", 16, "Side s of the sliding patches. Relearns.", 4, 32, "px"),
    Parameter("stride", 2, "Distance t from one patch to the next. Relearns.", 1, 32, "px"),
    Parameter("classes", 8, "K: classes of patches with a SIFT keypoint. Relearns.", 1, 24),
    Parameter("atoms", 256, "Atoms of the whole dictionary. Relearns.", 32, 512),
    Parameter("sparsity", 5, "Atoms for each patch while K-SVD learns. Relearns.", 1, 16),
    Parameter("ksvd_rounds", 5, "Rounds of K-SVD. Relearns.", 1, 100),
    Parameter("kmeans_rounds", 100, "The most rounds of k-means. Relearns.", 1, 1000),
    Parameter("kmeans_tolerance", 1e-6, "k-means stops when centres move less. Relearns.", 0, 10),
    Parameter("sift_layers", 3, "SIFT's layers in each octave. Relearns.", 1, 8),
    Parameter("sift_sigma", 1.6, "SIFT's first scale. Relearns.", 1, 5, "px"),
    Parameter("seed", 0, "Picks the sample that is learned from. Relearns.", 0, 1_000_000),
)
SOLVING = (
    Parameter(
        "printed",
        False,
        "The paper's form as printed, on all frames: slower and less sharp. It has no vote, "
        "sharing or residual.",
        title="As printed",
    ),
    Parameter("lambda", 4.5, "λ: higher leaves less to the residual. Solves again.", 0.001, 1000),
    Parameter("solver_rounds", 4, "Rounds of the low-rank solver. Solves again.", 1, 100),
    Parameter(
        "solver_patches",
        3000,
        "Patches that the solver samples. Solves again.",
        500,
        50_000,
    ),
)
SHORTLIST = Parameter(
    "shortlist", True, "Code only as many patches as the choice needs. Off is far slower."
)
BLENDING = (
    Parameter("epsilon", 0.01, "ε of the guided filter: higher blends more evenly.", 1e-6, 10),
    Parameter("tau", 0.95, "τ: patches of more entropy get the large window.", 0, 1),
    Parameter("small_window", 3, "The guided filter's window on features; odd.", 1, 31, "px"),
    Parameter("large_window", 7, "The guided filter's window elsewhere; odd.", 1, 31, "px"),
    Parameter(
        "vote",
        7,
        "Last window of the vote on seams, without sharing; odd, 1 for none.",
        1,
        31,
        "patches",
    ),
    Parameter(
        "sharing",
        0.35,
        "Frames this near the sharpest, in units of the noise, are averaged with it. Higher is "
        "smoother. With 0, as for a pair, each place has one frame and keeps its noise.",
        0,
        5,
    ),
    Parameter("residual", True, "Keep the residual E, the finest detail, unless it is noise."),
)

# The paper's own come first, since they are the ones that people look for.
_FIRST = ("patch", "stride", "classes", "atoms", "lambda", *(one.name for one in BLENDING))
_ALL = {one.name: one for one in (*LEARNING, *SOLVING, *BLENDING, SHORTLIST, NEAR_FOCUS)}
PARAMETERS = tuple(_ALL[name] for name in dict.fromkeys((*_FIRST, *_ALL)))
