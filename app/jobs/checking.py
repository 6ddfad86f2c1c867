"""Go through a station part by part, and say what to fix."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from enum import Enum, auto
from threading import Event
from typing import NamedTuple, TextIO

import numpy as np

from app.jobs.hdr.response import measure_response
from app.settings.positions import position_summary, position_warning, remember_position
from hardware.axis import Axis
from hardware.camera import Camera
from hardware.capture import own_exposure_restored
from hardware.checked_axis import CheckedAxis
from hardware.drivers.producers import TRIAL_STAMP, find_producers, may_stamp
from hardware.errors import DeviceError, Refused
from hardware.station import find_cameras, open_camera, open_stage
from hardware.station_file import CameraSetup, Description, StageSetup
from hardware.xy_stage import SidewaysAxis

TRIAL_FRAMES = 5  # a trigger that works only once shows in the second
TRIAL_MOVE_UM = 10.0  # harmless even if the direction is wrong
TRIAL_FACTOR = 4  # between two exposures
LEAST_EFFECT = 0.03  # of white, that such a change has even on a dim picture
USABLE_BRIGHTNESS = 0.03, 0.95  # of white; outside, the picture is all but black or clipped


class Verdict(Enum):
    OK = auto()
    NOTE = auto()
    FAULT = auto()


_LABELS = {Verdict.OK: "ok", Verdict.NOTE: "note", Verdict.FAULT: "FIX"}


class Finding(NamedTuple):
    verdict: Verdict
    part: str
    text: str

    def __str__(self) -> str:
        return f"{_LABELS[self.verdict]:5}{self.part:13}{self.text}"


def check_station(
    description: Description,
    transcript: TextIO | None = None,
    clear_alarm: bool = False,
    confirm_move: Callable[[CheckedAxis], None] | None = None,
) -> Iterator[Finding]:
    yield from check_camera(description.camera)
    if not description.has_motor:
        yield Finding(Verdict.NOTE, "focus", "No motor, so captures give pictures and no heights.")
        return
    for letter, setup in zip("ZXY", (description.stage, *(description.xy or ())), strict=False):
        yield from check_stage(setup, transcript, clear_alarm, confirm_move, letter)


def check_camera(setup: CameraSetup) -> Iterator[Finding]:
    part, producer_loads = "producer", False
    try:
        if setup.kind.finder and setup.producer:
            if may_stamp(setup.producer):
                yield Finding(Verdict.NOTE, part, TRIAL_STAMP)
            count = len(find_cameras(setup))
            yield Finding(Verdict.OK, part, f"{setup.producer} loads, and lists {count} camera(s).")
        part, producer_loads = "camera", True
        with closing(open_camera(setup)) as camera:
            now = camera.settings
            yield Finding(Verdict.OK, part, f"{camera.name}, {now.width} x {now.height}.")
            if now.exposure_us is None:
                fixed = (
                    "The camera has no known exposure setting, so set the lamp instead. "
                    "It may be choosing its exposure by itself."
                )
                yield Finding(Verdict.NOTE, "exposure", fixed)
            part = "trigger"
            image = [camera.snap(Event()) for _ in range(TRIAL_FRAMES)][-1]
            if camera.has_trigger:
                yield Finding(
                    Verdict.OK, part, f"{TRIAL_FRAMES} triggers gave {TRIAL_FRAMES} frames."
                )
            else:
                yield Finding(
                    Verdict.NOTE, part, "There is no software trigger, so stacks will be slow."
                )
            if camera.incomplete_frames:
                lost = f"{camera.incomplete_frames} frame(s) came incomplete; check the cable."
                yield Finding(Verdict.NOTE, part, lost)
            yield _brightness(image, camera.settings.bits)
            if camera.may_ignore_exposure and now.exposure_us:
                yield _exposure_effect(camera, image)
            if now.exposure_us is not None:
                part = "hdr"
                yield _response(camera)
    except DeviceError as error:
        others = "" if producer_loads else ", ".join(map(str, find_producers()))
        yield Finding(
            Verdict.FAULT, part, f"{error} Installed: {others}." if others else str(error)
        )


def _exposure_effect(camera: Camera, image: np.ndarray) -> Finding:
    """`image` is of the present exposure, which the camera has again afterwards."""
    own = camera.settings
    assert own.exposure_us and camera.limits.exposure_us
    is_short = own.exposure_us / TRIAL_FACTOR < camera.limits.exposure_us.low
    other_us = own.exposure_us * (TRIAL_FACTOR if is_short else 1 / TRIAL_FACTOR)
    camera.apply(replace(own, exposure_us=other_us))
    darker, brighter = sorted((image.mean(), camera.snap(Event()).mean()))
    camera.apply(own)
    if brighter - darker > LEAST_EFFECT * own.white:
        return Finding(Verdict.OK, "exposure", "The picture follows the exposure setting.")
    return Finding(
        Verdict.NOTE,
        "exposure",
        "The picture stays the same at another exposure. Unless it is black or clipped, the camera "
        "chooses its own exposure or gain, and the recorded one is not true.",
    )


def _brightness(image: np.ndarray, bits: int) -> Finding:
    share = image.mean() / (2**bits - 1)
    text = f"{bits} bits, on average {share:.0%} of white"
    if USABLE_BRIGHTNESS[0] < share < USABLE_BRIGHTNESS[1]:
        return Finding(Verdict.OK, "picture", f"{text}.")
    return Finding(Verdict.NOTE, "picture", f"{text}; check the lamp and the exposure.")


def _response(camera: Camera) -> Finding:
    """Only HDR needs it, so a camera that fails is no fault."""
    try:
        with own_exposure_restored(camera):
            response = measure_response(camera, lambda: camera.snap(Event()))
    except Refused as refusal:
        return Finding(Verdict.NOTE, "hdr", str(refusal))
    found = f"black level {min(response.black):z.1f} and gamma {response.gamma:g}"
    return Finding(Verdict.OK, "hdr", f"The picture follows the exposure, with {found}.")


def check_stage(
    setup: StageSetup,
    transcript: TextIO | None = None,
    clear_alarm: bool = False,
    confirm_move: Callable[[CheckedAxis], None] | None = None,
    letter: str = "Z",
) -> Iterator[Finding]:
    """Nothing moves unless `confirm_move` is given, and confirms the axis."""
    for finding in _check_axis(letter, setup, transcript, clear_alarm, confirm_move):
        yield finding if letter == "Z" else finding._replace(part=f"{letter} {finding.part}")


def _check_axis(
    letter: str,
    setup: StageSetup,
    transcript: TextIO | None,
    clear_alarm: bool,
    confirm_move: Callable[[CheckedAxis], None] | None,
) -> Iterator[Finding]:
    from hardware.drivers.port import PortError, list_ports

    part = "controller"
    try:
        with closing(open_stage(setup, transcript)) as stage:
            if not stage.simulated:
                yield Finding(Verdict.OK, "port", f"{setup.port} opens.")
            axis: Axis | SidewaysAxis
            if letter == "Z":
                axis = Axis(stage, setup, Event())
            else:
                axis = SidewaysAxis(letter, stage, setup, Event())
            yield Finding(
                Verdict.OK, part, f"{stage.name}, in steps of {stage.resolution_um:g} µm."
            )
            warning = position_warning(axis)
            text = f"{position_summary(axis)} {warning or ''}".strip()
            yield Finding(Verdict.NOTE if warning else Verdict.OK, "position", text)
            part = "alarms"
            if clear_alarm:
                stage.clear_alarm()
            if alarm := stage.status().alarm:
                raise DeviceError(
                    f"The controller reports {alarm}; remove its cause, then add --clear-alarm."
                )
            yield Finding(Verdict.OK, part, "None.")
            if confirm_move:
                part = "move"
                confirm_move(axis)
                yield _there_and_back(axis)
    except PortError as error:
        yield Finding(
            Verdict.FAULT, "port", f"{error} Ports here: {', '.join(list_ports()) or 'none'}."
        )
    except (DeviceError, Refused) as error:
        yield Finding(Verdict.FAULT, part, str(error))


def _there_and_back(axis: Axis | SidewaysAxis) -> Finding:
    start_um = axis.position_um
    try:
        axis.jog(max(TRIAL_MOVE_UM, axis.stage.resolution_um))
        reached_um = axis.position_um
        axis.jog(start_um - reached_um)
    finally:
        remember_position(axis)
    return Finding(
        Verdict.OK, "move", f"Up to {reached_um:g} µm, and back to {axis.position_um:g} µm."
    )
