"""The settings that each camera was last used with."""

import logging
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from app.settings.folders import settings_folder
from fusion_core.errors import InputError
from fusion_core.files.stored import read_json, reading, write_json
from hardware.camera import CameraSettings

FORMAT_VERSION = 2

log = logging.getLogger(__name__)


def last_settings(camera_name: str) -> dict[str, Any]:
    """Fields of `CameraSettings`, as far as they are known."""
    stored = _stored().get(camera_name, {})
    names = (field.name for field in fields(CameraSettings))
    known = {name: stored[name] for name in names if isinstance(stored.get(name), int | float)}
    match stored.get("white_balance"):
        case [float(), float(), float()] as gains if min(gains) >= 1:
            return known | {"white_balance": tuple(gains)}
    known.pop("white_balance", None)
    return known


def remember_settings(camera_name: str, settings: Mapping[str, Any]) -> None:
    try:
        write_json(_path(), FORMAT_VERSION, {"cameras": _stored() | {camera_name: settings}})
    except OSError:
        log.warning("The camera's settings could not be saved", exc_info=True)


def _stored() -> dict[str, dict[str, Any]]:
    try:
        with reading(_path()):
            cameras = read_json(_path(), FORMAT_VERSION)["cameras"]
            return {name: dict(settings) for name, settings in cameras.items()}
    except InputError:  # none yet, or unreadable: the camera then stays as it is
        return {}


def _path() -> Path:
    return settings_folder() / "cameras.json"
