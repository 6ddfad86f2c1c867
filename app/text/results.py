"""What a result is, and how it came about, in words."""

from pathlib import PureWindowsPath
from typing import NamedTuple

import numpy as np

from app.text.checks import check_facts
from app.text.figures import value_words
from fusion_core.methods import METHODS, get_method, method_label
from fusion_core.model.imported import Imported
from fusion_core.model.parameters import Parameter
from fusion_core.model.result import Recipe, Result
from fusion_core.model.retouch import frames_of
from fusion_core.model.units import Units, figure
from fusion_core.render.colours import sample_of


def scale_facts(result: Result) -> dict[str, str]:
    calibration = result.calibration
    if result.imported:
        name = PureWindowsPath(result.imported.file).name  # which takes either slash
        return {"Imported from": name, "Spacing": _spacing(result.imported, calibration.pixel_um)}
    optics = {
        "Objective": calibration.objective or "not recorded",
        "Pixel size": f"{calibration.pixel_um:g} µm" if calibration.pixel_um else "unknown",
    }
    if not result.has_frames:
        return optics
    if not result.has_z:
        return optics | {"Frames": f"{result.frame_count}, focused by hand"}
    order = {True: "bottom-up", False: "top-down", None: "top-down (assumed)"}
    hdr = ", HDR" if result.hdr else ""
    return optics | {
        "Z step": f"{calibration.step_um:g} µm" if calibration.step_um else "unknown",
        "Frames": f"{result.frame_count}, {order[calibration.bottom_up]}{hdr}",
    }


def _spacing(imported: Imported, pixel_um: float | None) -> str:
    if not pixel_um:
        return "unknown"
    down, across = (f"{pixel_um * each:g}" for each in imported.spacing_px)
    return f"{across} µm" if across == down else f"{across} × {down} µm"


def field_size(result: Result) -> str:
    rows, columns = result.shape
    if result.imported and result.imported.is_profile:
        units = Units.of(result.calibration)
        return f"A profile of {figure(columns * units.pixel)} {units.length}"
    if pixel_um := result.calibration.pixel_um:
        return f"{figure(columns * pixel_um)} × {figure(rows * pixel_um)} µm"
    return f"{columns} × {rows} px"


class History(NamedTuple):
    """How a result came about."""

    noun: str
    verb: str
    facts: list[tuple[str, str]]  # all that was done to the data on the way


def history_of(result: Result) -> History:
    corrections = [("Calibration changed", change) for change in result.corrections]
    if result.has_frames:
        return History("Fusion", "Fused", [*_fusion_facts(result), *corrections])
    if result.imported:
        picture = "A shaded relief of the heights, on square pixels"
        facts = [("File", result.imported.file), ("Picture", picture)]
        return History("Import", "Imported", [*facts, *corrections])
    return History("Single picture", "Saved", [*_picture_facts(result), *corrections])


def denoising_words(recipe: Recipe) -> str:
    words = "denoised in one pass" if recipe.denoise_one_pass else "denoised"
    usual = recipe.denoise_strength == Recipe.denoise_strength
    return words if usual else f"{words} at strength {recipe.denoise_strength:g}"


def retouch_words(result: Result) -> str:
    """What was painted on the picture; empty if nothing was."""
    if not (count := len(result.retouches)):
        return ""
    frames = frames_of(result.retouches)
    strokes = "1 stroke" if count == 1 else f"{count} strokes"
    source = f"{'frame' if len(frames) == 1 else 'frames'} {', '.join(map(str, frames))}"
    return f"{strokes} from {source}; the heights are unchanged"


def picture_processing(result: Result) -> str:
    """What was done to the pixels of one picture."""
    steps = {
        "flat field": result.flat is not None,
        denoising_words(result.recipe): result.recipe.denoise,
    }
    return ", ".join(step for step, done in steps.items() if done) or "unchanged"


def _picture_facts(result: Result) -> list[tuple[str, str]]:
    source = result.sources[0] if result.sources else "not recorded"
    if len(result.sources) > 1:
        source = result.sources[result.first_frame - 1]
    elif result.leave_out:
        source += f", frame {result.first_frame}"
    source = PureWindowsPath(source).name  # a customer is not to read the lab's folders
    chosen = [f"{axis} {number}" for axis, number in result.choice.items()]
    return [
        ("Source", ", ".join([source, *chosen])),
        ("Pixels", picture_processing(result)),
        ("Heights", "none"),
    ]


def _fusion_facts(result: Result) -> list[tuple[str, str]]:
    recipe = result.recipe
    steps = [method_label(recipe.method), f"frames {'aligned' if recipe.align else 'not aligned'}"]
    steps += [denoising_words(recipe)] if recipe.denoise else []
    return [
        ("Fusion", "; ".join([*steps, *_method_settings(recipe)])),
        *([("Picture retouched", retouch_words(result))] if result.retouches else []),
        *(_height_facts(result) if result.has_z else [("Heights", "none")]),
    ]


def _height_facts(result: Result) -> list[tuple[str, str]]:
    return [
        ("Height fit", _height_fit(result)),
        *_typical_uncertainty(result),
        *check_facts(result),
    ]


def _method_settings(recipe: Recipe) -> list[str]:
    """An older result may name a method or a parameter that there no longer is."""
    declared = get_method(recipe.method).parameters if recipe.method in METHODS else ()
    parameters = {each.name: each for each in declared}
    settings = []
    for name, value in recipe.parameters.items():
        parameter = parameters.get(name, Parameter(name, value, ""))
        settings.append(f"{parameter.label.lower()}: {value_words(parameter, value)}")
    return settings


def _height_fit(result: Result) -> str:
    cutoff_um = result.recipe.smoothing_um
    if result.height_version == 1:
        return "Thin plate through the focus peaks; narrow, even gaps bridged"
    if cutoff_um is None:
        smoothing = (
            "smoothed by a window that adapts to each place (thin plate plus local Wiener filter)"
        )
    elif cutoff_um:
        smoothing = f"smoothed by a Gaussian filter with a cut-off of {cutoff_um:g} µm"
    else:
        smoothing = "not smoothed"
    return f"Focus peaks, {smoothing}; narrow, even gaps bridged"


def _typical_uncertainty(result: Result) -> list[tuple[str, str]]:
    if not (
        result.has_map("uncertainty") and (sample := sample_of(result.overview("uncertainty"))).size
    ):
        return []
    median = float(np.median(sample))
    length = f"{median:.{uncertainty_decimals(median)}f} {result.calibration.height_unit}"
    return [("Height uncertainty", f"Typically {length} (the median standard uncertainty)")]


def uncertainty_decimals(uncertainty: float) -> int:
    """Two significant digits for the usual uncertainties, from 0.01 to 1."""
    return 3 if uncertainty < 0.1 else 2
