"""What a report says of several fields: their specimens side by side, and then a page for each."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from app.report.blocks import filled_grid, in_two
from app.report.contents import MeasuredField, caution_blocks, field_sections
from app.report.cover import SIGN_OFF, Cover, name_of
from app.report.sections import Chapter, Fact, Facts, Head, Paragraph, Report, Section, Style
from app.report.side_by_side import comparison_sections, fields_section
from app.text.figures import reasons
from app.text.results import retouch_words
from fusion_core.analysis import get_analysis
from fusion_core.analysis.field_figures import FieldFigures, Status, lacking_heights
from fusion_core.analysis.specimen_figures import SpecimenFigures
from fusion_core.model.specimen import FieldEntry, Specimen

OPTICS, PICTURE_OPTICS = "Optics", "Optics of single pictures"
MAX_LISTED_VALUES = 3  # of a setting that differs between fields
SPECIMEN_COLUMNS = "Specimen", "Job", "Material", "Treatment", "Notes"


@dataclass(frozen=True, eq=False)
class FieldPart:
    """What a series needs of a field. It holds no map, so that a long series fits in memory."""

    figures: Mapping[str, FieldFigures]  # by the analysis's name
    operator: str = ""
    methods: Mapping[str, Sequence[Fact]] = field(default_factory=dict)  # by their heading
    page: Sequence[Section] = ()
    remarks: Sequence[str] = ()  # what the summary must say of it

    @classmethod
    def of(cls, entry: FieldEntry, measured: MeasuredField, with_page: bool) -> FieldPart:
        figures = {
            each.name: lacking_heights(entry, each.name)
            or FieldFigures.of(entry, each.findings, each.settings, measured.result.shape)
            for each in measured.measurements
        }
        retouched = retouch_words(measured.result)
        remarks = [f"Picture retouched: {retouched}."] if retouched else []
        remarks += reasons([f for each in figures.values() for f in each.figures if not f.group])
        page = []
        if with_page:
            head = [Facts([[measured.made]]), *caution_blocks(measured.cautions)]
            page = [Section("", head), *field_sections(measured, brief=True)]
        else:
            remarks += measured.result.warnings
            remarks += [caution for each in figures.values() for caution in each.cautions]
        # Apart, or one snap would keep the stacks from sharing their Z step.
        optics = OPTICS if measured.result.has_heights else PICTURE_OPTICS
        methods = {optics: measured.optics, **measured.methods}
        return cls(figures, measured.choices.operator, methods, page, remarks)

    @classmethod
    def unreadable(cls, entry: FieldEntry, analyses: Sequence[str], why: str) -> FieldPart:
        return cls(dict.fromkeys(analyses, FieldFigures(entry, Status.REFUSED, why)))


def series_report(
    specimens: Sequence[Specimen],
    parts: Mapping[FieldEntry, FieldPart],
    analyses: Sequence[str],
    cover: Cover,
) -> Report:
    named = [
        (f"{one.name}, {entry.name}", parts[entry]) for one in specimens for entry in one.fields
    ]
    pools = {
        name: [
            SpecimenFigures.of(one, name, [parts[entry].figures[name] for entry in one.fields])
            for one in specimens
        ]
        for name in analyses
    }
    found = [name for name, pool in pools.items() if any(each.pooled for each in pool)]
    titles, name = [get_analysis(each).title for each in found], name_of(specimens)
    operators = ", ".join(dict.fromkeys(filter(None, (part.operator for _, part in named))))
    methods = _methods(parts.values())
    summary = [
        Section("", cover.head(name, titles, specimens, operators)),
        *(section for each in analyses for section in comparison_sections(each, pools[each])),
        *_specimens_section(specimens),
        *(section for each in analyses for section in fields_section(each, pools[each])),
        *_remarks_section(named),
        *(Section(heading, [Facts([facts])]) for heading, facts in methods.items() if facts),
        SIGN_OFF,
    ]
    pages = [_page(title, part, methods) for title, part in named if part.page]
    simulated = any(entry.simulated for entry in parts)
    return cover.report(name, titles, simulated, [Chapter("Summary", summary), *pages])


def _specimens_section(specimens: Sequence[Specimen]) -> Iterator[Section]:
    """None where the head says it all."""
    several_jobs = len({each.job for each in specimens}) > 1
    rows = []
    for each in specimens:
        job = each.job.title if each.job and several_jobs else ""
        rows.append(
            [each.name, job, each.details.material, each.details.treatment, each.details.notes]
        )
    grid = filled_grid([Head(title) for title in SPECIMEN_COLUMNS], rows)
    if len(specimens) > 1 and len(grid.header) > 1:
        yield Section("Specimens", [grid])


def _remarks_section(named: Sequence[tuple[str, FieldPart]]) -> Iterator[Section]:
    fields: dict[str, list[str]] = {}
    for name, part in named:
        for remark in dict.fromkeys(part.remarks):
            fields.setdefault(remark, []).append(name)
    lines = [
        f"{remark} ({'All fields' if len(names) == len(named) else '; '.join(names)})"
        for remark, names in fields.items()
    ]
    if lines:
        yield Section("Remarks", caution_blocks(lines))


def _methods(parts: Iterable[FieldPart]) -> dict[str, list[Fact]]:
    """The facts that all fields share. Without the fields' pages, also those that they do not."""
    groups: dict[str, list[Sequence[Fact]]] = {}
    has_pages = False
    for part in parts:
        has_pages |= bool(part.page)
        for heading, facts in part.methods.items():
            groups.setdefault(heading, []).append(facts)
    methods = {}
    for heading, lists in groups.items():
        every = list(dict.fromkeys(fact for facts in lists for fact in facts))
        is_shared = len(lists) > 1  # one snap's source must not pass for that of all fields
        shared = [fact for fact in every if is_shared and all(fact in facts for facts in lists)]
        differing = [fact for fact in every if fact not in shared]
        methods[heading] = shared if has_pages else [*shared, *_listed(differing)]
    return methods


def _listed(differing: Sequence[Fact]) -> Iterator[Fact]:
    for name in dict(differing):
        values = [str(value) for other, value in differing if other == name]
        if len(values) > MAX_LISTED_VALUES:
            yield name, "Differs from field to field"
        else:
            yield name, "\n".join(f"In some fields: {value}" for value in values)


def _page(title: str, part: FieldPart, shared: Mapping[str, Sequence[Fact]]) -> Chapter:
    sections = [Section("", [Paragraph(title, Style.TITLE)]), *part.page]
    own = [f for heading, facts in part.methods.items() for f in facts if f not in shared[heading]]
    if own:
        facts = Facts(in_two(own))  # in one column, they would often spill onto a second page
        sections.append(Section("This field's own calibration and settings", [facts]))
    return Chapter(title, sections)
