"""Small neural networks that give a point's chance of each phase from its features."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fusion_core.analysis.phases.thresholds import shares_of
from fusion_core.model.progress import Progress, counting

NEURONS, EPOCHS, BATCH, RATE, PENALTY = 64, 8, 256, 0.003, 0.01  # chosen on the real steel
# A point is unlike the examples if it is so many times further from their mean than 99 % of them.
STRANGE_QUANTILE, STRANGE_FACTOR = 0.99, 1.3
STRANGE_POINTS = 5000
WEIGHT_ROUNDS, MAX_WEIGHT = 12, 4
RIDGE = 0.05  # of a feature's variance: features that always agree may differ by so much


@dataclass(frozen=True, eq=False)
class Networks:
    members: Sequence[Any]  # scikit-learn's `MLPClassifier`s, which vote
    count: int  # of phases
    mean: np.ndarray
    spread: np.ndarray
    whitening: np.ndarray
    usual_distance: float
    weights: np.ndarray  # of each phase's chance

    @classmethod
    def trained(
        cls,
        samples: Sequence[tuple[np.ndarray, np.ndarray]],
        held_out: Sequence[Sequence[int]],
        count: int,
        progress: Progress,
    ) -> Networks:
        """One for each list of `held_out`, on the features and phases of all other samples."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier

        table, phases = (np.concatenate(each) for each in zip(*samples, strict=True))
        origin = np.repeat(np.arange(len(samples)), [len(labels) for _, labels in samples])
        mean, spread = table.mean(axis=0), table.std(axis=0) + np.float32(1e-3)
        table = (table - mean) / spread
        members, step = [], counting(progress, len(held_out), "Learning the phases")
        for seed, left_out in enumerate(held_out):
            step()
            used = ~np.isin(origin, left_out)
            network = MLPClassifier(
                (NEURONS,),
                alpha=PENALTY,
                batch_size=BATCH,
                learning_rate_init=RATE,
                max_iter=EPOCHS,
                random_state=seed,
            )
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                members.append(network.fit(table[used], phases[used]))
        variances, axes = np.linalg.eigh(np.cov(table.T))
        whitening = axes / np.sqrt(variances + RIDGE)
        usual = np.quantile(np.linalg.norm(table @ whitening, axis=1), STRANGE_QUANTILE)
        weights = _fair_weights(_vote(members, table, count), shares_of(phases, count))
        return cls(members, count, mean, spread, whitening, float(usual), weights)

    @property
    def unseen(self) -> list[int]:
        """The phases that no example shows."""
        seen = {phase for network in self.members for phase in network.classes_}
        return [phase for phase in range(self.count) if phase not in seen]

    def only(self, member: int) -> Networks:
        return replace(self, members=[self.members[member]])

    def chances(self, table: np.ndarray) -> np.ndarray:
        """As (point, phase), from (point, feature)."""
        votes = self.weights * _vote(self.members, (table - self.mean) / self.spread, self.count)
        return votes / votes.sum(axis=1, keepdims=True)

    def strange_share(self, table: np.ndarray) -> float:
        scaled = (table[:: len(table) // STRANGE_POINTS + 1] - self.mean) / self.spread
        distances = np.linalg.norm(scaled @ self.whitening, axis=1)
        return float(np.mean(distances > STRANGE_FACTOR * self.usual_distance))


def _vote(members: Sequence[Any], scaled: np.ndarray, count: int) -> np.ndarray:
    total = np.zeros((len(scaled), count), np.float32)
    for network in members:
        total[:, network.classes_] += network.predict_proba(scaled)[:, : len(network.classes_)]
    return total


def _fair_weights(votes: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The likeliest phase is too seldom a rare one. With these, each wins its true share."""
    weights = np.ones(len(shares), np.float32)
    for _ in range(WEIGHT_ROUNDS):
        won = shares_of((weights * votes).argmax(axis=1), len(shares))
        weights *= np.sqrt((shares + 1e-3) / (won + 1e-3))
        weights = weights.clip(1 / MAX_WEIGHT, MAX_WEIGHT)
    return weights
