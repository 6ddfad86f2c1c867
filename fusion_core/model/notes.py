"""Warnings and corrections: a code with values for programs, and a sentence for people."""

from collections.abc import Mapping
from datetime import date
from typing import Any, Self

from fusion_core.model.calibration import Calibration, Origin

UNCODED = "text"  # the code of a sentence that was stored without one

# Codes and the names of their values are stored, so they never change. Sentences may.
WARNINGS = {
    "frames_missing": "Missing from the numbered frames: {numbers}. Heights allow for that.",
    "numbers_jump": (
        "The numbers jump from {before} to {after}; each frame was still taken as one step."
    ),
    "exposures_missing": "Left out, since their Z lacks one of its exposures: {files}.",
    "files_left_out": "Left out, as not named like the frames: {files}.",
    "retakes_left_out": "Left out, as a second shot of a focus out of sequence: {files}.",
    "sweep_unclear": (
        "The focus turned back, and the pictures do not show where, so heights may be far off."
    ),
    "frames_reordered": "Taken out of sequence, and put in the order of focus: {files}.",
    "repeats_dropped": "Dropped from the video, as showing nothing new: frames {frames}.",
    "repeats_unclear": (
        "Some frames of the video may be repeats or small moves, so its steps cannot be counted "
        "and heights in frames may be off. If the focus moved steadily, give its speed."
    ),
    "frame_rate_varies": (
        "The video's frames are unevenly spaced in time, and each was taken as one step. "
        "If the focus moved steadily, give its speed."
    ),
    "sources_disagree": (
        "The {what} is {used} by {used_from}, but {other} by {other_from}. The first was taken."
    ),
    "capture_ended_early": "The capture ended early, after {frames} frames.",
    "focused_by_hand": (
        "The focus was turned by hand, so no frame has a Z: there is a sharp picture, "
        "and no heights."
    ),
    "frames_rejected": "Left out, as dark or out of sequence: {files}.",
    "frames_unaligned": "Could not be aligned with the frame before, so may be doubled: {files}.",
    "beyond_first_frame": (
        "{share:.0%} of the surface or more lies at or beyond the first frame, so it has no height."
    ),
    "beyond_last_frame": (
        "{share:.0%} of the surface or more lies at or beyond the last frame, so it has no height."
    ),
    "never_sharp": (
        "{share:.0%} of the surface or more is sharp in no frame, so it has no height. "
        "It is featureless, or lies beyond the captured range."
    ),
    "wavy_mirror": (
        "{share:.0%} of the surface looks like a wavy mirror with no fine texture, so it has no "
        "height: the lamp's reflections come to a focus above and below it. Etch it lightly, or "
        "measure a matt replica."
    ),
    "saturated": (
        "{share:.2%} of the surface is saturated, so its heights are rough or missing. "
        "Shorten the exposure."
    ),
    "height_unit_assumed": "The file does not state the unit of its heights; they are taken as µm.",
    "own_heights_imported": (
        "MetalFocus wrote these heights, and the file lacks their detail and their uncertainty. "
        "Measure roughness on the result folder that they came from."
    ),
    "tiles_left_out": (
        "Left out, since no overlap shows their place beyond doubt: {tiles}. "
        "Give their positions, or capture with more overlap."
    ),
    "tiles_by_reading": "Placed by the given positions, since no overlap confirms them: {tiles}.",
    "tiles_off_reading": "Placed by their overlaps, far from the given positions: {tiles}.",
    "tiles_misfit": (
        "Edges may be doubled at the seams of: {tiles}. The specimen may have turned or moved."
    ),
    "tiles_not_levelled": "Their heights are left out, since no overlap joins them in Z: {tiles}.",
    "own_denoising_basis": "Denoised with a basis learned from the user's own pictures.",
    "retouches_dropped": (
        "Strokes of the retouch brush that were not repeated, since the frames differ: {count}."
    ),
}
DIRECTION_ASSUMED = (  # said, not stored: `result.json` has `direction_assumed`
    "Nothing gives the direction, so the frames were taken as top-down. "
    "To measure, give --top-down or --bottom-up: the wrong one turns pits into bumps."
)
_CALIBRATION_WORDS = {
    "pixel_um": "pixel size",
    "step_um": "Z step",
    "bottom_up": "direction",
    "objective": "objective",
}
ORIGIN_WORDS = {
    Origin.OPTION: "your setting",
    Origin.RESULT: "the result's record",
    Origin.CAPTURE: "the capture's record",
    Origin.METADATA: "the files' metadata",
    Origin.NAMES: "the frames' names",
    Origin.NUMBERS: "the frames' numbers",
    Origin.UNKNOWN: "no source",
}
_MOST_NAMED = 5  # items of a list that a sentence names; the values hold them all


class Note(str):
    """A sentence that also has a `code` and the `values` that went into it."""

    code: str
    values: dict[str, Any]

    def __new__(
        cls, sentence: str, code: str = UNCODED, values: Mapping[str, Any] | None = None
    ) -> Self:
        note = super().__new__(cls, sentence)
        note.code, note.values = code, dict(values or {})
        return note


def warning(code: str, **values: float | str | list[str]) -> Note:
    """One of `WARNINGS`. The values go into JSON, so pass Python's numbers, not NumPy's."""
    words = {name: listed(v) if isinstance(v, list) else v for name, v in values.items()}
    return Note(WARNINGS[code].format(**words), code, values)


def disagreement(
    field: str, used_from: Origin, used: float, other_from: Origin, other: float
) -> Note:
    """Two sources differ on a `field` of the calibration, or on "z"."""
    is_one_file = field == "step_um" and used_from is other_from
    sentence = WARNINGS["sources_disagree"].format(
        what=_CALIBRATION_WORDS.get(field, "Z of one frame, from the first,"),
        used=_worded(used),
        used_from="the frames' Z positions" if is_one_file else ORIGIN_WORDS[used_from],
        other=_worded(other),
        other_from="the step that is stated with them" if is_one_file else ORIGIN_WORDS[other_from],
    )
    values = {"field": field, "used": used, "other": other}
    origins = {"used_from": used_from.value, "other_from": other_from.value}
    return Note(sentence, "sources_disagree", values | origins)


def corrections_between(old: Calibration, new: Calibration) -> tuple[Note, ...]:
    """The record, dated today, of a change of calibration. It is empty if they are equal."""
    changes = {
        name: {"from": was, "to": getattr(new, name)}
        for name, was in vars(old).items()
        if was != getattr(new, name)
    }
    if not changes:
        return ()
    phrases = [
        f"{_CALIBRATION_WORDS[name]} from {_worded(ends['from'])} to {_worded(ends['to'])}"
        for name, ends in changes.items()
    ]
    today = date.today().isoformat()
    return (Note(f"{today}: {', '.join(phrases)}", "recalibrated", {"date": today, **changes}),)


def listed(items: list[str]) -> str:
    named = ", ".join(items[:_MOST_NAMED])
    return f"{named} and {len(items) - _MOST_NAMED} more" if len(items) > _MOST_NAMED else named


def _worded(value: float | bool | str | None) -> str:
    if value is None:
        return "unknown"
    if isinstance(value, bool):
        return "bottom-up" if value else "top-down"
    return value if isinstance(value, str) else f"{value:g} µm"
