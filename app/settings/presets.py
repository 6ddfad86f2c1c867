"""Parameter sets saved by name, for the window and for `--preset`."""

from dataclasses import asdict
from pathlib import Path

from app.settings.folders import settings_folder
from fusion_core.errors import InputError
from fusion_core.files.stored import read_json, reading, write_json
from fusion_core.fusion import smoothing_px
from fusion_core.model.calibration import Calibration
from fusion_core.model.result import Recipe

FORMAT_VERSION = 4


def check_smoothing(recipe: Recipe) -> None:
    """Refuse a length that no stack can take, whatever its pixel size."""
    smoothing_px(recipe, Calibration(pixel_um=1.0))


def load_presets() -> dict[str, Recipe]:
    if not _path().exists():
        return {}
    with reading(_path()):
        stored = read_json(_path(), FORMAT_VERSION)["presets"]
        presets = {name: Recipe(**fields) for name, fields in stored.items()}
        for recipe in presets.values():
            check_smoothing(recipe)
        return presets


def load_preset(name: str) -> Recipe:
    presets = load_presets()
    if name not in presets:
        known = f"there are: {', '.join(presets)}" if presets else "save one on the Result page"
        raise InputError(f"There is no preset '{name}'; {known}.")
    return presets[name]


def save_preset(name: str, recipe: Recipe) -> None:
    if not name.strip():
        raise InputError("A preset needs a name.")
    _store(load_presets() | {name.strip(): recipe})


def delete_preset(name: str) -> None:
    _store({other: recipe for other, recipe in load_presets().items() if other != name})


def _store(presets: dict[str, Recipe]) -> None:
    stored = {name: asdict(presets[name]) for name in sorted(presets, key=str.casefold)}
    write_json(_path(), FORMAT_VERSION, {"presets": stored})


def _path() -> Path:
    return settings_folder() / "presets.json"
