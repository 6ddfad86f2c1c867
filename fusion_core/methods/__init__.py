"""The table of fusion methods. A new method is one module with a `METHOD`, and one line here."""

from importlib import import_module

from fusion_core.errors import InputError
from fusion_core.methods.contract import Method

# Modules load on first use, so that the default method starts without the others' libraries.
METHODS = {
    "surface": "surface",
    "sift-lrr": "sift_lrr",
    "rpca-cnn": "rpca_cnn",
    "gff": "gff",
    "dwt": "dwt",
    "nsct": "nsct",
    "sr": "sr",
}


def get_method(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"There is no method '{name}'; there are: {', '.join(METHODS)}.")
    return import_module(f"{__name__}.{METHODS[name]}").METHOD
