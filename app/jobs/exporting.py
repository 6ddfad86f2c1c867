"""Files for other programs. The Export menu and `metalfocus export` both list `exports()`."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from app.jobs.pictures import annotated, write_picture, write_png
from fusion_core.analysis import ANALYSES, DEFAULT_ANALYSIS, get_analysis
from fusion_core.analysis.choices import Choices
from fusion_core.analysis.contract import Field
from fusion_core.analysis.exports import write_profiles, write_readings, write_rows
from fusion_core.analysis.measurement import Measurement, analyse
from fusion_core.analysis.stored import table_file
from fusion_core.errors import InputError
from fusion_core.files.ome import write_ome_tiff
from fusion_core.files.stacks import read_stack
from fusion_core.files.tables import origin_columns
from fusion_core.model.progress import Progress
from fusion_core.model.result import Result
from fusion_core.render.colours import coloured
from fusion_core.render.crops import Crop
from fusion_core.render.pictures import height_span, with_legend

FOLDER = "exports"  # inside the result's, where no picture is mistaken for a frame


class Subject(NamedTuple):
    result: Result
    choices: Choices
    crops: Sequence[Crop]
    analysis: str = DEFAULT_ANALYSIS  # whose heights the map and the profile show

    @property
    def origin(self) -> dict[str, object]:
        return origin_columns(self.result.calibration.pixel_um, self.result.simulated)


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
    write_picture(path, subject.result)


def _crops(path: Path, subject: Subject, progress: Progress) -> None:
    for file, crop in zip(_numbered(path, subject.crops), subject.crops, strict=True):
        write_picture(file, subject.result, crop.region)


def _height_map(path: Path, subject: Subject, progress: Progress) -> None:
    measurement = _with_heights(subject, progress)
    assert measurement.height is not None
    result, span = subject.result, height_span(measurement.height)
    picture = annotated(coloured(measurement.height, span), result)
    write_png(path, with_legend(picture, span, measurement.field.units.height), result)


def _stack(path: Path, subject: Subject, progress: Progress) -> None:
    result = subject.result
    if not result.sources:
        raise InputError("This result does not record where its frames are.")
    if any(path.resolve() == Path(source) for source in result.sources):
        raise InputError(f"{path} holds this result's raw frames; choose another name.")
    stack = read_stack(result.sources, result.choice)
    stack.calibration, stack.sample = result.calibration, result.sample
    write_ome_tiff(path, stack, progress)


def _x3p(path: Path, subject: Subject, progress: Progress) -> None:
    from fusion_core.files.x3p import write_x3p

    write_x3p(path, subject.result)


def _profile(path: Path, subject: Subject, progress: Progress) -> None:
    measurement = _with_heights(subject, progress)
    write_profiles(path, measurement.profiles, measurement.field.units, subject.origin)


def _readings(path: Path, subject: Subject, progress: Progress) -> None:
    measurement = _with_heights(subject, progress)
    write_readings(path, measurement.profiles, measurement.field.calibration, subject.origin)


def _table(name: str, path: Path, subject: Subject, progress: Progress) -> None:
    analysis = get_analysis(name)
    if missing := analysis.missing_scale(subject.result.calibration):
        raise InputError(
            f"The table is in µm, so it needs the {' and the '.join(missing.values())}."
        )
    findings = analyse(name, Field.of(subject.result), subject.choices, progress).findings
    if not findings.tables:
        raise InputError(
            findings.refusal or f"{analysis.title} gives no table with these settings."
        )
    write_rows(path, findings.tables[0], subject.origin)


def _with_heights(subject: Subject, progress: Progress) -> Measurement:
    name = subject.analysis if get_analysis(subject.analysis).needs_heights else DEFAULT_ANALYSIS
    return analyse(name, Field.of(subject.result), subject.choices, progress)


def exports() -> dict[str, Export]:
    """By the names that `metalfocus export` takes. Each analysis adds its table."""
    tables = {
        name: Export(
            f"{get_analysis(name).title}: table (CSV)", table_file(name), partial(_table, name)
        )
        for name in ANALYSES
    }
    return {
        "picture": Export("Fused picture with scale bar (PNG)", "picture.png", _picture),
        "crops": Export("Crops with scale bars (PNG)", "crop.png", _crops),
        "map": Export("Height map with scale bar (PNG)", "height_map.png", _height_map),
        "x3p": Export("Heights for metrology software (X3P)", "height.x3p", _x3p),
        "stack": Export("Calibrated stack (OME-TIFF)", "stack.ome.tif", _stack),
        "profile": Export("Profiles (CSV)", "profile.csv", _profile),
        "readings": Export("Readings of the profiles (CSV)", "profile_readings.csv", _readings),
        **tables,
    }
