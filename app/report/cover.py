"""What every report has, whatever it is on: its head, its line to sign, and its footer."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

import PIL.Image

from app.report.sections import (
    Block,
    Chapter,
    Fact,
    Facts,
    Image,
    Letterhead,
    Paragraph,
    Report,
    Section,
    Signature,
    Style,
)
from app.settings.lab import Lab
from fusion_core.model.specimen import Specimen
from fusion_core.version import VERSION

MAX_TEXT_LETTERS = 2000  # of a title or a detail: half a page
NO_STANDARD = "This report claims conformity with no standard."
SIGN_OFF = Section(
    "Approval",
    [Paragraph(NO_STANDARD, Style.ASIDE), Signature(["Name", "Signature", "Date"])],
)


@dataclass(frozen=True)
class Cover:
    lab: Lab = field(default_factory=Lab)
    title: str = ""  # in place of the specimen's or the job's name
    operator: str = ""  # in place of those that the fields name
    issued: datetime = field(default_factory=lambda: datetime.now().replace(microsecond=0))

    def head(
        self,
        name: str,
        analyses: Sequence[str],
        specimens: Sequence[Specimen],
        operator: str,
        beside: Sequence[Fact] = (),
    ) -> list[Block]:
        """`analyses` are the titles of those that have found something."""
        details, notes = _shared_details(specimens)
        record = [("Operator", self.operator or operator), ("Report date", when(self.issued))]
        lists = ([*details, *record], beside) if beside else (details, record)
        return [
            *_letterhead(self.lab),
            Paragraph(_subject(analyses), Style.ASIDE),
            Paragraph(self.title or name, Style.TITLE),
            Facts([filled for each in lists if (filled := _filled(each))]),
            *([Facts([notes])] if notes else []),
        ]

    def report(
        self, name: str, analyses: Sequence[str], simulated: bool, chapters: Sequence[Chapter]
    ) -> Report:
        footer = f"MetalFocus {VERSION} · report of {when(self.issued)}"
        footer += " · SIMULATED" if simulated else ""
        title = f"{_subject(analyses)}: {self.title or name}"
        return Report(title, footer, self.issued.isoformat(), chapters)


def name_of(specimens: Sequence[Specimen]) -> str:
    if len(specimens) == 1:
        return specimens[0].title
    if len({each.job for each in specimens}) == 1 and specimens[0].job:
        return specimens[0].job.title
    return f"{len(specimens)} specimens"


def when(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M}"


def _subject(analyses: Sequence[str]) -> str:
    return f"Report: {', '.join(analyses)}" if analyses else "Report"


def _letterhead(lab: Lab) -> list[Block]:
    logo = Image(lab.logo, *PIL.Image.open(io.BytesIO(lab.logo)).size) if lab.logo else None
    return [Letterhead(lab.name, lab.address, logo)] if lab != Lab() else []


def _shared_details(specimens: Sequence[Specimen]) -> tuple[list[Fact], list[Fact]]:
    """Of the job if there is one only, and likewise of the specimen. Notes need a whole line."""
    details: list[Fact] = []
    notes: list[Fact] = []
    if len({each.job for each in specimens}) == 1 and (job := specimens[0].job):
        details += [("Customer", job.details.customer), ("Job number", job.details.number)]
        notes.append(("Notes on the job", job.details.notes))
    if len(specimens) == 1:
        specimen = specimens[0].details
        details += [("Material", specimen.material), ("Treatment", specimen.treatment)]
        notes.append(("Notes", specimen.notes))
    return details, _filled(notes)


def _filled(facts: Sequence[Fact]) -> list[Fact]:
    return [(name, value) for name, value in facts if value]
