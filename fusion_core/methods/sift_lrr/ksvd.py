"""K-SVD dictionary learning (Aharon, Elad and Bruckstein 2006)."""

from collections.abc import Callable

import numpy as np

from fusion_core.methods.patchwise.omp import pursue

POWER_STEPS = 2  # an atom starts close to its singular vector, so few are needed


def sparse_codes(signals: np.ndarray, atoms: np.ndarray, sparsity: int) -> np.ndarray:
    """OMP's codes as (signals, atoms). It runs in the atoms' span, which has few dimensions."""
    span, small = np.linalg.qr(atoms.T)
    chosen, coefficients = pursue(signals @ span, np.ascontiguousarray(small.T), sparsity)
    codes = np.zeros((len(signals), len(atoms)), signals.dtype)
    np.add.at(codes, (np.arange(len(signals))[:, None], chosen), coefficients)
    return codes


def learn(
    signals: np.ndarray,
    size: int,
    sparsity: int,
    rounds: int,
    rng: np.random.Generator,
    tick: Callable[[], None],
) -> np.ndarray:
    """`size` atoms of length 1, as rows, of which a few make up each row of `signals`."""
    atoms = signals[rng.choice(len(signals), size, replace=len(signals) < size)]
    atoms += 1e-5 * rng.standard_normal(atoms.shape, np.float32)  # blank patches have no direction
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    for _ in range(rounds):
        tick()
        codes = sparse_codes(signals, atoms, sparsity)
        residual = signals - codes @ atoms
        worst_fitted = iter(np.argsort(-np.vecdot(residual, residual)))
        for atom, code in zip(atoms, codes.T, strict=True):
            users = np.flatnonzero(code)
            if not users.size:
                _point(atom, signals[next(worst_fitted, 0)])
                continue
            share = residual[users] + np.outer(code[users], atom)
            for _ in range(POWER_STEPS):  # towards the first singular vector of the atom's share
                _point(atom, (share @ atom) @ share)
            residual[users] = share - np.outer(share @ atom, atom)
    return atoms


def _point(atom: np.ndarray, direction: np.ndarray) -> None:
    if (length := np.linalg.norm(direction)) > 1e-12:
        atom[:] = direction / length
