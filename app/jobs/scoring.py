"""The metrics of a fused picture's file against its sources' files."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fusion_core.errors import InputError
from fusion_core.files.images import open_image, read_image
from fusion_core.files.stacks import read_stack
from fusion_core.imaging.pixels import Levels, to_display
from fusion_core.metrics import Scores, score_several
from fusion_core.model.progress import Progress
from fusion_core.model.stack import Source, Stack


def score_files(fused_path: Path, source_paths: Sequence[Path], progress: Progress) -> Scores:
    fused = read_image(fused_path)
    if len(source_paths) == 1:
        stack = read_stack(source_paths)
        if stack.is_picture:
            raise InputError(f"{source_paths[0]} is one picture; give at least two sources.")
    else:  # their order does not matter here, so their names need not form a series
        stack = Stack([Source(str(path), open_image(path)) for path in source_paths])
    if fused.shape[:2] != stack.shape[:2]:
        raise InputError(
            f"{fused_path} is {fused.shape[1]} x {fused.shape[0]} pixels, "
            f"but {stack.frames[0].name} is {stack.shape[1]} x {stack.shape[0]}."
        )
    frames = (stack[index] for index in range(len(stack)))
    extremes = np.array([(frame.min(), frame.max()) for frame in frames])
    levels = Levels.between(float(extremes.min()), float(extremes.max()), stack.dtype)
    if fused.dtype != stack.dtype:  # saved at another depth, so on a scale of its own
        fused = to_display(fused)
    return score_several([fused], stack.__getitem__, len(stack), progress, levels)[0]
