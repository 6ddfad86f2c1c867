"""Two-dimensional PCA weighted between the nuclear and Frobenius norms (Hu, Zhou and Wang)."""

from dataclasses import dataclass

import numpy as np

from fusion_core.model.progress import Progress, silent

MAX_ROUNDS = 100  # only ends an iteration that does not settle
TOLERANCE = 1e-4  # on V Vᵀ, since the signs of V's columns are arbitrary
BATCH = 128  # pictures between two chances to cancel


@dataclass(frozen=True, eq=False)
class Projection:
    mean: np.ndarray  # (rows, columns)
    axes: np.ndarray  # V: (columns, k), orthonormal, strongest first

    def project(self, images: np.ndarray) -> np.ndarray:
        return (images - self.mean) @ self.axes

    def reconstruct(self, images: np.ndarray) -> np.ndarray:
        return self.project(images) @ self.axes.T + self.mean


def fit(images: np.ndarray, k: int, alpha: float, progress: Progress = silent) -> Projection:
    """Maximise Σ α‖X V‖_* + (1 - α)‖X V‖_F² over (count, rows, columns) pictures X.

    An `alpha` of 0 gives plain 2DPCA.
    """
    mean = images.mean(axis=0, dtype=np.float64)
    centred = images - mean
    rows = centred.reshape(-1, centred.shape[2])
    scatter = rows.T @ rows
    axes = _top_eigenvectors(scatter, k)
    if alpha == 0:
        return Projection(mean, axes)

    def objective(axes: np.ndarray, done: float) -> tuple[float, np.ndarray]:
        """The objective at `axes`, and the matrix M for which M V is its gradient."""
        value = (1 - alpha) * np.sum(axes * (scatter @ axes))
        matrix = 2 * (1 - alpha) * scatter
        for start in range(0, len(centred), BATCH):
            progress(done, "Learning the projection")
            norm, weighted = _nuclear_terms(centred[start : start + BATCH], axes)
            value += alpha * norm
            matrix += alpha * weighted
        return value, matrix

    value, matrix = objective(axes, 0)
    for done in np.arange(MAX_ROUNDS) / MAX_ROUNDS:
        new_axes = _top_eigenvectors(matrix, k)
        new_value, new_matrix = objective(new_axes, done)
        if new_value < value:  # the paper's step can oscillate; this slower one never falls
            left, _, right = np.linalg.svd(matrix @ axes, full_matrices=False)
            new_axes = left @ right
            new_value, new_matrix = objective(new_axes, done)
        change = np.linalg.norm(new_axes @ new_axes.T - axes @ axes.T)
        axes, value, matrix = new_axes, new_value, new_matrix
        if change < TOLERANCE:
            break
    return Projection(mean, axes)


def _nuclear_terms(images: np.ndarray, axes: np.ndarray) -> tuple[float, np.ndarray]:
    """Σ ‖X V‖_* and Σ Xᵀ (X V Vᵀ Xᵀ)^(-½) X, through k x k matrices."""
    projected = images @ axes
    squares, eigenvectors = np.linalg.eigh(projected.mT @ projected)
    kept = squares > 1e-12 * squares[:, -1:] + 1e-24  # the pseudo-inverse leaves out the rest
    # With P = X V and PᵀP = Q s Qᵀ, (P Pᵀ)^(-½) is H Hᵀ for H = P Q s^(-¾).
    scale = np.power(squares, -0.75, out=np.zeros_like(squares), where=kept)
    halves = ((projected @ (eigenvectors * scale[:, None])).mT @ images).reshape(
        -1, images.shape[2]
    )
    return float(np.sqrt(squares[kept]).sum()), halves.T @ halves


def _top_eigenvectors(matrix: np.ndarray, count: int) -> np.ndarray:
    return np.linalg.eigh(matrix)[1][:, ::-1][:, :count]
