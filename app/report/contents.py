"""What the report on one result says."""

import math
from collections.abc import Iterator, Sequence
from datetime import datetime

from app.report.pictures import details, maps, solids
from app.report.profiles import profile_sections
from app.report.sections import (
    Block,
    Facts,
    Grid,
    Headline,
    Paragraph,
    Pictures,
    Report,
    Section,
    Style,
)
from app.text.figures import column_title, figure_groups, figure_text, is_number, reasons, row_texts
from app.text.measurements import analysis_facts, cautions
from app.text.results import field_size, history_of, scale_facts
from fusion_core.analysis.choices import Choices
from fusion_core.analysis.findings import Chart, Figure, Gallery, Picture, Table
from fusion_core.analysis.measurement import Measurement
from fusion_core.model.result import Result
from fusion_core.render.chart import PAGE_PX, Plot
from fusion_core.render.crops import Crop
from fusion_core.version import VERSION

NO_STANDARD = "This report claims conformity with no standard."
CHARTS_PER_ROW = 2  # the numbers on a narrower one would touch
MIN_GALLERY_COLUMNS = 6  # thumbnails are small, and would print blurred if they were wider


def field_report(
    result: Result, choices: Choices, measurements: Sequence[Measurement], crops: Sequence[Crop]
) -> Report:
    sample = choices.sample or result.sample or "Unnamed sample"
    subject = f"Report: {', '.join(each.analysis.title for each in measurements)}"
    if result.imported:
        crops = ()  # a shaded relief has no detail that the heights lack
    sections = [_head(result, choices, subject, sample)]
    for measurement in measurements:
        sections += _analysis_sections(measurement, crops)
    with_heights = (m for m in measurements if m.height is not None and not m.findings.refusal)
    if (first := next(with_heights, None)) and not first.field.is_profile:
        sections.append(Section("3D view", [Pictures(solids(first), per_row=2)]))
    if crops:
        sections.append(Section("Details", [Pictures(details(result, crops), per_row=3)]))
    history = history_of(result)
    sections.append(Section(f"{history.noun} and calibration", [Facts([history.facts])]))
    for measurement in measurements:
        if facts := analysis_facts(measurement):
            sections.append(Section(f"Settings: {measurement.analysis.title}", [Facts([facts])]))
    footer = [f"MetalFocus {VERSION}", f"result of {result.created}"]
    if result.simulated:
        footer.append("SIMULATED")
    return Report(f"{subject}: {sample}", " · ".join(footer), sections)


def _head(result: Result, choices: Choices, subject: str, sample: str) -> Section:
    record = [
        ("Operator", choices.operator or "not recorded"),
        ("Report date", f"{datetime.now():%Y-%m-%d %H:%M}"),
    ]
    created = f"{datetime.fromisoformat(result.created):%Y-%m-%d %H:%M}"
    record.append((history_of(result).verb, created))
    if result.has_frames:
        record.append(("Method", result.recipe.method))
    optics = [*scale_facts(result).items(), ("Field", field_size(result))]
    title = Paragraph(subject, Style.ASIDE), Paragraph(sample, Style.TITLE)
    return Section("", [*title, Facts([record, optics])])


def _analysis_sections(measurement: Measurement, crops: Sequence[Crop]) -> Iterator[Section]:
    analysis, findings = measurement.analysis, measurement.findings
    if findings.refusal:
        refusal = Paragraph(f"Not measured. {findings.refusal}", Style.CAUTION)
        yield Section(analysis.title, [refusal])
        return
    large = [figure for figure in findings.figures if not figure.group]
    blocks: list[Block] = [
        Headline([(figure.title, figure_text(figure)) for figure in large]),
        *map(Paragraph, reasons(large)),
        *(Paragraph(caution, Style.CAUTION) for caution in cautions(measurement)),
        Paragraph(f"{analysis.limitations} {NO_STANDARD}".strip(), Style.ASIDE),
    ]
    if not measurement.field.is_profile:
        pictures = maps(measurement, crops)
        blocks.append(Pictures(pictures, per_row=len(pictures)))
    yield Section(analysis.title, blocks)
    for title, figures in figure_groups(findings.figures).items():
        yield _group_section(title, figures)
    if findings.charts:
        yield Section(f"{analysis.title}: charts", [_chart_pictures(findings.charts)])
    if not measurement.field.is_profile:  # which its chart shows
        yield from profile_sections(measurement)
    yield from map(_gallery_section, findings.galleries)
    yield from map(_table_section, findings.tables)


def _group_section(title: str, figures: Sequence[Figure]) -> Section:
    facts = [(figure.title, figure_text(figure)) for figure in figures]
    half = math.ceil(len(facts) / 2)
    notes = (Paragraph(reason, Style.ASIDE) for reason in reasons(figures))
    return Section(title, [Facts([facts[:half], facts[half:]], long_names=True), *notes])


def _chart_pictures(charts: Sequence[Chart]) -> Pictures:
    per_row = min(len(charts), CHARTS_PER_ROW)
    pictures = [
        Picture(Plot(chart, PAGE_PX // per_row).picture, f"{chart.title}. {chart.note}".strip())
        for chart in charts
    ]
    return Pictures(pictures, per_row)


def _gallery_section(gallery: Gallery) -> Section:
    per_row = max([MIN_GALLERY_COLUMNS, *map(len, gallery.rows)])
    pictures = [picture for row in gallery.rows for picture in row]
    return Section(gallery.title, [*_note(gallery.note), Pictures(pictures, per_row)])


def _table_section(table: Table) -> Section:
    blocks = _note(table.note)
    if rows := table.counted:
        header = [column_title(column) for column in table.columns]
        numeric = [is_number(value) for value in rows[0].values]
        blocks.append(Grid(header, [row_texts(table, row) for row in rows], numeric))
    return Section(table.title, blocks)


def _note(note: str) -> list[Block]:
    return [Paragraph(note)] if note else []
