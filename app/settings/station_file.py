"""The station that this user has set up."""

from pathlib import Path

from app.settings.folders import settings_folder
from fusion_core.files.stored import atomic
from hardware.station_file import Description, default_description, read_description


def station_path() -> Path:
    return settings_folder() / "station.toml"


def saved_description() -> Description:
    """The station that was set up, or the simulator until then."""
    return read_description(station_path()) if station_path().exists() else default_description()


def save_description(description: Description) -> None:
    with atomic(station_path()) as draft:
        draft.write_text(description.to_toml(), encoding="utf-8")
