"""The sparse-code basis of the denoiser, learned by the bigradient rule (Shang and Zheng 2005).

A basis is the paper's M: float32 (255, 256), with orthonormal rows that each sum to zero.
To remake the shipped one:

    python -m fusion_core.features.basis resources/denoise_basis.npz
"""

import argparse
import math
from collections.abc import Iterable
from functools import cache
from importlib import resources
from pathlib import Path

import numpy as np

from fusion_core.errors import InputError
from fusion_core.features.scenes import scene
from fusion_core.files.stored import read_arrays, reading, write_arrays
from fusion_core.imaging import patches
from fusion_core.imaging.pixels import luminance, workable
from fusion_core.model.progress import Progress, silent

FORMAT_VERSION = 1
PATCH = 16  # the paper's
COMPONENTS = PATCH**2 - 1  # taking out the mean takes one dimension
SAMPLES = 50_000  # about 200 for each component
MIN_SAMPLES = SAMPLES // 20  # about 10 for each; fewer give a poor covariance
STEPS = 150  # more make the patches so local that smooth shading suffers
BATCH = 1024  # four patches for each component
RATE = -0.3  # μ; negative, since sparse components make the mean of -exp(-u²/2) small
ORTHOGONALITY = 0.5  # γ; at this value, the term is Newton's iteration for an orthogonal W
MIN_VARIANCE_SHARE = 1e-6  # of the largest; whitening what is weaker would amplify rounding
ORTHONORMAL_TOLERANCE = 1e-3  # far above the rounding of float32
SHIPPED_PICTURES, SHIPPED_PICTURE_PX = 100, 192  # those that made the shipped basis


def basis_picture(basis: np.ndarray) -> np.ndarray:
    """The basis patches on a 16 x 16 grid, coarse to fine, in 8 bits with 0 as mid-grey."""
    squares = basis.reshape(-1, PATCH, PATCH)
    roughness = sum(np.square(np.diff(squares, axis=axis)).sum(axis=(1, 2)) for axis in (1, 2))
    squares = squares[np.argsort(roughness)]
    squares = 128 + 127 * squares / np.abs(squares).max(axis=(1, 2), keepdims=True)
    return patches.sheet(squares.astype(np.uint8), per_row=PATCH, frame_level=0)


def cosine_basis() -> np.ndarray:
    """The plain DCT without its constant: where learning starts, and what it is judged against."""
    from scipy.fft import dct  # denoising with a finished basis needs no SciPy

    waves = dct(np.eye(PATCH), axis=0, norm="ortho")
    return np.kron(waves, waves)[1:].astype(np.float32)


def learn_basis(
    images: Iterable[np.ndarray], count: int, progress: Progress = silent
) -> np.ndarray:
    """Learn from `count` pictures, taken one at a time. The same pictures give the same basis.

    On whitened patches v it takes steps W += μ v g(vᵀW) + γ W (I - WᵀW), with g(u) = u exp(-u²/2),
    which make the components vᵀW sparse and keep W orthogonal. The pictures should be sharp and
    have little noise; their scale of grey levels is no matter.
    """
    rng = np.random.default_rng(0)
    samples = []
    for done, image in enumerate(images):
        progress(0.2 * done / count, "Sampling patches")
        samples.append(_standard_patches(image, math.ceil(SAMPLES / count), rng))
    if sum(map(len, samples)) < MIN_SAMPLES:
        raise InputError("These pictures are too small or too blank to learn from.")

    # In DCT coordinates the patches have 255 dimensions, and W = I is the DCT.
    cosines = cosine_basis()
    vectors = np.concatenate(samples) @ cosines.T
    variances, axes = np.linalg.eigh((vectors.T @ vectors).astype(np.float64) / len(vectors))
    variances = np.maximum(variances, MIN_VARIANCE_SHARE * variances[-1])
    whitening = ((axes / np.sqrt(variances)) @ axes.T).astype(np.float32)
    vectors = vectors @ whitening

    unmixing = identity = np.eye(COMPONENTS, dtype=np.float32)
    for step in range(STEPS):
        progress(0.2 + 0.8 * step / STEPS, "Learning the basis")
        batch = vectors[rng.integers(len(vectors), size=BATCH)]
        codes = batch @ unmixing
        sparsity_gradient = batch.T @ (codes * np.exp(-(codes**2) / 2)) / BATCH
        orthogonality_gradient = unmixing @ (identity - unmixing.T @ unmixing)
        unmixing = unmixing + RATE * sparsity_gradient + ORTHOGONALITY * orthogonality_gradient
        unmixing /= np.linalg.norm(unmixing, axis=0)
    # The nearest orthogonal matrix, under which white noise stays white.
    left, _, right = np.linalg.svd((unmixing.T @ whitening).astype(np.float64))
    return (left @ right @ cosines).astype(np.float32)


def _standard_patches(image: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Random patches of zero mean and unit variance. Blank ones are left out."""
    if min(image.shape[:2]) < PATCH:
        return np.empty((0, PATCH**2), np.float32)
    count = min(count, (image.shape[0] - PATCH + 1) * (image.shape[1] - PATCH + 1))
    sample = patches.sample(luminance(workable(image)), PATCH, count, rng).astype(np.float32)
    sample = sample[np.ptp(sample, axis=1) > 0]
    sample -= sample.mean(axis=1, keepdims=True)
    return sample / sample.std(axis=1, keepdims=True)


def save_basis(basis: np.ndarray, path: Path) -> None:
    write_arrays(path, FORMAT_VERSION, {"matrix": basis})


def load_basis(path: Path) -> np.ndarray:
    arrays = read_arrays(path, FORMAT_VERSION)
    with reading(path):
        matrix = arrays["matrix"].astype(np.float32).reshape(COMPONENTS, PATCH**2)
        if not np.allclose(matrix @ matrix.T, np.eye(COMPONENTS), atol=ORTHONORMAL_TOLERANCE):
            raise ValueError("its basis is not orthonormal")
    return matrix


@cache
def shipped_basis() -> np.ndarray:
    with resources.as_file(resources.files("resources") / "denoise_basis.npz") as path:
        return load_basis(path)


def main() -> None:
    parser = argparse.ArgumentParser(description="Learn the shipped basis from generated pictures.")
    parser.add_argument("output", type=Path)
    output, rng = parser.parse_args().output, np.random.default_rng(0)
    pictures = (scene(rng, SHIPPED_PICTURE_PX) for _ in range(SHIPPED_PICTURES))
    save_basis(learn_basis(pictures, SHIPPED_PICTURES), output)


if __name__ == "__main__":
    main()
