"""`surface`: take each pixel from the frames around its height."""

import numpy as np

from fusion_core.methods.contract import Fused, Method, Task
from fusion_core.methods.surface.blend import PHASES, blend, phase_of
from fusion_core.parameters import Parameter


def fuse(task: Task) -> Fused:
    count = len(task.frames)
    phase = phase_of(task.survey.sharpest(task.region), count)
    part = np.arange((count - 1) * PHASES + 1) % PHASES / PHASES
    weights = np.stack([1 - part, part], axis=1)[None].astype(np.float32)
    return Fused(blend(task.survey.frames, task.region, phase, weights, task.progress)[0])


METHOD = Method(
    summary="Finds each pixel's height, then blends the frames around it. Fastest and truest.",
    parameters=(
        Parameter("noise_reduction", 1.0, "0 keeps the camera's own pixels; 1 is truest", 0, 1),
    ),
    fuse=fuse,
    exact_crops=True,
)
