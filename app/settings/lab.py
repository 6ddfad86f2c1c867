"""The lab's name, address and logo, which head every report."""

import base64
import io
from dataclasses import dataclass
from pathlib import Path

from app.settings.folders import settings_folder
from fusion_core.errors import InputError
from fusion_core.files.stored import read_json, reading, write_json

FORMAT_VERSION = 1
LOGO_PX = 800  # 400 dots an inch, at the widest that it is printed
MAX_LOGO_PIXELS = 50_000_000  # more than a camera's photograph


@dataclass(frozen=True)
class Lab:
    name: str = ""
    address: str = ""
    logo: bytes = b""  # a PNG file; a copy, so that the original may be moved


def load_lab() -> Lab:
    if not _path().exists():
        return Lab()
    with reading(_path()):
        stored = read_json(_path(), FORMAT_VERSION)
        return Lab(str(stored["name"]), str(stored["address"]), base64.b64decode(stored["logo"]))


def save_lab(lab: Lab) -> None:
    write_json(_path(), FORMAT_VERSION, vars(lab) | {"logo": base64.b64encode(lab.logo).decode()})


def read_logo(path: Path) -> bytes:
    """As a small PNG on white. `read_image` would turn a transparent background black."""
    from PIL import Image, ImageOps

    Image.MAX_IMAGE_PIXELS = None  # MAX_LOGO_PIXELS is the limit
    try:
        with Image.open(path) as opened:
            if opened.width * opened.height > MAX_LOGO_PIXELS:
                raise InputError(f"The logo {path} has over {MAX_LOGO_PIXELS:,} pixels.")
            logo = ImageOps.exif_transpose(opened).convert("RGBA")
    except OSError as error:
        cause = error.strerror or "it is not a whole PNG, JPEG or TIFF picture"
        raise InputError(f"Cannot read the logo {path}: {cause}.") from error
    logo.thumbnail((LOGO_PX, LOGO_PX))
    paper, content = Image.new("RGB", logo.size, "white"), io.BytesIO()
    paper.paste(logo, mask=logo)
    paper.save(content, "PNG")
    return content.getvalue()


def _path() -> Path:
    return settings_folder() / "lab.json"
