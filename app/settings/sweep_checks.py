"""The comparisons of a sweep with a stepped capture that this user's stations have had."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from app.settings.folders import settings_folder
from fusion_core.files.stored import read_json, reading, write_json
from hardware.camera import CameraSettings
from hardware.objective import Objective
from hardware.station_file import StageSetup

FORMAT_VERSION = 1


@dataclass(frozen=True)
class SweepCheck:
    conditions: dict[str, Any]  # it holds for these alone
    date: str
    speed_um_s: float  # and for no faster sweep
    step_um: float
    rms_um: float  # of the difference between the two height maps
    worst_level_um: float
    allowed_um: float  # for each of those

    @property
    def passed(self) -> bool:
        return max(self.rms_um, self.worst_level_um) <= self.allowed_um

    def __str__(self) -> str:
        verdict = "Sweeps up to that speed are offered" if self.passed else "Capture in steps"
        return (
            f"At {self.speed_um_s:g} µm/s, swept and stepped heights differ by "
            f"{self.rms_um:.2f} µm RMS, and by {self.worst_level_um:.2f} µm at the worst level; "
            f"{self.allowed_um:.2g} is allowed. {verdict}."
        )


def conditions_of(
    station: str, stage: StageSetup, camera: CameraSettings, objective: Objective
) -> dict[str, Any]:
    """What sets the timing of frames and readings, and how much an error in it shows."""
    return {
        "station": station,
        "line": [stage.driver, stage.port, stage.baud],
        "resolution_um": stage.resolution_um,
        "backlash_um": stage.backlash_um,
        "frame": [*camera.shape, camera.bits],
        "objective": objective.name,
        "depth_of_field_um": objective.depth_of_field_um,
    }


def passed_check(conditions: dict[str, Any]) -> SweepCheck | None:
    """The latest check under these conditions, unless it failed."""
    checks = [check for check in _history() if check.conditions == conditions]
    return checks[-1] if checks and checks[-1].passed else None


def keep_sweep_check(check: SweepCheck) -> None:
    write_json(
        sweep_checks_path(), FORMAT_VERSION, {"history": list(map(asdict, [*_history(), check]))}
    )


def _history() -> list[SweepCheck]:
    if not sweep_checks_path().exists():
        return []
    content = read_json(sweep_checks_path(), FORMAT_VERSION)
    with reading(sweep_checks_path()):
        return [SweepCheck(**each) for each in content["history"]]


def sweep_checks_path() -> Path:
    return settings_folder() / "sweep_checks.json"
