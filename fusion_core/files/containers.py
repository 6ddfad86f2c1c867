"""The formats that hold many planes in one file. Each reader loads when it is needed."""

from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from fusion_core.files import tiff
from fusion_core.files.series import Series


class Container(NamedTuple):
    title: str
    suffixes: set[str]
    reader: str  # a module with `describe(path: Path) -> list[Series]`, which reads only headers


CONTAINERS = (Container("TIFF", tiff.SUFFIXES, "fusion_core.files.multipage"),)
SUFFIXES = {suffix for container in CONTAINERS for suffix in container.suffixes}


def is_container(path: Path) -> bool:
    """By its name. Hidden files are not."""
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".")


def describe(path: Path) -> list[Series]:
    container = next(one for one in CONTAINERS if path.suffix.lower() in one.suffixes)
    with tiff.decoding(path):
        return import_module(container.reader).describe(path)
