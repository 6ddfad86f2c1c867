"""Nikon ND2 files, through nd2."""

import threading
from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

import nd2
import numpy as np

from fusion_core.errors import InputError
from fusion_core.files import tiff
from fusion_core.files.lengths import in_um, number_in
from fusion_core.files.series import CHANNEL, POSITION, TIME, Channel, Series, Z
from fusion_core.files.tiff_scale import square_pixel_um
from fusion_core.files.vendors import cut_short, drive_moved, missing_plane, only_line_scans
from fusion_core.model.stack import Source

_LOOPS = {"ZStackLoop": Z, "XYPosLoop": POSITION}  # any other loop repeats in time
_Z_COLUMN = "Z Coord [µm]"  # of the table of what was recorded with each frame
_PICTURE_NOTES = "ImageMetadataSeqLV|0"
_END_MARK, _END_BYTES = b"ND2 CHUNK MAP SIGNATURE", 40


def describe(path: Path) -> list[Series]:
    with nd2.ND2File(path) as file:
        if not file.is_legacy:
            _check_end(path)
        if file.attributes.compressionType == "lossy":  # nd2 would take its bytes for pixels
            raise InputError(f"{path} has lossy compression; export it from NIS-Elements as TIFF.")
        return [_series(path, file)]


def _check_end(path: Path) -> None:
    with path.open("rb") as file:
        file.seek(-_END_BYTES, 2)
        if not file.read().startswith(_END_MARK):
            raise cut_short(path)


def _series(path: Path, file: Any) -> Series:
    channels, facts = file.metadata.channels, file.attributes
    volume = channels[0].volume
    if "time" in volume.axesInterpretation[:2]:
        raise only_line_scans(path)
    loops = [(_LOOPS.get(loop.type, TIME), loop.count) for loop in file.experiment]
    sizes = {Z: 1, TIME: 1, POSITION: 1}
    for axis, count in loops:
        sizes[axis] *= count
    sizes[CHANNEL] = facts.componentCount // (file.components_per_channel if file.is_rgb else 1)
    # What is not calibrated is given as 1 µm.
    across, down, step_um = (
        in_um(size, "um") if known else None
        for size, known in zip(volume.axesCalibration, volume.axesCalibrated, strict=True)
    )
    lock = threading.Lock()  # the one `file` is opened for each read, and keeps its parsed headers

    @cache
    def recorded_z() -> dict[int, float | None]:
        with lock, file:
            return _recorded_z(file)

    def load(index: int, channel: int) -> np.ndarray:
        with tiff.decoding(path), lock, file:
            return _read_plane(file, index, channel)

    def plane(at: Mapping[str, int]) -> Source:
        name = f"{path}, plane {at[Z if sizes[Z] > 1 else TIME] + 1}"
        index = _frame_index(loops, at)
        if index >= facts.sequenceCount:  # nd2 would give a black frame
            return missing_plane(name)
        ends = [recorded_z().get(_frame_index(loops, {**at, Z: z})) for z in (0, sizes[Z] - 1)]
        z_um = recorded_z().get(index) if sizes[Z] == 1 or drive_moved(ends, step_um) else None
        return Source(name, partial(load, index, at[CHANNEL]), z_um)

    return Series(
        "",
        facts.heightPx,
        facts.widthPx,
        sizes,
        plane,
        square_pixel_um(across, down and down * _aspect(file)),
        step_um if sizes[Z] > 1 else None,
        [Channel(one.channel.name, tuple(one.channel.color[:3])) for one in channels],
        z_is_height=False,  # "bottom to top" is of the drive, whichever way it faces the specimen
        channels_may_be_z=False,
    )


def _frame_index(loops: list[tuple[str, int]], at: Mapping[str, int]) -> int:
    """Frames are stored in the order of the loops, of which the last is the innermost."""
    index, stride, rest = 0, 1, dict(at)
    for axis, count in reversed(loops):
        rest[axis], place = divmod(rest[axis], count)
        index += place * stride
        stride *= count
    return index


def _aspect(file: Any) -> float:
    """Of a pixel's sides, which nd2 takes to be equal."""
    if file.is_legacy:
        return 1
    notes = file.unstructured_metadata(strip_prefix=False, include={_PICTURE_NOTES})
    aspect = notes.get(_PICTURE_NOTES, {}).get("SLxPictureMetadata", {}).get("dAspect", 1)
    return aspect if aspect > 0 else 1


def _recorded_z(file: Any) -> dict[int, float | None]:
    """By frame. nd2's own stage positions are only worked out from the step."""
    rows = [] if file.is_legacy else file.events()
    return {row["Index"]: number_in(row.get(_Z_COLUMN)) for row in rows if "Index" in row}


def _read_plane(file: Any, index: int, channel: int) -> np.ndarray:
    """A copy: nd2's frame is a view of the open file."""
    facts = file.attributes
    shape = (-1, facts.heightPx, facts.widthPx, file.components_per_channel)
    frame = file.read_frame(index).reshape(shape)
    if not file.is_rgb:
        channel, component = divmod(channel, file.components_per_channel)
        return frame[channel, ..., component].copy()
    # Colour is stored blue first, except in the oldest files, which hold JPEG 2000 pictures.
    return (frame[channel, ..., :3] if file.is_legacy else frame[channel, ..., 2::-1]).copy()
