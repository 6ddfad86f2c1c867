"""A tally as findings: the fractions, the particles and their sizes."""

import math
import re
from collections.abc import Sequence

import numpy as np

from fusion_core.analysis.contract import Task
from fusion_core.analysis.findings import (
    CSV_DECIMALS,
    TINTS,
    Chart,
    Column,
    Figure,
    Row,
    Shape,
    Table,
)
from fusion_core.analysis.histogram import histogram
from fusion_core.analysis.phases.particles import Particle
from fusion_core.analysis.phases.tally import Tally
from fusion_core.model.units import Units

PRINTED_ROWS = 30
NUMBERED = 10  # on the picture; more numbers would hide small particles
FEWEST_CHARTED = 5
UM2_PER_MM2 = 1e6
SHARE, LEVEL = "percent", "level"  # endings of names


def fractions(tally: Tally, titles: Sequence[str]) -> list[Figure]:
    """A name has the count, since a number means another phase where there are more of them."""
    return [
        Figure(
            f"{_name(tally, phase)}_{SHARE}",
            f"{title}, {tint}",
            100 * float(tally.shares[phase]),
            "%",
            uncertainty=100 * float(tally.doubts[phase]) or None,
            share_in="fractions",
            is_estimate=True,
        )
        for phase, (title, tint) in enumerate(zip(titles, TINTS, strict=False))
    ]


def level_figures(tally: Tally, levels: Sequence[float]) -> list[Figure]:
    return [
        Figure(
            f"{_name(tally, phase)}_{LEVEL}",
            f"Grey level, phase {phase + 1}",
            100 * level,
            "%",
            group="Field",
        )
        for phase, level in enumerate(levels)
        if not math.isnan(level)
    ]


def particle_figures(tally: Tally, units: Units) -> list[Figure]:
    measured, length = tally.pixels.sum() * units.pixel**2, _suffix(units)
    figures = [Figure(f"area_{length}2", "Area measured", measured, units.area, group="Field")]
    for phase, areas in enumerate(tally.areas):
        if phase == tally.matrix:
            continue
        name, group = _name(tally, phase), f"Particles of phase {phase + 1}"
        diameters = _diameters(areas, units)
        listed: list[tuple[str, str, float, str]] = [("particles", "Number", len(areas), "")]
        if length == "um":
            listed.append(("per_mm2", "Density", len(areas) / measured * UM2_PER_MM2, "/mm²"))
        if areas:
            listed.append((f"mean_{length}", "Mean diameter", diameters.mean(), units.length))
        figures += [
            Figure(f"{name}_{ending}", f"{title}, phase {phase + 1}", value, unit, group=group)
            for ending, title, value, unit in listed
        ]
        counted = (each for each in tally.particles if each.phase == phase and not each.is_struck)
        if largest := next(counted, None):
            title = f"Largest diameter, phase {phase + 1}"
            size = diameters.max(), units.length, largest.is_cut
            figures.append(Figure(f"{name}_max_{length}", title, *size, group=group))
    return figures


def particle_table(tally: Tally, task: Task) -> Table:
    units = task.field.units
    length = _suffix(units)

    def size(name: str, title: str) -> Column:
        return Column(f"{name}_{length}", title, units.length, CSV_DECIMALS)

    columns = [
        Column("id", "No."),
        Column("phase", "Phase"),
        size("diameter", "Diameter"),
        Column(f"area_{length}2", "Area", units.area),
        size("length", "Length"),
        size("width", "Width"),
        Column("aspect_ratio", "Aspect", decimals=3),
        Column("circularity", "Circularity", decimals=3),
        size("x", "X"),
        size("y", "Y"),
        Column("flags", "Note", flag_titles={"border": "Cut"}),
    ]
    rows = [
        _row(number, particle, columns, task) for number, particle in enumerate(tally.particles, 1)
    ]
    note = "The largest first. The matrix, which is the phase with most area, has none."
    if (count := sum(map(len, tally.areas))) > len(rows):
        note += f" Only {len(rows)} of {count} are listed; the figures count all."
    return Table("particles", "Particles", columns, rows, note, PRINTED_ROWS)


def size_charts(tally: Tally, units: Units) -> list[Chart]:
    return [
        Chart(
            f"Particles of phase {phase + 1}",
            f"Diameter, {units.length}",
            "Particles",
            [histogram(_diameters(areas, units).tolist())],
        )
        for phase, areas in enumerate(tally.areas)
        if len(areas) >= FEWEST_CHARTED
    ]


def _row(number: int, particle: Particle, columns: Sequence[Column], task: Task) -> Row:
    pixel = task.field.units.pixel
    area = particle.area * pixel**2
    sizes = 2 * math.sqrt(area / math.pi), area, particle.length * pixel, particle.width * pixel
    shape = particle.length / particle.width, particle.circularity
    y, x = ((each + 0.5) * pixel for each in particle.centre)
    flags = ("border",) if particle.is_cut else ()
    return Row(
        (number, particle.phase + 1, *sizes, *shape, x, y, flags),
        tuple(column.name for column in columns[2:6]) if particle.is_cut else (),
        Shape([particle.outline], label=str(number) if number <= NUMBERED else ""),
        particle.place,
        particle.is_struck,
    )


def _diameters(areas: Sequence[int], units: Units) -> np.ndarray:
    """Of the circles that have these areas."""
    return 2 * np.sqrt(np.array(areas) / np.pi) * units.pixel


def _name(tally: Tally, phase: int) -> str:
    return f"phase_{phase + 1}_of_{len(tally.pixels)}"


def parts_of_name(name: str) -> tuple[int, str] | None:
    """The phase from 0, and the ending. None for a figure of the whole field."""
    found = re.fullmatch(r"phase_(\d)_of_\d_(.+)", name)
    return (int(found[1]) - 1, found[2]) if found else None


def _suffix(units: Units) -> str:
    """Fractions need no scale, so sizes may be in pixels, and their names then say so."""
    return units.length.replace("µ", "u")
