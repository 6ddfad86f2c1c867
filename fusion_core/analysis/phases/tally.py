"""Divide a field into its phases, tile by tile, apply the user's corrections, and add up."""

from dataclasses import dataclass, field

import numpy as np

from fusion_core.analysis.contract import Task
from fusion_core.analysis.phases.edges import sample_of
from fusion_core.analysis.phases.lessons import painted_labels
from fusion_core.analysis.phases.particles import MAX_LISTED, Particle, Pieces
from fusion_core.analysis.phases.settings import Unsuitable, strokes_of
from fusion_core.analysis.phases.source import Source, resized_labels
from fusion_core.analysis.phases.thresholds import Divider, shares_of
from fusion_core.analysis.strokes import Tool, covered
from fusion_core.files.examples import UNLABELLED
from fusion_core.imaging.morphology import erode
from fusion_core.model.progress import counting
from fusion_core.model.region import Region

MARGIN_PX = 256  # around a tile of a mosaic: a particle that reaches further counts as cut
LEAST_DIAMETER_PX = 3  # a smaller speck has no size or shape to speak of
MUCH_IN_LINES = 0.2  # of a phase


@dataclass(eq=False)
class Tally:
    """Each array has an entry for every phase."""

    map: np.ndarray  # for the overlay: each pixel's phase from 1, or 0 where none is measured
    matrix: int  # the phase with most area, which has no particles
    pixels: np.ndarray
    doubts: np.ndarray  # see `Division`
    areas: list[list[int]]  # of all its particles, in pixels
    has_lines: bool  # whether much of the darkest phase is thin lines
    particles: list[Particle] = field(default_factory=list)  # the largest first

    @property
    def shares(self) -> np.ndarray:
        return self.pixels / self.pixels.sum()


def least_diameter_px(task: Task) -> float:
    return task.settings["min_diameter_um"] / task.field.units.pixel or LEAST_DIAMETER_PX


def tally_of(task: Task, source: Source, divider: Divider, count: int) -> Tally:
    """Raises `Unsuitable`."""
    sample = task.memo.get("division", (source, divider), lambda: divider.divide(source.sample))
    shares = shares_of(sample_of(sample.labels, source.sample.shown), len(sample.doubts))
    divider.check(sample, shares)
    total = Tally(
        np.zeros(source.section.shown.shape, np.uint8),
        int(shares.argmax()),
        np.zeros(count),
        np.pad(sample.doubts, (0, count - len(sample.doubts))),
        [[] for _ in range(count)],
        bool(sample.lines > MUCH_IN_LINES * shares[0]),
    )
    step = counting(task.progress, len(source.tiles), "Measuring the phases")
    for tile in source.tiles:
        step()
        box = tile.grown(MARGIN_PX, task.field.shape)
        if (part := source.part(box)).shown.any():
            division = divider.divide(part) if task.field.is_large else sample
            labels = _corrected(division.labels, part.shown, box, task)
            _add_particles(total, labels, box, tile, task)
            own, shown_at = labels[tile.within(box).slices], source.in_overview(tile)
            total.pixels += [np.count_nonzero(own == phase) for phase in range(count)]
            total.map[shown_at.slices] = resized_labels(own + 1, shown_at.shape)  # 255 becomes 0
    if not total.pixels.any():
        raise Unsuitable("Nothing is left to measure outside the outlines.")
    return total


def _add_particles(total: Tally, labels: np.ndarray, box: Region, tile: Region, task: Task) -> None:
    """Those that are struck out become matrix in `labels`."""
    beside_edge = _beside_edge(labels != UNLABELLED)
    least_area = np.pi * least_diameter_px(task) ** 2 / 4
    for phase, areas in enumerate(total.areas):
        if phase == total.matrix:
            continue
        pieces = Pieces(phase, labels == phase, box, tile, least_area)
        areas += pieces.areas.tolist()
        for particle in pieces.largest(beside_edge, task.struck):
            total.particles.append(particle)
            if particle.is_struck:
                labels[pieces.mask_of(particle)] = total.matrix
                areas.remove(particle.area)
    total.particles = sorted(total.particles, key=lambda each: -each.area)[:MAX_LISTED]


def _corrected(labels: np.ndarray, shown: np.ndarray, box: Region, task: Task) -> np.ndarray:
    """A copy, with `UNLABELLED` for what is not measured."""
    labels = labels.copy()
    if any(strokes := strokes_of(task.settings)):
        painted = painted_labels(strokes, box)
        np.copyto(labels, painted, where=painted != UNLABELLED)
    outlines = [stroke.counted_from(box[:2]) for stroke in task.settings["leave_out"]]
    labels[covered(outlines, Tool.OUTLINE, box.shape) | ~shown] = UNLABELLED
    return labels


def _beside_edge(measured: np.ndarray) -> np.ndarray:
    return measured & ~erode(np.pad(measured, 1), 1)[1:-1, 1:-1]
