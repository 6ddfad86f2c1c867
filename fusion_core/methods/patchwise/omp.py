"""Orthogonal matching pursuit (OMP), on many signals at once."""

import numpy as np

# Of an atom's part outside the span of those chosen. Below this, float32 leaves only rounding.
MIN_SQUARED_LENGTH = 1e-6


def matching_pursuit(
    signals: np.ndarray, atoms: np.ndarray, sparsity: int, tolerance: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """Greedily minimise ‖signal - Σ coefficient · atom‖ over at most `sparsity` atoms.

    Each step takes the atom that correlates most with the residual, and refits all coefficients
    (Pati, Rezaiifar and Krishnaprasad 1993). It need not find the best set of atoms.

    Parameters
    ----------
    signals, atoms
        Both as rows. Atoms have length 1.
    tolerance
        In the signals' unit. A signal stops once its residual is no longer than this.

    Returns
    -------
    The indices of the atoms chosen and their coefficients, both (signals, steps). The coefficients
    after a signal has stopped are 0.
    """
    count, steps = len(signals), min(sparsity, *atoms.shape)
    residual = signals.copy()
    chosen = np.zeros((count, steps), np.intp)
    # The chosen atoms are `triangle` times the orthonormal `basis`, grown by Gram-Schmidt.
    basis = np.zeros((count, steps, atoms.shape[1]), signals.dtype)
    triangle = np.zeros((count, steps, steps), signals.dtype)
    coefficients = np.zeros((count, steps), signals.dtype)
    for step in range(steps):
        correlation = residual @ atoms.T
        chosen[:, step] = np.abs(correlation, out=correlation).argmax(axis=1)
        direction, earlier = atoms[chosen[:, step]], basis[:, :step]
        overlap = np.einsum("nkd,nd->nk", earlier, direction)
        direction -= np.einsum("nk,nkd->nd", overlap, earlier)
        squared_length = np.vecdot(direction, direction)
        unfinished = np.vecdot(residual, residual) > tolerance**2
        active = unfinished & (squared_length > MIN_SQUARED_LENGTH)
        length = np.where(active, np.sqrt(squared_length), 1)
        direction *= np.where(active, 1 / length, 0)[:, None]
        triangle[:, step, :step] = overlap
        triangle[:, step, step] = length
        basis[:, step] = direction
        coefficients[:, step] = np.vecdot(direction, residual)
        residual -= direction * coefficients[:, step, None]
    for step in reversed(range(steps)):  # back substitution, from the basis to the atoms
        coefficients[:, step] /= triangle[:, step, step]
        coefficients[:, :step] -= coefficients[:, step, None] * triangle[:, step, :step]
    return chosen, coefficients
