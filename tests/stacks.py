"""Small rendered stacks with a known answer, from the benchmark's own optics."""

from functools import cache

import numpy as np

from tests.benchmarks.make_stack import Rendered, render


@cache
def rendered(scene="pit", size=384, frames=24, **faults) -> Rendered:
    stack = render(scene, size, frames, **faults)
    return stack._replace(frames=np.stack(list(stack.frames)))


def rms(error):
    """Leaving out the border, and NaN."""
    return float(np.sqrt(np.nanmean(np.square(error[16:-16, 16:-16], dtype=float))))
