"""The station file: which devices there are, and how far the stage may go."""

import math
import tomllib
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, fields
from pathlib import Path
from typing import Any, ClassVar, get_args

import tomli_w

from hardware.drivers import CAMERAS, STAGES, XY_STAGES, CameraDriver, Driver, StageDriver
from hardware.errors import Refused
from hardware.objective import Objective

FORMAT_VERSION = 3
LAST_INDEX = 99
XY_SECTIONS = ("x_stage", "y_stage")
SPECIMENS = (
    "coupon",
    "dark",
    "pit",
    "pits",
    "fracture",
    "step",
    "flat",
    "grains",
    "phases",
    "indents",
    "layer",
)


def _one_of(key: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise Refused(f"{key} must be {' or '.join(map(repr, choices))}, not {value!r}.")


def _positive(table: object, *keys: str) -> None:
    for key in keys:
        value = getattr(table, key)
        if value is not None and value <= 0:
            raise Refused(f"{key} must be more than 0, not {value:g}.")


def _check_required(table: object, driver: Driver) -> None:
    for key, meaning in driver.required.items():
        if not getattr(table, key):
            raise Refused(f"{key} is missing: {meaning}.")


@dataclass(frozen=True)
class CameraSetup:
    driver: str
    producer: str | None = None
    serial: str | None = None
    index: int | None = None  # of a USB camera, from 0; None is the first
    xml_file: str | None = None  # replaces the feature description that the camera holds
    specimen: str = "coupon"  # what the simulator shows
    exposure_us: float | None = None  # this and the rest: None leaves the camera as it is
    gain: float | None = None
    bits: int | None = None
    width: int | None = None
    height: int | None = None
    colour: bool | None = None
    rotation_deg: float | None = None  # how far the stage's X runs clockwise of the picture's rows

    def __post_init__(self) -> None:
        _one_of("driver", self.driver, tuple(CAMERAS))
        _one_of("specimen", self.specimen, SPECIMENS)
        _one_of("bits", self.bits or 8, (8, 10, 12))
        _positive(self, "exposure_us", "width", "height")
        if not 0 <= (self.index or 0) <= LAST_INDEX:  # OpenCV reads hundreds as a back end
            raise Refused(f"index must be from 0 to {LAST_INDEX}, not {self.index}.")
        _check_required(self, self.kind)

    @property
    def kind(self) -> CameraDriver:
        return CAMERAS[self.driver]

    @property
    def fixed_settings(self) -> dict[str, Any]:
        """The fields of `CameraSettings` that every connection sets."""
        keys = ("exposure_us", "gain", "bits", "width", "height", "colour")
        return {key: getattr(self, key) for key in keys if getattr(self, key) is not None}


@dataclass(frozen=True)
class StageSetup:
    drivers: ClassVar[Mapping[str, StageDriver]] = STAGES

    driver: str
    um_per_unit: float
    min_um: float
    max_um: float
    port: str | None = None
    model: str | None = None  # this and the next three: None is the driver's usual value
    baud: int | None = None
    parity: str | None = None
    address: int | None = None
    # Cautious until the stage is known: slow, with time to stop ringing, and ample run-up.
    speed_um_s: float = 200.0
    settle_s: float = 0.1
    backlash_um: float = 10.0
    resolution_um: float | None = None

    def __post_init__(self) -> None:
        _one_of("driver", self.driver, tuple(self.drivers))
        _one_of("parity", self.parity or "N", ("N", "E", "O"))
        _positive(self, "baud", "speed_um_s", "resolution_um")
        _one_of("model", self.model_in_use, tuple(self.kind.titles))
        allowed = self.kind.addresses
        if allowed and self.address is not None and self.address not in allowed:
            why = "" if self.address else "; 0 would move every motor on the bus"
            raise Refused(f"address must be from {allowed[0]} to {allowed[-1]}{why}.")
        _check_required(self, self.kind)
        if not self.um_per_unit:
            raise Refused("um_per_unit must not be 0.")
        if self.min_um >= self.max_um:
            raise Refused(f"min_um ({self.min_um:g}) must be less than max_um ({self.max_um:g}).")
        if min(self.settle_s, self.backlash_um) < 0:
            raise Refused("settle_s and backlash_um must not be negative.")

    @property
    def kind(self) -> StageDriver:
        return self.drivers[self.driver]

    @property
    def model_in_use(self) -> str | None:
        """None for a driver that has no models."""
        return self.kind.usual_model and (self.model or self.kind.usual_model)


@dataclass(frozen=True)
class SidewaysSetup(StageSetup):
    """X or Y. As they rise, the view goes right and down the picture."""

    drivers = XY_STAGES

    speed_um_s: float = 2000.0  # a field in a fifth of a second, and no specimen slides
    backlash_um: float = 20.0


@dataclass(frozen=True)
class Description:
    camera: CameraSetup
    stage: StageSetup
    objectives: tuple[Objective, ...] = ()
    xy: tuple[SidewaysSetup, SidewaysSetup] | None = None

    def __post_init__(self) -> None:
        if self.xy and not self.has_motor:
            raise Refused("An XY stage needs a focus motor, which keeps the objective clear.")

    @property
    def has_motor(self) -> bool:
        return self.stage.kind.has_motor

    @property
    def is_simulated(self) -> bool:
        """Nothing in it is real."""
        axes = (self.stage, *(self.xy or ())) if self.has_motor else ()
        return self.camera.kind.simulated and all(axis.kind.simulated for axis in axes)

    def to_toml(self) -> str:
        def known(table: object) -> dict[str, Any]:
            return {key: value for key, value in vars(table).items() if value is not None}

        content = {"camera": known(self.camera), "stage": known(self.stage)}
        content |= dict(zip(XY_SECTIONS, map(known, self.xy or ()), strict=False))
        if not self.has_motor:
            content["stage"] = {"driver": self.stage.driver}
        if not self.camera.kind.simulated:
            del content["camera"]["specimen"]
        objectives = {"objectives": list(map(known, self.objectives))} if self.objectives else {}
        return tomli_w.dumps({"format_version": FORMAT_VERSION, **content, **objectives})


def default_description() -> Description:
    """The simulated station."""
    from importlib.resources import files

    return _parse(files("resources").joinpath("station.toml").read_text(encoding="utf-8"))


def simulated_xy() -> tuple[SidewaysSetup, SidewaysSetup]:
    keys: dict[str, Any] = {"driver": "simulator", **XY_STAGES["simulator"].defaults}
    return SidewaysSetup(**keys), SidewaysSetup(**keys)


def no_motor() -> StageSetup:
    keys: dict[str, Any] = {"driver": "manual", **STAGES["manual"].defaults}
    return StageSetup(**keys)


def read_description(path: str | Path) -> Description:
    try:
        return _parse(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError:
        raise Refused(f"{path} is not UTF-8 text; save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise Refused(
            f"{path}: {error}; write numbers with a decimal point, and paths with / in quotes."
        ) from None
    except Refused as error:
        raise Refused(f"{path}: {error}") from None


def _parse(text: str) -> Description:
    content = tomllib.loads(text)
    version = content.pop("format_version", FORMAT_VERSION)
    if _value("format_version", version, int) > FORMAT_VERSION:
        raise Refused(f"format_version {version!r} needs a newer MetalFocus.")
    for name in content:
        _one_of("a section", name, ("camera", "stage", *XY_SECTIONS, "objectives"))
    objectives = content.get("objectives", [])
    if not isinstance(objectives, list):
        raise Refused("write each objective under its own [[objectives]].")
    if not all(isinstance(table, dict) and table.get("name") for table in objectives):
        raise Refused("each of the [[objectives]] needs a name.")
    return Description(
        _table(CameraSetup, "[camera]", _with_defaults(content.get("camera"), CAMERAS)),
        _table(StageSetup, "[stage]", _with_defaults(content.get("stage"), STAGES)),
        tuple(_table(Objective, "[[objectives]]", table) for table in objectives),
        _xy(content),
    )


def _xy(content: Mapping[str, object]) -> tuple[SidewaysSetup, SidewaysSetup] | None:
    if not any(name in content for name in XY_SECTIONS):
        return None
    x, y = (
        _table(SidewaysSetup, f"[{name}]", _with_defaults(content.get(name), XY_STAGES))
        for name in XY_SECTIONS
    )
    return x, y


def _with_defaults(table: object, drivers: Mapping[str, Driver]) -> object:
    if isinstance(table, dict) and (driver := drivers.get(str(table.get("driver")).lower())):
        return {**driver.defaults, **table}
    return table


def _table[Table: (CameraSetup, StageSetup, SidewaysSetup, Objective)](
    kind: type[Table], title: str, given: object
) -> Table:
    if not isinstance(given, dict):
        raise Refused(f"{title} is missing.")
    keys = {field.name: field for field in fields(kind)}
    try:
        for key in given:
            if key not in keys:
                raise Refused(f"there is no key {key}; there are: {', '.join(keys)}.")
        for key, field in keys.items():
            if field.default is MISSING and key not in given:
                raise Refused(f"{key} is missing, and has no default.")
        return kind(**{key: _value(key, value, keys[key].type) for key, value in given.items()})
    except Refused as error:
        raise Refused(f"in {title}, {error}") from None


def _value(key: str, value: Any, annotation: Any) -> Any:
    wanted = (get_args(annotation) or [annotation])[0]
    if wanted is str and type(value) in (str, int):  # a serial number is often left unquoted
        if any(character < " " for character in str(value)):
            raise Refused(f"{key} has a backslash that TOML reads as an escape; write / instead.")
        return str(value).lower() if key in ("driver", "model") else str(value)
    if type(value) in (wanted, bool if wanted is bool else int) and math.isfinite(value):
        return wanted(value)
    words = {
        str: "text in quotes",
        int: "a whole number",
        float: "a number without quotes",
        bool: "true or false",
    }
    raise Refused(f"{key} must be {words[wanted]}, not {value!r}.")
