import math
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from threading import Event

import cv2
import numpy as np

from hardware.camera import Camera, CameraLimits, CameraSettings, FrameStream, Span, balanced
from hardware.simulator.lens import Lens
from hardware.simulator.specimens import Specimen
from hardware.simulator.stream import FASTEST_RATE_HZ, SimulatedStream
from hardware.waiting import wait_until

NORMAL_EXPOSURE_US = 10_000.0  # at which a perfect mirror is just white
NOISE = 1.5  # grey levels of 255, at the normal exposure and a gain of 1
FRAME_PERIOD_S = 1 / 30
LAMP = (1.0, 0.8, 0.55)  # the red, green and blue of a halogen lamp, for white balance to undo


class SimulatedCamera(Camera):
    """Shows `specimen` as focused at `focus_um()`. `lens.sharp` is what a perfect fusion gives."""

    name = "Simulated camera"
    simulated = True

    def __init__(self, specimen: Specimen, focus_um: Callable[[], float]) -> None:
        self._focus_um = focus_um
        self.focus_at: Callable[[float], float] | None = None  # at a past moment, for a sweep
        self._specimen_at: Callable[[tuple[float, float]], Specimen] | None = None
        self.show(specimen)
        rows, columns = specimen.height_um.shape
        self.settings = CameraSettings(NORMAL_EXPOSURE_US, 1.0, 8, columns, rows)
        self.limits = CameraLimits(
            Span(20, 16e6),
            Span(1, 8),
            (8, 10, 12),
            Span(16, columns, 1),
            Span(16, rows, 1),
            (False, True),
        )
        # Fresh noise would cost more than the picture, so each frame takes a stretch of this.
        # Live view draws apart, so that a capture repeats however long the user looked first.
        self._live_random, self._snap_random = np.random.default_rng(0).spawn(2)
        noise = self._snap_random.standard_normal(rows * columns + 500_000, np.float32)
        self._noise = np.clip(noise * 25 + 128.5, 0, 255).astype(np.uint8)
        self._last_live = 0.0

    def show(self, specimen: Specimen) -> None:
        """Put this under the objective. It must have the sensor's size."""
        self.specimen, self.lens = specimen, Lens(specimen)
        self._shown_um, self._shown = math.nan, self.lens.sharp

    def travel(
        self,
        place: Callable[[], tuple[float, float]],
        specimen_at: Callable[[tuple[float, float]], Specimen],
    ) -> None:
        """From now on, show another field whenever `place()` has changed."""
        self._place, self._specimen_at = place, specimen_at
        self._shown_place = place()
        self.show(specimen_at(self._shown_place))

    def apply(self, wanted: CameraSettings) -> None:
        limits = self.limits
        assert limits.exposure_us and limits.gain
        width = int(limits.width.nearest(wanted.width))
        height = int(limits.height.nearest(wanted.height))
        self.settings = CameraSettings(
            limits.exposure_us.nearest(wanted.exposure_us or 0),
            limits.gain.nearest(wanted.gain or 0),
            wanted.bits if wanted.bits in limits.bits else self.settings.bits,
            width,
            height,
            left=int(Span(0, limits.width.high - width).nearest(wanted.left)),
            top=int(Span(0, limits.height.high - height).nearest(wanted.top)),
            colour=wanted.colour,
            white_balance=wanted.white_balance,
        )

    def live(self, timeout_s: float) -> np.ndarray | None:
        due = self._last_live + max(FRAME_PERIOD_S, self.settings.exposure_s)
        now = time.perf_counter()
        time.sleep(min(max(due - now, 0), timeout_s))
        if due > now + timeout_s:
            return None
        self._last_live = max(due, now)
        return self._render(self._live_random, self._focus_um())

    def snap(self, stop: Event) -> np.ndarray:
        exposed_at = time.perf_counter() + self.settings.exposure_s
        image = self._render(self._snap_random, self._focus_um())
        wait_until(exposed_at, stop)
        return image

    def fastest_rate_hz(self) -> float | None:
        return min(FASTEST_RATE_HZ, 1 / self.settings.exposure_s) if self.focus_at else None

    def free_run(self, rate_hz: float) -> AbstractContextManager[FrameStream]:
        def picture_at(moment_s: float) -> np.ndarray:
            assert self.focus_at
            return self._render(self._snap_random, self.focus_at(moment_s))

        return nullcontext(SimulatedStream(rate_hz, self.settings.exposure_s, picture_at))

    def close(self) -> None:
        """It holds nothing."""

    def _render(self, random: np.random.Generator, focus_um: float) -> np.ndarray:
        if self._specimen_at and self._place() != self._shown_place:
            self._shown_place = self._place()
            self.show(self._specimen_at(self._shown_place))
        now = self.settings
        if focus_um != self._shown_um:
            self._shown_um, self._shown = focus_um, self.lens.picture(focus_um)
        clean = self._shown[now.top : now.top + now.height, now.left : now.left + now.width]
        if now.colour:
            channels = [self._exposed(clean, share, random) for share in LAMP]
            return balanced(cv2.merge(channels), now)
        return self._exposed(clean, 1.0, random)

    def _exposed(self, clean: np.ndarray, lamp: float, random: np.random.Generator) -> np.ndarray:
        now = self.settings
        start = random.integers(len(self._noise) - clean.size)
        noise = self._noise[start : start + clean.size].reshape(clean.shape)
        light = lamp * now.exposure_s * 1e6 / NORMAL_EXPOSURE_US
        gain = (now.gain or 1) * now.white / 255
        spread = gain * NOISE * math.sqrt(0.1 + 0.9 * light) / 25
        depth = cv2.CV_8U if now.bits == 8 else cv2.CV_16U
        image = cv2.addWeighted(clean, gain * light, noise, spread, -128 * spread, dtype=depth)
        return image if now.bits == 8 else np.minimum(image, now.white)
