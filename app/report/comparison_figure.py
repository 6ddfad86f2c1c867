"""A comparison as one picture: a row a crop, a column a method, and the metrics beneath."""

import textwrap
from pathlib import Path

import cv2
import numpy as np

from app.jobs.comparing import LEGENDS, Comparison
from fusion_core.files.images import write_image
from fusion_core.imaging.pixels import as_rgb
from fusion_core.render.scale_bar import with_scale_bar
from fusion_core.render.text import BOLD, REGULAR, WHITE, put_text, text_width

CELL_PX = 360  # over twice a usual crop, so that single pixels can be seen
LEGEND_PX, MEANING_LEFT_PX = 320, 80  # room for the longest metric's name, and for its meaning
GAP_PX = 10
FONT_PX, BASELINE_PX, LINE_PX = 17, 19, 26  # lines are one and a half letters apart
LETTER_PX = 10  # a generous mean width, for wrapping
INK, DIM = (20, 20, 20), (105, 105, 105)


def write_figure(comparison: Comparison, path: Path) -> None:
    write_image(path, draw_figure(comparison), simulated=comparison.fusion.stack.simulated)


def draw_figure(comparison: Comparison) -> np.ndarray:
    columns, stack = comparison.columns, comparison.fusion.stack
    lefts = [LEGEND_PX + number * (CELL_PX + GAP_PX) for number in range(len(columns) + 1)]
    bands = []

    def band(height: int) -> np.ndarray:
        bands.append(np.full((height, lefts[-1], 3), 255, np.uint8))
        return bands[-1]

    names = [_wrapped(column.title) for column in columns]
    changes = [_wrapped(column.subtitle) for column in columns]
    titles = _wrapped(f"Simulated: {stack.sample}" if stack.simulated else stack.sample, LEGEND_PX)
    head = band(GAP_PX + LINE_PX * max(map(len, [*names, titles])))
    for left, lines in zip([GAP_PX, *lefts], [titles, *names], strict=False):
        _write(head, lines, left, GAP_PX, bold=True)
    head = band(GAP_PX + LINE_PX * max(map(len, changes)))
    for left, lines in zip(lefts, changes, strict=False):
        _write(head, lines, left, colour=DIM)

    for name, region in comparison.rows:
        cells = (comparison.shown(column, region) for column in columns)
        tiles = [_tile(*cell, stack.calibration.pixel_um) for cell in cells]
        strip = band(max(len(tiles[0]), 2 * LINE_PX) + GAP_PX)
        place = f"{region.shape[1]} × {region.shape[0]} px at x {region.left}, y {region.top}"
        _write(strip, [name], GAP_PX, bold=True)
        _write(strip, [place], GAP_PX, LINE_PX, DIM)
        for left, tile in zip(lefts, tiles, strict=False):
            strip[: len(tile), left : left + tile.shape[1]] = tile

    table = comparison.texts()
    for name, (label, meaning) in LEGENDS.items():
        line = band(LINE_PX)
        _write(line, [label], GAP_PX)
        _write(line, [meaning], MEANING_LEFT_PX, colour=DIM)
        for left, texts in zip(lefts, table, strict=False):
            text, best = texts[name]
            _write(line, [text], left, bold=best)

    notes = _wrapped(comparison.note, lefts[-1])
    _write(band(2 * GAP_PX + LINE_PX * len(notes)), notes, GAP_PX, GAP_PX, DIM)
    return np.vstack(bands)


def _tile(picture: np.ndarray | None, remark: str, pixel_um: float | None) -> np.ndarray:
    """The picture at the size of a cell, in RGB, with a scale bar if its scale is known."""
    assert picture is not None
    rows, columns = picture.shape[:2]
    zoom = CELL_PX / max(rows, columns)
    size = max(round(columns * zoom), 1), max(round(rows * zoom), 1)
    tile = as_rgb(cv2.resize(picture, size, interpolation=cv2.INTER_AREA))
    if remark:
        tile[:LINE_PX, : text_width(remark, FONT_PX) + GAP_PX] = WHITE
        _write(tile, [remark], GAP_PX // 2, colour=DIM)
    return with_scale_bar(tile, pixel_um * columns / size[0]) if pixel_um else tile


def _wrapped(text: str, width_px: int = CELL_PX) -> list[str]:
    return textwrap.wrap(text, width_px // LETTER_PX)


def _write(
    canvas: np.ndarray,
    lines: list[str],
    left: int,
    top: int = 0,
    colour: tuple[int, int, int] = INK,
    bold: bool = False,
) -> None:
    for number, line in enumerate(lines):
        baseline = top + number * LINE_PX + BASELINE_PX
        put_text(canvas, line, left, baseline, FONT_PX, colour, weight=BOLD if bold else REGULAR)
