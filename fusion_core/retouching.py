"""Paint a fused picture from its source frames. Frames and heights are only read."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fusion_core.errors import InputError
from fusion_core.fusion import Fusion
from fusion_core.imaging.pixels import Levels
from fusion_core.model.progress import Progress, silent
from fusion_core.model.region import Region
from fusion_core.model.result import Result, now
from fusion_core.model.retouch import Retouch
from fusion_core.model.stack import Stack


def frame_number(stack: Stack, index: int) -> int:
    """As a stroke names its frame. Frames that come from no file are counted in their order."""
    return stack.frames[index].number or index + 1


def paintable_frames(fusion: Fusion, align: bool, progress: Progress = silent) -> dict[int, int]:
    """Each one's index by its number. A frame that the fusion rejected was never aligned."""
    rejected = fusion.survey(align, progress).rejected_frames
    used = (index for index in range(len(fusion.stack)) if index not in rejected)
    return {frame_number(fusion.stack, index): index for index in used}


def painted(
    image: np.ndarray,
    region: Region,
    retouches: Sequence[Retouch],
    fusion: Fusion,
    align: bool,
    progress: Progress = silent,
) -> np.ndarray:
    """`image`, which shows `region` of the fused picture, with the strokes on a copy of it."""
    if not retouches:
        return image
    indices, image = paintable_frames(fusion, align, progress), image.copy()
    for done, retouch in enumerate(retouches):
        progress(done / len(retouches), "Retouching")
        if retouch.frame not in indices:
            raise InputError(f"Frame {retouch.frame} has no part in this fusion; choose another.")
        if box := retouch.box_in(region):
            source = fusion.source(indices[retouch.frame], align, box)
            target = image[box.within(region).slices]
            opacity = retouch.opacity(box)
            touched = opacity > 0  # the other pixels keep every bit
            share = opacity[touched].reshape(-1, *[1] * (image.ndim - 2))
            mixed = target[touched] * (1 - share) + source[touched] * share
            target[touched] = Levels(0, 1).from_unit(mixed, image.dtype)
    return image


def retouched(
    result: Result, retouches: Sequence[Retouch], fusion: Fusion, progress: Progress = silent
) -> Result:
    """The result with just these strokes on its picture, in place of those that it has."""
    retouches, kept = tuple(retouches), len(result.retouches)
    unretouched = result.unretouched if kept else result.image
    if retouches[:kept] == result.retouches:
        start, missing = result.image, retouches[kept:]
    elif unretouched is None:
        raise InputError("The picture from before the retouching is missing; press Apply.")
    else:
        start, missing = unretouched, retouches
    whole = Region.whole(start.shape)
    return replace(
        result,
        image=painted(start, whole, missing, fusion, result.recipe.align, progress),
        unretouched=unretouched if retouches else None,
        retouches=retouches,
        created=now(),  # what was measured on the picture before is stale
        fused_at=result.date,
    )
