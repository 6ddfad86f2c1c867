"""What a batch is asked to do, and what it knows about each of its stacks."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from pathlib import Path

from app.jobs.fusing import StackOptions
from fusion_core.model.result import Recipe

type Cells = dict[str, float | int | str | bool | None]  # of a row in the summary, by column


@dataclass(frozen=True)
class Request:
    options: StackOptions = field(default_factory=StackOptions)
    recipe: Recipe = field(default_factory=Recipe)
    # By the analysis's name: the settings that go over those saved with each result.
    analyses: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    overwrite: bool = False


class State(StrEnum):
    """The values are those of the summary's `outcome` column."""

    WAITING = auto()
    FUSED = auto()
    ANALYSED = auto()  # its fusion still held
    SKIPPED = auto()
    REFUSED = auto()  # bad input
    FAILED = auto()


STATE_WORDS = {
    State.WAITING: "waiting",
    State.FUSED: "fused",
    State.ANALYSED: "analysed",
    State.SKIPPED: "skipped",
    State.REFUSED: "refused",
    State.FAILED: "failed",
}


@dataclass(frozen=True)
class Fused:
    """What a result was made from."""

    inputs: dict[str, str]  # the settings and a digest of the frames, by the names in `changes`
    stamp: str  # of the frames' files; while it holds, so does their digest
    created: str  # as in the result's record
    files: list[str]
    summary: str


@dataclass(frozen=True)
class Analysed:
    """What one analysis found."""

    result_stamp: str  # of the result's record, and of the choices saved with it
    settings: str
    cells: Cells
    text: str  # its main figures with their cautions, or its refusal
    refused: bool


@dataclass(frozen=True)
class Entry:
    source: Path
    output: Path
    outcome: State = State.WAITING
    seconds: float = 0.0
    note: str = ""
    scale: Cells = field(default_factory=dict)  # of the result
    fused: Fused | None = None
    analysed: dict[str, Analysed] = field(default_factory=dict)

    @property
    def is_done(self) -> bool:
        return self.outcome in (State.FUSED, State.ANALYSED, State.SKIPPED)

    @property
    def has_gone_wrong(self) -> bool:
        return self.outcome in (State.REFUSED, State.FAILED)


def tally(entries: Sequence[Entry]) -> str:
    counts = Counter(entry.outcome for entry in entries)
    return ", ".join(f"{count} {STATE_WORDS[outcome]}" for outcome, count in counts.items())
