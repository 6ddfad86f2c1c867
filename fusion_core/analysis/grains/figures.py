"""The figures, the distribution and the overlay."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from fusion_core.analysis.findings import Chart, Column, Figure, Mark, Row, Series, Shape, Table
from fusion_core.analysis.grains.detection import Detection
from fusion_core.analysis.grains.evaluation import Evaluation
from fusion_core.model.units import Units

G0_INTERCEPT_UM = 320  # the mean intercept of G = 0
G1_PER_MM2 = 1e6 / 254**2  # G = 1 is a grain to the square inch at 100x
LEAST_ELONGATION = 1.2  # below it, chance sets the direction
UNDERRATED_ELONGATION = 2.2  # from here, it reads low: thin grains get lost, and long ones cut
LEAST_DIRECTION = -45  # from 0, level grains would read 1 or 179 degrees, and pool to 90
OUTLINE_TOLERANCE_PX = 0.8
BARS = 12
DETAILS = "Counts"
NO_SCALE = "It needs the pixel size."


def g_of_intercept(intercept_um: float) -> float:
    return 2 * math.log2(G0_INTERCEPT_UM / intercept_um)


def g_of_density(per_mm2: float) -> float:
    return 1 + math.log2(per_mm2 / G1_PER_MM2)


def list_figures(evaluation: Evaluation, units: Units) -> list[Figure]:
    systematic = evaluation.systematic_error
    error = math.hypot(systematic, evaluation.sampling_error)
    intercept = evaluation.intercept_px * units.pixel
    areas, (elongation, angle) = evaluation.areas, evaluation.elongation
    area = areas.total * (evaluation.zoom * units.pixel) ** 2
    per_mm2 = 1e6 * areas.count / area
    # A missed boundary takes a whole grain with it, however short it is.
    count_systematic = 2 * math.sqrt(2) * systematic
    count_error = math.hypot(count_systematic, 2 * evaluation.sampling_error)
    direction = (-math.degrees(angle) - LEAST_DIRECTION) % 180 + LEAST_DIRECTION
    is_elongated = elongation >= LEAST_ELONGATION
    is_bound = elongation >= UNDERRATED_ELONGATION
    found = [
        Figure(
            "G",
            "Grain size G",
            g_of_intercept(intercept),
            uncertainty=2 * error / math.log(2),
            systematic=2 * systematic / math.log(2),
            log2_of=("intercept_um", -2),
        ),
        Figure(
            "intercept_um",
            "Mean intercept",
            intercept,
            units.length,
            uncertainty=error * intercept,
            is_estimate=True,
            systematic=systematic * intercept,
        ),
        Figure(
            "G_planimetric",
            "G, planimetric",
            g_of_density(per_mm2),
            uncertainty=count_error / math.log(2),
            systematic=count_systematic / math.log(2),
            log2_of=("grains_per_mm2", 1),
        ),
        Figure(
            "elongation",
            "Elongation",
            elongation,
            lower_bound=is_bound,
            uncertainty=None if is_bound else math.sqrt(2) * error * elongation,  # two lengths
            systematic=systematic * elongation,
        ),
        Figure(
            "direction_deg",
            "Direction of elongation",
            direction if is_elongated else None,
            "°",
            reason="" if is_elongated else "The grains are equiaxed.",
            group=DETAILS,
        ),
        Figure(
            "grains_per_mm2",
            "Grains per mm²",
            per_mm2,
            uncertainty=count_error * per_mm2,
            systematic=count_systematic * per_mm2,
            group=DETAILS,
        ),
        Figure("whole_grains", "Whole grains", len(areas.whole), group=DETAILS),
        Figure("cut_grains", "Grains cut by the edge", len(areas.cut), group=DETAILS),
        Figure("area_um2", "Area measured", area, units.area, group=DETAILS),
    ]
    if units.length == "µm":
        return found
    unscaled = {"G", "G_planimetric", "grains_per_mm2"}
    return [
        Figure(each.name, each.title, None, reason=NO_SCALE, group=each.group)
        if each.name in unscaled
        else each
        for each in found
    ]


def distribution(evaluation: Evaluation, units: Units) -> tuple[Table, Chart]:
    """The whole grains by their equivalent diameter. The classes of the table are one G apart."""
    areas = evaluation.areas.whole * (evaluation.zoom * units.pixel) ** 2
    steps = np.floor(np.log2(areas)).astype(int)
    first = steps.min() if len(steps) else 0
    counts = np.bincount(steps - first)
    shares = 100 * np.bincount(steps - first, areas) / max(areas.sum(), 1e-30)
    edges = np.sqrt(4 / np.pi * 2.0 ** (first + np.arange(len(counts) + 1)))
    columns = [
        Column("from_um", "Diameter from", units.length),
        Column("to_um", "To", units.length),
        Column("count", "Grains"),
        Column("area_percent", "Share of their area", "%"),
    ]
    classes = zip(
        edges[:-1].tolist(), edges[1:].tolist(), counts.tolist(), shares.tolist(), strict=True
    )
    diameters = np.sqrt(4 / np.pi * areas)
    bars, bar_edges = np.histogram(diameters, BARS, weights=100 * areas / max(areas.sum(), 1e-30))
    note = "Whole grains only: large grains are the likelier to be cut by the edge, and left out."
    return (
        Table("sizes", "Grain sizes", columns, [Row(values) for values in classes]),
        Chart(
            "Grain sizes",
            f"Equivalent diameter, {units.length}",
            "Share of the area, %",
            [Series(bar_edges, bars, Mark.BARS)],
            note,
        ),
    )


def outlines(found: Sequence[Detection]) -> list[Shape]:
    from scipy.ndimage import find_objects

    paths = []
    for each in found:
        # One pixel more, down and across, lets neighbours share the same line.
        grains = np.pad(each.grains, (0, 1))
        for number, box in enumerate(find_objects(each.grains), 1):
            if box:
                rows, columns = (slice(side.start, side.stop + 1) for side in box)
                corner = np.array([rows.start, columns.start]) - 0.5
                mask = (grains[rows, columns] == number).view(np.uint8)
                grown = cv2.dilate(mask, np.ones((2, 2), np.uint8))
                for loop in cv2.findContours(grown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
                    points = cv2.approxPolyDP(loop, OUTLINE_TOLERANCE_PX, True)[:, 0, ::-1]
                    paths.append(each.part.to_picture(points + corner))
    return [Shape(paths)]
