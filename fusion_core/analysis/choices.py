"""All that a user decides when measuring one field."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from fusion_core.analysis import ANALYSES, get_analysis
from fusion_core.analysis.contract import same_place
from fusion_core.analysis.geometry import Line, Point
from fusion_core.analysis.parameters import Placed, Size
from fusion_core.analysis.topography.profile import MAX_PROFILES, ProfileLine
from fusion_core.analysis.view import View
from fusion_core.errors import InputError
from fusion_core.model.parameters import Settings, settle


@dataclass(frozen=True)
class Choices:
    settings: dict[str, Settings] = field(default_factory=dict)  # by the analysis's name
    struck: dict[str, tuple[Point, ...]] = field(default_factory=dict)  # likewise; of false rows
    in_report: tuple[str, ...] = ()  # the names of analyses
    profiles: tuple[ProfileLine, ...] = (ProfileLine(),)  # those placed, or one that is automatic
    chosen_row: Point | None = None  # the place of the row that the automatic profile crosses
    view: View = field(default_factory=View)
    ruler: Line | None = None  # of earlier versions; the window turns it into an annotation
    operator: str = ""
    sample: str = ""  # for the report, in place of the result's

    def __post_init__(self) -> None:
        if not 1 <= len(self.profiles) <= MAX_PROFILES:
            raise InputError(
                f"There can be 1 to {MAX_PROFILES} profiles, not {len(self.profiles)}."
            )

    def settings_of(self, name: str) -> Settings:
        """Every parameter's value, checked."""
        return settle(get_analysis(name).parameters, self.settings.get(name, {}))

    def with_settings(self, name: str, changes: Mapping[str, object]) -> Choices:
        """Giving pixels or strokes also makes the choice that uses them."""
        parameters, given = get_analysis(name).parameters, dict(changes)
        for parameter in parameters:
            if isinstance(parameter, Placed) and parameter.only_with and given.get(parameter.name):
                other, choice = parameter.only_with
                if given.setdefault(other, choice) != choice:
                    raise InputError(f"{parameter.name} cannot go with {other}={given[other]}.")
        settings = settle(parameters, self.settings.get(name, {}) | given)
        return replace(self, settings=self.settings | {name: settings})

    def toggling(self, name: str, place: Point) -> Choices:
        """With the row at this place struck out, or counted again if it was."""
        struck = self.struck.get(name, ())
        others = tuple(point for point in struck if not same_place(point, place))
        toggled = (*struck, place) if others == struck else others
        return replace(self, struck=self.struck | {name: toggled})

    def reporting(self, name: str, wanted: bool = True) -> Choices:
        """With this analysis in the report, or out of it. They keep the order of the table."""
        names = {*self.in_report, name} if wanted else set(self.in_report) - {name}
        return replace(self, in_report=tuple(each for each in ANALYSES if each in names))

    def shown_in_report(self) -> Choices:
        """Without the analyses that the report leaves out, and without where the user looks."""
        names = [name for name in ANALYSES if name in self.in_report]
        return replace(
            self,
            settings={name: self.settings_of(name) for name in names},
            struck={name: self.struck.get(name, ()) for name in names},
            chosen_row=None,
            view=View(),
        )

    def without_sizes(self) -> Choices:
        """What still holds once the calibration has changed: places, but not sizes."""
        choices = self
        for name in self.settings.keys() & ANALYSES.keys():
            sizes = (each for each in get_analysis(name).parameters if isinstance(each, Size))
            choices = choices.with_settings(name, {size.name: size.default for size in sizes})
        return choices
