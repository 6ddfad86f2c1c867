"""Phases that are learned from labelled pixels, by a few small neural networks."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from fusion_core.analysis.phases.edges import pixel_noise, sample_of, smoothed
from fusion_core.analysis.phases.features import STEP_PX, Exposure, features
from fusion_core.analysis.phases.lessons import Lesson, zoomed
from fusion_core.analysis.phases.networks import Networks
from fusion_core.analysis.phases.settings import Unsuitable
from fusion_core.analysis.phases.source import Part, resized_labels
from fusion_core.analysis.phases.thresholds import Division, best_of, shares_of
from fusion_core.errors import InputError
from fusion_core.files.examples import UNLABELLED
from fusion_core.model.progress import Progress, counting, part

ZOOMS = (1, 0.7, 0.5, 1.4)  # each example is also learned at these sizes, to hold at others
# And at these as another instrument might show it, with up to so much blur, gamma and noise.
DISTURBED_ZOOMS = (0.85, 0.6, 1.2)
BLURS_PX, MAX_LOG_GAMMA, MAX_NOISE = (0.2, 1.1), 0.4, 0.02
POINTS, EXAMPLE_POINTS = 48_000, 10_000  # learned from: in all, and at most of one example
WHOLE_SHARE = 0.8  # a picture with more of it labelled tells how common each phase is
FOLDS = 4  # networks; given so many whole examples, each is checked on those that it never saw
MAX_POINTS = 100_000  # of a larger picture, only every second or third is classified
SAME_SCALE = 1.1  # pixel sizes within this ratio count as equal
MAX_ZOOM = 8  # beyond it, one of the two pixel sizes is likely wrong
SMOOTHING_POINTS = 0.7  # of the chances, against lone points
MAX_STRANGE_SHARE = 0.15  # most other materials have more, and none of the real steel
LEAST_SPREAD_NOISES = 1.05  # a picture that varies less is only noise
MAX_CONTRAST_RATIO = 3.0  # to that of the nearest example
UNCHECKED_DOUBT = 2.7  # times the networks' own doubt; from strokes on the real steel
LEAST_DOUBT = 0.005  # of the area, for what is finer than the points


@dataclass(frozen=True, eq=False)
class Taught:
    networks: Networks
    with_colour: bool
    pixel_um: float | None  # at which the examples were learned
    contrasts: tuple[float, ...]  # of each example, over its light
    errors: np.ndarray | None  # each phase's 95 % error on examples that were held out

    @classmethod
    def of(cls, lessons: Sequence[Lesson], count: int, progress: Progress) -> Taught:
        scales = [lesson.pixel_um for lesson in lessons if lesson.pixel_um]
        pixel_um = statistics.median_low(scales) if scales else None
        with_colour = all(lesson.part.colour.shape[2] == 3 for lesson in lessons)
        points = min(POINTS // len(lessons), EXAMPLE_POINTS)
        random = np.random.default_rng(0)
        step = counting(part(progress, 0, 0.5), len(lessons), "Reading the examples")
        samples, contrasts = [], []
        for lesson in lessons:
            step()
            alike = lesson.zoomed(_zoom(lesson.pixel_um, pixel_um))
            samples.append(_sampled(alike, with_colour, points, random))
            contrasts.append(_contrast(Exposure.of(alike.part)))
        if len(np.unique(np.concatenate([labels for _, labels in samples]))) < 2:
            raise InputError("Learning needs labels of at least two phases.")
        whole = [number for number, lesson in enumerate(lessons) if _is_whole(lesson)]
        held_out = [whole[fold::FOLDS] if len(whole) >= FOLDS else [] for fold in range(FOLDS)]
        networks = Networks.trained(samples, held_out, count, part(progress, 0.5, 1))
        taught = cls(networks, with_colour, pixel_um, tuple(contrasts), None)
        return replace(taught, errors=taught._errors(lessons, held_out)) if held_out[0] else taught

    def for_picture(self, sample: Part, pixel_um: float | None) -> ByExample:
        """Raises `Unsuitable`."""
        if self.with_colour and sample.colour.shape[2] != 3:
            raise Unsuitable("The examples are in colour, and this picture is grey.")
        if all(_is_noise(plane, sample.shown) for plane in np.moveaxis(sample.colour, 2, 0)):
            raise Unsuitable("The picture shows only noise. Focus it, or give it more light.")
        zoom = _zoom(pixel_um, self.pixel_um)
        exposure = Exposure.of(zoomed(sample, zoom))
        ratios = _contrast(exposure) / np.array(self.contrasts)
        if np.abs(np.log(ratios)).min() > math.log(MAX_CONTRAST_RATIO):
            raise Unsuitable(_UNLIKE)
        return ByExample(self, zoom, exposure)

    def _errors(self, lessons: Sequence[Lesson], held_out: list[list[int]]) -> np.ndarray:
        from scipy.special import stdtrit

        errors, count = [], self.networks.count
        for fold, numbers in enumerate(held_out):
            alone = replace(self, networks=self.networks.only(fold))
            for lesson in (lessons[number] for number in numbers):
                zoom = _zoom(lesson.pixel_um, self.pixel_um)
                rule = ByExample(alone, zoom, Exposure.of(zoomed(lesson.part, zoom)))
                known = lesson.labels != UNLABELLED
                found = rule.classify(lesson.part)[0][known]
                errors.append(shares_of(found, count) - shares_of(lesson.labels[known], count))
        return stdtrit(len(errors), 0.975) * np.sqrt(np.mean(np.square(errors), axis=0))


@dataclass(frozen=True, eq=False)
class ByExample:
    taught: Taught
    zoom: float  # that brings the picture to the examples' scale
    exposure: Exposure

    def divide(self, part: Part) -> Division:
        labels, chances, strange = self.classify(part)
        # The share that the networks themselves expect to be wrongly in a phase, or out of it.
        chosen = chances.argmax(axis=1)[:, None] == np.arange(chances.shape[1])
        own = np.abs(chosen - chances).mean(axis=0) / 2
        errors = self.taught.errors
        doubts = UNCHECKED_DOUBT * own if errors is None else np.maximum(errors, own)
        return Division(labels, np.hypot(doubts, strange) + LEAST_DOUBT, strange)

    def check(self, division: Division, shares: np.ndarray) -> None:
        """Raises `Unsuitable`."""
        if division.strange > MAX_STRANGE_SHARE:
            raise Unsuitable(_UNLIKE)

    def classify(self, part: Part) -> tuple[np.ndarray, np.ndarray, float]:
        """Each pixel's phase, the chances at the shown points, and the share of strange ones."""
        scaled = zoomed(part, self.zoom)
        stride = math.ceil(math.sqrt(scaled.shown.size / STEP_PX**2 / MAX_POINTS))
        maps = features(scaled, self.exposure, self.taught.with_colour)
        table = np.array([_every(each, stride) for each in maps])
        grid, table = table.shape[1:], table.reshape(len(table), -1).T
        chances = self.taught.networks.chances(table)
        planes = [
            cv2.GaussianBlur(plane.reshape(grid), None, SMOOTHING_POINTS / stride)
            for plane in np.ascontiguousarray(chances.T)
        ]
        labels = best_of([cv2.resize(plane, part.shown.shape[::-1]) for plane in planes])
        shown = resized_labels(part.shown.view(np.uint8), grid).view(bool).ravel()
        smooth = np.stack(planes, axis=2).reshape(chances.shape)
        return labels, smooth[shown], self.taught.networks.strange_share(table[shown])


