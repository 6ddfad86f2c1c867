"""A measurement in words. The report, the window and the command line all use these."""

import math

from fusion_core.analysis.pits.detect import FLAGS, Pit
from fusion_core.analysis.pits.measurement import Measurement
from fusion_core.analysis.topography.filtering import MEDIAN_PX
from fusion_core.model.result import Result
from fusion_core.model.units import Units, figure

Facts = list[tuple[str, str]]

LIMITS = (
    "Heights come from optical focus, seen from above: undercuts cannot be seen, so a pit may be "
    "deeper and larger than stated. This report claims conformity with no standard."
)


def headline(measurement: Measurement) -> Facts:
    m, units = measurement, measurement.units
    per = "mm²" if m.result.calibration.pixel_um else "Mpx"
    deepest, mean = (
        f"{figure(depth, m.lower_bound)} {units.height}" if m.pits else "–"
        for depth in (m.deepest, m.mean_depth)
    )
    return [
        ("Deepest", deepest),
        ("Mean depth", mean),
        ("Pits", str(len(m.pits)) if m.levelled else "–"),
        ("Density", f"{figure(m.density)} /{per}" if m.levelled else "–"),
    ]


def pit_columns(units: Units) -> Facts:
    """The name and the unit of each column of `pit_cells`."""
    return [
        ("No.", ""),
        ("Depth", units.height),
        ("Diameter", units.length),
        ("Area", units.area),
        ("Volume", units.volume),
        ("X", units.length),
        ("Y", units.length),
        ("Flags", ""),
    ]


def pit_cells(pit: Pit) -> list[str]:
    cut = "border" in pit.flags
    return [
        str(pit.id),
        figure(pit.depth, bool(pit.flags)),
        figure(pit.diameter, cut),
        figure(pit.area, cut),
        figure(pit.volume, bool(pit.flags)),
        figure(pit.x),
        figure(pit.y),
        ", ".join(FLAGS[flag] for flag in pit.flags),
    ]


def cursor_reading(measurement: Measurement) -> str:
    profile, units = measurement.profile, measurement.units
    rise = f"{figure(profile.cursor_rise)} {units.height}"
    if math.isnan(profile.cursor_rise):
        rise = "unmeasured"
    distance = f"{figure(profile.cursor_distance)} {units.length}"
    return f"From A to B: height difference {rise}, distance {distance}"


def ruler_reading(measurement: Measurement) -> str:
    ruler, units = measurement.choices.ruler, measurement.units
    return f"{figure(math.dist(*ruler) * units.pixel)} {units.length}" if ruler else ""


def optics(result: Result) -> Facts:
    calibration, (rows, columns) = result.calibration, result.height.shape
    units = Units.of(calibration)
    order = {True: "bottom-up", False: "top-down", None: "top-down (assumed)"}
    field = " × ".join(figure(side * units.pixel) for side in (columns, rows))
    return [
        ("Objective", calibration.objective or "not recorded"),
        ("Pixel size", f"{calibration.pixel_um:g} µm" if calibration.pixel_um else "unknown"),
        ("Z step", f"{calibration.step_um:g} µm" if calibration.step_um else "unknown"),
        ("Frames", f"{result.frame_count}, {order[calibration.bottom_up]}"),
        ("Field", f"{field} {units.length}" if calibration.pixel_um else f"{columns} × {rows} px"),
    ]


def levelling(measurement: Measurement) -> str:
    form, units = measurement.form, measurement.units
    if not measurement.levelled:
        return "Not levelled, so no pit was looked for"
    kind = "Curved form" if form.curved else "Plane"
    how = "through three points" if measurement.choices.form == "points" else "found automatically"
    text = f"{kind} {how}; {form.support:.0%} of the field lies on it"
    if units.length == units.height:
        text += f"; tilt {form.tilt_degrees(measurement.height.shape, units.pixel):.1f}°"
    return f"{text}; roughness {figure(form.residual_sigma)} {units.height}"


def settings(measurement: Measurement) -> Facts:
    """All that was done to the data between the frames and the figures."""
    result, choices, units = measurement.result, measurement.choices, measurement.units
    recipe = result.recipe
    fusion = {"align": recipe.align, "denoise": recipe.denoise, **recipe.parameters}
    limits = [
        f"{figure(value)} {unit} ({'set by hand' if getattr(choices, name) else 'automatic'})"
        for (name, value), unit in zip(
            measurement.limits._asdict().items(),
            (units.height, units.height, units.length),
            strict=True,
        )
    ]
    pits = [
        *zip(("Depth threshold", "Outline depth", "Smallest diameter"), limits, strict=True),
        ("Struck out", ", ".join(f"No. {n}" for n in sorted(measurement.struck)) or "none"),
    ]
    return [
        ("Fusion", f"{recipe.method}: {', '.join(f'{k}={v}' for k, v in fusion.items())}"),
        ("Height fit", "Thin plate through the focus peaks; narrow, even gaps bridged"),
        ("Height filter", f"Median of {MEDIAN_PX} × {MEDIAN_PX} pixels; gaps bridged in volumes"),
        ("Levelling", levelling(measurement)),
        *(pits if measurement.levelled else []),
        *(("Calibration changed", change) for change in result.corrections),
    ]


def cautions(measurement: Measurement) -> list[str]:
    """What a reader must know before trusting the figures."""
    m, result = measurement, measurement.result
    found = {
        "Simulated data, not a real specimen.": result.simulated,
        "The frames were assumed to run top-down; if they ran bottom-up, pits and bumps are "
        "swapped.": result.calibration.bottom_up is None,
        "≥ marks a lower bound: part of a flagged pit was not seen.": m.lower_bound,
        f"Unmeasured patches large enough to hide a pit: {m.blind_spots}.": m.blind_spots,
        f"{m.form.raised:.0%} of the field lies above the level.": m.form.raised > 0.02,
    }
    return [text for text, applies in found.items() if applies] + list(result.warnings)
