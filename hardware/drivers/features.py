"""A GenICam camera's features. All but the size and the pixel format may be missing."""

from typing import Any

from genicam import genapi

from hardware.camera import CameraLimits, CameraSettings, Span
from hardware.errors import DeviceError

# In order of preference. Harvesters cannot decode Mono10Packed.
BITS = {"Mono8": 8, "Mono10": 10, "Mono12": 12, "Mono12p": 12, "Mono12Packed": 12}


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
        for name in ("ExposureAuto", "GainAuto", "autoBrightnessMode"):
            self.set(name, "Off")
        self.set("ExposureMode", "Timed")
        self.set("AcquisitionMode", "Continuous")
        self.set("turboTransferEnable", False)  # only the maker's own software can decode it

    def use_trigger(self, wanted: bool) -> bool:
        """Return whether the camera now waits for a software trigger."""
        mode = "On" if wanted else "Off"
        self.set("TriggerMode", mode)  # first: a Nano hides the others while it is off
        if wanted:
            self.set("TriggerSelector", "FrameStart")
            self.set("TriggerMode", mode)  # each selector has its own
            self.set("TriggerSource", "Software")
        working = self.get("TriggerMode") == "On" and self.node("TriggerSoftware") is not None
        if not working:
            self.set("TriggerMode", "Off")
        return working

    def write_settings(self, wanted: CameraSettings) -> None:
        formats = self._formats()
        self.set("PixelFormat", formats.get(wanted.bits, formats[min(formats)]))
        for name, value in (
            ("OffsetX", 0),  # so that the size may grow
            ("OffsetY", 0),
            ("Width", wanted.width),
            ("Height", wanted.height),
            ("OffsetX", wanted.left),
            ("OffsetY", wanted.top),
            ("ExposureTime", wanted.exposure_us),
            ("Gain", wanted.gain),
        ):
            self.set(name, value)

    def settings(self) -> CameraSettings:
        return CameraSettings(
            exposure_us=self.get("ExposureTime"),
            gain=self.get("Gain"),
            bits=BITS.get(self.get("PixelFormat"), 8),
            width=self.get("Width"),
            height=self.get("Height"),
            left=self.get("OffsetX") or 0,
            top=self.get("OffsetY") or 0,
        )

    def limits(self) -> CameraLimits:
        sizes = []
        for size, offset in (("Width", "OffsetX"), ("Height", "OffsetY")):
            span = self.span(size)
            if span is None:
                raise DeviceError(f"The camera does not report its {size}.")
            sensor = self.get(f"{size}Max") or span.high + (self.get(offset) or 0)
            sizes.append(span._replace(high=sensor))
        bits = tuple(sorted(self._formats()))
        return CameraLimits(self.span("ExposureTime"), self.span("Gain"), bits, *sizes)

    def _formats(self) -> dict[int, str]:
        offered = self._map.PixelFormat.symbolics
        formats = {bits: name for name, bits in reversed(BITS.items()) if name in offered}
        if not formats:
            raise DeviceError(f"The camera offers no mono format, only {', '.join(offered)}.")
        return formats
