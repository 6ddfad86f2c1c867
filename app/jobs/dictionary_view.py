"""The dictionary that a method learned about a stack, ready to be shown."""

from typing import NamedTuple

import numpy as np

from app.jobs.comparing import used_frames
from app.jobs.documents import Document
from fusion_core.errors import InputError
from fusion_core.imaging.patches import sheet
from fusion_core.methods import get_method
from fusion_core.model.progress import Progress
from fusion_core.model.region import Region
from fusion_core.model.result import Recipe
from fusion_core.render.colours import coloured

ATOMS_A_LINE = 16  # as many as the dialog shows legibly
FRAME_LEVEL = 32  # the grey of the window's background


class PatchClass(NamedTuple):
    patch_count: int
    atom_count: int
    atoms: np.ndarray  # side by side in an 8-bit picture


class Learned(NamedTuple):
    classes: list[PatchClass]
    winner: np.ndarray  # each pixel's frame, counted from 0
    winner_picture: np.ndarray
    frame_count: int
    pixel_um: float | None


def has_dictionary(recipe: Recipe) -> bool:
    return get_method(recipe.method).learns_dictionary


def find_learned(document: Document, recipe: Recipe, progress: Progress) -> Learned:
    """From the open result if it holds the maps, which are not stored; else by fusing again."""
    result, fusion = document.result, document.fusion
    if fusion is None:
        raise InputError(document.no_frames)
    extras = result.extras
    if recipe != result.recipe or not extras:
        extras = fusion.crop(recipe, Region.whole(result.image.shape), progress).extras
    classes = []
    for number, count in enumerate(extras["class_patches"].tolist()):
        atoms = extras["atoms"][extras["atom_class"] == number]
        classes.append(PatchClass(count, len(atoms), _sheet(atoms)))
    winner = np.array(used_frames(fusion, recipe.align), np.uint16)[extras["winner"]]
    picture = coloured(winner.astype(np.float32), (0, result.frame_count - 1))
    return Learned(classes, winner, picture, result.frame_count, result.calibration.pixel_um)


def _sheet(atoms: np.ndarray) -> np.ndarray:
    """Each atom at full contrast, in a thin frame."""
    atoms = atoms - atoms.min(axis=(1, 2), keepdims=True)
    atoms *= 255 / (atoms.max(axis=(1, 2), keepdims=True) + 1e-12)
    return sheet(atoms.astype(np.uint8), ATOMS_A_LINE, FRAME_LEVEL)
