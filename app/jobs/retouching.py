"""The retouch brush's strokes on an open result."""

import numpy as np

from app.jobs.documents import Document
from app.jobs.fusing import fuse_crop
from fusion_core.files import results
from fusion_core.files.result_folder import ResultFolder
from fusion_core.model.progress import Progress
from fusion_core.model.region import Region
from fusion_core.model.result import Recipe
from fusion_core.model.retouch import Retouch
from fusion_core.retouching import paintable_frames, painted, retouched


def preview(document: Document, recipe: Recipe, region: Region, progress: Progress) -> np.ndarray:
    """Part of the picture as Apply would make it: fused by `recipe`, and with its strokes."""
    fusion, strokes = document.fusion, document.result.retouches
    assert fusion
    image = fuse_crop(fusion, recipe, region, progress)
    if not strokes:
        return image
    frames = paintable_frames(fusion, recipe.align)
    repeated = [stroke for stroke in strokes if stroke.frame in frames]
    return painted(image, region, repeated, fusion, recipe.align)


def add_stroke(document: Document, stroke: Retouch, progress: Progress) -> Document:
    return _retouch(document, [stroke], progress, keep_earlier=True)


def remove_strokes(document: Document, progress: Progress) -> Document:
    return _retouch(document, [], progress, keep_earlier=False)


def _retouch(
    document: Document, strokes: list[Retouch], progress: Progress, keep_earlier: bool
) -> Document:
    """Of the result on disk, since a job before this one may just have replaced it."""
    fusion = document.fusion
    assert fusion
    with ResultFolder(document.folder).change() as saving:
        before = results.result_in(saving.before)
        fusion.stack.check_fused_as(before.frame_count, before.checksum)
        earlier = before.retouches if keep_earlier else ()
        result = retouched(before, [*earlier, *strokes], fusion, progress)
        results.put_picture(saving, result)
    return Document.of(result, document.folder, fusion)