_UNLIKE = (
    "The picture is unlike the examples. Take it at their magnification, or paint a few strokes "
    "on each phase and learn from those."
)


def _every(plane: np.ndarray, stride: int) -> np.ndarray:
    """So many times fewer points, which still cover the picture evenly."""
    if stride == 1:
        return plane
    return cv2.resize(plane, None, fx=1 / stride, fy=1 / stride)


def _zoom(pixel_um: float | None, wanted_um: float | None) -> float:
    zoom = pixel_um / wanted_um if pixel_um and wanted_um else 1
    if not 1 / MAX_ZOOM <= zoom <= MAX_ZOOM:
        raise Unsuitable(f"The pixel size differs from the examples' by over {MAX_ZOOM} times.")
    return 1 if 1 / SAME_SCALE < zoom < SAME_SCALE else zoom


def _is_noise(plane: np.ndarray, shown: np.ndarray) -> bool:
    spread = float(sample_of(plane, shown).std())
    return spread < LEAST_SPREAD_NOISES * pixel_noise(plane, shown)


def _contrast(exposure: Exposure) -> float:
    return exposure.contrast / exposure.light


def _is_whole(lesson: Lesson) -> bool:
    return np.count_nonzero(lesson.labels != UNLABELLED) > WHOLE_SHARE * lesson.part.shown.sum()


def _disturbed(part: Part, random: np.random.Generator) -> Part:
    colour = smoothed(part.colour, random.uniform(*BLURS_PX)).clip(0)
    colour **= math.exp(random.uniform(-MAX_LOG_GAMMA, MAX_LOG_GAMMA))
    noise = random.uniform(0, MAX_NOISE) * random.standard_normal(colour.shape, np.float32)
    return Part(colour + noise, part.shown)


def _sampled(
    lesson: Lesson, with_colour: bool, count: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The features and the phase of so many points."""
    tables, phases = [], []
    zooms = ZOOMS + DISTURBED_ZOOMS
    for zoom in zooms:
        sized = lesson.zoomed(zoom)
        seen = _disturbed(sized.part, random) if zoom in DISTURBED_ZOOMS else sized.part
        maps = list(features(seen, Exposure.of(seen), with_colour))
        labels = resized_labels(sized.labels, maps[0].shape).ravel()
        if not (known := np.flatnonzero(labels != UNLABELLED)).size:
            continue
        # How much of a phase is painted says nothing of how common it is.
        odds = np.ones(known.size) if _is_whole(lesson) else 1 / np.bincount(labels)[labels[known]]
        chosen = random.choice(known, count // len(zooms), p=odds / odds.sum())
        tables.append(np.stack([each.ravel()[chosen] for each in maps], axis=1))
        phases.append(labels[chosen])
    if not tables:
        raise InputError("An example has no labels on its specimen, or only very thin ones.")
    return np.vstack(tables), np.concatenate(phases)
