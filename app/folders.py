"""Where the program keeps things for its user."""

import os
from pathlib import Path

import platformdirs


def settings_folder() -> Path:
    """Settings, the station file, presets and the log. `METALFOCUS_HOME` moves them."""
    home = os.environ.get("METALFOCUS_HOME")
    return Path(home) if home else platformdirs.user_config_path("MetalFocus", appauthor=False)


def captures_folder() -> Path:
    """Where captures and results go unless the user sets another place."""
    home = os.environ.get("METALFOCUS_HOME")
    return Path(home, "captures") if home else platformdirs.user_documents_path() / "MetalFocus"
