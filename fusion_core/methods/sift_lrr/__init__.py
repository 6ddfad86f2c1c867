"""Guided-filter low-rank fusion over a dictionary learned by SIFT class. See docs/methods.md."""

import numpy as np

from fusion_core.errors import InputError
from fusion_core.methods.contract import Fused, Method, Task
from fusion_core.methods.patchwise.grid import Grid
from fusion_core.methods.patchwise.selection import Contest
from fusion_core.methods.sift_lrr.blend import Blend, reach, voted
from fusion_core.methods.sift_lrr.codes import Codes, solve_frames
from fusion_core.methods.sift_lrr.dictionary import learn
from fusion_core.methods.sift_lrr.settings import LEARNING, PARAMETERS, SOLVING
from fusion_core.model.progress import part

KEPT_DICTIONARIES = 4
KEPT_FRAME_CODERS = 400  # of half a megabyte each, at the default settings


def _codes(task: Task, grid: Grid) -> tuple[Codes, tuple]:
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
    grid = Grid(frames.shape, settings["patch"], settings["stride"])
    codes, inputs = _codes(task, grid)

    wanted = grid.cells(task.region)
    cells = wanted.grown(reach(settings) + settings["vote"] // 2, grid.shape)
    outcome = Contest(frames, grid, codes.norms, settings["shortlist"]).outcome(
        cells, task.memo, (inputs, settings["shortlist"]), part(task.progress, 0.4, 0.7)
    )
    winner = voted(outcome.winner, settings["vote"])
    featureless = outcome.entropy > settings["tau"] * codes.largest_entropy
    blend = Blend(frames, grid, codes, settings, cells, winner, featureless)
    image = grid.assemble(frames, task.region, blend.sum_of, part(task.progress, 0.7, 1))

    dictionary = codes.dictionary
    extras = {
        "atoms": dictionary.atoms.reshape(-1, grid.size, grid.size),
        "atom_class": dictionary.atom_class,
        "class_patches": dictionary.class_patches,
        "class_error": dictionary.class_error,
        "winner": grid.as_pixels(winner[wanted.within(cells).slices], task.region).astype(
            np.uint16
        ),
    }
    return Fused(image, extras)


METHOD = Method(
    "The paper's method: low-rank codes over a dictionary that it learns from this stack.",
    PARAMETERS,
    _fuse,
    exact_crops=True,
    learns_dictionary=True,
)
