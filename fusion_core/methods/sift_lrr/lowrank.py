"""Step 4: min ‖W‖_* + λ‖E‖_2,1 with V = DW + E, in algebra of the dictionary's size.

‖W‖_* is the least of (tr WᵀS⁻¹W + tr S) / 2 over S, reached at S = (WWᵀ)^½. For a fixed S the
patches are independent, and with DSDᵀ = U diag(m) Uᵀ and v = UᵀV(:,q), the best code is

    W(:,q) = SDᵀU (v / (m + c)),   c the least value >= 0 with ‖v / (m + c)‖ <= λ.

Taking turns between S and W lowers the objective at every round. Here patches and codes are rows.
"""

from dataclasses import dataclass

import numpy as np

from fusion_core.model.progress import CancelCheck

LEAST_MODE = 1e-9  # keeps v / m finite
NEWTON_STEPS = 30  # only ends an iteration that does not settle
NEWTON_TOLERANCE = 1e-3  # relative to λ; the tests hold the objective to 0.5 %
BOUND_SPACING = 16  # any k gives a valid start for Newton, so only every 16th is tried
BATCH = 512  # patches at once, to stay in the processor's cache


@dataclass(frozen=True)
class Coder:
    """One frame's solution: all that is needed to give any of its patches its column of W."""

    modes: np.ndarray  # U
    strengths: np.ndarray  # m
    to_code: np.ndarray  # (SDᵀU)ᵀ
    balance: float  # λ

    def __call__(self, signals: np.ndarray) -> np.ndarray:
        codes = np.empty((len(signals), self.to_code.shape[1]), np.float32)
        for start in range(0, len(signals), BATCH):
            batch = slice(start, start + BATCH)
            along = signals[batch] @ self.modes
            along /= self.strengths + self._damping(along)[:, None]
            np.matmul(along, self.to_code, out=codes[batch])
        return codes

    def _damping(self, along: np.ndarray) -> np.ndarray:
        """Each patch's c. As 1 / ‖v / (m + c)‖ is concave, Newton's method climbs to it safely."""
        damping = self._lower_bound(along)
        open_rows = np.arange(len(along))
        for _ in range(NEWTON_STEPS):
            divisor = self.strengths + damping[open_rows, None]
            ratio = along / divisor
            square = np.vecdot(ratio, ratio)
            excess = np.maximum(np.sqrt(square) / self.balance - 1, 0)
            slope = np.vecdot(ratio, np.divide(ratio, divisor, out=divisor))
            damping[open_rows] += excess * square / (slope + 1e-30)
            unsettled = excess**2 > NEWTON_TOLERANCE  # a step about squares the error
            if not unsettled.any():
                break
            open_rows, along = open_rows[unsettled], along[unsettled]
        return damping

    def _lower_bound(self, along: np.ndarray) -> np.ndarray:
        """The k weakest modes alone demand c >= ‖v[:k]‖ / λ - m[k]."""
        count = len(self.strengths)
        last = np.arange(count - 1, -1, -BOUND_SPACING)
        squares = np.square(along) @ (np.arange(count)[:, None] <= last).astype(np.float32)
        return (np.sqrt(squares) / self.balance - self.strengths[last]).max(axis=1, initial=0)


def solve(
    signals: np.ndarray,
    atoms: np.ndarray,
    balance: float,
    patch_count: int,
    rounds: int,
    check_cancel: CancelCheck,
) -> Coder:
    """Solve for a frame of `patch_count` patches, of which `signals` are all or a random sample."""
    atoms = atoms.astype(np.float64)
    # The optimum drops directions of D whose squared singular value is below about this ridge.
    # Starting there matters, since later rounds turn W's main directions only slowly.
    ridge = len(atoms) / (balance**2 * patch_count)
    first_guess = np.linalg.solve(atoms @ atoms.T + ridge * np.eye(len(atoms)), atoms)
    codes = signals @ first_guess.T.astype(np.float32)
    for rounds_left in reversed(range(rounds)):
        check_cancel()
        exact = codes.astype(np.float64)  # the small eigenvalues of WWᵀ are lost in float32
        squares, axes = np.linalg.eigh(exact.T @ exact * (patch_count / len(signals)))
        weighted = (axes * np.sqrt(squares.clip(0))) @ (axes.T @ atoms)  # SDᵀ
        strengths, modes = np.linalg.eigh(atoms.T @ weighted)
        parts = modes, strengths.clip(LEAST_MODE), (weighted @ modes).T
        modes, strengths, to_code = (np.ascontiguousarray(one, np.float32) for one in parts)
        coder = Coder(modes, strengths, to_code, balance)
        if rounds_left:
            codes = coder(signals)
    return coder
