"""Which way the layer runs: the course along which the most continuous edge is found."""

from dataclasses import replace

import cv2
import numpy as np

from fusion_core.analysis.layer.course import Course
from fusion_core.analysis.layer.interfaces import planes_of
from fusion_core.analysis.layer.paths import SEGMENT, Evidence, Path
from fusion_core.analysis.layer.sides import compare_sides, without_pores
from fusion_core.analysis.layer.strips import Micrograph, Strip

_SAMPLES = 192  # from side to side
_DIRECTIONS = 4  # a path may lean far more than the half step between them
_ROUND_MARGIN = 1.15  # a round course must gain this much more; a wavy layer fits either
_CHAIN_SHARE = 0.25  # of its gain, for a path that may be only a chain of pores
_VOTERS = 1500  # the samples with the steepest gradient
_AIM = 0.12  # radians by which a gradient may miss the centre
_RADII = np.geomspace(0.03, 2, 24)  # of the picture's side; a flatter arc passes as straight


def likely_courses(picture: Micrograph, click: np.ndarray) -> list[tuple[Course, Micrograph]]:
    """One or two, the likelier first, each with the picture as it is to be read."""
    angles = np.arange(_DIRECTIONS) * np.pi / _DIRECTIONS
    found = (_best_edge(Course(click, angle), picture) for angle in angles)
    gain, points = max(found, key=lambda each: each[0])
    course = Course.parallel_to(points, click) if len(points) > SEGMENT else Course(click, 0)
    # A wire in dark resin looks like a picture in a round field stop.
    whole = replace(picture, shown=picture.shown | picture.round_surround)
    straight, curved = (course, picture), (round_course(whole, click), whole)
    round_gain, _ = _best_edge(*curved)
    return [curved, straight] if round_gain > _ROUND_MARGIN * max(gain, 0) else [straight]


def round_course(picture: Micrograph, click: np.ndarray) -> Course:
    """Round the point at which most of the edges near the click face."""
    upright = Course(click, 0)
    strip = Strip.whole(upright, picture, _SAMPLES)
    planes = [cv2.GaussianBlur(plane, (0, 0), 1.5) for plane in planes_of(strip)]
    gradients = np.array([down + 1j * right for down, right in map(np.gradient, planes)])
    gradient = np.choose(np.abs(gradients).argmax(axis=0), gradients) * strip.shown
    voters = np.abs(gradient).ravel().argsort()[-_VOTERS:]
    rows, columns = np.unravel_index(voters, gradient.shape)
    # As complex numbers, in samples from the click.
    places = rows - strip.click[0] + 1j * (columns - strip.click[1])
    facing = np.angle(gradient.ravel()[voters])
    weights = np.abs(gradient.ravel()[voters]) / (np.abs(places) + _SAMPLES / 10)

    def best_of(centres: np.ndarray) -> complex:
        misses = np.sin(np.angle(places - centres.reshape(-1, 1)) - facing)
        return centres.ravel()[(np.exp(-((misses / _AIM) ** 2)) @ weights).argmax()]

    centre = best_of(_SAMPLES * _RADII[:, None] * np.exp(2j * np.pi * np.arange(36) / 36))
    shifts = np.linspace(-1, 1, 7)
    for share in (0.15, 0.04):
        centre = best_of(centre * (1 + share * (shifts + 1j * shifts[:, None])))
    return Course.round(click + strip.step_px * np.array([centre.real, centre.imag]), click)


def _best_edge(course: Course, picture: Micrograph) -> tuple[float, np.ndarray]:
    """Its gain, by the pixels of its length, and its points."""
    strip = Strip.whole(course, picture, _SAMPLES)
    if min(strip.shown.shape) < SEGMENT:
        return -np.inf, np.empty((0, 2))
    planes = planes_of(strip)
    paths = [
        evidence.best_path()
        for plane in (*planes, without_pores(planes[0]))
        for evidence in Evidence.both_ways(plane, strip.shown)
    ]

    def merit(path: Path) -> float:
        sides = compare_sides(planes, strip.shown, path.rows)
        return path.gain * (1 if path.is_plain or sides.differ else _CHAIN_SHARE)

    gain, path = max(((merit(path), path) for path in paths), key=lambda each: each[0])
    edge = strip.edge(path.rows)
    points = course.points(edge.along, edge.across)
    if course.radius:  # nearer to the centre, the same columns are a shorter way
        gain *= min(1 + edge.across.mean() / course.radius, 1)
    return gain * strip.step_px, points[picture.shows(points)]
