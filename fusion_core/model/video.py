"""What is known of a video beyond its frames, and the Z that follows from the focus's speed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fusion_core.errors import InputError
from fusion_core.model.frame_cache import FrameCache


class Video(NamedTuple):
    """Frames are by number, from 1."""

    name: str
    times_s: Sequence[float]  # of every frame
    repeats: frozenset[int]  # the frames that show nothing new
    pauses: Sequence[int]  # the frames at which the focus came to rest on its way
    is_count_sure: bool  # False if some repeats cannot be told from small moves
    cache: FrameCache  # of the frames as they were decoded, for its stacks to share

    def steps(self) -> list[int]:
        """Of every frame, with one step to each new picture."""
        is_new = [number not in self.repeats for number in range(1, len(self.times_s) + 1)]
        return np.cumsum(is_new).tolist()

    def travel_um(self, numbers: Sequence[int], speed_um_s: float) -> np.ndarray:
        """How far each of these frames is from the first of them."""
        if not 0 < speed_um_s < np.inf:
            raise InputError(f"The speed must be above 0 µm/s, not {speed_um_s:g}.")
        if pauses := [number for number in self.pauses if numbers[0] <= number < numbers[-1]]:
            raise InputError(
                f"{self.name} stands still at frame {pauses[0]}, so the focus had no steady speed. "
                "Give the Z step from one picture to the next, or leave out the frames on one side."
            )
        times = np.array(self.times_s)[np.subtract(numbers, 1)]
        return (times - times[0]) * speed_um_s


def check_countable(warnings: Sequence[str]) -> None:
    """A Z step is of no use where the steps cannot be counted."""
    codes = {getattr(note, "code", "") for note in warnings}
    if "focused_by_hand" in codes:
        raise InputError(
            "The focus was turned by hand, unevenly and perhaps back and forth, so no Z step "
            "fits these frames. Heights need a focus motor."
        )
    if "sweep_unclear" in codes:
        raise InputError(
            "The focus turned back, and the pictures do not show where, so they give no depths. "
            "Fuse with --leave-out for all frames but one sweep through the whole surface, "
            "or put each frame's Z in its name."
        )
    if "repeats_unclear" in codes:
        raise InputError(
            "The video's steps cannot be counted: compression hides which frames are repeats, "
            "or the focus moved in bursts. If it moved steadily, fuse with its speed "
            "(--speed-um-s) in place of the Z step; else record in Motion JPEG or without loss."
        )


def without_counting_notes(warnings: Sequence[str]) -> tuple[str, ...]:
    """Once the frames are placed by their times, it no longer matters how they were counted."""
    ended = ("repeats_unclear", "frame_rate_varies")
    return tuple(note for note in warnings if getattr(note, "code", "") not in ended)
