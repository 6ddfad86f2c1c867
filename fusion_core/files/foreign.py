"""Files that labs have and MetalFocus cannot read, with what to do about each."""

from collections.abc import Iterable
from pathlib import Path

from fusion_core.errors import InputError

_FRAMES = "export its focus planes as TIFF, one file each or all in one"
_HEIGHTS = "export the heights as X3P, a float TIFF or a CSV table, or the picture as TIFF"
_BY_MAKER = "In the instrument's own program,"

# Suffixes, what such a file is, and the next step.
_KINDS = (
    ("vk3 vk4 vk6 vk7 cag", "a Keyence laser microscope's file", f"{_BY_MAKER} {_HEIGHTS}"),
    ("zon", "a Keyence profilometer's file", f"{_BY_MAKER} {_HEIGHTS}"),
    ("vhx", "a Keyence digital microscope's file", f"{_BY_MAKER} {_HEIGHTS}"),
    ("ktf gci bcf", "a Keyence microscope's file", f"{_BY_MAKER} {_FRAMES}"),
    ("oib oif vsi ets", "an Evident (Olympus) file", f"{_BY_MAKER} {_FRAMES}"),
    ("oir", "an Evident (Olympus) file", f"{_BY_MAKER} {_FRAMES}, or the heights as a CSV table"),
    ("poir mpoir lext dsx", "an Evident (Olympus) file", f"{_BY_MAKER} {_HEIGHTS}"),
    ("zvi lsm", "an older Zeiss file", f"{_BY_MAKER} {_FRAMES}, or save it as CZI"),
    ("xlef xlif xlcf xllf lof lei", "part of a Leica project", f"{_BY_MAKER} {_FRAMES}"),
    ("al3d", "an Alicona file", f"{_BY_MAKER} {_HEIGHTS}"),
    ("plu plux", "a Sensofar file", f"{_BY_MAKER} {_HEIGHTS}"),
    ("datx", "a Zygo file", f"{_BY_MAKER} {_HEIGHTS}"),
    ("opd opdx", "a Bruker (Wyko) file", f"{_BY_MAKER} {_HEIGHTS}"),
    ("sur", "a Digital Surf file", f"In the program that wrote it, {_HEIGHTS}"),
    ("ims", "an Imaris file", f"In the program that wrote it, {_FRAMES}"),
    (
        "3fr arw cr2 cr3 crw dng nef nrw orf pef raf raw rw2 srw",
        "a camera's raw file",
        "Convert the frames to 16-bit TIFF, all with the same settings and no sharpening",
    ),
    ("avif gif heic heif hif jp2 jxl psd", "another kind of picture", "Convert it to TIFF or PNG"),
    ("7z gz rar tar tgz zip", "an archive", "Unpack it, and open what it holds"),
)
_ADVICE = {
    f".{suffix}": (kind, step) for suffixes, kind, step in _KINDS for suffix in suffixes.split()
}
SUFFIXES = set(_ADVICE)


def refuse_foreign(paths: Iterable[Path]) -> None:
    """Raise the advice for the first of these that is known, by its name."""
    for path in paths:
        if path.suffix.lower() in _ADVICE and not path.name.startswith("."):
            kind, step = _ADVICE[path.suffix.lower()]
            raise InputError(f"{path} is {kind}, which MetalFocus cannot read. {step}.")
