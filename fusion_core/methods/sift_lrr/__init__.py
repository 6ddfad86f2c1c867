"""Guided-filter low-rank fusion over a dictionary learned by SIFT class.

The frames' patches V are written as DW + E with W of low rank. The frames whose columns of W have
most L1 norm get the weight, and a guided filter smooths the weights. Grey levels are 0..1.
docs/sift-lrr.md numbers the paper's steps, and lists where this departs from them.
"""

from fusion_core.errors import InputError
from fusion_core.methods.contract import Fused, Method, Task
from fusion_core.methods.patchwise.grid import PatchGrid
from fusion_core.methods.sift_lrr.blend import fuse_over_the_plane
from fusion_core.methods.sift_lrr.codes import Codes, solve_each, solve_together
from fusion_core.methods.sift_lrr.dictionary import learn
from fusion_core.methods.sift_lrr.printed import fuse_as_printed
from fusion_core.methods.sift_lrr.settings import LEARNING, PARAMETERS, SOLVING
from fusion_core.model.progress import part

KEPT_DICTIONARIES = 4  # so that a few columns of the Compare page do not evict one another
KEPT_FRAME_CODERS = 400  # of half a megabyte each, at the default settings


def _codes(task: Task, grid: PatchGrid) -> tuple[Codes, tuple]:
    """What is learned on the whole picture, and the settings that it depends on."""
    frames, settings = task.frames, task.settings
    inputs = tuple(settings[one.name] for one in LEARNING)
    learning, solving = part(task.progress, 0, 0.15), part(task.progress, 0.15, 0.2)
    dictionary = task.memo.get(
        "dictionaries",
        inputs,
        lambda: learn(frames, grid, settings, learning),
        learning,
        KEPT_DICTIONARIES,
    )
    inputs += tuple(settings[one.name] for one in SOLVING)
    limit = min(max(KEPT_FRAME_CODERS // len(frames), 1), KEPT_DICTIONARIES)
    solve = solve_each if settings["printed"] else solve_together
    codes = task.memo.get(
        "codes",
        inputs,
        lambda: solve(frames, grid, dictionary, settings, solving),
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
    fuse = fuse_as_printed if settings["printed"] else fuse_over_the_plane
    fused = fuse(task, grid, codes, (inputs, settings["shortlist"]), part(task.progress, 0.2, 1))

    dictionary = codes.dictionary
    extras = {
        "atoms": dictionary.atoms.reshape(-1, grid.size, grid.size),
        "atom_class": dictionary.atom_class,
        "class_patches": dictionary.class_patches,
        "class_error": dictionary.class_error,
    }
    return Fused(fused.image, fused.extras | extras)


METHOD = Method(
    "The paper's method: low-rank codes over a dictionary that it learns from this stack.",
    PARAMETERS,
    _fuse,
    exact_crops=True,
    learns_dictionary=True,
    takes_all_frames=lambda settings: settings["printed"],
)
