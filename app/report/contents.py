"""What a report says of one field."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from app.report.blocks import drawing, figure_fact, in_two, photograph, table_grid
from app.report.cover import SIGN_OFF, Cover, name_of, when
from app.report.pictures import BRIEF_MAP_PX, MAP_PX, details, maps, shown_height, solids
from app.report.profiles import profile_sections
from app.report.sections import (
    Block,
    Chapter,
    Fact,
    Facts,
    Headline,
    Paragraph,
    Pictures,
    Report,
    Section,
    Style,
)
from app.text.figures import NO_VALUE, figure_groups, figure_text, reasons
from app.text.measurements import SIMULATED, analysis_facts
from app.text.results import field_size, history_of, scale_facts
from fusion_core.analysis.annotations.table import annotation_table
from fusion_core.analysis.choices import Choices
from fusion_core.analysis.findings import Chart, Figure, Findings, Gallery, Table
from fusion_core.analysis.measurement import Measurement
from fusion_core.model.annotations import Marks
from fusion_core.model.result import Result
from fusion_core.model.specimen import Specimen
from fusion_core.render.chart import PAGE_PX, Plot
from fusion_core.render.crops import suggest_crops

CHARTS_PER_ROW = 2  # the numbers on a narrower one would touch
CROPS_PER_ROW = 3
MIN_GALLERY_COLUMNS = 6  # thumbnails are small, and would print blurred if they were wider


@dataclass(frozen=True, eq=False)
class MeasuredField:
    result: Result
    choices: Choices
    marks: Marks
    measurements: Sequence[Measurement]  # one at least

    @property
    def made(self) -> Fact:
        created = when(datetime.fromisoformat(self.result.date))
        return history_of(self.result).verb, created

    @property
    def optics(self) -> list[Fact]:
        return [*scale_facts(self.result).items(), ("Field", field_size(self.result))]

    @property
    def cautions(self) -> list[str]:
        """Those that hold whatever is measured."""
        return [*([SIMULATED] if self.result.simulated else []), *self.result.warnings]

    @property
    def methods(self) -> dict[str, list[Fact]]:
        """All that was done to the data on the way to the figures, by its heading."""
        history = history_of(self.result)
        methods: dict[str, list[Fact]] = {f"{history.noun} and calibration": [*history.facts]}
        for each in self.measurements:
            if not each.findings.refusal and (facts := analysis_facts(each)):
                methods[f"Settings: {each.analysis.title}"] = [*facts]
        return methods


def field_report(field: MeasuredField, specimen: Specimen, cover: Cover) -> Report:
    """`specimen` has this field alone."""
    name = field.choices.sample or name_of([specimen])
    analyses = [each.analysis.title for each in field.measurements if has_found(each.findings)]
    head = cover.head(
        name, analyses, [specimen], field.choices.operator, [*field.optics, field.made]
    )
    sections = [
        Section("", [*head, *caution_blocks(field.cautions)]),
        *field_sections(field),
        *(Section(heading, [Facts([facts])]) for heading, facts in field.methods.items()),
        SIGN_OFF,
    ]
    return cover.report(name, analyses, field.result.simulated, [Chapter("Report", sections)])


def field_sections(field: MeasuredField, brief: bool = False) -> Iterator[Section]:
    """If `brief`, without charts and 3D view, and with only the user's own crops and profiles."""
    result, marks = field.result, field.marks
    found = [each for each in field.measurements if has_found(each.findings)]
    with_heights = [each for each in found or field.measurements if shown_height(each) is not None]
    # Suggested boxes would hide what an analysis has drawn on the picture itself. An imported
    # relief has no detail that its heights lack.
    if (with_heights or not found) and not (marks.crops or brief or result.imported):
        marks = replace(marks, crops=tuple(suggest_crops(result)))
    for measurement in field.measurements:
        is_for_stacks = measurement.analysis.needs_heights and not result.has_heights
        if measurement in found:
            shown_marks = marks if measurement in with_heights else field.marks
            yield from _analysis_sections(measurement, shown_marks, brief)
        elif not (brief and is_for_stacks):  # in a series, a snap is there to be looked at
            yield _not_measured(measurement)
    if not found:
        shown = (with_heights or field.measurements)[0]
        if pictures := _maps(shown, marks, brief):
            yield Section("Picture and heights" if with_heights else "Picture", pictures)
        yield from profile_sections(shown, only_placed=brief)
    if (table := annotation_table(marks.annotations, result)).rows:
        yield _table_section(table)
    if with_heights and not brief and not with_heights[0].field.is_profile:
        yield Section("3D view", [Pictures(solids(with_heights[0]), per_row=2)])
    if marks.crops:
        yield Section("Details", [Pictures(details(result, marks.crops), CROPS_PER_ROW)])


