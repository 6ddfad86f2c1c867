"""A GenICam camera's features. All but the size and the pixel format may be missing."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from genicam import genapi

from hardware.camera import CameraLimits, CameraSettings, Span
from hardware.drivers.pixel_formats import FORMATS
from hardware.errors import DeviceError

PLAIN_PACKET_BYTES = 1500  # what every Ethernet carries; larger ones need jumbo frames all along
# Older cameras have the later names. ExposureTimeRaw is left out, since its unit is unknown.
_EXPOSURE = ("ExposureTime", "ExposureTimeAbs")
_RATE = ("AcquisitionFrameRate", "AcquisitionFrameRateAbs")
_RATE_ON = "AcquisitionFrameRateEnable"
_GAIN = ("Gain", "GainAbs", "GainRaw")


class Features:
    def __init__(self, node_map: Any) -> None:
        self._map = node_map

    def node(self, name: str) -> Any:
        """The feature, or None if the camera lacks it or hides it for now."""
        node = getattr(self._map, name) if self._map.has_node(name) else None
        return node if node is not None and genapi.is_available(node) else None

    def get(self, name: str) -> Any:
        node = self.node(name)
        return node.value if node is not None and genapi.is_readable(node) else None

    def span(self, name: str) -> Span | None:
        node = self.node(name)
        if node is None or not genapi.is_readable(node):
            return None
        return Span(node.min, node.max, node.inc if isinstance(node, genapi.IInteger) else 0)

    def set(self, name: str, value: object) -> None:
        """Write the nearest value that the camera allows, if it allows any."""
        node = self.node(name)
        if value is None or node is None or not genapi.is_writable(node):
            return
        if isinstance(value, str) and value not in node.symbolics:
            return
        if isinstance(value, int | float) and not isinstance(value, bool):
            nearest = (self.span(name) or Span(value, value)).nearest(value)
            value = round(nearest) if isinstance(node, genapi.IInteger) else float(nearest)
        if self.get(name) != value:
            node.value = value

    def take_control(self) -> None:
        """Switch off all that would change the picture from one frame of a stack to the next."""
        for name in ("ExposureAuto", "GainAuto", "BalanceWhiteAuto", "autoBrightnessMode"):
            self.set(name, "Off")
        self.set("ExposureMode", "Timed")
        self.set("AcquisitionMode", "Continuous")
        self.set("turboTransferEnable", False)  # only the maker's own software can decode it

    def use_trigger(self, wanted: bool) -> bool:
        """Return whether the camera now waits for a software trigger."""
        self._switch_triggers_off()
        if not wanted:
            return False
        for _ in range(2):  # a Nano may hide the selector until the mode is on
            self.set("TriggerSelector", "FrameStart")
            self.set("TriggerMode", "On")
        self.set("TriggerSource", "Software")
        working = self.get("TriggerMode") == "On" and self.node("TriggerSoftware") is not None
        if not working:
            self.set("TriggerMode", "Off")
        return working

    @contextmanager
    def frame_rate(self, rate_hz: float | None = None) -> Iterator[Span | None]:
        """Run free, at this rate if one is given. Yields the rates that the camera can be set to.

        It gets its own rate back, since a set rate would limit later exposures.
        """
        self.use_trigger(False)
        was_on = self.get(_RATE_ON)
        self.set(_RATE_ON, True)
        name = self._name(_RATE)
        own_hz, node = self.get(name), self.node(name)
        try:
            self.set(name, rate_hz)
            yield self.span(name) if node is not None and genapi.is_writable(node) else None
        finally:
            with suppress(genapi.GenericException):  # the camera may be gone
                self.set(name, own_hz)
                self.set(_RATE_ON, was_on)

    @property
    def packet_bytes(self) -> int | None:
        """None unless it is a GigE camera."""
        return self.get("GevSCPSPacketSize")

    def use_plain_packets(self) -> bool:
        """Give up jumbo frames, and return whether that changed anything."""
        before, span = self.packet_bytes, self.span("GevSCPSPacketSize")
        if before and span and before > PLAIN_PACKET_BYTES:
            excess = (PLAIN_PACKET_BYTES - span.low) % (span.increment or 1)
            self.set("GevSCPSPacketSize", PLAIN_PACKET_BYTES - excess)
        return self.packet_bytes != before

    def write_settings(self, wanted: CameraSettings) -> None:
        formats = self._formats(wanted.colour) or self._formats(not wanted.colour)
        if not formats:
            offered = ", ".join(self._map.PixelFormat.symbolics)
            raise DeviceError(f"The camera offers no mono, Bayer or RGB format, only {offered}.")
        self.set("PixelFormat", formats.get(wanted.bits, formats[min(formats)]))
        for name, value in (
            ("OffsetX", 0),  # so that the size may grow
            ("OffsetY", 0),
            ("Width", wanted.width),
            ("Height", wanted.height),
            ("OffsetX", wanted.left),
            ("OffsetY", wanted.top),
            (self._name(_EXPOSURE), wanted.exposure_us),
            (self._name(_GAIN), wanted.gain),
        ):
            self.set(name, value)

    def settings(self) -> CameraSettings:
        name = self.get("PixelFormat")
        return CameraSettings(
            exposure_us=self.get(self._name(_EXPOSURE)),
            gain=self.get(self._name(_GAIN)),
            bits=FORMATS[name].bits if name in FORMATS else 8,
            width=self.get("Width"),
            height=self.get("Height"),
            left=self.get("OffsetX") or 0,
            top=self.get("OffsetY") or 0,
            colour=not name.startswith("Mono"),
        )

    def limits(self) -> CameraLimits:
        sizes = []
        for size, offset in (("Width", "OffsetX"), ("Height", "OffsetY")):
            span = self.span(size)
            if span is None:
                raise DeviceError(f"The camera does not report its {size}.")
            sensor = self.get(f"{size}Max") or span.high + (self.get(offset) or 0)
            sizes.append(span._replace(high=sensor))
        width, height = sizes
        exposure_us, gain = self.span(self._name(_EXPOSURE)), self.span(self._name(_GAIN))
        bits = tuple(sorted(self._formats(self.settings().colour)))
        colour = tuple(choice for choice in (False, True) if self._formats(choice))
        return CameraLimits(exposure_us, gain, bits, width, height, colour)

    def _name(self, names: tuple[str, ...]) -> str:
        """The name that this camera has for a feature."""
        return next((name for name in names if self.node(name) is not None), names[0])

    def _switch_triggers_off(self) -> None:
        """Each selector has its own mode, and any that is on would hold the frames back."""
        selected = self.get("TriggerSelector")
        for selector in self.node("TriggerSelector").symbolics if selected else [None]:
            self.set("TriggerSelector", selector)
            self.set("TriggerMode", "Off")
        self.set("TriggerSelector", selected)

    def _formats(self, colour: bool) -> dict[int, str]:
        """The format to use for each bit depth. The one in use comes first."""
        offered, formats = self._map.PixelFormat.symbolics, dict[int, str]()
        for name in (self.get("PixelFormat"), *FORMATS):
            if name in offered and name in FORMATS and FORMATS[name].colour == colour:
                formats.setdefault(FORMATS[name].bits, name)
        return formats
