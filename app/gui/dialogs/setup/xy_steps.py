"""The steps for an XY stage: its directions and scales from the picture, and its limits."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Slot
from PySide6.QtWidgets import QCheckBox

from app.gui.dialogs.setup.steps import LiveStep
from app.gui.pages.capture.jog import Jog, home_button
from app.gui.pages.capture.parts import OptionalField
from app.gui.pages.capture.xy_jog import XYJog
from app.gui.state.devices import Devices
from app.gui.widgets.layout import button, form, label, row
from app.jobs.measuring_xy import XYMeasured, measure_xy
from app.jobs.setting_up import NO_LIMIT_UM
from app.jobs.tiles.planning import xy_of
from hardware.errors import Refused
from hardware.station_file import Description

SCALE_DOUBT = 0.02  # within this, the screw is more likely right than the pixel size


class XYDirection(LiveStep):
    title = "XY direction and scale"

    def __init__(self, devices: Devices, station: Description) -> None:
        super().__init__(devices, station)
        self._measured: XYMeasured | None = None
        self.pixel = OptionalField(0, 1000, 5, "µm", "Of the objective in use, on the specimen")
        self.pixel.set_number(devices.state.objective.pixel_um if devices.state else None)
        self.verdict = label(role="warning", wrap=True)
        self.correct = QCheckBox("Correct the scales to match")
        measure = partial(devices.move, measure_xy, self._take)
        hint = (
            "Focus on a flat specimen with some detail, with room for it to move 1 mm each way. "
            "Each axis then moves by part of a field, and back."
        )
        self.jog = Jog(devices)
        controls = self.jog, form({"Pixel size": self.pixel}), button("Measure", measure)
        self.lay_out(hint, *controls, self.verdict, self.correct)
        self.pixel.valueChanged.connect(self._judge)

    def description(self) -> Description:
        if self._measured is None:
            raise Refused("Focus on a specimen, and press Measure.")
        pixel_um = self.pixel.number() if self.correct.isChecked() else None
        return self._measured.applied_to(self._station, pixel_um)

    def _take(self, measured: XYMeasured) -> None:
        self._measured = measured
        self._judge()

    @Slot()
    def _judge(self) -> None:
        if not (measured := self._measured):
            return
        ways = ["reversed" if sign < 0 else "forward" for sign in measured.signs]
        text = (
            f"X runs {ways[0]} and Y {ways[1]}. The camera is turned {measured.rotation_deg:.2f}°."
        )
        if pixel_um := self.pixel.number():
            x, y = measured.scale_factors(pixel_um)
            text += f" For 100 µm, X moves {100 * x:.1f} µm and Y {100 * y:.1f} µm."
            self.correct.setChecked(max(abs(x - 1), abs(y - 1)) > SCALE_DOUBT)
        else:
            text += " Give the pixel size to check the scales."
        self.verdict.setText(text)


class XYLimits(LiveStep):
    title = "XY travel limits"

    def __init__(self, devices: Devices, station: Description) -> None:
        super().__init__(devices, station)
        self.jog = XYJog(devices, repeats=True)
        self.limits: dict[str, OptionalField] = {}
        rows = []
        for side, index in (("left", 0), ("right", 0), ("top", 1), ("bottom", 1)):
            tip = "Type a position, or take it with the button"
            self.limits[side] = field = OptionalField(-NO_LIMIT_UM, NO_LIMIT_UM, 0, "µm", tip)
            rows.append(row(button(f"Set {side} limit", partial(self._mark, index, field)), field))
        hint = (
            "Take the specimen away, and home the stage if it has sensors. Jog as far to each side "
            "as it should ever go, short of its ends and of the objective, and set that limit."
        )
        home = home_button(self, devices, self._forget, lambda station: xy_of(station).home())
        self.lay_out(hint, home, self.jog, *rows)

    def description(self) -> Description:
        left, right, top, bottom = (field.number() for field in self.limits.values())
        if left is None or right is None or top is None or bottom is None:
            raise Refused("Set all four limits.")
        if left >= right or top >= bottom:
            raise Refused("Left must be less than right, and top less than bottom.")
        assert self._station.xy
        x, y = self._station.xy
        xy = replace(x, min_um=left, max_um=right), replace(y, min_um=top, max_um=bottom)
        return replace(self._station, xy=xy)

    def _mark(self, index: int, field: OptionalField) -> None:
        self._devices.do(lambda station: xy_of(station).read_place()[index], field.set_number)

    def _forget(self) -> None:
        """Homing moves the zero."""
        for field in self.limits.values():
            field.set_number(None)