def has_found(findings: Findings) -> bool:
    if findings.refusal:
        return False
    others = findings.tables, findings.charts, findings.galleries
    return any(others) or any(map(_has_value, findings.figures))


def caution_blocks(cautions: Sequence[str]) -> list[Block]:
    return [Paragraph(caution, Style.CAUTION) for caution in cautions]


def _has_value(figure: Figure) -> bool:
    return figure_text(figure) != NO_VALUE


def _not_measured(measurement: Measurement) -> Section:
    findings = measurement.findings
    why = findings.refusal or " ".join(dict.fromkeys(each.reason for each in findings.figures))
    cautions = [f"Not measured. {why}".strip(), *(() if findings.refusal else findings.cautions)]
    return Section(measurement.analysis.title, caution_blocks(cautions))


def _analysis_sections(measurement: Measurement, marks: Marks, brief: bool) -> Iterator[Section]:
    analysis, findings = measurement.analysis, measurement.findings
    large = [figure for figure in findings.figures if not figure.group]
    headline = [figure_fact(figure) for figure in large if _has_value(figure)]
    blocks: list[Block] = [Headline(headline)] if headline else []
    blocks += [*map(Paragraph, reasons(large)), *caution_blocks(findings.cautions)]
    if analysis.limitations and not brief:
        blocks.append(Paragraph(analysis.limitations, Style.ASIDE))
    yield Section(analysis.title, [*blocks, *_maps(measurement, marks, brief)])
    for title, figures in figure_groups(findings.figures).items():
        yield _group_section(title, figures)
    if findings.charts and (not brief or measurement.field.is_profile):
        yield Section(f"{analysis.title}: charts", [_chart_pictures(findings.charts)])
    yield from profile_sections(measurement, only_placed=brief)
    yield from (_gallery_section(each) for each in findings.galleries if each.rows or each.note)
    yield from (_table_section(each) for each in findings.tables if each.counted or each.note)


def _maps(measurement: Measurement, marks: Marks, brief: bool) -> list[Block]:
    if measurement.field.is_profile:  # which its chart shows
        return []
    pictures = maps(measurement, marks, BRIEF_MAP_PX if brief else MAP_PX, only_placed=brief)
    return [Pictures(pictures, per_row=len(pictures))]


def _group_section(title: str, figures: Sequence[Figure]) -> Section:
    facts = [figure_fact(figure) for figure in figures]
    notes = (Paragraph(reason, Style.ASIDE) for reason in reasons(figures))
    return Section(title, [Facts(in_two(facts), long_names=True), *notes])


def _chart_pictures(charts: Sequence[Chart]) -> Pictures:
    per_row = min(len(charts), CHARTS_PER_ROW)
    pictures = [
        drawing(Plot(chart, PAGE_PX // per_row).picture, f"{chart.title}. {chart.note}".strip())
        for chart in charts
    ]
    return Pictures(pictures, per_row)


def _gallery_section(gallery: Gallery) -> Section:
    per_row = max([MIN_GALLERY_COLUMNS, *map(len, gallery.rows)])
    pictures = [photograph(each.image, each.caption) for row in gallery.rows for each in row]
    blocks = [Pictures(pictures, per_row)] if pictures else []
    return Section(gallery.title, [*_note(gallery.note), *blocks])


def _table_section(table: Table) -> Section:
    rows, note = table.counted[: table.printed_rows], table.note
    if len(rows) < len(table.counted):
        note += f" The first {len(rows)} of {len(table.counted)} rows; the CSV file has all."
    blocks = [table_grid(replace(table, rows=rows))] if rows else []
    return Section(table.title, [*_note(note.strip()), *blocks])


def _note(note: str) -> list[Block]:
    return [Paragraph(note)] if note else []
