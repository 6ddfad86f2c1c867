"""A result's pictures as PNG, for showing: with a scale bar, and marked if simulated."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from app.lettering import system_lettering
from fusion_core.files.images import write_image
from fusion_core.imaging.pixels import as_rgb, to_display
from fusion_core.model.annotations import Annotation
from fusion_core.model.region import Region
from fusion_core.model.result import Result
from fusion_core.render.levels import shown_levels
from fusion_core.render.overlay import draw_annotations
from fusion_core.render.scale_bar import with_scale_bar
from fusion_core.render.text import WHITE, letter_px, put_text, text_width

_MARK = "Simulated"


def write_picture(
    path: Path, result: Result, region: Region | None = None, annotations: Sequence[Annotation] = ()
) -> None:
    """The fused picture with any annotations, or a crop of it with the grey levels of the whole.

    The whole of a large mosaic is reduced.
    """
    whole = result.overview()
    levels = shown_levels(whole, result)
    picture = to_display(result.raster().read(region) if region else whole, levels)
    zoom = 1 if region else zoom_of(picture, result)
    write_png(path, annotated(picture, result, annotations, zoom), result, zoom)


def zoom_of(whole: np.ndarray, result: Result) -> float:
    """The size of a map of the whole result over its true size: 1, 1/2, 1/4 and so on."""
    return 2.0 ** round(math.log2(whole.shape[1] / result.shape[1]))


def annotated(
    picture: np.ndarray, result: Result, annotations: Sequence[Annotation] = (), zoom: float = 1
) -> np.ndarray:
    """A copy of an 8-bit picture at `zoom` times the result's scale, with the marks drawn on it."""
    if annotations:
        picture = as_rgb(picture).copy()
        draw_annotations(picture, annotations, result.calibration, system_lettering, zoom)
    if result.simulated:
        picture = with_simulated_mark(picture)
    return with_scale_bar(picture, _pixel_um(result, zoom))


def write_png(path: Path, picture: np.ndarray, result: Result, zoom: float = 1) -> None:
    write_image(path, picture, _pixel_um(result, zoom), result.simulated)


def _pixel_um(result: Result, zoom: float) -> float | None:
    return result.calibration.pixel_um and result.calibration.pixel_um / zoom


def with_simulated_mark(picture: np.ndarray) -> np.ndarray:
    marked = np.array(picture, order="C")
    size = letter_px(marked)
    margin = size // 3
    marked[-(size + 2 * margin) :, : text_width(_MARK, size) + 2 * margin] = 0
    put_text(marked, _MARK, margin, len(marked) - margin, size, WHITE)
    return marked
