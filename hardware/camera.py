"""What the program needs of a camera."""

import math
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from threading import Event
from typing import NamedTuple

import cv2
import numpy as np

UNBALANCED = (1.0, 1.0, 1.0)


@dataclass(frozen=True)
class CameraSettings:
    exposure_us: float | None  # None where the camera has no such setting
    gain: float | None
    bits: int
    width: int
    height: int
    left: int = 0
    top: int = 0
    colour: bool = False
    # The gains of red, green and blue. None is below 1, so that what the sensor clips stays white.
    white_balance: tuple[float, float, float] = UNBALANCED

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.height, self.width, 3) if self.colour else (self.height, self.width)

    @property
    def white(self) -> int:
        return 2**self.bits - 1

    @property
    def frame_bytes(self) -> int:
        return math.prod(self.shape) * (1 if self.bits == 8 else 2)

    @property
    def exposure_s(self) -> float:
        return (self.exposure_us or 0) / 1e6


def balanced(image: np.ndarray, settings: CameraSettings) -> np.ndarray:
    if image.ndim == 2 or settings.white_balance == UNBALANCED:
        return image
    return np.minimum(cv2.transform(image, np.diag(settings.white_balance)), settings.white)


def brightest_channel(image: np.ndarray) -> np.ndarray:
    """What counts for exposure: a pixel is clipped as soon as one of its colours is."""
    return image if image.ndim == 2 else np.maximum.reduce(cv2.split(image))


class Span(NamedTuple):
    """The values that a setting can take. An increment of 0 allows any."""

    low: float
    high: float
    increment: float = 0

    def nearest(self, value: float) -> float:
        value = min(max(value, self.low), self.high)
        if not self.increment:
            return value
        most = (self.high - self.low) // self.increment
        return self.low + min(round((value - self.low) / self.increment), most) * self.increment


@dataclass(frozen=True)
class CameraLimits:
    exposure_us: Span | None
    gain: Span | None
    bits: tuple[int, ...]
    width: Span
    height: Span
    colour: tuple[bool, ...] = (False,)  # mono, colour, or either


class Stamped(NamedTuple):
    image: np.ndarray
    stamp_s: float  # by the camera's clock, at the same point of every frame's exposure
    arrived_s: float  # by `time.perf_counter`; later than the true arrival if it had to wait


class FrameStream(ABC):
    """The frames of a free-running camera, oldest first. Some may be missing."""

    readout_s: float  # about how long a frame takes to arrive once it is exposed

    @abstractmethod
    def fetch(self, timeout_s: float) -> Stamped | None: ...

    @abstractmethod
    def skip_waiting(self) -> None:
        """Drop the frames that have arrived so far."""


class Camera(ABC):
    """Used from one thread. Every picture is a new uint8 or uint16 array, grey or balanced RGB."""

    name: str
    simulated: bool
    settings: CameraSettings  # as the camera really took them
    limits: CameraLimits
    has_trigger = True  # known after the first `snap`
    may_ignore_exposure = False  # though it reads back what it was given
    incomplete_frames = 0

    @abstractmethod
    def apply(self, wanted: CameraSettings) -> None:
        """Come as near to `wanted` as the camera allows, and update `settings` and `limits`."""

    @abstractmethod
    def live(self, timeout_s: float) -> np.ndarray | None:
        """The newest picture of the free-running camera, or None if none came in time."""

    @abstractmethod
    def snap(self, stop: Event) -> np.ndarray:
        """A picture whose exposure began after this call. Raises `Stopped` if `stop` is set."""

    def set_exposure(self, wanted_us: float) -> float:
        """Return the exposure that the camera took."""
        if wanted_us != self.settings.exposure_us:  # it stops its stream for every change
            self.apply(replace(self.settings, exposure_us=wanted_us))
        return self.settings.exposure_us or 0.0

    def fastest_rate_hz(self) -> float | None:
        """With the present settings. None if the rate cannot be set, which rules out a sweep."""
        return None

    def free_run(self, rate_hz: float) -> AbstractContextManager[FrameStream]:
        """Only for a camera that has a fastest rate."""
        raise NotImplementedError

    @abstractmethod
    def close(self) -> None:
        """Release the camera. Safe to repeat."""
