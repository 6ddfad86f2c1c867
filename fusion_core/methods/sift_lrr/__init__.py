"""Guided-filter low-rank fusion over a dictionary learned by SIFT class.

Each frame's patches V are written as DW + E with W of low rank. A patch goes to the frame whose
column of W has most L1 norm, and guided filtering turns those choices into weights. Grey levels are
0..1. docs/sift-lrr.md numbers the paper's steps, and lists where this departs from them.
"""

import numpy as np

from fusion_core.errors import InputError
from fusion_core.methods.contract import Fused, Method, Task
from fusion_core.methods.patchwise.grid import PatchGrid
from fusion_core.methods.patchwise.selection import CoarseToFineSelector
from fusion_core.methods.sift_lrr.blend import Blend, majority_vote, reach
from fusion_core.methods.sift_lrr.codes import Codes, solve_frames
from fusion_core.methods.sift_lrr.dictionary import learn
from fusion_core.methods.sift_lrr.settings import LEARNING, PARAMETERS, SOLVING
from fusion_core.model.progress import part

KEPT_DICTIONARIES = 4  # so that a few columns of the Compare page do not evict one another
KEPT_FRAME_CODERS = 400  # of half a megabyte each, at the default settings


def _codes(task: Task, grid: PatchGrid) -> tuple[Codes, tuple]:
    """What is learned on the whole picture, and the settings that it depends on."""
    frames, settings = task.frames, task.settings
    inputs = tuple(settings[one.name] for one in LEARNING)
    learning, solving = part(task.progress, 0, 0.05), part(task.progress, 0.05, 0.4)
    dictionary = task.memo.get(
        "dictionaries",
        inputs,
        lambda: learn(frames, grid, settings, learning),
        learning,
        KEPT_DICTIONARIES,
    )
    inputs += tuple(settings[one.name] for one in SOLVING)
    limit = min(max(KEPT_FRAME_CODERS // len(frames), 1), KEPT_DICTIONARIES)
    codes = task.memo.get(
        "codes",
        inputs,
        lambda: solve_frames(frames, grid, dictionary, settings, solving),
        solving,
        limit,
    )
    return codes, inputs


def _fuse(task: Task) -> Fused:
    frames, settings = task.frames, task.settings
    for name in ("small_window", "large_window", "vote"):
        if settings[name] % 2 == 0:
            raise InputError(f"{name} must be an odd number, not {settings[name]}.")
    grid = PatchGrid(frames.shape, settings["patch"], settings["stride"])
    codes, inputs = _codes(task, grid)

    wanted = grid.block_touching(task.region)
    block = wanted.grown(reach(settings) + settings["vote"] // 2, grid.shape)
    selector = CoarseToFineSelector(frames, grid, codes.norms, settings["shortlist"])
    selection = selector.select(
        block, task.memo, (inputs, settings["shortlist"]), part(task.progress, 0.4, 0.7)
    )
    winner = majority_vote(selection.winner, settings["vote"])
    featureless = selection.entropy > settings["tau"] * codes.largest_entropy
    blend = Blend(frames, grid, codes, settings, block, winner, featureless)
    image = grid.assemble(frames, task.region, blend.sum_of, part(task.progress, 0.7, 1))

    dictionary = codes.dictionary
    winner_map = grid.as_pixels(winner[wanted.within(block).slices], task.region)
    extras = {
        "atoms": dictionary.atoms.reshape(-1, grid.size, grid.size),
        "atom_class": dictionary.atom_class,
        "class_patches": dictionary.class_patches,
        "class_error": dictionary.class_error,
        "winner": winner_map.astype(np.uint16),
    }
    return Fused(image, extras)


METHOD = Method(
    "The paper's method: low-rank codes over a dictionary that it learns from this stack.",
    PARAMETERS,
    _fuse,
    exact_crops=True,
    learns_dictionary=True,
)
