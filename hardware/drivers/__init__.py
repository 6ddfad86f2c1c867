"""The tables of drivers. A new device is one module, and one entry here.

Entries name their code as `module:attribute`, so that only the library in use is loaded.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace


@dataclass(frozen=True, kw_only=True)
class Driver:
    simulated: bool = False
    # Keys of the station file: those that it cannot do without, each with what it means,
    required: Mapping[str, str] = field(default_factory=dict)
    defaults: Mapping[str, float] = field(default_factory=dict)  # and its own values for others


@dataclass(frozen=True, kw_only=True)
class CameraDriver(Driver):
    opener: str  # (CameraSetup, a function that gives the stage's Z) -> Camera
    named_by: str = ""  # the key of the station file that the set-up asks for
    finder: str | None = None  # (producer) -> the model of each serial number that it reaches


@dataclass(frozen=True, kw_only=True)
class StageDriver(Driver):
    opener: str = ""  # (StageSetup, a transcript or None) -> Stage
    titles: Mapping[str | None, str]  # for people, by `model`; the first is the usual model
    has_motor: bool = True  # if not, there is nothing to open
    addresses: range | None = None  # on a bus where another address would be a broadcast

    @property
    def usual_model(self) -> str | None:
        return next(iter(self.titles))


_PORT = {"port": "the controller's serial port, such as COM3"}

CAMERAS = {
    "genicam": CameraDriver(
        opener="hardware.drivers.genicam:open_camera",
        named_by="producer",
        finder="hardware.drivers.genicam:list_cameras",
        required={"producer": "the path of a GenTL producer (.cti)"},
    ),
    "uvc": CameraDriver(opener="hardware.drivers.uvc:open_camera", named_by="index"),
    "simulator": CameraDriver(opener="hardware.simulator.devices:open_camera", simulated=True),
}

STAGES = {
    "oriental-ascii": StageDriver(
        opener="hardware.drivers.oriental_ascii:AsciiStage",
        titles={None: "Oriental Motor SCX11 (text commands)"},
        required=_PORT,
    ),
    "oriental-modbus": StageDriver(
        opener="hardware.drivers.oriental_modbus:ModbusStage",
        titles={"az": "Oriental Motor AZ (Modbus)", "cvd": "Oriental Motor CVD (Modbus)"},
        required=_PORT,
        addresses=range(1, 248),  # as the Modbus standard allows
    ),
    "simulator": StageDriver(
        opener="hardware.simulator.devices:open_stage",
        titles={None: "Simulated stage"},
        simulated=True,
        # Room for Retract above every simulated specimen, and no vibration to wait for.
        defaults={"um_per_unit": 1.0, "min_um": -1000.0, "max_um": 2000.0, "settle_s": 0.005},
    ),
    "manual": StageDriver(
        titles={None: "No motor: focus by hand"},
        has_motor=False,
        defaults={"um_per_unit": 1.0, "min_um": 0.0, "max_um": 1.0},  # never used
    ),
}

# One controller for both axes: address 1 is its X, and 2 its Y.
_TWO_AXES = _PORT | {"address": "1 for the controller's X axis, or 2 for its Y axis"}

XY_STAGES = {
    "oriental-ascii": STAGES["oriental-ascii"],
    "oriental-modbus": STAGES["oriental-modbus"],
    "asi": StageDriver(
        opener="hardware.drivers.asi:AsiStage",
        titles={None: "ASI MS-2000"},
        required=_TWO_AXES,
        addresses=range(1, 3),
        defaults={"um_per_unit": 0.1},
    ),
    "tango": StageDriver(
        opener="hardware.drivers.tango:TangoStage",
        titles={None: "Märzhäuser Tango"},
        required=_TWO_AXES,
        addresses=range(1, 3),
        defaults={"um_per_unit": 1.0},
    ),
    "simulator": replace(
        STAGES["simulator"],
        opener="hardware.simulator.devices:open_xy_stage",
        # The simulated coupon is 25 mm square.
        defaults={"um_per_unit": 1.0, "min_um": -12_500.0, "max_um": 12_500.0, "settle_s": 0.005},
    ),
}
