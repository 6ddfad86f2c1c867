"""A capture with no motor. Its frames have no Z, so it gives a sharp picture and no heights."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event

import numpy as np

from app.failures import explain
from app.jobs.capturing import Preview, begin_record, capture_bytes, check_room, flat_of
from app.settings import unfinished
from fusion_core.files.captures import read_capture
from fusion_core.fusion import Fusion
from fusion_core.height.focus_order import FocusOrder
from fusion_core.height.preview import LiveFusion
from hardware.capture import Ending, Frame, Outcome
from hardware.knob import take_while_turning
from hardware.station import Station

USUAL_FRAMES = 100  # the disk must have room for these
_SPREAD = 2.0  # the depth of field in frames, as they are kept


@dataclass(frozen=True)
class KnobCapture:
    folder: Path
    outcome: Outcome
    cause: str  # of a failure, as a sentence

    @property
    def can_be_fused(self) -> bool:
        return self.outcome.frames >= 2

    @property
    def summary(self) -> str:
        ending = "was stopped" if self.outcome.ended is Ending.STOPPED else "failed"
        return f"The capture {ending}; its {self.outcome.frames} frames are kept."

    def fusion(self) -> Fusion:
        return Fusion(read_capture(self.folder))


def capture_by_knob(
    station: Station,
    folder: Path,
    sample: str,
    finish: Event,
    saved: Callable[[Frame], None],
    previewed: Callable[[np.ndarray], None],
) -> KnobCapture:
    """Save a frame at each new focus. The two hooks are called from other threads."""
    check_room(folder, capture_bytes(station.camera.settings, USUAL_FRAMES))
    flat = flat_of(station)
    with begin_record(station, folder, sample, flat) as writer:
        unfinished.note_begun(folder)
        order = FocusOrder()
        preview = Preview(LiveFusion(_SPREAD, flat, order.jumps), previewed)

        def keep(frame: Frame) -> None:
            place = str(order.places[frame.number])
            preview.add([writer.add(frame.image, frame.z_um, place=place)])
            saved(frame)

        try:
            outcome = take_while_turning(station, order.offer, finish, keep)
        finally:
            preview.finish()
        cause = explain(outcome.error) if outcome.error else ""
        with suppress(OSError):  # on a full disk: the frames open without the manifest's ending
            writer.finish(outcome.ended, cause)
    return KnobCapture(folder, outcome, cause)
