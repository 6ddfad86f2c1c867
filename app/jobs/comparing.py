"""Several recipes side by side: their pictures of the same regions, with times and metrics."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import cv2
import numpy as np

from app.jobs.fusing import fuse_crop
from app.text.results import denoising_words
from fusion_core.files.tables import origin_columns, write_table
from fusion_core.fusion import Fusion, has_exact_crops, with_defaults
from fusion_core.imaging.pixels import Levels, to_display
from fusion_core.methods import METHODS, get_method
from fusion_core.methods.near_focus import frames_near_focus
from fusion_core.metrics import CAUTION, METRICS, Scores, score_several
from fusion_core.model.annotations import Crop
from fusion_core.model.progress import Progress, nth, part
from fusion_core.model.region import Region
from fusion_core.model.result import Recipe

SECONDS = "seconds"
LEGENDS = {name: (metric.label, metric.rewards) for name, metric in METRICS.items()}
LEGENDS[SECONDS] = "Time", "with any learning"
DIFFERENCE_GAIN = 8  # so that a camera's noise of one or two grey levels just shows
MID_GREY = 128


class Difference(NamedTuple):
    subtracted: np.ndarray  # the reference's picture
    picture: np.ndarray  # mid-grey where the two are equal
    rms: float  # in grey levels


@dataclass(frozen=True, eq=False)
class Cell:
    picture: np.ndarray  # 8-bit
    seconds: float  # includes whatever the method had not yet learned about this stack
    approximate: bool  # whether the whole picture may differ a little here
    scores: Scores = field(default_factory=dict)  # empty until it is scored
    difference: Difference | None = None


@dataclass(frozen=True, eq=False)
class Column:
    name: str  # the method's or the preset's
    recipe: Recipe
    cells: dict[Region, Cell] = field(default_factory=dict)

    @classmethod
    def of(cls, recipe: Recipe, name: str = "") -> Column:
        """A column shows no heights, so their smoothing does not set it apart."""
        return cls(name or recipe.method, with_defaults(replace(recipe, smoothing_um=None)))

    @property
    def title(self) -> str:
        return METHODS[self.name] if self.name == self.recipe.method else self.name

    @property
    def subtitle(self) -> str:
        """The method's short name, and what differs from its defaults."""
        if self.name != self.recipe.method:
            return self.changes
        return ", ".join(filter(None, (self.name, self.changes)))

    @property
    def changes(self) -> str:
        """What sets this column apart from its method's defaults."""
        recipe = self.recipe
        words = [] if self.name == recipe.method else [recipe.method]
        for parameter in get_method(recipe.method).parameters:
            if (value := recipe.parameters[parameter.name]) != parameter.default:
                words.append(f"{parameter.name}={str(value).lower().removesuffix('.0')}")
        if not recipe.align:
            words.append("not aligned")
        if recipe.denoise:
            words.append(denoising_words(recipe))
        return ", ".join(words)

    def figures(self, regions: Sequence[Region]) -> dict[str, float]:
        """The total seconds and each metric's mean over the regions, as far as they are known."""
        if not all(region in self.cells for region in regions):
            return {}
        cells = [self.cells[region] for region in regions]
        figures = {SECONDS: sum(cell.seconds for cell in cells)}
        for name in METRICS if all(cell.scores for cell in cells) else ():
            defined = [cell.scores[name] for cell in cells if not math.isnan(cell.scores[name])]
            figures[name] = fmean(defined or [math.nan])
        return figures


