"""What the window has open: a result, its folder, and its stack if that can still be read."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from app.jobs.fusing import Existing, StackOptions, fuse_and_save, open_stack
from app.jobs.importing import import_heights
from app.jobs.pictures import write_picture
from app.settings.folders import new_folder
from app.settings.recent import remember
from fusion_core.errors import InputError
from fusion_core.files import captures, results, tiff
from fusion_core.files.annotations import read_marks, write_marks
from fusion_core.files.height_maps import holds_heights
from fusion_core.files.images import write_image
from fusion_core.files.mosaics import write_pyramids
from fusion_core.files.result_folder import ResultFolder
from fusion_core.files.specimens import read_specimens
from fusion_core.files.stacks import read_stack
from fusion_core.files.stored import atomic
from fusion_core.fusion import Fusion
from fusion_core.imaging.pixels import Levels, to_display
from fusion_core.model.annotations import Annotation, Crop, Marks
from fusion_core.model.calibration import Calibration
from fusion_core.model.progress import Progress, silent
from fusion_core.model.raster import Raster
from fusion_core.model.result import Recipe, Result
from fusion_core.model.stack import Stack
from fusion_core.render.crops import suggest_crops
from fusion_core.render.levels import shown_levels

IMPORTED = "These heights were imported, so there are no frames."
STITCHED = "A mosaic has no frames of its own. To fuse, retouch or compare, open one of its tiles."


@dataclass(frozen=True, eq=False)
class Document:
    result: Result
    folder: Path
    fusion: Fusion | None  # None if there is nothing to fuse again; `no_frames` then says why
    levels: Levels  # for showing crops and source frames like `display`
    crops: list[Crop]
    no_frames: str = ""
    marks: Marks = field(default_factory=Marks)  # as they were saved when it was opened
    no_marks: str = ""  # why those could not be read

    @classmethod
    def of(cls, result: Result, folder: Path, fusion: Fusion | None) -> Document:
        """For a result that is saved in `folder`. Call it in a worker."""
        with suppress(OSError):
            remember(folder, result)
        levels, crops = shown_levels(result.overview(), result), suggest_crops(result)
        no_frames = IMPORTED if result.imported else STITCHED if result.mosaic else ""
        document = cls(result, folder, fusion, levels, crops, no_frames)
        try:
            return replace(document, marks=read_marks(folder, result))
        except InputError as error:
            return replace(document, no_marks=str(error))

    @property
    def has_frames(self) -> bool:
        """Whether there are frames at hand, to step through or to compare methods on."""
        return self.fusion is not None and self.result.has_frames

    @cached_property
    def title(self) -> str:
        """As its report has it. In a job, `result.sample` may be a name from before."""
        with suppress(InputError):  # its folder has just been renamed
            for specimen in read_specimens([self.folder]):
                return specimen.title
        return self.result.sample or self.folder.name

    @cached_property
    def display(self) -> Raster:
        """The fused picture in 8 bits."""
        return self.result.raster().mapped(partial(to_display, levels=self.levels))

    @cached_property
    def picture(self) -> np.ndarray:
        """All of `display`, for what needs one array."""
        return self.display.read()


def fuse_document(fusion: Fusion, recipe: Recipe, folder: Path, progress: Progress) -> Document:
    """Fuse and save. An earlier result in the folder is kept under `earlier/`."""
    result = fuse_and_save(fusion, recipe, folder, Existing.KEEP, progress)
    return Document.of(result, folder, fusion)


def fuse_new_stack(fusion: Fusion, recipe: Recipe, folder: Path, progress: Progress) -> Document:
    """A remembered smoothing length must not keep a stack with no pixel size from opening."""
    if fusion.stack.is_picture:  # it opens as it is, however the last stack was fused
        recipe = replace(recipe, denoise=False)
    if recipe.smoothing_um and fusion.stack.calibration.pixel_um is None:
        recipe = replace(recipe, smoothing_um=None)
    return fuse_document(fusion, recipe, folder, progress)


def open_document(
    paths: Sequence[Path], options: StackOptions, recipe: Recipe, root: Path, progress: Progress
) -> Document:
    """Reopen a result. Or else import heights, or fuse a stack, into a new folder under `root`."""
    progress(0, "Opening")
    if not needs_no_fusing(paths):
        return open_as_read(paths, open_stack(paths, options, progress), recipe, root, progress)
    if folder := _result_folder(paths):
        return _reopen(folder, progress)
    result = import_heights(paths[0])
    folder = new_folder(root, result.sample)
    results.write_result(result, folder)
    return Document.of(result, folder, None)


def open_as_read(
    paths: Sequence[Path], stack: Stack, recipe: Recipe, root: Path, progress: Progress
) -> Document:
    """Fuse the stack that was read from `paths`. A capture's result goes beside its frames."""
    folder = capture_folder(paths) or new_folder(root, stack.sample)
    return fuse_new_stack(Fusion(stack), recipe, folder, progress)


