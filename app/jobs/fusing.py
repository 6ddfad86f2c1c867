"""Open a stack, fuse it, save the result."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path

import numpy as np

from fusion_core.errors import InputError
from fusion_core.files import results
from fusion_core.files.captures import use_flat
from fusion_core.files.result_folder import ResultFolder, Snapshot
from fusion_core.files.stacks import read_stack
from fusion_core.fusion import Fusion
from fusion_core.model.calibration import Calibration
from fusion_core.model.notes import Note, corrections_between, warning
from fusion_core.model.progress import Progress, part, silent
from fusion_core.model.region import Region
from fusion_core.model.result import Recipe, Result
from fusion_core.model.stack import Stack
from fusion_core.retouching import paintable_frames, retouched


class Existing(Enum):
    """What becomes of a result that the folder holds already."""

    REFUSE = auto()
    REPLACE = auto()
    KEEP = auto()  # replace it, with a copy under earlier/

    @classmethod
    def of(cls, overwrite: bool) -> Existing:
        return cls.REPLACE if overwrite else cls.REFUSE


@dataclass(frozen=True)
class StackOptions:
    """What the user says about a stack, over what its files say."""

    scale: Calibration = field(default_factory=Calibration)
    choice: dict[str, int] = field(default_factory=dict)
    flat: Path | None = None
    leave_out: tuple[int | str, ...] = ()  # frames, by number from 1 or by file name
    speed_um_s: float | None = None  # of the focus in a video, in place of a step


def open_stack(paths: Sequence[Path], options: StackOptions, progress: Progress = silent) -> Stack:
    if options.speed_um_s is not None and options.scale.step_um:
        raise InputError("Give the Z step or the speed of the focus, not both.")
    stack = read_stack(paths, options.choice, options.leave_out, part(progress, 0, 0))
    stack.set_speed(options.speed_um_s)
    stack.recalibrate(options.scale)
    if options.flat:
        use_flat(stack, options.flat)
    return stack


def fuse_whole(fusion: Fusion, recipe: Recipe, progress: Progress) -> Result:
    basis = _basis(recipe)
    result = fusion.result(recipe, progress, basis)
    if basis is None:
        return result
    own = warning("own_denoising_basis", checksum=_checksum(basis))
    return replace(result, warnings=(*result.warnings, own))


def has_other_basis(result: Result) -> bool:
    """Whether it was denoised with another basis than the one that is chosen now."""
    notes = (note for note in result.warnings if isinstance(note, Note))
    used = [note.values["checksum"] for note in notes if note.code == "own_denoising_basis"]
    try:
        basis = _basis(result.recipe)
    except InputError:  # a damaged one, which fusing will name
        return True
    return used != ([] if basis is None else [_checksum(basis)])


def fuse_crop(fusion: Fusion, recipe: Recipe, region: Region, progress: Progress) -> np.ndarray:
    return fusion.crop(recipe, region, progress, _basis(recipe)).image


def fuse_and_save(
    fusion: Fusion,
    recipe: Recipe,
    folder: Path,
    existing: Existing,
    progress: Progress,
    *,
    is_last: bool = False,
) -> Result:
    """Fuse the whole picture, and make it the folder's result. Every saved fusion comes here.

    After the last use of a `fusion`, its temporary frames go before the result is written. That
    would push them from the system's cache to the disk, where removing them is slow.
    """

    def check_folder() -> None:
        results.check_output(folder, overwrite=existing is not Existing.REFUSE)
        results.check_sources_are_safe(folder, fusion.stack.paths)

    check_folder()
    result = fuse_whole(fusion, recipe, progress)
    if is_last:
        fusion.stack.cache.remove_files()
    progress(1, "Saving")
    with ResultFolder(folder).change() as change:
        check_folder()  # another program may have used it meanwhile
        if results.has_result(change.before):
            result = _with_earlier_edits(result, change.before, fusion)
            if existing is Existing.KEEP:
                results.keep_earlier(change)
        results.put_result(change, result)
    return result


def _with_earlier_edits(result: Result, files: Snapshot, fusion: Fusion) -> Result:
    """Corrections and retouches belong to the frames, so they outlast a fusion of them."""
    try:
        earlier = results.record_in(files)
    except InputError:  # a damaged record is one reason to fuse again
        return result
    frames = earlier.get("frame_count"), earlier.get("checksum")
    same_frames = frames == (result.frame_count, result.checksum)
    if strokes := earlier["retouches"]:
        paintable = paintable_frames(fusion, result.recipe.align) if same_frames else {}
        result = retouched(result, [one for one in strokes if one.frame in paintable], fusion)
        if dropped := len(strokes) - len(result.retouches):
            lost = warning("retouches_dropped", count=dropped)
            result = replace(result, warnings=(*result.warnings, lost))
    if not (same_frames and earlier["corrections"]):
        return result
    latest = corrections_between(earlier["calibration"], result.calibration)
    return replace(result, corrections=earlier["corrections"] + latest)


def summary(result: Result) -> str:
    """What was made, in one line."""
    rows, columns = result.height.shape
    if not result.has_heights:
        picture = "simulated picture" if result.simulated else "picture"
        source = f" from {result.frame_count} frames" if result.has_frames else ""
        return f"one {picture} of {columns} x {rows}{source}, with no heights"
    measured = np.count_nonzero(result.confidence) / result.confidence.size
    frames = "simulated frames" if result.simulated else "frames"
    return (
        f"{result.frame_count} {frames} of {columns} x {rows}, fused by "
        f"{result.recipe.method}; heights in {result.calibration.height_unit} "
        f"for {measured:.0%} of the pixels"
    )


def _checksum(basis: np.ndarray) -> int:
    return zlib.crc32(basis.tobytes())


def _basis(recipe: Recipe) -> np.ndarray | None:
    if not recipe.denoise:
        return None
    from app.jobs.denoising import chosen_basis

    return chosen_basis()
