"""Where the stage was last seen, to notice a controller that has lost its zero."""

import logging
from pathlib import Path

from app.settings.folders import settings_folder
from fusion_core.errors import InputError
from fusion_core.files.stored import read_json, write_json
from hardware.axis import Axis
from hardware.checked_axis import CheckedAxis

FORMAT_VERSION = 2

log = logging.getLogger(__name__)


def position_summary(*axes: CheckedAxis) -> str:
    return " ".join(
        f"The {axis.title} stands at {axis.position_um:g} µm. "
        f"Its travel limits are {axis.setup.min_um:g} to {axis.setup.max_um:g} µm."
        for axis in axes
    )


def position_warning(*axes: CheckedAxis) -> str | None:
    """Why the travel limits may no longer lie where they were set, if there is a sign of that."""
    return " ".join(filter(None, map(_warning, axes))) or None


def _warning(axis: CheckedAxis) -> str | None:
    here_um, slack_um = axis.position_um, axis.stage.resolution_um / 2
    low, high = _last_span(axis) or (here_um, here_um)
    if axis.stage.has_joystick and here_um != 0:  # a person may have taken it anywhere
        low = high = here_um
    # After a killed run, only the run's span is known. Zero is what a power cut leaves.
    if not low - slack_um <= here_um <= high + slack_um or (low < high and here_um == 0):
        last = f"at {low:g}" if low == high else f"between {low:g} and {high:g}"
        return (
            f"The {axis.title} was last known {last} µm. If its controller has been switched off "
            "since, the limits no longer protect the objective: home the stage or set them "
            "again."
        )
    if not axis.is_within_limits:
        return "That is outside the limits, which may be stale: home the stage or set them again."
    return None


def remember_position(axis: CheckedAxis, *on_the_way_um: float) -> None:
    """Only a confirmed position counts, or a restart would make a lost one look right."""
    span = [min((axis.position_um, *on_the_way_um)), max((axis.position_um, *on_the_way_um))]
    if axis.confirmed and not axis.stage.simulated:
        try:
            spans = _positions() | {_key(axis): span}
            write_json(_positions_path(), FORMAT_VERSION, {"span_um": spans})
        except OSError:
            log.warning("The stage's position could not be saved", exc_info=True)


def _key(axis: CheckedAxis) -> str:
    port, address = axis.setup.port, axis.setup.address
    return str(port) if address is None else f"{port} address {address}"


def _last_span(axis: CheckedAxis) -> list[float] | None:
    spans = _positions()
    if isinstance(axis, Axis) and _key(axis) not in spans:  # format 1 has Z under its port alone
        return spans.get(str(axis.setup.port))
    return spans.get(_key(axis))


def _positions_path() -> Path:
    return settings_folder() / "positions.json"


def _positions() -> dict[str, list[float]]:
    try:
        return read_json(_positions_path(), FORMAT_VERSION).get("span_um", {})
    except InputError:  # none yet, or unreadable; a person confirms the position anyway
        return {}
