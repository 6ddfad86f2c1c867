"""Where the program keeps things for its user."""

import itertools
import os
import re
from datetime import date
from pathlib import Path

import platformdirs


def settings_folder() -> Path:
    """Settings, the station file and presets. `METALFOCUS_HOME` moves them."""
    home = os.environ.get("METALFOCUS_HOME")
    return Path(home) if home else platformdirs.user_config_path("MetalFocus", appauthor=False)


def captures_folder() -> Path:
    """Where captures and results go unless the user sets another place."""
    home = os.environ.get("METALFOCUS_HOME")
    return Path(home, "captures") if home else platformdirs.user_documents_path() / "MetalFocus"


def log_folder() -> Path:
    home = os.environ.get("METALFOCUS_HOME")
    return Path(home) if home else platformdirs.user_log_path("MetalFocus", appauthor=False)


def safe_name(text: str) -> str:
    """The user's text, less what a file name cannot hold on any system."""
    name = re.sub(r'[<>:"/\\|?*\x00-\x1f]+', "-", text)[:60].strip(" .-") or "sample"
    return f"_{name}" if re.match(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)", name) else name


def new_folder(root: Path, sample: str) -> Path:
    """A path under `root` that nothing has yet: `<date>_<sample>_<n>`."""
    paths = (root / f"{date.today()}_{safe_name(sample)}_{n}" for n in itertools.count(1))
    return next(path for path in paths if not path.exists())


def named_folder(parent: Path, title: str) -> Path:
    """A path named after the user's text, numbered if need be. Windows ignores case."""
    taken, name = _names_in(parent), safe_name(title)
    names = itertools.chain([name], (f"{name} ({n})" for n in itertools.count(2)))
    return parent / next(each for each in names if each.casefold() not in taken)


def numbered_folder(parent: Path, word: str) -> Path:
    """`<word> <n>`, after the highest that is there: a report may name one that was removed."""
    found = (re.fullmatch(rf"{word.casefold()} (\d+)", name) for name in _names_in(parent))
    return parent / f"{word} {max((int(each[1]) for each in found if each), default=0) + 1}"


def _names_in(folder: Path) -> set[str]:
    return {path.name.casefold() for path in folder.glob("*")}
