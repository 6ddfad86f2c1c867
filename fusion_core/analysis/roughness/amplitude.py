"""The parameters that depend on the heights alone, not on where they lie.

They are named without the S, P or R in front. NaN stands for one that is not defined.
"""

import math

import numpy as np

CURVE_POINTS = 2001  # material ratios 0.05 % apart
RATIOS = np.linspace(0, 1, CURVE_POINTS)
CORE_SHARE = 0.4  # the span of the secant that finds the core
PEAK_RATIO, VALLEY_RATIO = 0.1, 0.8  # the customary bounds of the volumes
EXTREME_PEAK_RATIO = 0.025  # likewise, of Sxp


def moments(heights: np.ndarray) -> dict[str, float]:
    """About the height 0. `heights` has no NaN."""
    precise = heights.astype(float)
    squares = np.square(precise)
    rms = math.sqrt(squares.mean())
    peak, valley = float(heights.max()), -float(heights.min())
    return {
        "a": float(np.abs(heights).mean(dtype=float)),
        "q": rms,
        "p": peak,
        "v": valley,
        "z": peak + valley,
        "sk": float(squares @ precise) / len(heights) / rms**3 if rms else math.nan,
        "ku": float(squares @ squares) / len(heights) / rms**4 if rms else math.nan,
    }


class MaterialRatio:
    """The share of the surface that lies above each height."""

    def __init__(self, heights: np.ndarray) -> None:
        self._rising = np.sort(heights)
        self.curve = self.height_at(RATIOS)

    def height_at(self, ratio: np.ndarray | float) -> np.ndarray:
        place = (1 - np.asarray(ratio)) * (len(self._rising) - 1)
        below, above = (self._rising[each(place).astype(int)] for each in (np.floor, np.ceil))
        return below + (above - below) * (place % 1)

    def core_line(self) -> tuple[float, float]:
        """The heights at 0 and 100 % of a line that is fitted under the flattest secant."""
        span = round(CORE_SHARE * (CURVE_POINTS - 1))
        start = (self.curve[:-span] - self.curve[span:]).argmin()
        central = np.s_[start : start + span + 1]
        slope, top = np.polyfit(RATIOS[central], self.curve[central], 1)
        return float(top), float(top + slope)

    def core(self) -> dict[str, float]:
        """Peaks and valleys count as triangles of the same area."""
        top, bottom = self.core_line()
        peaks, valleys = self._above(top), self._below(bottom)
        return {
            "k": top - bottom,
            "pk": 2 * float(peaks.mean()) if peaks.size else 0.0,
            "vk": 2 * float(valleys.mean()) if valleys.size else 0.0,
            "mr1": 100 * peaks.size / self._rising.size,
            "mr2": 100 - 100 * valleys.size / self._rising.size,
        }

    def volumes(self) -> dict[str, float]:
        """For a unit of area. These have their whole names."""
        levels = self.height_at(np.array([PEAK_RATIO, VALLEY_RATIO])).tolist()
        material = [float(self._above(level).sum()) / self._rising.size for level in levels]
        void = [float(self._below(level).sum()) / self._rising.size for level in levels]
        return {
            "Sxp": float(self.height_at(EXTREME_PEAK_RATIO) - self.height_at(0.5)),
            "Vmp": material[0],
            "Vmc": material[1] - material[0],
            "Vvc": void[0] - void[1],
            "Vvv": void[1],
        }

    def _above(self, level: float) -> np.ndarray:
        """By how much each point that is higher than `level` is so."""
        return self._rising[self._rising.searchsorted(np.float32(level), "right") :] - level

    def _below(self, level: float) -> np.ndarray:
        return level - self._rising[: self._rising.searchsorted(np.float32(level))]
