"""A GenICam camera, such as the Genie Nano, through Harvesters and a GenTL producer."""

import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from genicam import genapi, gentl
from harvesters.core import Callback, Harvester, ParameterKey, ParameterSet
from harvesters.util.pfnc import dict_by_ints

from hardware.camera import Camera, CameraSettings, FrameStream, Stamped, balanced
from hardware.drivers.features import Features
from hardware.drivers.pixel_formats import FORMATS, decode
from hardware.drivers.producers import is_simulator, load_library
from hardware.errors import DeviceError
from hardware.station_file import CameraSetup
from hardware.waiting import pause, wait_until

TRIGGERS_A_FRAME = 4  # tries: a lost packet spoils one frame, a bad cable all of them
DELIVERY_S = 1.0  # beyond the exposure, before a frame counts as lost
READOUT_S = 0.05  # a frame that is exposed may take this long to arrive
POLL_S = 0.02  # never 0, which in Harvesters means for ever
SWEEP_BUFFERS = 32  # they bridge half a second in which the PC is busy; Harvesters has 3

_FAULTS = (genapi.GenericException, gentl.GenericException)

log = logging.getLogger(__name__)


class Producer:
    """A loaded producer and its cameras. Only one may be open at a time."""

    def __init__(self, path: str) -> None:
        if not Path(path).is_file():
            raise DeviceError(f"There is no producer at {path}; install it, or correct the path.")
        self.harvester = Harvester()
        try:
            self.harvester.add_file(load_library(path))
            self.harvester.update()
        except (OSError, *_FAULTS) as error:
            self.close()
            raise DeviceError(
                f"Cannot load the producer {path} ({error}); it must be a 64-bit .cti, "
                "in the folder where its maker installed it."
            ) from error
        self._path = path
        self.cameras: dict[str, str] = {}  # each serial number's model
        self._entries: dict[str, list[int]] = {}  # a camera is listed once for each way to it
        for index, info in enumerate(self.harvester.device_info_list):
            known = info.property_dict
            serial = known.get("serial_number") or known.get("id_") or str(index)
            self.cameras[serial] = known.get("model") or "Camera"
            self._entries.setdefault(serial, []).append(index)

    def choose(self, serial: str | None) -> str:
        if not self.cameras:
            folder = " If all is well, install it under a path of plain English letters."
            raise DeviceError(
                "The producer finds no camera; check its power and cable, that it is on the "
                "network card's subnet, and that the firewall lets it through."
                + ("" if self._path.isascii() else folder)
            )
        if serial is None and len(self.cameras) == 1:
            return next(iter(self.cameras))
        if serial is None or serial not in self.cameras:
            problem = f"There is no camera {serial}" if serial else "There are several cameras"
            raise DeviceError(f"{problem}; set serial to one of: {', '.join(self.cameras)}.")
        return serial

    def acquire(self, serial: str, xml_file: str | None) -> Any:
        """Open the camera by the first of its entries that works."""
        *others, last = self._entries[serial]
        for index in others:
            with suppress(DeviceError, *_FAULTS):
                return _acquire(self.harvester, index, serial, xml_file)
        return _acquire(self.harvester, last, serial, xml_file)

    def close(self) -> None:
        with suppress(*_FAULTS):
            self.harvester.reset()


def list_cameras(producer: str) -> dict[str, str]:
    """With a GigE producer, this searches the network. No camera may be connected meanwhile."""
    with closing(Producer(producer)) as loaded:
        return loaded.cameras


def open_camera(setup: CameraSetup, focus_um: Callable[[], float] | None) -> GenicamCamera:
    return GenicamCamera(setup)


class _OnIncomplete(Callback):
    def __init__(self, camera: Camera) -> None:
        self._camera = camera

    def emit(self, context: object = None) -> None:
        self._camera.incomplete_frames += 1


