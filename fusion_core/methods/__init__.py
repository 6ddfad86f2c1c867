"""The table of fusion methods. A new method is one module with a `METHOD`, and one line here."""

from importlib import import_module

from fusion_core.errors import InputError
from fusion_core.methods.contract import Method

# Each name, which is also its module's, and a title for those who have not read the papers.
# Modules load on first use, so that the default method starts without the others' libraries.
METHODS = {
    "surface": "Guided by height",
    "sift-lrr": "Learned textures",
    "rpca-cnn": "Neural network",
    "gff": "Sharpest regions",
    "dwt": "Strongest detail",
    "nsct": "Strongest edges",
    "sr": "Sharpest patches",
}


def get_method(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"There is no method '{name}'; there are: {', '.join(METHODS)}.")
    return import_module(f"{__name__}.{name.replace('-', '_')}").METHOD


def method_label(name: str) -> str:
    """The title and the name. An older result may name a method that there no longer is."""
    return f"{METHODS[name]} ({name})" if name in METHODS else name
