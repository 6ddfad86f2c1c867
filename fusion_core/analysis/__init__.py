"""The table of analyses. A new analysis is one module with an `ANALYSIS`, and one line here."""

from importlib import import_module

from fusion_core.analysis.contract import Analysis, Field
from fusion_core.errors import InputError

# The name that commands and files use, and the module, which loads on first use.
ANALYSES = {
    "pits": "fusion_core.analysis.pits",
    "step": "fusion_core.analysis.step",
    "roughness": "fusion_core.analysis.roughness",
    "grains": "fusion_core.analysis.grains",
    "phases": "fusion_core.analysis.phases",
    "hardness": "fusion_core.analysis.hardness",
    "layer": "fusion_core.analysis.layer",
    "defects": "fusion_core.analysis.defects",
    "size": "fusion_core.analysis.size",
}
DEFAULT_ANALYSIS = "pits"  # what the Measure page starts with, and `metalfocus measure` runs
IMPORTS_ANALYSIS = "roughness"  # what it starts with for another instrument's heights
PICTURE_ANALYSIS = "size"  # what both take for a result with no heights


def get_analysis(name: str) -> Analysis:
    if name not in ANALYSES:
        raise InputError(f"There is no analysis '{name}'; there are: {', '.join(ANALYSES)}.")
    return import_module(ANALYSES[name]).ANALYSIS


def fitting_analysis(field: Field, wanted: str = DEFAULT_ANALYSIS) -> str:
    """`wanted`, or if it cannot take this field, the usual one for the field's kind."""
    names = wanted, IMPORTS_ANALYSIS, PICTURE_ANALYSIS
    return next(name for name in names if not get_analysis(name).why_not(field))
