"""Denoise a picture file, and keep the basis that the user learned from their own pictures."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from app.settings.folders import settings_folder
from fusion_core.errors import InputError
from fusion_core.features.basis import learn_basis, load_basis, save_basis
from fusion_core.features.denoise import denoise
from fusion_core.features.library import picture_files
from fusion_core.features.noise import estimate_sigma, overall, sigmas_to_remove
from fusion_core.files import tiff
from fusion_core.files.images import read_image, write_image
from fusion_core.files.tiff_scale import scale_of
from fusion_core.model.progress import Progress

MAX_PICTURES = 100  # more would only take longer to read


def own_basis_path() -> Path:
    return settings_folder() / "denoise_basis.npz"


def chosen_basis() -> np.ndarray | None:
    """The user's own basis, or None for the shipped one."""
    return load_basis(own_basis_path()) if own_basis_path().exists() else None


def learn_from(paths: Sequence[Path], progress: Progress) -> np.ndarray:
    """A basis from picture files, and from the pictures in folders."""
    files = picture_files(paths)
    files = files[:: math.ceil(len(files) / MAX_PICTURES)]
    return learn_basis(map(read_image, files), len(files), progress)


def choose_basis(basis: np.ndarray | None) -> None:
    """Denoise with this basis from now on; with None, with the shipped one again."""
    if basis is None:
        own_basis_path().unlink(missing_ok=True)
    else:
        save_basis(basis, own_basis_path())


def check_target(target: Path, source: Path, overwrite: bool) -> None:
    if not target.exists():
        return
    if target.is_dir():
        raise InputError(f"{target} is a folder; name a file to write.")
    if source.exists() and target.samefile(source):
        raise InputError(f"{target} is the picture itself, which is never replaced.")
    if not overwrite:
        raise InputError(f"{target} exists; choose another name or add --overwrite.")


def denoise_file(
    source: Path,
    target: Path,
    sigma: float | None,
    basis: np.ndarray | None,
    progress: Progress,
    strength: float = 1.0,
    one_pass: bool = False,
) -> tuple[float, float]:
    """Returns the noise level used, and the grain found.

    A TIFF records the first, and keeps the source's pixel size.
    """
    image = read_image(source)
    clean = denoise(image, sigma, basis, progress, strength, one_pass=one_pass)
    used = overall(sigmas_to_remove(image, sigma, strength))
    if target.suffix.lower() in tiff.SUFFIXES:
        note = f"sigma {used:.4g}" + (" in one pass" if one_pass else "")
        tiff.write_tiff(target, clean, scale_of(source).pixel_um, denoised=note)
    else:
        write_image(target, clean)
    return used, estimate_sigma(image)
