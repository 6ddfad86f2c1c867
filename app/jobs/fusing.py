"""Open a stack, fuse it, save the result."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from fusion_core.files.captures import use_flat
from fusion_core.files.results import check_output, check_sources_are_safe, write_result
from fusion_core.files.stacks import read_stack
from fusion_core.fusion import Fusion
from fusion_core.model.calibration import Calibration
from fusion_core.model.progress import Progress
from fusion_core.model.region import Region
from fusion_core.model.result import Recipe, Result
from fusion_core.model.stack import Stack


@dataclass(frozen=True)
class StackOptions:
    """What the user says about a stack, over what its files say."""

    scale: Calibration = field(default_factory=Calibration)
    choice: dict[str, int] = field(default_factory=dict)
    flat: Path | None = None


def open_stack(paths: Sequence[Path], options: StackOptions) -> Stack:
    stack = read_stack(paths, options.choice)
    stack.calibration = stack.calibration.overridden_by(options.scale)
    if options.flat:
        use_flat(stack, options.flat)
    return stack


def fuse_whole(fusion: Fusion, recipe: Recipe, progress: Progress) -> Result:
    basis = _basis(recipe)
    result = fusion.result(recipe, progress, basis)
    own = ("Denoised with a basis learned from the user's own pictures.",) * (basis is not None)
    return replace(result, warnings=result.warnings + own)


def fuse_crop(fusion: Fusion, recipe: Recipe, region: Region, progress: Progress) -> np.ndarray:
    return fusion.crop(recipe, region, progress, _basis(recipe)).image


def fuse_into(
    folder: Path, fusion: Fusion, recipe: Recipe, overwrite: bool, progress: Progress
) -> Result:
    check_output(folder, overwrite)
    check_sources_are_safe(folder, fusion.stack.paths)
    result = fuse_whole(fusion, recipe, progress)
    write_result(result, folder, overwrite)
    return result


def summary(result: Result) -> str:
    """What was made, in one line."""
    rows, columns = result.height.shape
    measured = np.count_nonzero(result.confidence) / result.confidence.size
    simulated = "simulated " * result.simulated
    return (
        f"{result.frame_count} {simulated}frames of {columns} x {rows}, fused by "
        f"{result.recipe.method}; heights in {result.calibration.height_unit} "
        f"for {measured:.0%} of the pixels"
    )


def _basis(recipe: Recipe) -> np.ndarray | None:
    if not recipe.denoise:
        return None
    from app.jobs.denoising import chosen_basis

    return chosen_basis()