class GenicamCamera(Camera):
    def __init__(self, setup: CameraSetup) -> None:
        assert setup.producer
        self.simulated = is_simulator(setup.producer)
        self._mode: Literal["idle", "live", "starting", "stack", "sweep"] = "idle"
        self._quiet_at = 0.0  # when no frame from before the last stop can still arrive
        self._last_live = 0.0
        self._packets_lowered = False  # only once, since a producer may raise the size again
        with ExitStack() as opened, _talking():
            producer = opened.enter_context(closing(Producer(setup.producer)))
            serial = producer.choose(setup.serial)
            self.name = f"{producer.cameras[serial]} {serial}"
            self._acquirer = producer.acquire(serial, setup.xml_file)
            opened.callback(self._acquirer.destroy)
            self._acquirer.add_callback(
                self._acquirer.Events.INCOMPLETE_BUFFER, _OnIncomplete(self)
            )
            self.features = Features(self._acquirer.remote_device.node_map)
            self.features.take_control()
            self.apply(self.features.settings())
            opened.callback(self.features.use_trigger, False)  # as other programs expect it
            opened.callback(self._stop_stream)
            self._opened = opened.pop_all()

    def apply(self, wanted: CameraSettings) -> None:
        with _talking():
            self._stop_stream()  # a streaming camera locks its size, and caps its exposure
            self.features.write_settings(wanted)
            self.settings = replace(self.features.settings(), white_balance=wanted.white_balance)
            self.limits = self.features.limits()

    def live(self, timeout_s: float) -> np.ndarray | None:
        with _talking():
            if self._mode != "live":
                self._stop_stream()
                self.features.use_trigger(False)
                self._acquirer.start()
                self._mode, self._last_live = "live", time.perf_counter()
            self._discard(self._waiting() - 1)  # all but the newest
            image, now = self._fetch(max(timeout_s, 0.001)), time.perf_counter()
        if image is not None:
            self._last_live = now
        elif now - self._last_live > 2 * self.settings.exposure_s + 5 * DELIVERY_S:
            self._recover()
        return image

    def snap(self, stop: threading.Event) -> np.ndarray:
        with _talking():
            for _ in range(TRIGGERS_A_FRAME):
                pause(0, stop)
                if self._mode != "stack" or not self.has_trigger or self._waiting():
                    self._start_afresh(stop)
                image = None
                try:
                    image = self._expose(stop)
                finally:
                    if image is None:  # it may yet arrive, and must not pass for a later frame
                        self._stop_stream()
                if image is not None:
                    return image
        self._recover()
        return self.snap(stop)

    def fastest_rate_hz(self) -> float | None:
        with _talking():
            self._stop_stream()
            with self.features.frame_rate() as rates:
                return rates.high if rates else None

    @contextmanager
    def free_run(self, rate_hz: float) -> Iterator[FrameStream]:
        usual_buffers = self._acquirer.num_buffers
        with _talking():
            self._stop_stream()
            time.sleep(max(self._quiet_at - time.perf_counter(), 0))
            self.features.take_control()
            with self.features.frame_rate(rate_hz) as rates:
                assert rates
                self._acquirer.num_buffers = max(SWEEP_BUFFERS, usual_buffers)
                try:
                    self._acquirer.start()
                    self._mode = "sweep"
                    yield _Stream(self, readout_s=min(1 / rates.high, READOUT_S))
                finally:
                    self._acquirer.num_buffers = usual_buffers
                    self._stop_stream()

    def close(self) -> None:
        with suppress(*_FAULTS):  # the camera may be gone
            self._opened.close()

    def _start_afresh(self, stop: threading.Event) -> None:
        """Begin a stream with no frame in it. Without a trigger, each frame needs its own."""
        self._stop_stream()
        wait_until(self._quiet_at, stop)
        self.features.take_control()
        self.has_trigger = self.features.use_trigger(True)
        self._acquirer.start()
        self._mode = "starting"
        if self.has_trigger:  # a new stream may begin with frames that nobody triggered
            pause(READOUT_S, stop)
            self._discard(self._waiting())
        self._mode = "stack"

    def _stop_stream(self) -> None:
        if self._mode != "idle":
            self._mode = "idle"
            self._quiet_at = time.perf_counter() + self.settings.exposure_s + READOUT_S
            self._acquirer.stop()

    def _expose(self, stop: threading.Event) -> np.ndarray | None:
        """None if the frame is lost or incomplete."""
        incomplete = self.incomplete_frames
        deadline = time.perf_counter() + self.settings.exposure_s + DELIVERY_S
        if self.has_trigger:
            self.features.node("TriggerSoftware").execute()
        while time.perf_counter() < deadline and self.incomplete_frames == incomplete:
            image = self._fetch(POLL_S)
            if image is not None:
                return image
            pause(0, stop)
        return None

    def _waiting(self) -> int:
        return self._acquirer.data_streams[0].num_awaiting_delivery

    def _discard(self, count: int) -> None:
        for _ in range(count):
            if buffer := self._acquirer.try_fetch(timeout=DELIVERY_S, is_raw=True):
                buffer.parent.queue_buffer(buffer)

    def _fetch(self, timeout_s: float) -> np.ndarray | None:
        frame = self._fetch_stamped(timeout_s)
        return frame.image if frame else None

    def _fetch_stamped(self, timeout_s: float) -> Stamped | None:
        buffer = self._acquirer.try_fetch(timeout=timeout_s, is_raw=True)
        arrived_s = time.perf_counter()
        if buffer is None:
            return None
        try:
            stamp_s = self._stamp_s(buffer) if self._mode == "sweep" else 0.0
            # What was delivered counts: a producer may ignore the format that it was set to.
            code = _told(buffer, "pixel_format", None)
            name = dict_by_ints.get(code, hex(code)) if code else self.features.get("PixelFormat")
            image = decode(
                buffer.raw_buffer[_told(buffer, "image_offset", 0) :],
                name,
                _told(buffer, "width", self.settings.width),
                _told(buffer, "height", self.settings.height),
                _told(buffer, "padding_x", 0),
            )
        finally:
            buffer.parent.queue_buffer(buffer)
        if image is None:
            self.incomplete_frames += 1
            return None
        self.settings = replace(self.settings, bits=FORMATS[name].bits, colour=FORMATS[name].colour)
        return Stamped(balanced(image, self.settings), stamp_s, arrived_s)

    def _stamp_s(self, buffer: Any) -> float:
        """A producer gives nanoseconds, or else the camera's ticks, or else nothing."""
        if nanoseconds := _told(buffer, "timestamp_ns", 0):
            return nanoseconds / 1e9
        tick_hz = _told(self._acquirer.device.module, "timestamp_frequency", 0)
        tick_hz = tick_hz or self.features.get("GevTimestampTickFrequency") or 1e9
        return _told(buffer, "timestamp", 0) / tick_hz

    def _recover(self) -> None:
        """No picture comes. Try smaller packets if that is still possible, or else give up."""
        with _talking():
            self._stop_stream()
            if not self._packets_lowered and self.features.use_plain_packets():
                self._packets_lowered = True
                log.warning("No picture came in jumbo frames, so the packet size was lowered")
                return
            size = self.features.packet_bytes
        packets = f" Its packet size is {size} bytes." if size else ""
        if self.incomplete_frames:
            raise DeviceError(
                "The camera's frames arrive incomplete; check the cable, and give the camera a "
                f"network card of its own.{packets}"
            )
        raise DeviceError(
            f"The camera sends no picture; check its cable, power and the firewall.{packets}"
        )


