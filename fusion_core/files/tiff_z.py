"""The Z that a TIFF records for a page, or for a file that is one frame of a stack."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import tifffile

from fusion_core.files import tiff
from fusion_core.files.lengths import number_in
from fusion_core.files.ome_metadata import read_ome
from fusion_core.files.placing import Positions, recorded
from fusion_core.model.calibration import Origin

_MICRO_MANAGER_TAG = 51123
_MICRO_MANAGER_KEYS = ("ZPositionUm", "Z-um", "ZPosition_um_Intended")
_MOST_NOTE_BYTES = 100_000  # a microscope with many devices writes a fifth of that
# The same in ImageJ's Info and labels, and MetaMorph's `<prop id="z-position" ... value="8">`.
_Z_IN_TEXT = r'(?:ZPositionUm"?\s*[:=]\s*"?|id="z-position"[^>]*value=")([-+.\deE]+)'


def z_in_text(text: object) -> float | None:
    found = re.findall(_Z_IN_TEXT, str(text))
    return number_in(found[0]) if len(found) == 1 else None


def page_z(page: Any) -> float | None:
    """In µm, from the page's own tags. Its file must be open."""
    key = page.keyframe
    if page.is_virtual:  # known only from an index, without its tags
        return _micro_manager_z(_ndtiff_notes(page)) if page.parent.is_ndtiff else None
    if _MICRO_MANAGER_TAG in key.tags:
        return _micro_manager_z(page.aspage().tags.valueof(_MICRO_MANAGER_TAG) or {})
    return z_in_text(page.aspage().description) if key.is_metaseries else None


def _micro_manager_z(notes: Mapping[str, object]) -> float | None:
    return next((number_in(notes[name]) for name in _MICRO_MANAGER_KEYS if name in notes), None)


def _ndtiff_notes(page: Any) -> dict[str, object]:
    """NDTiff puts a plane's JSON right after its pixels."""
    file = page.parent.filehandle
    file.seek(page.dataoffsets[0] + page.databytecounts[0])
    text = file.read(_MOST_NOTE_BYTES).decode(errors="replace")
    with suppress(ValueError):
        if isinstance(notes := json.JSONDecoder().raw_decode(text)[0], dict):
            return notes
    return {}


def files_z(paths: Sequence[Path], skipped: Collection[int]) -> list[Positions]:
    """One frame a file. If the first has no Z, the others are not opened."""
    z: list[float | None] = [None] * len(paths)
    known: dict[str, float | None] = {}
    in_um = True
    for index, path in enumerate(paths):
        if index in skipped:
            continue
        if path.name not in known and path.suffix.lower() in tiff.SUFFIXES:
            with tiff.decoding(path), tifffile.TiffFile(path) as file:
                listed, in_um = _listed_z(file, path.name)
            known |= listed
        z[index] = known.get(path.name)
        if z[index] is None:
            return []
    return recorded(z, Origin.METADATA, in_um=in_um)


def _listed_z(file: tifffile.TiffFile, name: str) -> tuple[dict[str, float | None], bool]:
    """Z by file name, and whether it is in µm. An OME file may list its neighbours too."""
    for image in read_ome(file.ome_metadata or "") if file.is_ome else []:
        if len(image.files) > 1 and name in image.files and image.z:
            return {each: image.z.get(place) for each, place in image.files.items()}, image.z_in_um
        if len(image.z) == 1:
            return {name: next(iter(image.z.values()))}, image.z_in_um
    z = page_z(file.pages.first)
    return {name: z_in_text((file.imagej_metadata or {}).get("Info")) if z is None else z}, True
