"""The microscope's objectives, as this user has named and calibrated them."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path

from app.settings.folders import settings_folder
from fusion_core.errors import InputError
from fusion_core.files.stored import read_json, reading, write_json
from fusion_core.model.calibration import Calibration
from fusion_core.model.units import round_down
from hardware.acquisition.autofocus import UNKNOWN_DEPTH_OF_FIELD_UM
from hardware.objective import Objective
from hardware.station_file import Description

FORMAT_VERSION = 1


def proposed_step_um(objective: Objective) -> float:
    """A round Z step that shows each point sharp in about two frames."""
    return round_down((objective.depth_of_field_um or UNKNOWN_DEPTH_OF_FIELD_UM) * 2 / 3)


def calibration_of(objective: Objective) -> Calibration:
    return Calibration(pixel_um=objective.pixel_um, objective=objective.name or None)


@dataclass(frozen=True)
class Objectives:
    """All of a user's objectives, and the name of the one in use."""

    known: tuple[Objective, ...] = ()
    in_use: str | None = None

    @property
    def current(self) -> Objective | None:
        return next((each for each in self.known if each.name == self.in_use), None)

    def named(self, name: str) -> Objective:
        for each in self.known:
            if each.name == name:
                return each
        names = ", ".join(each.name for each in self.known) or "none yet"
        raise InputError(f"There is no objective '{name}'; there are: {names}.")

    def adding(self, objective: Objective, instead_of: str | None = None) -> Objectives:
        """These with `objective` added, or put in another's place, and in use."""
        if not objective.name.strip():
            raise InputError("An objective needs a name, such as 20x.")
        names = [each.name for each in self.known]
        if objective.name in names and objective.name != instead_of:
            raise InputError(f"There is already an objective named '{objective.name}'.")
        place = names.index(instead_of) if instead_of in names else len(names)
        known = (*self.known[:place], objective, *self.known[place + 1 :])
        return Objectives(known, objective.name)

    def without(self, name: str) -> Objectives:
        known = tuple(each for each in self.known if each.name != name)
        return Objectives(known, None if name == self.in_use else self.in_use)


def load_objectives() -> Objectives:
    """None are known at first, since a guessed pixel size would pass for a measured one."""
    if not _path().exists():
        return Objectives()
    content = read_json(_path(), FORMAT_VERSION)
    with reading(_path()):
        return Objectives(tuple(Objective(**each) for each in content["known"]), content["in_use"])


def all_objectives(description: Description) -> Objectives:
    """The user's own objectives, and those of the station file that have other names."""
    own = load_objectives()
    names = {objective.name for objective in own.known}
    more = (
        replace(each, depth_of_field_um=each.depth_of_field_um or UNKNOWN_DEPTH_OF_FIELD_UM)
        for each in description.objectives
        if each.name not in names
    )
    return replace(own, known=(*own.known, *more))


def save_objectives(objectives: Objectives) -> None:
    write_json(_path(), FORMAT_VERSION, asdict(objectives))


def _path() -> Path:
    return settings_folder() / "objectives.json"
