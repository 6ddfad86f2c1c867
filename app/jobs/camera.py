"""Jobs on the camera whose outcome lasts from one run to the next."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import asdict, replace
from threading import Event
from typing import Any

import numpy as np

from app.settings.cameras import last_settings, remember_settings
from app.settings.flats import remove_flat, save_flat
from fusion_core.prepare.shading import shading_gain
from hardware.acquisition.auto_exposure import auto_expose
from hardware.acquisition.white_balance import balance_white
from hardware.camera import brightest_channel
from hardware.errors import Refused
from hardware.station import Station, connect
from hardware.station_file import Description

FLAT_FRAMES = 16  # their mean has a quarter of one frame's noise
FLAT_CLIPPED_SHARE = 0.01  # allows for hot pixels and specks, but not for a clipped centre


def connect_as_last_used(description: Description, stop: Event | None = None) -> Station:
    """Connect, with the camera's last settings except those that the station file fixes."""
    with ExitStack() as opened:
        station = opened.enter_context(connect(description, stop))
        camera = station.camera
        if last := last_settings(camera.name):
            camera.apply(replace(camera.settings, **(last | description.camera.fixed_settings)))
        opened.pop_all()
    return station


def change_settings(station: Station, changes: Mapping[str, Any]) -> None:
    station.camera.apply(replace(station.camera.settings, **changes))
    _remember(station)


def choose_exposure(station: Station) -> None:
    auto_expose(station)
    _remember(station)


def choose_white(station: Station, row: int, column: int) -> None:
    balance_white(station, row, column)
    _remember(station)


def _remember(station: Station) -> None:
    remember_settings(station.camera.name, asdict(station.camera.settings))


def take_flat(station: Station) -> None:
    """Keep what the camera sees now as the flat-field reference of the objective in use."""
    name, total = _objective_name(station), station.snap().astype(np.float32)
    for _ in range(FLAT_FRAMES - 1):
        total += station.snap()
    mean = total / FLAT_FRAMES
    if np.mean(brightest_channel(mean) >= station.camera.settings.white - 1) > FLAT_CLIPPED_SHARE:
        raise Refused("The picture is clipped, which hides the shading; shorten the exposure.")
    shading_gain(mean, mean.shape)  # refuse an unusable one now, not at the next capture
    save_flat(name, mean)


def forget_flat(station: Station) -> None:
    remove_flat(_objective_name(station))


def _objective_name(station: Station) -> str:
    if not station.objective.name:
        raise Refused("Choose an objective first: each has its own flat-field reference.")
    return station.objective.name
