"""How evenly the frames share a quantity, gathered a frame at a time."""

import numpy as np


class Entropy:
    """-Σ p log p over frames, in nats, where p is a frame's share of the sum of the values.

    It is 0 where one frame has it all, and log N where N frames are alike. The values are >= 0.
    """

    def __init__(self, count: int) -> None:
        self._sum, self._sum_x_log_x = np.zeros((2, count))

    def add(self, values: np.ndarray) -> None:
        values = values.astype(np.float64) + 1e-12  # keeps the logarithm finite
        self._sum += values
        self._sum_x_log_x += values * np.log(values)

    def value(self) -> np.ndarray:
        return np.log(self._sum) - self._sum_x_log_x / self._sum
