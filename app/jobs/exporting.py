"""Files for other programs. The Export menu and `metalfocus export` both list `exports()`."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from app.jobs.pictures import annotated, with_simulated_mark, write_picture, write_png, zoom_of
from fusion_core.analysis import ANALYSES, DEFAULT_ANALYSIS, fitting_analysis, get_analysis
from fusion_core.analysis.annotations.table import annotation_table
from fusion_core.analysis.choices import Choices
from fusion_core.analysis.contract import Field
from fusion_core.analysis.exports import export_table, write_profiles, write_readings
from fusion_core.analysis.measurement import Measurement, analyse
from fusion_core.analysis.stored import table_file
from fusion_core.errors import InputError
from fusion_core.files.images import write_image
from fusion_core.files.ome import write_ome_tiff
from fusion_core.files.results import FUSED, HEIGHT
from fusion_core.files.stacks import place_as_recorded, read_stack
from fusion_core.files.stl import write_stl
from fusion_core.files.tables import origin_columns, write_table
from fusion_core.model.annotations import Annotation, Crop
from fusion_core.model.notes import Note
from fusion_core.model.progress import Progress
from fusion_core.model.result import Result, needs_heights
from fusion_core.model.stack import Stack
from fusion_core.render.colours import coloured
from fusion_core.render.mesh import closed_solid
from fusion_core.render.pictures import height_span, with_legend
from fusion_core.render.solid import Sheet, solid_picture
from fusion_core.render.solid.model import SurfaceModel

FOLDER = "exports"  # inside the result's, where no picture is mistaken for a frame
MAX_X3P_PIXELS = 25_000_000  # of a mosaic; the writer takes 35 bytes for each


class Subject(NamedTuple):
    result: Result
    choices: Choices
    crops: Sequence[Crop]
    analysis: str = DEFAULT_ANALYSIS  # whose heights the map, the profiles and the solid show
    annotations: Sequence[Annotation] = ()

    @property
    def origin(self) -> dict[str, object]:
        return origin_columns(self.result.calibration.pixel_um, self.result.simulated)


class Export(NamedTuple):
    title: str
    file_name: str
    write: Callable[[Path, Subject, Progress], str | None]  # may return what the user must be told
    has_heights: bool = True  # or frames in their order, which the direction decides too
    has_annotations: bool = False

    def takes(self, result: Result) -> bool:
        return result.has_heights or not self.has_heights

    def check(self, subject: Subject) -> None:
        if not self.takes(subject.result):
            raise InputError(needs_heights(f"'{self.title}'"))
        if self.has_annotations and not subject.annotations:
            raise InputError("Nothing is drawn on this result; use the measuring tools first.")

    def run(self, path: Path, subject: Subject, progress: Progress) -> str:
        """Write, and return what to tell the user."""
        self.check(subject)
        if not self.has_annotations:
            subject = subject._replace(annotations=())
        remark = self.write(path, subject, progress)
        return f"{self.title}: written to {path.parent}. {remark or ''}".strip()

    def files(self, path: Path, crops: Sequence[Crop]) -> list[Path]:
        """What `write` makes when it is given `path`."""
        return _numbered(path, crops) if self.write is _crops else [path]


def _numbered(path: Path, crops: Sequence[Crop]) -> list[Path]:
    return [path.with_stem(f"{path.stem}_{number + 1}") for number in range(len(crops))]


def _picture(path: Path, subject: Subject, progress: Progress) -> str:
    write_picture(path, subject.result, annotations=subject.annotations)
    return _reduced(zoom_of(subject.result.overview(), subject.result), FUSED)


def _reduced(zoom: float, file: str) -> str:
    return "" if zoom == 1 else f"It is reduced {1 / zoom:g} times; {file} has every pixel."


def _crops(path: Path, subject: Subject, progress: Progress) -> None:
    for file, crop in zip(_numbered(path, subject.crops), subject.crops, strict=True):
        write_picture(file, subject.result, crop.region)


def _height_map(path: Path, subject: Subject, progress: Progress) -> str:
    measurement = _with_heights(subject, progress)
    assert measurement.height is not None
    result, span = subject.result, height_span(measurement.height)
    zoom = zoom_of(measurement.height, result)
    picture = annotated(coloured(measurement.height, span), result, subject.annotations, zoom)
    write_png(path, with_legend(picture, span, measurement.field.units.height), result, zoom)
    return _reduced(zoom, HEIGHT)


def _solid(path: Path, subject: Subject, progress: Progress) -> None:
    model = SurfaceModel.of(_with_heights(subject, progress))
    picture, simulated = (
        solid_picture(model, subject.choices.view, Sheet()),
        subject.result.simulated,
    )
    # With no pixel size, since lengths on this picture are foreshortened.
    write_image(path, with_simulated_mark(picture) if simulated else picture, None, simulated)


def _stl(path: Path, subject: Subject, progress: Progress) -> str:
    calibration = subject.result.calibration
    if not (calibration.pixel_um and calibration.step_um):
        raise InputError("An STL is true to scale, so it needs the pixel size and the Z step.")
    height = _with_heights(subject, progress).height
    assert height is not None
    if (unmeasured := np.isnan(height).mean()) == 1:
        raise InputError("No height was measured, so there is no surface to export.")
    percent = f"{math.ceil(1000 * unmeasured) / 10:g}"  # a small gap is not rounded to none
    header = f"MetalFocus; unit 1 um; true scale; {percent}% unmeasured and filled"
    header += "; SIMULATED" if subject.result.simulated else ""
    pixel_um = calibration.pixel_um / zoom_of(height, subject.result)
    write_stl(path, closed_solid(height, pixel_um), header)
    filled = (
        f" {percent} % of the surface was not measured, and is filled in." if unmeasured else ""
    )
    return f"One unit is 1 µm.{filled}"


def _stack(path: Path, subject: Subject, progress: Progress) -> None:
    result = subject.result
    if result.mosaic:
        raise InputError("A mosaic has no stack of its own; export that of a tile.")
    if not result.sources:
        raise InputError("This result does not record where its frames are.")
    if any(path.resolve() == Path(source) for source in result.sources):
        raise InputError(f"{path} holds this result's raw frames; choose another name.")
    stack = read_stack(result.sources, result.choice, result.leave_out)
    place_as_recorded(stack, vars(result))
    stack.check_fused_as(result.frame_count, result.checksum)
    stack.sample = result.sample
    write_ome_tiff(path, _without_retakes(stack, result), progress)


def _without_retakes(stack: Stack, result: Result) -> Stack:
    """Those that fusion found from the pictures have no true Z to be written with."""
    notes = (n for n in result.warnings if isinstance(n, Note) and n.code == "retakes_left_out")
    retakes = {name for note in notes for name in note.values["files"]}
    kept = [k for k, frame in enumerate(stack.frames) if Path(frame.name).name not in retakes]
    if len(kept) == len(stack):
        return stack
    stack = stack.only(kept)
    gaps = np.diff(stack.steps)
    detour = gaps.sum() - result.span_steps  # where the focus went back and then on
    gaps[gaps.argmax()] -= max(detour, 0)
    return replace(stack, steps=np.cumsum([0, *gaps]).tolist())


def _x3p(path: Path, subject: Subject, progress: Progress) -> None:
    from fusion_core.files.x3p import write_x3p

    if subject.result.mosaic and math.prod(subject.result.shape) > MAX_X3P_PIXELS:
        raise InputError(
            f"An X3P file can take {MAX_X3P_PIXELS // 10**6} megapixels; hand on the mosaic's "
            f"{HEIGHT}, or export its tiles."
        )
    write_x3p(path, subject.result)


def _profile(path: Path, subject: Subject, progress: Progress) -> None:
    measurement = _with_heights(subject, progress)
    write_profiles(path, measurement.profiles, measurement.field.units, subject.origin)


def _readings(path: Path, subject: Subject, progress: Progress) -> None:
    if subject.result.calibration.bottom_up is None:
        raise InputError(
            "Readings need the direction of the frames; "
            "give --top-down or --bottom-up to `metalfocus measure` first."
        )
    write_readings(path, _with_heights(subject, progress), subject.origin)


def _measurements(path: Path, subject: Subject, progress: Progress) -> None:
    table = annotation_table(subject.annotations, subject.result)
    header = [column.name for column in table.columns]
    write_table(path, header, (row.values for row in table.rows), subject.origin)


def _table(name: str, path: Path, subject: Subject, progress: Progress) -> str:
    analysis = get_analysis(name)
    if missing := analysis.missing_scale(subject.result.calibration):
        titles = " and the ".join(missing.values())
        raise InputError(f"The table needs the {titles}; give that to `metalfocus measure` first.")
    findings = analyse(name, Field.of(subject.result), subject.choices, progress).findings
    if findings.refusal:
        raise InputError(findings.refusal)
    reasons = [figure.reason for figure in findings.figures]
    if reasons and all(reasons) and not findings.tables:
        raise InputError(reasons[0])
    export_table(path, findings, subject.origin)
    return " ".join(findings.cautions)  # a table without rows cannot carry them


def _with_heights(subject: Subject, progress: Progress) -> Measurement:
    name = subject.analysis if get_analysis(subject.analysis).needs_heights else DEFAULT_ANALYSIS
    field = Field.of(subject.result)
    return analyse(fitting_analysis(field, name), field, subject.choices, progress)


def exports() -> dict[str, Export]:
    """By the names that `metalfocus export` takes. Each analysis adds its table."""
    tables = {
        name: Export(
            f"{get_analysis(name).title}: table (CSV)",
            table_file(name),
            partial(_table, name),
            get_analysis(name).needs_heights,
        )
        for name in ANALYSES
    }
    return {
        "picture": Export(
            "Picture with scale bar (PNG)", "picture.png", _picture, has_heights=False
        ),
        "crops": Export("Crops with scale bars (PNG)", "crop.png", _crops, has_heights=False),
        "map": Export("Height map with scale bar (PNG)", "height_map.png", _height_map),
        "annotated": Export(
            "Picture with measurements (PNG)",
            "annotated.png",
            _picture,
            has_heights=False,
            has_annotations=True,
        ),
        "annotated-map": Export(
            "Height map with measurements (PNG)",
            "annotated_map.png",
            _height_map,
            has_annotations=True,
        ),
        "measurements": Export(
            "Measurements (CSV)",
            "measurements.csv",
            _measurements,
            has_heights=False,
            has_annotations=True,
        ),
        "3d": Export("3D view (PNG)", "view_3d.png", _solid),
        "stl": Export("Solid for 3D printing (STL)", "surface.stl", _stl),
        "x3p": Export("Heights for metrology software (X3P)", "height.x3p", _x3p),
        "stack": Export("Calibrated stack (OME-TIFF)", "stack.ome.tif", _stack),
        "profile": Export("Profiles (CSV)", "profile.csv", _profile),
        "readings": Export("Readings of the profiles (CSV)", "profile_readings.csv", _readings),
        **tables,
    }
