"""Zeiss CZI files, through czifile. Each scene is a series."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import czifile
import numpy as np

from fusion_core.files import tiff
from fusion_core.files.lengths import in_um, number_in
from fusion_core.files.series import CHANNEL, POSITION, TIME, Channel, Series, Z
from fusion_core.files.tiff_scale import square_pixel_um
from fusion_core.files.vendors import check_length, drive_moved, missing_plane, only_line_scans
from fusion_core.model.stack import MAX_PIXELS, Source, check_most_frames

# Besides channels, a scene may have phases, illuminations, rotations and views; besides times,
# blocks of an experiment.
_DIMENSIONS = {Z: "Z", CHANNEL: "CHIRV", TIME: "BT"}
_AXES = (*_DIMENSIONS, POSITION)
_Z_NOTES = ".//Information/Image/Dimensions/Z"
# As libCZI defines ZAxisDirection. Towards the objective is higher on the specimen.
_UPWARD = {"FromSpecimenToObjective": 1, "FromObjectiveToSpecimen": -1}
_SAME_FOCUS_UM = 0.05  # a focus drive reads back a count or two off

type Block = Any  # czifile's directory entry: one tile of one plane
type Place = tuple[int, ...]  # along each of `_AXES`


def describe(path: Path) -> list[Series]:
    with czifile.CziFile(path) as file:
        check_length(path, max(file.header.directory_position, file.header.metadata_position) + 1)
        scenes = {key: scene for key, scene in file.scenes.items() if _has_pictures(scene)}
        if file.scenes and not scenes:
            raise only_line_scans(path)
        return [_series(path, file, key, scene) for key, scene in scenes.items()]


def _has_pictures(scene: Any) -> bool:
    return _is_picture(scene.directory_entries[0])


def _is_picture(block: Block) -> bool:
    long = {name for name, size in zip(block.dims, block.shape, strict=True) if size > 1}
    return long - {"S"} == {"X", "Y"}  # S is the colour


def _series(path: Path, file: Any, key: int, scene: Any) -> Series:
    notes = Element("none") if file.xml_element is None else file.xml_element
    blocks = scene.directory_entries
    last = max(blocks, key=lambda block: block.file_position).read_segment_data(file)
    check_length(path, last.data_offset + last.data_size)
    joined = _can_join_tiles(file, scene)
    indices = [_indices(block, joined) for block in blocks]
    along = [sorted(set(values)) for values in zip(*indices, strict=True)]
    (lowest,), (highest,) = along[0][0], along[0][-1]
    depth = highest - lowest + 1
    check_most_frames(str(path), depth)
    along[0] = [(z,) for z in range(lowest, highest + 1)]  # a missing plane keeps its place
    ranks = [{value: k for k, value in enumerate(values)} for values in along]
    planes: dict[Place, list[Block]] = defaultdict(list)
    for block, index in zip(blocks, indices, strict=True):
        planes[tuple(rank[value] for rank, value in zip(ranks, index, strict=True))].append(block)

    step_um = in_um(scene.coord_scales.get("Z"), "m") if depth > 1 else None
    ends = [_focus_um(file, planes[end][0]) for end in _ends_of_first_stack(planes)]
    planned = [] if depth == 1 or drive_moved(ends, step_um) else _planned_z(notes, depth)
    upward = _UPWARD.get(notes.findtext(f"{_Z_NOTES}/ZAxisDirection", "").strip())
    box = scene.bbox if joined else None

    def plane(at: Mapping[str, int]) -> Source:
        name = f"{path}, plane {at[Z] + at[TIME] * (depth == 1) + 1}"
        tiles = planes.get(tuple(at[axis] for axis in _AXES))
        if not tiles:
            return missing_plane(name)
        z_um = planned[at[Z]] if planned else _read_focus_um(path, tiles[0])
        height = None if z_um is None else z_um * (upward or 1)
        return Source(name, partial(_load, path, tuple(tiles), box), height)

    columns, rows = (box or blocks[0].asimage(file).bbox)[2:]
    named = notes.find(f".//Dimensions/S/Scenes/Scene[@Index='{key}']")
    return Series(
        "" if named is None else named.get("Name", ""),
        rows,
        columns,
        dict(zip(_AXES, map(len, along), strict=True)),
        plane,
        square_pixel_um(*(in_um(scene.coord_scales.get(axis), "m") for axis in "XY")),
        step_um,
        _channels(scene, along[1]),
        z_is_height=upward is not None,
        channels_may_be_z=False,
    )


def _indices(block: Block, joined: bool) -> tuple[tuple[int, ...], ...]:
    start = dict(zip(block.dims, block.start, strict=True))
    indices = [tuple(start.get(name, 0) for name in names) for names in _DIMENSIONS.values()]
    return (*indices, (0 if joined else block.mosaic_index,))


def _ends_of_first_stack(planes: Mapping[Place, Any]) -> tuple[Place, Place]:
    first = min(planes)
    return first, max(place for place in planes if place[1:] == first[1:])


def _can_join_tiles(file: Any, scene: Any) -> bool:
    """Not if each tile has a focus of its own, which would put false steps between them."""
    blocks = scene.directory_entries
    if scene.bbox[2] * scene.bbox[3] > MAX_PIXELS:
        return False
    first = _indices(blocks[0], joined=True)
    focus = [_focus_um(file, block) for block in blocks if _indices(block, joined=True) == first]
    known = [z for z in focus if z is not None] or [0]
    return "Z" not in scene.dims or max(known) - min(known) <= _SAME_FOCUS_UM


def _focus_um(file: Any, block: Block) -> float | None:
    found = re.search(r"<FocusPosition>([^<]*)<", block.read_segment_data(file).metadata())
    return number_in(found[1]) if found else None


def _read_focus_um(path: Path, block: Block) -> float | None:
    with czifile.CziFile(path) as file:
        return _focus_um(file, block)


def _planned_z(notes: Element, count: int) -> Sequence[float | None]:
    """In µm, from the list or the interval that the stack was set up with."""
    listed = notes.findtext(f"{_Z_NOTES}/Positions/List/Offsets", "").split()
    if len(listed) == count:
        return [number_in(offset) for offset in listed]
    increment = number_in(notes.findtext(f"{_Z_NOTES}/Positions/Interval/Increment"))
    return [k * increment if increment else None for k in range(count)]


def _channels(scene: Any, indices: Sequence[tuple[int, ...]]) -> list[Channel]:
    named = [Channel(name, _colour(facts.get("Color"))) for name, facts in scene.channels.items()]
    numbers = [index[0] for index in indices]
    is_one_each = len(set(numbers)) == len(numbers) and numbers[-1] < len(named)
    return [named[number] for number in numbers] if is_one_each else []


def _colour(text: str | None) -> tuple[int, int, int] | None:
    """From #RRGGBB or #AARRGGBB."""
    if not (text and re.fullmatch(r"#([0-9a-fA-F]{2}){3,4}", text)):
        return None
    red, green, blue = bytes.fromhex(text[-6:])
    return red, green, blue


def _load(path: Path, tiles: tuple[Block, ...], box: tuple[int, ...] | None) -> np.ndarray:
    with tiff.decoding(path), czifile.CziFile(path) as file:
        if not all(map(_is_picture, tiles)):
            raise ValueError("a plane has an impossible size")
        pixels = czifile.CziImage(file, tiles, roi=box).asarray(maxworkers=1)
    has_alpha = pixels.shape[2:] == (4,)
    return pixels[..., :3].copy() if has_alpha else pixels
