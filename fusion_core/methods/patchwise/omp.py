"""Orthogonal matching pursuit (OMP), on many signals at once."""

import numpy as np

NEGLIGIBLE = 1e-6  # an atom that adds less than this to the span of those chosen is no use


def pursue(
    signals: np.ndarray, atoms: np.ndarray, sparsity: int, tolerance: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """For each signal, the atoms chosen and their coefficients, both (signals, sparsity).

    Signals and atoms are rows; atoms have length 1. A signal stops once its residual is no
    longer than `tolerance`, and its remaining coefficients are 0.
    """
    count, steps = len(signals), min(sparsity, *atoms.shape)
    residual = signals.copy()
    chosen = np.zeros((count, steps), np.intp)
    # The chosen atoms are `triangle` times the orthonormal `basis`, grown by Gram-Schmidt.
    basis = np.zeros((count, steps, atoms.shape[1]), signals.dtype)
    triangle = np.zeros((count, steps, steps), signals.dtype)
    coefficients = np.zeros((count, steps), signals.dtype)
    for step in range(steps):
        match = residual @ atoms.T
        chosen[:, step] = np.abs(match, out=match).argmax(axis=1)
        new, earlier = atoms[chosen[:, step]], basis[:, :step]
        triangle[:, step, :step] = overlap = np.einsum("nkd,nd->nk", earlier, new)
        new -= np.einsum("nk,nkd->nd", overlap, earlier)
        square = np.vecdot(new, new)
        going = (square > NEGLIGIBLE) & (np.vecdot(residual, residual) > tolerance**2)
        triangle[:, step, step] = length = np.where(going, np.sqrt(square), 1)
        new *= (going / length)[:, None]
        basis[:, step] = new
        coefficients[:, step] = along = np.vecdot(new, residual)
        residual -= new * along[:, None]
    for step in reversed(range(steps)):
        coefficients[:, step] /= triangle[:, step, step]
        coefficients[:, :step] -= coefficients[:, step, None] * triangle[:, step, :step]
    return chosen, coefficients
