"""Check a station on a standard: from results to a check that can be kept."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from app.settings.checks import Entry, keep_check
from fusion_core.analysis.station.flat import flatness_of, noise_of
from fusion_core.analysis.station.z_scale import z_scale_of
from fusion_core.errors import InputError
from fusion_core.files.results import read_result
from fusion_core.model.checks import Check, Quantity, Standard
from fusion_core.model.result import Result
from hardware.acquisition.plan import ZPlan
from hardware.simulator import specimens
from hardware.simulator.camera import SimulatedCamera
from hardware.station import Station

MOST_RESULTS = 20  # twice the places that are advised; all are in memory at once


def evaluate(quantity: Quantity, folders: Sequence[Path], person: str, standard: Standard) -> Entry:
    """Raises `TooFew` if only more results are needed, and `InputError` if they are unfit."""
    check_particulars(quantity, person, standard)
    if len(folders) > MOST_RESULTS:
        raise InputError(f"A check takes at most {MOST_RESULTS} results, not {len(folders)}.")
    results = [read_result(folder) for folder in folders]
    if quantity is Quantity.Z_SCALE:
        measured = z_scale_of(results, standard)
    else:
        measured = (noise_of if quantity is Quantity.NOISE else flatness_of)(results)
    value, uncertainty, conditions = measured
    check = Check(quantity, value, uncertainty, _day_of(results), person, standard, conditions)
    return Entry(results[0].station.name, results[0].station.objective, check)


def check_particulars(quantity: Quantity, person: str, standard: Standard) -> None:
    """Refuse before anything is captured."""
    if not person.strip():
        raise InputError("Name the person who makes the check.")
    if not standard.name.strip():
        raise InputError("Name the standard, as by its serial number and its certificate's.")
    if quantity is Quantity.Z_SCALE and None in (standard.value_um, standard.uncertainty_um):
        raise InputError("Give the step's certified height, and that height's 95 % uncertainty.")


def _day_of(results: Sequence[Result]) -> str:
    """A check is as old as its captures, however late it is worked out."""
    days = [result.station.date for result in results if result.station.date]
    return min(days, default=date.today().isoformat())


def keep(entry: Entry) -> None:
    """Put it in force for later captures."""
    if not entry.station:
        raise InputError("The check was not kept: its results do not say which station took them.")
    if not entry.objective:
        raise InputError("The check was not kept: its results were captured with no objective.")
    keep_check(entry)


def simulated_range(quantity: Quantity) -> ZPlan:
    return specimens.STEP_RANGE if quantity is Quantity.Z_SCALE else specimens.FLAT_RANGE


def lay_simulated_standard(station: Station, quantity: Quantity, taken: int) -> None:
    """Do on a simulated camera what a person does by hand before each capture."""
    if isinstance(camera := station.camera, SimulatedCamera):
        name = "step" if quantity is Quantity.Z_SCALE else "flat"
        place = taken if quantity is Quantity.FLATNESS else 0
        camera.show(specimens.make_specimen(name, camera.specimen.height_um.shape, place))


def lay_own_specimen(station: Station, name: str) -> None:
    if isinstance(camera := station.camera, SimulatedCamera):
        camera.show(specimens.make_specimen(name, camera.specimen.height_um.shape))
