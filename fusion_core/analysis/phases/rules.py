"""Choose how a field is divided: by its levels, or by what was taught."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fusion_core.analysis.contract import Task
from fusion_core.analysis.phases.by_example import FOLDS, Taught
from fusion_core.analysis.phases.by_level import divider_by_level
from fusion_core.analysis.phases.lessons import (
    Lesson,
    examples_in,
    painted_box,
    painted_labels,
    read_lessons,
)
from fusion_core.analysis.phases.one_phase import OnePhase
from fusion_core.analysis.phases.settings import (
    BRUSHES,
    Unsuitable,
    given_count,
    painted_count,
    strokes_of,
)
from fusion_core.analysis.phases.source import Source
from fusion_core.analysis.phases.thresholds import Divider
from fusion_core.files.examples import Pair, fingerprint
from fusion_core.files.stored import reading

UNCHECKED = (
    f"The taught setting has fewer than {FOLDS} wholly labelled pictures, so its errors could not "
    "be measured, and the ± is an estimate. Check the tinted areas."
)
ONE_PHASE = "No pore or second phase is seen. Any thin lines are taken for scratches."


class Rule(NamedTuple):
    divider: Divider
    titles: Sequence[str]  # of the phases
    method: str  # in words, for the report
    cautions: Sequence[str] = ()
    grey_levels: Sequence[float] = ()  # from 0 to 1; NaN for a phase that is not seen


def rule_for(task: Task, source: Source) -> Rule:
    """Raises `Unsuitable`."""
    if task.settings["examples"] or task.settings["learn"]:
        return _taught_rule(task, source)
    count = given_count(task.settings)
    divider = task.memo.get(
        "levels", (source, count), lambda: divider_by_level(source.sample, count)
    )
    levels = divider.grey_levels
    titles = [f"Phase {number + 1}" for number in range(len(levels))]
    cautions = [ONE_PHASE] if isinstance(divider, OnePhase) else []
    return Rule(divider, titles, "by grey level or colour, the darkest first", cautions, levels)


def _taught_rule(task: Task, source: Source) -> Rule:
    folder = task.settings["examples"]
    pairs = examples_in(Path(folder)) if folder else []
    strokes = strokes_of(task.settings) if task.settings["learn"] else ()
    if not pairs:
        for brush in BRUSHES[:2]:
            if not task.settings[brush.name]:
                raise Unsuitable("Paint a few strokes on each phase, to learn from.", brush.name)
    with reading(Path(folder)):
        files = fingerprint(pairs)
    inputs = files, (source, strokes) if any(strokes) else None
    titles, taught = task.memo.get("taught", inputs, lambda: _learn(task, source, pairs))
    pixel_um = task.field.calibration.pixel_um
    divider = task.memo.get(
        "applied", (source, taught), lambda: taught.for_picture(source.sample, pixel_um)
    )
    teachers = [f"{len(pairs)} labelled picture(s)"] * bool(pairs) + ["strokes"] * any(strokes)
    cautions = [UNCHECKED] if taught.errors is None else []
    cautions += [
        f"{titles[n]} has no example, so it cannot be found." for n in taught.networks.unseen
    ]
    return Rule(divider, titles, f"learned from {' and '.join(teachers)}", cautions)


def _learn(task: Task, source: Source, pairs: Sequence[Pair]) -> tuple[list[str], Taught]:
    names, lessons = read_lessons(pairs)
    titles = [f"Phase {number} (label {name})" for number, name in enumerate(names, 1)]
    if task.settings["learn"] and any(strokes := strokes_of(task.settings)):
        box = painted_box(task.field, strokes)
        labels = painted_labels(strokes, box)
        lessons.append(Lesson.of(source.part(box), labels, task.field.calibration.pixel_um))
        titles += [f"Phase {n + 1}" for n in range(len(titles), painted_count(task.settings))]
    return titles, Taught.of(lessons, len(titles), task.progress)
