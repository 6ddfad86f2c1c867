"""Leica LIF files, through liffile.

Pixels are taken by the strides that the file states. liffile's own frames follow the order of
storage, which is X and Z in a vertical scan, and do not skip the padding of colour rows.
"""

import math
import mmap
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import liffile
import numpy as np

from fusion_core.files import tiff
from fusion_core.files.lengths import in_um
from fusion_core.files.series import CHANNEL, POSITION, TIME, Channel, Series, Z
from fusion_core.files.tiff_scale import square_pixel_um
from fusion_core.files.vendors import check_length, missing_plane, only_line_scans
from fusion_core.model.stack import Source

_DESCRIPTION = "./Data/Image/ImageDescription"
_X, _Y, _Z = 1, 2, 3
# By DimID. 5 and 9 are wavelengths, 6 is rotation and 10 the tile; the others count repeats.
_AXES = {_Z: Z, 5: CHANNEL, 9: CHANNEL, 6: POSITION, 10: POSITION}
_RED_GREEN_BLUE = [1, 2, 3]  # ChannelTag; 0 is grey


class _Dimension(NamedTuple):
    size: int
    stride: int  # in bytes
    spacing_um: float | None


class _Channel(NamedTuple):
    name: str
    offsets: list[int]  # in bytes: of grey, or of red, green and blue
    dtype: np.dtype


def describe(path: Path) -> list[Series]:
    with liffile.LifFile(path) as file:
        images = [image for image in file.images if not image.is_flim and _stated_bytes(image)]
        pictures = [image for image in images if {_X, _Y} <= _dimensions(image).keys()]
        if images and not pictures:
            raise only_line_scans(path)
        ends = [block.offset + block.size for block in file.memory_blocks.values()]
        check_length(path, max([*ends, sum(map(_stated_bytes, images))]))
        return [_series(path, image) for image in pictures]


def _stated_bytes(image: Any) -> int:
    memory = image.xml_element.find("./Memory")
    return 0 if memory is None else int(memory.get("Size", 0))


def _series(path: Path, image: Any) -> Series:
    dimensions, channels = _dimensions(image), _channels(image)
    x, y = dimensions.pop(_X), dimensions.pop(_Y)
    by_axis: dict[str, list[_Dimension]] = {Z: [], CHANNEL: [], TIME: [], POSITION: []}
    for key, dimension in dimensions.items():
        by_axis[_AXES.get(key, TIME)].append(dimension)
    sizes = {axis: math.prod(one.size for one in held) for axis, held in by_axis.items()}
    names = [] if sizes[CHANNEL] > 1 else [Channel(channel.name) for channel in channels]
    sizes[CHANNEL] *= len(channels)
    start, length = image.memory_block.offset, image.memory_block.size

    def plane(at: Mapping[str, int]) -> Source:
        name = f"{path}, plane {at[Z if sizes[Z] > 1 else TIME] + 1}"
        wavelength, number = divmod(at[CHANNEL], len(channels))
        channel, place = channels[number], {**at, CHANNEL: wavelength}
        offset = sum(_offset(by_axis[axis], index) for axis, index in place.items())
        last_pixel = (y.size - 1) * y.stride + (x.size - 1) * x.stride
        if offset + max(channel.offsets) + last_pixel >= length:
            return missing_plane(name)
        return Source(name, partial(_load, path, start + offset, y, x, channel))

    # The file has the ends of the Z range, but not which way is up on this stand.
    step_um = dimensions[_Z].spacing_um if _Z in dimensions else None
    pixel_um = square_pixel_um(x.spacing_um, y.spacing_um)
    return Series(
        image.path, y.size, x.size, sizes, plane, pixel_um, step_um, names, channels_may_be_z=False
    )


def _dimensions(image: Any) -> dict[int, _Dimension]:
    """Those longer than 1, by DimID."""
    found = {}
    for one in image.xml_element.iterfind(f"{_DESCRIPTION}/Dimensions/DimensionDescription"):
        if (size := int(one.get("NumberOfElements"))) > 1:
            # Length runs from the first element to the last, and may be negative.
            spacing_um = in_um(float(one.get("Length")) / (size - 1), one.get("Unit"))
            found[int(one.get("DimID"))] = _Dimension(size, int(one.get("BytesInc")), spacing_um)
    return found


def _channels(image: Any) -> list[_Channel]:
    """A colour camera's three are one channel. They are mostly stored blue first."""
    stored = image.xml_element.findall(f"{_DESCRIPTION}/Channels/ChannelDescription")
    stored.sort(key=lambda one: int(one.get("BytesInc")))
    channels = []
    while stored:
        colours = sorted(stored[:3], key=lambda one: int(one.get("ChannelTag")))
        is_colour = [int(one.get("ChannelTag")) for one in colours] == _RED_GREEN_BLUE
        parts = colours if is_colour else stored[:1]
        name = "" if is_colour else parts[0].get("LUTName", "")
        channels.append(_Channel(name, [int(one.get("BytesInc")) for one in parts], image.dtype))
        del stored[: len(parts)]
    return channels


def _offset(dimensions: Sequence[_Dimension], index: int) -> int:
    """In bytes, of the `index`th combination of these dimensions."""
    offset = 0
    for dimension in dimensions:
        index, place = divmod(index, dimension.size)
        offset += place * dimension.stride
    return offset


def _load(path: Path, start: int, y: _Dimension, x: _Dimension, channel: _Channel) -> np.ndarray:
    with tiff.decoding(path), path.open("rb") as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        shape, strides = (y.size, x.size), (y.stride, x.stride)
        parts = [
            np.ndarray(shape, channel.dtype, content, start + offset, strides)
            for offset in channel.offsets
        ]
        pixels = np.stack(parts, axis=-1) if len(parts) > 1 else parts[0].copy()
    return pixels.astype(np.float32) if pixels.dtype == np.float16 else pixels
