"""The record that a technician hands in."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from app.report import wording
from app.report.figures import GAP, draw_crops, draw_maps, draw_profile
from app.report.paper import FAINT, INK, LEFT, RULE, TINT, WIDTH, Align, Paper, open_paper
from fusion_core.analysis.pits.measurement import Measurement
from fusion_core.model.progress import Progress, part, silent
from fusion_core.render.crops import Crop
from fusion_core.version import VERSION

CAUTION = "#9a4a00"
COLUMN_WIDTHS = (9, 18, 20, 20, 24, 15, 15, 53)


def write_report(
    path: Path, measurement: Measurement, crops: Sequence[Crop], progress: Progress = silent
) -> None:
    result = measurement.result
    sample = measurement.choices.sample or result.sample or "Unnamed sample"
    footer = (
        f"MetalFocus {VERSION} · result of {result.created}" + " · SIMULATED" * result.simulated
    )
    with open_paper(path, f"Pit report: {sample}", footer) as paper:
        progress(0, "Writing the report")
        _draw_head(paper, measurement, sample)
        draw_maps(paper, measurement, crops)
        progress(0.4, "Writing the report")
        draw_profile(paper, measurement)
        if measurement.levelled:
            _draw_table(paper, measurement, part(progress, 0.5, 0.9))
        draw_crops(paper, measurement, crops)
        paper.heading("Settings and filtering", 30)
        paper.facts(wording.settings(measurement), LEFT, WIDTH, 36)


def _draw_head(paper: Paper, measurement: Measurement, sample: str) -> None:
    result, half = measurement.result, (WIDTH - GAP) / 2
    paper.paragraph("Pit report", 10, FAINT)
    paper.paragraph(sample, 18, bold=True)
    top = paper.y = paper.y + 2
    record = [
        ("Operator", measurement.choices.operator or "not recorded"),
        ("Report date", f"{datetime.now():%Y-%m-%d %H:%M}"),
        ("Fused", f"{datetime.fromisoformat(result.created):%Y-%m-%d %H:%M}"),
        ("Method", result.recipe.method),
    ]
    paper.facts(record, LEFT, half, 24)
    bottom, paper.y = paper.y, top
    paper.facts(wording.optics(result), LEFT + half + GAP, half, 24)
    paper.y = max(paper.y, bottom) + 2

    width = (WIDTH - 3 * GAP) / 4
    for place, (name, value) in enumerate(wording.headline(measurement)):
        left = LEFT + place * (width + GAP)
        paper.fill(left, paper.y, width, 14, TINT)
        paper.text(name, left + 2.5, paper.y + 1.8, width - 3, 8, FAINT)
        paper.text(value, left + 2.5, paper.y + 6.2, width - 3, 12, bold=True)
    paper.y += 17
    for caution in wording.cautions(measurement):
        paper.paragraph(caution, 8.5, CAUTION)
    paper.paragraph(wording.LIMITS, 8, FAINT)


def _draw_table(paper: Paper, measurement: Measurement, progress: Progress) -> None:
    pits = measurement.pits
    paper.heading("Pits, deepest first", 16)
    if not pits:
        paper.paragraph("No pit reaches the depth threshold and the smallest diameter.")
        return
    header = [f"{name}\n{unit}" for name, unit in wording.pit_columns(measurement.units)]
    _draw_row(paper, header, FAINT)
    for done, pit in enumerate(pits):
        progress(done / len(pits), "Writing the report")
        cells = wording.pit_cells(pit)
        if paper.make_room(_row_height(paper, cells)):
            _draw_row(paper, header, FAINT)
        _draw_row(paper, cells, INK)


def _row_height(paper: Paper, cells: Sequence[str]) -> float:
    return paper.text_height(cells[-1] or " ", COLUMN_WIDTHS[-1] - GAP, 8) + 1.4


def _draw_row(paper: Paper, cells: Sequence[str], colour: str) -> None:
    left = LEFT
    for cell, width in zip(cells[:-1], COLUMN_WIDTHS, strict=False):
        paper.text(cell, left, paper.y + 0.7, width, 8, colour, align=Align.AlignRight)
        left += width
    paper.text(cells[-1], left + GAP, paper.y + 0.7, COLUMN_WIDTHS[-1] - GAP, 8, colour)
    paper.y += _row_height(paper, cells)
    paper.line([(LEFT, paper.y), (LEFT + WIDTH, paper.y)], RULE, 0.15)