def needs_no_fusing(paths: Sequence[Path]) -> bool:
    """Whether it is a result, or another instrument's heights."""
    return bool(_result_folder(paths)) or (len(paths) == 1 and holds_heights(paths[0]))


def capture_folder(paths: Sequence[Path]) -> Path | None:
    folder = _folder_meant(paths)
    return folder if folder and (folder / captures.MANIFEST).exists() else None


def _result_folder(paths: Sequence[Path]) -> Path | None:
    folder = _folder_meant(paths)
    return folder if folder and results.holds_result(folder) else None


def _folder_meant(paths: Sequence[Path]) -> Path | None:
    """One of a result's or a capture's own files stands for its folder."""
    if len(paths) != 1:
        return None
    return paths[0].parent if paths[0].name in (*results.FILES, captures.MANIFEST) else paths[0]


def _reopen(folder: Path, progress: Progress) -> Document:
    result = results.read_result(folder)
    document = Document.of(result, folder, None)
    if document.no_frames:
        return document
    try:
        stack = read_stack(folder, progress=progress)
        stack.check_fused_as(result.frame_count, result.checksum)
    except InputError as error:
        return replace(document, no_frames=str(error))
    return replace(document, fusion=Fusion(stack))


def recalibrate(
    folder: Path,
    fusion: Fusion | None,
    change: Calibration,
    no_frames: str = "",
    progress: Progress = silent,
) -> Document:
    """Of the result on disk, since a job before this one may just have replaced it."""
    with ResultFolder(folder).change() as saving:
        before = results.result_in(saving.before)
        result = before.recalibrated(change)
        results.put_result(saving, result, progress)
    if result.is_large:  # its maps still lead to the files that were just replaced
        result = results.read_result(folder)
    if fusion:
        # Only what has changed: the frames may know more than an earlier version's result.
        old, new = vars(before.calibration), vars(result.calibration)
        changed = {name: new[name] for name in new if new[name] != old[name]}
        fusion.stack.calibration = replace(fusion.stack.calibration, **changed)
        fusion.stack.corrections = result.corrections
    document = Document.of(result, folder, fusion)
    return replace(document, no_frames=no_frames or document.no_frames)


def save_picture(document: Document, path: Path, annotations: Sequence[Annotation] = ()) -> Path:
    """A PNG is for showing, with a scale bar and any annotations; a TIFF keeps every value."""
    result = document.result
    if path.name.lower() in results.FILES and results.holds_result(path.parent):
        raise InputError(f"{path} is part of a result; choose another name.")
    if path.suffix.lower() == ".png":
        write_picture(path, result, annotations=annotations)
    elif result.is_large:
        if path.suffix.lower() not in tiff.SUFFIXES:
            raise InputError("So large a mosaic is saved as TIFF or PNG; choose one of those.")
        with atomic(path) as draft:
            write_pyramids(result, {"image": (draft, tiff.origin_notes(result.simulated))}, silent)
    else:
        write_image(path, result.image, result.calibration.pixel_um, result.simulated)
    return path


def save_copy(document: Document, folder: Path, marks: Marks | None = None) -> Path:
    """The result with its table and report; the frames stay where they are.

    The `marks` take the place of the saved ones, which a read-only folder has left behind.
    """
    results.copy_result(document.folder, folder)
    if marks is not None:
        (folder / results.ANNOTATIONS).unlink(missing_ok=True)  # it may be damaged
        write_marks(folder, document.result, marks)
    return folder
