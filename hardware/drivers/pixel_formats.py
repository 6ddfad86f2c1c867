"""GenICam's pixel formats, and how a buffer of each becomes a grey or RGB picture.

Harvesters' own decoder unpacks a row's padding as if it were pixels.
"""

from typing import Literal, NamedTuple

import cv2
import numpy as np

from hardware.errors import DeviceError

# GenICam names a mosaic by its first two pixels. OpenCV's two-letter names start at the second
# pixel of the second row, which would swap red and blue; its four-letter names start at the corner.
_BAYER = {
    "RG": cv2.COLOR_BayerRGGB2RGB,
    "GR": cv2.COLOR_BayerGRBG2RGB,
    "GB": cv2.COLOR_BayerGBRG2RGB,
    "BG": cv2.COLOR_BayerBGGR2RGB,
}


class PixelFormat(NamedTuple):
    bits: int
    packing: Literal["", "p", "Packed"] = ""  # the two ways to put two values into three bytes
    channels: int = 1
    to_rgb: int | None = None  # OpenCV's conversion

    @property
    def colour(self) -> bool:
        return self.channels > 1 or self.to_rgb is not None


_DEPTHS = (
    *(PixelFormat(bits) for bits in (8, 10, 12)),
    PixelFormat(12, "p"),
    PixelFormat(12, "Packed"),
)

# In order of preference: a mosaic takes a third of the bandwidth of RGB.
FORMATS = {
    **{f"Mono{each.bits}{each.packing}": each for each in _DEPTHS},
    **{
        f"Bayer{pattern}{each.bits}{each.packing}": each._replace(to_rgb=code)
        for each in _DEPTHS
        for pattern, code in _BAYER.items()
    },
    **{
        f"{order}{bits}{old_name}": PixelFormat(bits, channels=3, to_rgb=code)
        for order, code in (("RGB", None), ("BGR", cv2.COLOR_BGR2RGB))
        for bits in (8, 10, 12)
        for old_name in ("", "Packed")  # here the word only means that the colours are interleaved
    },
    "RGBa8": PixelFormat(8, channels=4, to_rgb=cv2.COLOR_RGBA2RGB),
    "BGRa8": PixelFormat(8, channels=4, to_rgb=cv2.COLOR_BGRA2RGB),
}


def decode(data: bytes, name: str, width: int, height: int, padding: int = 0) -> np.ndarray | None:
    """A new array, or None if `data` holds no whole picture. `padding` is in bytes, a row."""
    if name not in FORMATS:
        raise DeviceError(f"The camera sends {name}, which is no mono, Bayer or RGB format here.")
    kind = FORMATS[name]
    rows = height if padding else 1  # without padding, a packed row may end inside a byte
    values = width * height * kind.channels // max(rows, 1)
    row_bytes = (3 * values + 1) // 2 if kind.packing else values * (1 if kind.bits == 8 else 2)
    size = rows * (row_bytes + padding)
    if not values or len(data) < size:
        return None
    lines = np.frombuffer(data, np.uint8, size).reshape(rows, -1)[:, :row_bytes]
    if kind.packing:
        lines = _unpacked(lines, kind.packing)[:, :values]
    elif kind.bits > 8:
        lines = lines.copy().view("<u2")
    image = lines.reshape((height, width, -1) if kind.channels > 1 else (height, width))
    return image.copy() if kind.to_rgb is None else cv2.cvtColor(image, kind.to_rgb)


def _unpacked(lines: np.ndarray, packing: str) -> np.ndarray:
    whole = np.pad(lines, ((0, 0), (0, -lines.shape[1] % 3))).astype(np.uint16)
    first, shared, last = (whole[:, start::3] for start in range(3))
    even = (shared & 0xF) << 8 | first if packing == "p" else first << 4 | shared & 0xF
    odd = last << 4 | shared >> 4
    return np.stack([even, odd], axis=-1).reshape(len(lines), -1)
