"""This user's station: its file, its objectives, and where its stage was last seen."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from app.settings.folders import settings_folder
from app.settings.objectives import Objective, Objectives, load_objectives
from fusion_core.errors import InputError
from fusion_core.files.flats import load_flat, remove_flat, save_flat
from fusion_core.files.stored import atomic, read_json, write_json
from fusion_core.prepare.shading import shading_gain
from hardware.acquisition.autofocus import UNKNOWN_DEPTH_OF_FIELD_UM
from hardware.axis import Axis
from hardware.errors import Refused
from hardware.station import Station
from hardware.station_file import Description, Optics, default_description, read_description

FORMAT_VERSION = 1  # of positions.json
FLAT_FRAMES = 16

log = logging.getLogger(__name__)


def station_path() -> Path:
    return settings_folder() / "station.toml"


def saved_description() -> Description:
    """The station that was set up, or the simulator until then."""
    return read_description(station_path()) if station_path().exists() else default_description()


def save_description(description: Description) -> None:
    with atomic(station_path()) as draft:
        draft.write_text(description.to_toml(), encoding="utf-8")


def optics_of(objective: Objective | None) -> Optics:
    return Optics(**vars(objective)) if objective else Optics()


def objective_of(optics: Optics) -> Objective:
    depth_um = optics.depth_of_field_um or UNKNOWN_DEPTH_OF_FIELD_UM
    return Objective(optics.name or "", optics.pixel_um, depth_um, optics.working_distance_um)


def all_objectives(description: Description) -> Objectives:
    """The user's own objectives, and those of the station file that have other names."""
    own = load_objectives()
    names = {objective.name for objective in own.known}
    more = (objective_of(optics) for optics in description.objectives if optics.name not in names)
    return replace(own, known=(*own.known, *more))


def position_summary(axis: Axis) -> str:
    return (
        f"The stage stands at {axis.position_um:g} µm. "
        f"Its travel limits are {axis.setup.min_um:g} to {axis.setup.max_um:g} µm."
    )


def position_warning(axis: Axis) -> str | None:
    """Why the travel limits may no longer lie where they were set, if there is a sign of that."""
    here_um, slack_um = axis.position_um, axis.stage.resolution_um / 2
    low, high = _positions().get(str(axis.setup.port), (here_um, here_um))
    # After a killed run, only the run's span is known. Zero is what a power cut leaves.
    if not low - slack_um <= here_um <= high + slack_um or (low < high and here_um == 0):
        last = f"at {low:g}" if low == high else f"between {low:g} and {high:g}"
        return (
            f"The stage was last known {last} µm. If its controller has been switched off since, "
            "the limits no longer protect the objective: home the stage or set them again."
        )
    if not axis.setup.min_um <= here_um <= axis.setup.max_um:
        return "That is outside the limits, which may be stale: home the stage or set them again."
    return None


def remember_position(axis: Axis, *on_the_way_um: float) -> None:
    """Only a confirmed position counts, or a restart would make a lost one look right."""
    span = [min((axis.position_um, *on_the_way_um)), max((axis.position_um, *on_the_way_um))]
    if axis.confirmed and not axis.stage.simulated:
        try:
            spans = _positions() | {str(axis.setup.port): span}
            write_json(_positions_path(), FORMAT_VERSION, {"span_um": spans})
        except OSError:
            log.warning("The stage's position could not be saved", exc_info=True)


def _positions_path() -> Path:
    return settings_folder() / "positions.json"


def _positions() -> dict[str, list[float]]:
    try:
        return read_json(_positions_path(), FORMAT_VERSION).get("span_um", {})
    except InputError:  # none yet, or unreadable; a person confirms the position anyway
        return {}


def take_flat(station: Station) -> None:
    """Keep what the camera sees now as the flat-field reference of the objective in use."""
    name, total = _objective_name(station), station.snap().astype(np.float32)
    for _ in range(FLAT_FRAMES - 1):
        total += station.snap()
    mean = total / FLAT_FRAMES
    if np.mean(mean >= station.camera.settings.white - 1) > 0.01:
        raise Refused("The picture is clipped, which hides the shading; shorten the exposure.")
    shading_gain(mean, mean.shape)  # refuse an unusable one now, not at the next capture
    save_flat(_flats_folder(), name, mean)


def forget_flat(station: Station) -> None:
    remove_flat(_flats_folder(), _objective_name(station))


def flat_for(station: Station) -> np.ndarray | None:
    return load_flat(_flats_folder(), station.optics.name) if station.optics.name else None


def _objective_name(station: Station) -> str:
    if not station.optics.name:
        raise Refused("Choose an objective first: each has its own flat-field reference.")
    return station.optics.name


def _flats_folder() -> Path:
    return settings_folder() / "flats"
