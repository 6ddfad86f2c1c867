"""K-SVD dictionary learning (Aharon, Elad and Bruckstein 2006)."""

import numpy as np

from fusion_core.methods.patchwise.omp import matching_pursuit
from fusion_core.model.progress import CancelCheck

POWER_STEPS = 2  # an atom starts close to its singular vector, so few are needed
START_NOISE = 1e-5  # gives blank patches a direction; under one grey level of 16 bits


def sparse_codes(signals: np.ndarray, atoms: np.ndarray, sparsity: int) -> np.ndarray:
    """OMP's codes as (signals, atoms). It runs in the atoms' span, which has few dimensions."""
    span, atoms_in_span = np.linalg.qr(atoms.T)
    chosen, coefficients = matching_pursuit(
        signals @ span, np.ascontiguousarray(atoms_in_span.T), sparsity
    )
    codes = np.zeros((len(signals), len(atoms)), signals.dtype)
    np.add.at(codes, (np.arange(len(signals))[:, None], chosen), coefficients)
    return codes


def learn(
    signals: np.ndarray,
    size: int,
    sparsity: int,
    rounds: int,
    rng: np.random.Generator,
    check_cancel: CancelCheck,
) -> np.ndarray:
    """`size` atoms of length 1, as rows, of which a few make up each row of `signals`.

    It lowers ‖signals - codes · atoms‖² with at most `sparsity` atoms in a code, by turns of OMP
    and of updating each atom. The minimum is local, so it depends on `rng`.
    """
    atoms = signals[rng.choice(len(signals), size, replace=len(signals) < size)]
    atoms += START_NOISE * rng.standard_normal(atoms.shape, np.float32)
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    for _ in range(rounds):
        check_cancel()
        codes = sparse_codes(signals, atoms, sparsity)
        residual = signals - codes @ atoms
        worst_fitted = iter(np.argsort(-np.vecdot(residual, residual)))
        for atom, code in zip(atoms, codes.T, strict=True):
            using = np.flatnonzero(code)
            if not using.size:
                _set_direction(atom, signals[next(worst_fitted, 0)])
                continue
            target = residual[using] + np.outer(code[using], atom)
            for _ in range(POWER_STEPS):  # towards the first singular vector of the target
                _set_direction(atom, (target @ atom) @ target)
            residual[using] = target - np.outer(target @ atom, atom)
    return atoms


def _set_direction(atom: np.ndarray, direction: np.ndarray) -> None:
    if (length := np.linalg.norm(direction)) > 1e-12:
        atom[:] = direction / length
