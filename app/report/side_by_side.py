"""One analysis's main figures over several fields: pooled for each specimen, and one by one."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from app.report.blocks import count_cell, drawing, figure_cell, figure_fact
from app.report.contents import CHARTS_PER_ROW, caution_blocks
from app.report.interval_chart import LEGEND, Entry, interval_charts
from app.report.sections import (
    Block,
    Cell,
    Grid,
    Head,
    Headline,
    Number,
    Paragraph,
    Pictures,
    Section,
    Style,
)
from app.text.figures import NO_VALUE
from app.text.specimens import INTERVAL, pooling_cautions
from fusion_core.analysis import get_analysis
from fusion_core.analysis.findings import Figure
from fusion_core.analysis.pooling import number_of
from fusion_core.analysis.specimen_figures import SpecimenFigures


def comparison_sections(name: str, specimens: Sequence[SpecimenFigures]) -> Iterator[Section]:
    analysis = get_analysis(name)
    cautions = caution_blocks(pooling_cautions(name, specimens))
    main = [f for f in _main(specimens) if any(f.name in each.pooled for each in specimens)]
    if not main:
        if cautions:
            yield Section(analysis.title, cautions)
        return
    notes = filter(None, (INTERVAL, *_on_fewer_fields(main, specimens), analysis.limitations))
    blocks = [_means(main, specimens), *cautions, *(Paragraph(n, Style.ASIDE) for n in notes)]
    if len(specimens) == 1:
        yield Section(f"{analysis.title}: means over the fields", blocks)
        return
    yield Section(f"{analysis.title}: the specimens side by side", blocks)
    if charts := [drawing(chart) for figure in main for chart in _charts(figure, specimens)]:
        pictures = Pictures(charts, CHARTS_PER_ROW)
        yield Section(f"{analysis.title}: charts", [Paragraph(LEGEND, Style.ASIDE), pictures])


def fields_section(name: str, specimens: Sequence[SpecimenFigures]) -> Iterator[Section]:
    main = _main(specimens)
    rows = [
        [each.specimen.name, one.field.name, *_cells(main, one.figures)]
        for each in specimens
        for one in each.expected
    ]
    if main:
        grid = Grid([Head("Specimen"), Head("Field"), *_heads(main)], rows)
        yield Section(f"{get_analysis(name).title}: field by field", [grid])


def _main(specimens: Sequence[SpecimenFigures]) -> list[Figure]:
    """One of each figure that is shown large, if any field has a value for it."""
    large = [f for each in specimens for one in each.fields for f in one.figures if not f.group]
    valued = {each.name for each in large if figure_cell(each) != NO_VALUE}
    return list({each.name: each for each in large if each.name in valued}.values())


def _heads(main: Sequence[Figure]) -> list[Head]:
    return [Head(figure.title, figure.unit) for figure in main]


def _cells(main: Sequence[Figure], figures: Iterable[Figure]) -> list[Cell]:
    cells = {each.name: figure_cell(each, with_unit=False) for each in figures}
    return [cells.get(figure.name, NO_VALUE) for figure in main]


def _means(main: Sequence[Figure], specimens: Sequence[SpecimenFigures]) -> Block:
    if len(specimens) == 1:
        return Headline([figure_fact(specimens[0].pooled[figure.name].mean) for figure in main])
    rows = [
        [
            each.specimen.name,
            count_cell(_measured_count(each)),
            *_cells(main, (pooled.mean for pooled in each.pooled.values())),
        ]
        for each in specimens
    ]
    return Grid([Head("Specimen"), Head("Fields"), *_heads(main)], rows)


def _measured_count(specimen: SpecimenFigures) -> int:
    return len(specimen.expected) - len(specimen.left_out)


def _on_fewer_fields(main: Sequence[Figure], specimens: Sequence[SpecimenFigures]) -> Iterator[str]:
    """A field with no pit has no depth, and so does not count for that mean."""
    for each in specimens:
        titles: dict[int, list[str]] = {}
        for figure in main:
            if (pooled := each.pooled.get(figure.name)) and pooled.count < _measured_count(each):
                titles.setdefault(pooled.count, []).append(f"'{figure.title}'")
        for count, some in titles.items():
            share = f"{count} of {_measured_count(each)} fields"
            yield f"{each.specimen.name}: only {share} gave {', '.join(some)}."


def _charts(figure: Figure, specimens: Sequence[SpecimenFigures]) -> Iterator[np.ndarray]:
    entries = []
    for each in specimens:
        pooled = each.pooled.get(figure.name)
        mean = figure_cell(pooled.mean) if pooled else None
        numbers = (
            number_of(f) for one in each.fields for f in one.figures if f.name == figure.name
        )
        values = [number for number in numbers if number is not None]
        entries.append(
            Entry(each.specimen.name, mean if isinstance(mean, Number) else None, values)
        )
    return interval_charts(", ".join(filter(None, (figure.title, figure.unit))), entries)
