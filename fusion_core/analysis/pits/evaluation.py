"""A field's pits in a few figures, as a pitting evaluation asks for them."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from fusion_core.analysis.findings import Figure
from fusion_core.analysis.pits.extremes import Forecast, NoForecast, Tail
from fusion_core.analysis.pits.hollows import Pit
from fusion_core.model.parameters import Parameter, Settings
from fusion_core.model.units import Units

GROUP = "Pitting evaluation"
UM2_PER_MM2 = 1e6
UM_PER_MG_OVER_G_PER_CM = 10  # 1 mg / (1 g/cm³ x 1 cm²) is a thousandth of a centimetre
UNCALIBRATED = "It needs the pixel size and the Z step. Calibrate the result."


def _typed(name: str, title: str, help: str, high: float, unit: str) -> Parameter:
    """0 stands for a value that was not given."""
    return Parameter(name, 0.0, help, high=high, unit=unit, title=title, expert=True)


WEIGHING = (
    _typed("mass_loss_mg", "Mass loss", "Of the whole coupon, for the pitting factor", 1e6, "mg"),
    _typed("density_g_cm3", "Metal's density", "Steel has about 7.85", 25, "g/cm³"),
    _typed("exposed_area_cm2", "Exposed area", "Of the coupon that was weighed", 1e5, "cm²"),
)
FORECAST_AREA = _typed(
    "forecast_area_mm2", "Forecast area", "Estimate the deepest pit on this area", 1e7, "mm²"
)
TYPED = (*WEIGHING, FORECAST_AREA)


@dataclass(frozen=True, eq=False)
class Evaluation:
    pits: Sequence[Pit]  # those that count, deepest first
    dark_spots: int
    unknown: int  # the unmeasured places that could hide a pit
    area: float  # of the specimen in the field
    units: Units
    settings: Settings

    @property
    def figures(self) -> list[Figure]:
        units, may_be_more = self.units, self.unknown > 0
        per_million = "/mm²" if units.length == "µm" else "/Mpx"
        density = len(self.pits) / self.area * UM2_PER_MM2
        share = 100 * sum(pit.area for pit in self.pits) / self.area
        return [
            self._deepest("deepest_um", "Deepest", 1, units.height),
            self._mean_depth("ten_deepest_um", "Ten deepest, mean", self.pits[:10]),
            self._mean_depth("mean_depth_um", "Mean depth", self.pits),
            Figure("count", "Pits", len(self.pits), lower_bound=may_be_more),
            Figure("density_per_mm2", "Density", density, per_million, may_be_more),
            Figure("pitted_area_percent", "Pitted area", share, "%", may_be_more, group=GROUP),
            Figure("dark_spot_count", "Dark spots", self.dark_spots, group=GROUP),
            *self._pitting_factor(),
            *self._forecast_figures(),
        ]

    @property
    def forecast_fields(self) -> float:
        """How many times this field the forecast's area is."""
        return self.settings[FORECAST_AREA.name] * UM2_PER_MM2 / self.area

    @cached_property
    def tail(self) -> Tail:
        """Raises `NoForecast`."""
        if not self._is_calibrated:
            raise NoForecast(UNCALIBRATED)
        depths, is_bound = [pit.depth for pit in self.pits], [bool(p.flags) for p in self.pits]
        return Tail.of(depths, is_bound, self.unknown)

    @property
    def _is_calibrated(self) -> bool:
        return self.units.length == self.units.height == "µm"

    @property
    def _has_bounds(self) -> bool:
        """Any flagged pit may be the deepest."""
        return any(pit.flags for pit in self.pits)

    def _deepest(self, name: str, title: str, over: float, unit: str, group: str = "") -> Figure:
        if not self.pits:
            return Figure(name, title, None, unit, group=group)
        pit, is_bound = self.pits[0], self._has_bounds or self.unknown > 0
        if is_bound:
            return Figure(name, title, pit.least_depth / over, unit, lower_bound=True, group=group)
        half_width = pit.depth_half_width / over
        return Figure(name, title, pit.depth / over, unit, uncertainty=half_width, group=group)

    def _mean_depth(self, name: str, title: str, pits: Sequence[Pit]) -> Figure:
        unit = self.units.height
        if not pits:
            return Figure(name, title, None, unit)
        if self._has_bounds:
            least = statistics.fmean(pit.least_depth for pit in pits)
            return Figure(name, title, least, unit, lower_bound=True)
        # The depths share the level's error and the station's, so it does not average out.
        half_width = statistics.fmean(pit.depth_half_width for pit in pits)
        mean = statistics.fmean(pit.depth for pit in pits)
        return Figure(name, title, mean, unit, uncertainty=half_width)

    def _pitting_factor(self) -> list[Figure]:
        """The deepest pit, over the depth that the mass loss would have if it were even."""
        given = [self.settings[parameter.name] for parameter in WEIGHING]
        if not any(given):
            return []
        name, title = "pitting_factor", "Pitting factor"
        if missing := [p.label.lower() for p, v in zip(WEIGHING, given, strict=True) if not v]:
            reason = f"Type the {' and the '.join(missing)} too."
            return [Figure(name, title, None, reason=reason, group=GROUP)]
        mass_mg, density, area_cm2 = given
        even_um = UM_PER_MG_OVER_G_PER_CM * mass_mg / (density * area_cm2)
        even = Figure("mean_penetration_um", "Mean penetration", even_um, "µm", group=GROUP)
        if self.pits and self._is_calibrated:
            return [even, self._deepest(name, title, even_um, "", GROUP)]
        reason = "The field has no pit." if self._is_calibrated else UNCALIBRATED
        return [even, Figure(name, title, None, reason=reason, group=GROUP)]

    def _forecast_figures(self) -> list[Figure]:
        if not (area_mm2 := self.settings[FORECAST_AREA.name]):
            return []
        name, title = "forecast_deepest_um", f"Deepest on {area_mm2:g} mm²"
        try:
            forecast: Forecast = self.tail.deepest_on(self.forecast_fields)
        except NoForecast as error:
            return [Figure(name, title, None, "µm", reason=str(error), group=GROUP)]
        return [
            Figure(name, title, forecast.median, "µm", group=GROUP),
            Figure("forecast_low_um", "Its 95 % interval, from", forecast.low, "µm", group=GROUP),
            Figure("forecast_high_um", "Its 95 % interval, to", forecast.high, "µm", group=GROUP),
        ]