@dataclass(frozen=True, eq=False)
class Comparison:
    fusion: Fusion
    levels: Levels  # so that all pictures are shown and scored alike
    columns: Sequence[Column]
    crops: Sequence[Crop]
    whole: bool  # whether the whole picture is fused too, and scored in place of the crops
    reference: Column | None = None  # if given, the other columns show their difference from it

    @property
    def whole_row(self) -> Crop:
        return Crop("Whole picture", Region.whole(self.fusion.stack.shape))

    @property
    def rows(self) -> list[Crop]:
        return [*self.crops, self.whole_row] if self.whole else list(self.crops)

    @property
    def scored_rows(self) -> list[Crop]:
        return self.rows[-1:] if self.whole else self.rows

    @property
    def note(self) -> str:
        area = "of the whole picture" if self.whole else "means over the crops"
        note = f"Metrics are {area}; the best is bold. {CAUTION}"
        if not self.reference:
            return note
        return (
            f"Differences from {self.reference.title} are amplified {DIFFERENCE_GAIN} times, and "
            f"mid-grey is none. Their RMS is in grey levels. {note}"
        )

    def shown(self, column: Column, region: Region) -> tuple[np.ndarray | None, str]:
        """A cell's picture or its difference, if that is ready, and a remark on it."""
        cell = column.cells.get(region)
        if not cell:
            return None, ""
        remarks = ["approximate"] if cell.approximate else []
        if not self.reference or self.reference is column:
            return cell.picture, ", ".join(remarks)
        other = self.reference.cells.get(region)
        if not (other and cell.difference and cell.difference.subtracted is other.picture):
            return None, ""
        return cell.difference.picture, ", ".join([f"RMS {cell.difference.rms:.1f}", *remarks])

    def frozen(self) -> Comparison:
        """A copy that keeps its cells when the crops move on."""
        copies = {one: replace(one, cells=dict(one.cells)) for one in self.columns}
        reference = copies[self.reference] if self.reference else None
        return replace(self, columns=list(copies.values()), reference=reference)

    def texts(self) -> list[dict[str, tuple[str, bool]]]:
        """For each column, its figures as they are shown, and whether each is the best."""
        regions = [row.region for row in self.scored_rows]
        table = [column.figures(regions) for column in self.columns]

        def text(name: str, value: float) -> tuple[str, bool]:
            if name == SECONDS:
                return f"{value:.2f} s", False
            if math.isnan(value):
                return "undefined", False
            beaten = any(round(other.get(name, value), 4) > round(value, 4) for other in table)
            return f"{value:.4f}", len(table) > 1 and not beaten

        return [{name: text(name, value) for name, value in row.items()} for row in table]

    def fuse(self, column: Column, region: Region, progress: Progress) -> None:
        """Fill one cell, if it is still empty."""
        if region in column.cells:
            return
        recipe = column.recipe
        self.fusion.survey(recipe.align, progress)  # shared by all, so in no method's time
        start = time.perf_counter()
        image = fuse_crop(
            self.fusion, recipe, region, lambda done, step: progress(done, f"{column.name}: {step}")
        )
        seconds = time.perf_counter() - start
        approximate = not has_exact_crops(recipe) and image.shape != self.fusion.stack.shape
        column.cells[region] = Cell(
            np.ascontiguousarray(to_display(image, self.levels)), seconds, approximate
        )

    def subtract(self, column: Column, region: Region, progress: Progress) -> None:
        """Give a filled cell its difference from the reference's."""
        assert self.reference
        cell, other = column.cells[region], self.reference.cells[region].picture
        picture = cv2.addWeighted(cell.picture, DIFFERENCE_GAIN, other, -DIFFERENCE_GAIN, MID_GREY)
        rms = cv2.norm(cell.picture, other) / math.sqrt(other.size)
        column.cells[region] = replace(cell, difference=Difference(other, picture, rms))

    def score(self, region: Region, progress: Progress) -> None:
        """Score the region's filled cells, against the frames that are near focus in it."""
        filled = [(column, column.cells.get(region)) for column in self.columns]
        for align in (True, False):
            due = [
                (column, cell)
                for column, cell in filled
                if cell and not cell.scores and column.recipe.align == align
            ]
            if due:
                scores = self._scores([cell.picture for _, cell in due], align, region, progress)
                for (column, cell), scored in zip(due, scores, strict=True):
                    column.cells[region] = replace(cell, scores=scored)

    def _scores(
        self, pictures: list[np.ndarray], align: bool, region: Region, progress: Progress
    ) -> list[Scores]:
        kept = used_frames(self.fusion, align)
        used = [kept[index] for index in frames_near_focus(self.fusion.survey(align), region)]
        return score_several(
            pictures,
            lambda number: self.fusion.source(used[number], align, region),
            len(used),
            progress,
            self.levels,
        )

    def fill(self, progress: Progress) -> None:
        """Fuse and score everything."""
        cells = [(column, row.region) for column in self.columns for row in self.rows[::-1]]
        for done, (column, region) in enumerate(cells):
            self.fuse(column, region, nth(part(progress, 0, 0.5), done, len(cells)))
        for column, region in cells if self.reference else ():
            self.subtract(column, region, progress)
        for done, row in enumerate(self.scored_rows):
            self.score(row.region, nth(part(progress, 0.5, 1), done, len(self.scored_rows)))

    def write_table(self, path: Path) -> None:
        """A line for each column and scored region, and one for the mean of several crops."""
        areas = [(row.name, [row.region]) for row in self.scored_rows]
        if len(areas) > 1:
            areas.append(("All crops", [row.region for row in self.scored_rows]))
        lines = [
            [column.name, column.changes, area, *map(column.figures(regions).get, LEGENDS)]
            for column in self.columns
            for area, regions in areas
        ]
        stack = self.fusion.stack
        origin = origin_columns(stack.calibration.pixel_um, stack.simulated)
        write_table(path, ["method", "settings", "area", *LEGENDS], lines, origin)


def used_frames(fusion: Fusion, align: bool) -> list[int]:
    """The frames that the methods see: all but the rejected ones."""
    rejected = fusion.survey(align).rejected_frames
    return [index for index in range(len(fusion.stack)) if index not in rejected]
