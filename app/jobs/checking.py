"""Go through a station part by part, and say what to fix."""

from collections.abc import Callable, Iterator
from contextlib import closing
from threading import Event
from typing import Literal, NamedTuple, TextIO

import numpy as np

from app.jobs.station import position_summary, position_warning, remember_position
from hardware.axis import Axis
from hardware.drivers.producers import TRIAL_STAMP, find_producers, may_stamp
from hardware.errors import DeviceError, Refused
from hardware.station import open_camera, open_stage
from hardware.station_file import CameraSetup, StageSetup

TRIAL_FRAMES = 5
TRIAL_MOVE_UM = 10.0


class Finding(NamedTuple):
    state: Literal["ok", "note", "FIX"]
    part: str
    text: str


def check_camera(setup: CameraSetup) -> Iterator[Finding]:
    part = "producer"
    try:
        if setup.driver == "genicam":
            from hardware.drivers.genicam import list_cameras

            assert setup.producer
            if may_stamp(setup.producer):
                yield Finding("note", part, TRIAL_STAMP)
            count = len(list_cameras(setup.producer))
            yield Finding("ok", part, f"{setup.producer} loads, and lists {count} camera(s).")
        part = "camera"
        with closing(open_camera(setup)) as camera:
            now = camera.settings
            yield Finding("ok", part, f"{camera.name}, {now.width} x {now.height}.")
            part = "trigger"
            image = [camera.snap(Event()) for _ in range(TRIAL_FRAMES)][-1]
            if camera.has_trigger:
                yield Finding("ok", part, f"{TRIAL_FRAMES} triggers gave {TRIAL_FRAMES} frames.")
            else:
                yield Finding("note", part, "There is no software trigger, so stacks will be slow.")
            if camera.incomplete_frames:
                lost = f"{camera.incomplete_frames} frame(s) came incomplete; check the cable."
                yield Finding("note", part, lost)
            yield _brightness(image, camera.settings.bits)
    except DeviceError as error:
        others = ", ".join(map(str, find_producers())) if part == "producer" else ""
        yield Finding("FIX", part, f"{error} Installed: {others}." if others else str(error))


def _brightness(image: np.ndarray, bits: int) -> Finding:
    share = image.mean() / (2**bits - 1)
    text = f"{bits} bits, on average {share:.0%} of white"
    if 0.03 < share < 0.95:
        return Finding("ok", "picture", f"{text}.")
    return Finding("note", "picture", f"{text}; check the lamp and the exposure.")


def check_stage(
    setup: StageSetup,
    transcript: TextIO | None = None,
    clear_alarm: bool = False,
    confirm_move: Callable[[Axis], None] | None = None,
) -> Iterator[Finding]:
    """Nothing moves unless `confirm_move` is given, and confirms the axis."""
    from hardware.drivers.port import PortError, list_ports

    part = "controller"
    try:
        with closing(open_stage(setup, transcript)) as stage:
            if not stage.simulated:
                yield Finding("ok", "port", f"{setup.port} opens.")
            axis = Axis(stage, setup, Event())
            yield Finding("ok", part, f"{stage.name}, in steps of {stage.resolution_um:g} µm.")
            warning = position_warning(axis)
            text = f"{position_summary(axis)} {warning or ''}".strip()
            yield Finding("note" if warning else "ok", "position", text)
            part = "alarms"
            if clear_alarm:
                stage.clear_alarm()
            if alarm := stage.status().alarm:
                raise DeviceError(
                    f"The controller reports {alarm}; remove its cause, then add --clear-alarm."
                )
            yield Finding("ok", part, "None.")
            if confirm_move:
                part = "move"
                confirm_move(axis)
                yield _there_and_back(axis)
    except PortError as error:
        yield Finding("FIX", "port", f"{error} Ports here: {', '.join(list_ports()) or 'none'}.")
    except (DeviceError, Refused) as error:
        yield Finding("FIX", part, str(error))


def _there_and_back(axis: Axis) -> Finding:
    start_um = axis.position_um
    try:
        axis.jog(max(TRIAL_MOVE_UM, axis.stage.resolution_um))
        reached_um = axis.position_um
        axis.jog(start_um - reached_um)
    finally:
        remember_position(axis)
    return Finding("ok", "move", f"Up to {reached_um:g} µm, and back to {axis.position_um:g} µm.")
