"""What the XML of an OME-TIFF says of each image and its planes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from fusion_core.files.lengths import in_um, number_in
from fusion_core.files.series import CHANNEL, TIME, Channel, Z

ASSUMED = "Planes run top-down (assumed)."  # in the description of a stack that was exported

type Place = tuple[int, int, int]  # a plane's indices of Z, channel and time


class OmeImage(NamedTuple):
    name: str
    sizes: Place
    pixel_um: tuple[float | None, float | None]  # across and down
    step_um: float | None
    channels: list[Channel]
    z: dict[Place, float]
    z_in_um: bool
    z_is_height: bool
    files: dict[str, Place]  # the first plane of each, where the image spans files

    def z_at(self, where: Mapping[str, int]) -> float | None:
        z, channel, time = (where.get(axis, 0) for axis in (Z, CHANNEL, TIME))
        return self.z.get((z, channel, time), self.z.get((z, 0, time)))


def read_ome(xml: str) -> list[OmeImage]:
    from xml.etree import ElementTree

    try:
        root = ElementTree.fromstring(xml)
    except ElementTree.ParseError:  # the pages can still be read, with no scale
        return []
    return [
        _image(image, pixels)
        for image in root.iterfind("{*}Image")
        for pixels in image.iterfind("{*}Pixels")
    ]


def _image(image: Any, pixels: Any) -> OmeImage:
    across, down, step = (
        in_um(pixels.get(f"PhysicalSize{axis}"), pixels.get(f"PhysicalSize{axis}Unit", "µm"))
        for axis in "XYZ"
    )
    sizes = _place(pixels, "Size")
    if sizes[0] == 1 and step == 1:  # what converters write for an image that has no Z
        step = None
    z, z_in_um = {}, True
    for plane in pixels.iterfind("{*}Plane"):
        if (position := number_in(plane.get("PositionZ"))) is not None:
            # Unlike a size, a position with no unit is not in µm but in the stage's own.
            factor = in_um(1, plane.get("PositionZUnit"))
            z[_place(plane, "The")] = position * (factor or 1)
            z_in_um &= factor is not None
    files: dict[str, Place] = {}
    for data in pixels.iterfind("{*}TiffData"):
        for file in data.iterfind("{*}UUID"):
            files.setdefault(file.get("FileName", ""), _place(data, "First"))
    channels = [_channel(channel) for channel in pixels.iterfind("{*}Channel")]
    name, is_height = image.get("Name", ""), ASSUMED not in image.findtext("{*}Description", "")
    return OmeImage(name, sizes, (across, down), step, channels, z, z_in_um, is_height, files)


def _place(element: Any, prefix: str) -> Place:
    z, channel, time = (int(element.get(prefix + axis, 0)) for axis in "ZCT")
    return z, channel, time


def _channel(element: Any) -> Channel:
    rgba = int(number_in(element.get("Color")) or -1)  # signed 32 bits; white by default
    return Channel(element.get("Name", ""), (rgba >> 24 & 255, rgba >> 16 & 255, rgba >> 8 & 255))