class _Stream(FrameStream):
    def __init__(self, camera: GenicamCamera, readout_s: float) -> None:
        self._camera, self.readout_s = camera, readout_s

    def fetch(self, timeout_s: float) -> Stamped | None:
        with _talking():
            return self._camera._fetch_stamped(timeout_s)

    def skip_waiting(self) -> None:
        with _talking():
            self._camera._discard(self._camera._waiting())


def _told(buffer: Any, name: str, otherwise: Any) -> Any:
    """A producer need not describe its buffers."""
    try:
        return getattr(buffer, name)
    except gentl.GenericException:
        return otherwise


def _acquire(harvester: Harvester, index: int, serial: str, xml_file: str | None) -> Any:
    if xml_file and not Path(xml_file).is_file():
        raise DeviceError(f"There is no feature description at {xml_file}.")
    config = ParameterSet({ParameterKey.REMOTE_DEVICE_SOURCE_XML_FILE_PATH: xml_file})
    on_ctrl_c = signal.getsignal(signal.SIGINT)
    try:
        return harvester.create(index, config=config if xml_file else None)
    except (gentl.ResourceInUseException, gentl.AccessDeniedException) as error:
        raise DeviceError(f"Camera {serial} is in use; close the program that has it.") from error
    except genapi.GenericException as error:  # Harvesters only logs the parser's own error
        raise DeviceError(
            f"The feature description (XML) {f'in {xml_file}' if xml_file else 'of the camera'} "
            "cannot be read; get a sound one from the maker, and name it as xml_file in the "
            "station file."
        ) from error
    finally:
        # Harvesters takes over Ctrl-C, which has to halt the stage.
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, on_ctrl_c)


@contextmanager
def _talking() -> Iterator[None]:
    try:
        yield
    except _FAULTS as error:
        cause = " ".join(str(error).split())
        raise DeviceError(f"The camera failed ({cause}); check its cable and power.") from error
