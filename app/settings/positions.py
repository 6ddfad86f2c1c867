"""Where the stage was last seen, to notice a controller that has lost its zero."""

import logging
from pathlib import Path

from app.settings.folders import settings_folder
from fusion_core.errors import InputError
from fusion_core.files.stored import read_json, write_json
from hardware.axis import Axis

FORMAT_VERSION = 1

log = logging.getLogger(__name__)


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
