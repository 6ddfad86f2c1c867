"""Files for other programs. The Export menu and `metalfocus export` both list `EXPORTS`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from app.jobs.measuring import missing_scale
from app.jobs.pictures import annotated, write_picture, write_png
from fusion_core.analysis.pits.measurement import Measurement
from fusion_core.analysis.pits.stored import write_pits, write_profile
from fusion_core.errors import InputError
from fusion_core.files.ome import write_ome_tiff
from fusion_core.files.stacks import read_stack
from fusion_core.model.progress import Progress
from fusion_core.render.colours import coloured
from fusion_core.render.crops import Crop
from fusion_core.render.pictures import height_span, with_legend

FOLDER = "exports"  # inside the result's, where no picture is mistaken for a frame


class Subject(NamedTuple):
    measurement: Measurement
    crops: Sequence[Crop]


class Export(NamedTuple):
    title: str
    file_name: str
    write: Callable[[Path, Subject, Progress], None]

    def files(self, path: Path, crops: Sequence[Crop]) -> list[Path]:
        """What `write` makes when it is given `path`."""
        return _numbered(path, crops) if self.write is _crops else [path]


def _numbered(path: Path, crops: Sequence[Crop]) -> list[Path]:
    return [path.with_stem(f"{path.stem}_{number + 1}") for number in range(len(crops))]


def _picture(path: Path, subject: Subject, progress: Progress) -> None:
    write_picture(path, subject.measurement.result)


def _crops(path: Path, subject: Subject, progress: Progress) -> None:
    for file, crop in zip(_numbered(path, subject.crops), subject.crops, strict=True):
        write_picture(file, subject.measurement.result, crop.region)


def _height_map(path: Path, subject: Subject, progress: Progress) -> None:
    measurement = subject.measurement
    result, span = measurement.result, height_span(measurement.height)
    picture = annotated(coloured(measurement.height, span), result)
    write_png(path, with_legend(picture, span, measurement.units.height), result)


def _stack(path: Path, subject: Subject, progress: Progress) -> None:
    result = subject.measurement.result
    if not result.sources:
        raise InputError("This result does not record where its frames are.")
    if any(path.resolve() == Path(source) for source in result.sources):
        raise InputError(f"{path} holds this result's raw frames; choose another name.")
    stack = read_stack(result.sources, result.choice)
    stack.calibration, stack.sample = result.calibration, result.sample
    write_ome_tiff(path, stack, progress)


def _x3p(path: Path, subject: Subject, progress: Progress) -> None:
    from fusion_core.files.x3p import write_x3p

    write_x3p(path, subject.measurement.result)


def _pits(path: Path, subject: Subject, progress: Progress) -> None:
    if missing := missing_scale(subject.measurement.result.calibration):
        raise InputError(f"The pit table is in µm, so it needs the {' and the '.join(missing)}.")
    if not subject.measurement.levelled:
        raise InputError("There is no pit table until the surface is levelled.")
    write_pits(path, subject.measurement)


def _profile(path: Path, subject: Subject, progress: Progress) -> None:
    write_profile(path, subject.measurement)


EXPORTS = {
    "picture": Export("Fused picture with scale bar (PNG)", "picture.png", _picture),
    "crops": Export("Crops with scale bars (PNG)", "crop.png", _crops),
    "map": Export("Height map with scale bar (PNG)", "height_map.png", _height_map),
    "x3p": Export("Heights for metrology software (X3P)", "height.x3p", _x3p),
    "stack": Export("Calibrated stack (OME-TIFF)", "stack.ome.tif", _stack),
    "pits": Export("Pit table (CSV)", "pits.csv", _pits),
    "profile": Export("Profile (CSV)", "profile.csv", _profile),
}
