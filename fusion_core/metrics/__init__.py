"""Scores of a fused picture against its sources. They measure likeness, not truth.

A score that is undefined, such as Q_P of a picture without features, is NaN.
"""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from fusion_core.errors import InputError
from fusion_core.imaging.pixels import Levels, to_display
from fusion_core.metrics import contrast, gradient, information, phase, structure
from fusion_core.metrics.contract import Metric
from fusion_core.model.progress import Progress, nth, silent
from fusion_core.parallel import in_parallel

METRICS = {
    "q_nmi": information.Q_NMI,
    "q_g": gradient.Q_G,
    "q_p": phase.Q_P,
    "q_s": structure.Q_S,
    "q_e": structure.Q_E,
    "q_cb": contrast.Q_CB,
    "ssim": structure.SSIM,
}
CAUTION = (
    "Higher is better, but metrics measure likeness to the frames, not truth: "
    "in a deep stack they can favour blur."
)

PIXELS_AT_ONCE = 9_000_000  # of fused pictures; their accumulators take up to 100 bytes a pixel
GREY_WEIGHTS = (0.298936021293775, 0.587043074451121, 0.114020904255103)  # MATLAB's rgb2gray

Scores = dict[str, float]


def score(fused: np.ndarray, sources: Sequence[np.ndarray], progress: Progress = silent) -> Scores:
    """Every metric of one picture, by its name in METRICS. None has a unit, and higher is better.

    The sources have its size and its scale of grey levels, and are not aligned first. All are
    turned into 8-bit grey. Scores compare only between fusions of the same sources and area.
    """
    return score_several([fused], sources.__getitem__, len(sources), progress)[0]


def score_several(
    pictures: Sequence[np.ndarray],
    read_source: Callable[[int], np.ndarray],
    source_count: int,
    progress: Progress = silent,
    levels: Levels | None = None,
) -> list[Scores]:
    """Score several fusions of one stack, which is far cheaper than scoring each alone."""
    levels = levels or Levels.of(pictures[0])
    greys = [_grey(picture, levels) for picture in pictures]
    at_once = max(PIXELS_AT_ONCE // greys[0].size, 1)
    groups = [greys[start : start + at_once] for start in range(0, len(greys), at_once)]

    def read(index: int) -> np.ndarray:
        source = _grey(read_source(index), levels)
        if source.shape != greys[0].shape:
            raise InputError(f"Source {index + 1} is not of the fused picture's size.")
        return source

    values: dict[str, list[float]] = {name: [] for name in METRICS}
    steps = list(product(METRICS, groups))
    for done, (name, group) in enumerate(steps):
        hook = nth(progress, done, len(steps))
        values[name] += _values(METRICS[name], group, read, source_count, hook)
    return [dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)]


def _grey(image: np.ndarray, levels: Levels) -> np.ndarray:
    """8-bit grey, on which the metrics are defined, by the published tables' weights."""
    image = to_display(image, levels)
    if image.ndim == 2:
        return image
    return (image @ GREY_WEIGHTS + 0.5).astype(np.uint8)


def _values(
    metric: Metric,
    pictures: Sequence[np.ndarray],
    read: Callable[[int], np.ndarray],
    count: int,
    progress: Progress,
) -> list[float]:
    done = 0

    def check_cancel() -> None:
        progress(done / count, f"Scoring {metric.label}")

    accumulators = list(
        in_parallel(lambda grey: metric.accumulator(metric.describe(grey, check_cancel)), pictures)
    )
    for source in in_parallel(
        lambda index: metric.describe(read(index), check_cancel), range(count)
    ):
        for accumulator in accumulators:
            check_cancel()
            accumulator.add(source)
        done += 1
    return [accumulator.value() for accumulator in accumulators]
