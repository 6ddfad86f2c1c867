"""How much of the specimen Start captures, and with an XY stage which places."""

from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QRectF, QTimer, Signal, Slot
from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from app.gui.pages.capture.hand_panel import HandPanel
from app.gui.pages.capture.parts import ask
from app.gui.pages.capture.range_panel import RangePanel
from app.gui.pages.capture.run import Run
from app.gui.pages.capture.tile_runs import TileRuns, area_at, areas_of
from app.gui.pages.capture.xy_jog import XYJog
from app.gui.state.devices import Devices
from app.gui.state.session import Session
from app.gui.widgets.layout import NumberField, button, column, holder, label, row
from app.jobs.filing import MOSAIC, PLACES, Destination
from app.jobs.tiles.joining import check_joinable, is_one_area
from app.jobs.tiles.planning import field_of, forecast, plan_run, xy_of
from fusion_core.errors import InputError
from fusion_core.files.tile_runs import TileRun
from hardware.acquisition.tiling import MOST_TILES, between, grid, listed
from hardware.capture import fit_plan
from hardware.errors import Refused
from hardware.known_surface import Spot
from hardware.station import Station

FORECAST_AFTER_MS = 100  # so that a run of edits asks the station once


class Area(Enum):
    FIELD = auto()
    GRID = auto()
    CORNERS = auto()
    PLACES = auto()
    SNAPS = auto()
    STACKS = auto()


_MOTORISED = {
    Area.GRID: "A grid from here",
    Area.CORNERS: "Between marked corners",
    Area.PLACES: "Marked places, a field each",
}
_BY_HAND = {Area.SNAPS: "A mosaic by hand, of snaps", Area.STACKS: "A mosaic by hand, of stacks"}


class _Planned(NamedTuple):
    run: TileRun
    notes: list[str]


class _Preview(NamedTuple):
    text: str
    areas: list[QRectF]
    here: QRectF | None


class AreaPanel(QWidget):
    chosen = Signal()

    def __init__(self, session: Session, devices: Devices, z_range: RangePanel, run: Run) -> None:
        super().__init__()
        self._session, self._devices, self._range = session, devices, z_range
        self._marks: list[Spot] = []
        self._previewed: object = None  # all that the forecast on show rests on
        self._offered: list[Area] = []
        self.choice = QComboBox()
        self.choice.setToolTip("How much of the specimen is captured")
        self.columns, self.rows = NumberField(1, MOST_TILES, 0), NumberField(1, MOST_TILES, 0)
        self._size = holder(row(self.columns, label("across,"), self.rows, label("down")))
        self._marked = label(role="hint")
        mark = button("Mark", self._mark, "Focus on this place first: the marks give the tilt")
        self._marking = holder(row(mark, button("Clear", self.clear_marks), self._marked, None))
        self.keep = QCheckBox("Keep the raw frames")
        self.keep.setChecked(True)
        self.keep.setToolTip("Without them, a tile can never be fused again")
        self.summary = label(role="hint", wrap=True)
        self._of_run = holder(column(self._size, self._marking, self.keep, self.summary))
        self.jog, self.hand = XYJog(devices), HandPanel(session, devices, run)
        self.runs = TileRuns(session, devices, run, self.keep.isChecked)
        heading = label("Area", "heading")
        self.setLayout(column(heading, self.choice, self.jog, self._of_run, self.hand))

        self._soon = QTimer(self, singleShot=True, interval=FORECAST_AFTER_MS)
        self._soon.timeout.connect(self._preview)
        for count in (self.columns, self.rows):
            count.setValue(3)
        for field in (self.columns, self.rows, z_range.top, z_range.bottom, z_range.step):
            field.valueChanged.connect(self._refresh)
        for signal in (self.keep.toggled, devices.changed, self.hand.changed):
            signal.connect(self._refresh)
        self.choice.activated.connect(self._choose)
        self.runs.began.connect(self.runs.map.show)  # a resumed run needs no choice of area
        self.runs.completed.connect(self._choose)
        self._offer_choices()
        devices.connected.connect(self._offer_choices)

    @property
    def area(self) -> Area:
        return self._offered[self.choice.currentIndex()]

    @property
    def is_by_hand(self) -> bool:
        return self.area in _BY_HAND

    def choose(self, area: Area) -> None:
        self.choice.setCurrentIndex(self._offered.index(area))
        self._choose()

    def start(self, to: Destination) -> None:
        """Begin the run, or add a tile by hand."""
        if self.is_by_hand:
            is_stack, has_motor = self.area is Area.STACKS, self._devices.has_motor
            plan = self._range.plan() if is_stack and has_motor else None
            self.hand.add(to, plan, by_knob=is_stack and not has_motor)
            return
        word = PLACES if self.area is Area.PLACES else MOSAIC
        folder = partial(to.new_folder, self._session.save_root, word)

        def confirm(planned: _Planned) -> None:
            begin = partial(self.runs.begin, planned.run, folder)
            if planned.notes:
                ask(self, "\n\n".join(planned.notes), "Start", begin)
            elif not self._devices.stopped:
                begin()

        self._devices.move(self._planner(to.sample), confirm)

    @Slot()
    def clear_marks(self) -> None:
        self._marks = []
        self._refresh()

    def _planner(self, sample: str = "") -> Callable[[Station], _Planned]:
        """A job for the worker, with the choices as they are now."""
        area, wanted, recipe = self.area, self._range.plan(), self._session.next_recipe
        columns, rows = int(self.columns.value()), int(self.rows.value())
        marks = [] if area is Area.GRID else list(self._marks)
        places = [mark.place for mark in marks]

        def job(station: Station) -> _Planned:
            field = field_of(station)
            if area is Area.GRID:
                tiles = grid(xy_of(station).read_place(), columns, rows, field)
            elif area is Area.CORNERS and len(places) > 1:
                tiles = between(places, field)
            elif area is Area.PLACES and places:
                tiles = listed(places)
            else:
                what = "each place" if area is Area.PLACES else "two or more corners"
                raise Refused(f"Jog to {what}, focus, and press Mark.")
            plan, notes = fit_plan(station, wanted)
            run = plan_run(station, tiles, plan, recipe, marks, sample)
            if is_one_area(run):
                check_joinable(run, station.camera.settings.shape)
            return _Planned(run, notes)

        return job

    def _mark(self) -> None:
        def keep(spot: Spot) -> None:
            self._marks = [*(mark for mark in self._marks if mark.place != spot.place), spot]
            self._refresh()

        self._devices.do(lambda station: xy_of(station).mark_focused(), keep)

    @Slot()
    def _offer_choices(self) -> None:
        state = self._devices.state
        choices = {Area.FIELD: "One field"} | (_MOTORISED if state and state.place else _BY_HAND)
        self._marks = []
        if list(choices) != self._offered:
            self._offered = list(choices)
            self.choice.clear()
            self.choice.addItems(list(choices.values()))
            self.hand.give_up()
        self._choose()

    @Slot()
    def _choose(self) -> None:
        self._previewed = None
        self.runs.map.begin()
        self.runs.map.setVisible(self.area in _MOTORISED)
        self.hand.map.setVisible(self.is_by_hand)
        self._refresh()
        self.chosen.emit()

    @Slot()
    def _refresh(self) -> None:
        state, area = self._devices.state, self.area
        self.choice.setEnabled(self.hand.mosaic is None)
        self.jog.setVisible(Area.GRID in self._offered)
        self.hand.setVisible(self.is_by_hand)
        self._of_run.setVisible(area in _MOTORISED)
        self._size.setVisible(area is Area.GRID)
        self._marking.setVisible(area is not Area.GRID)
        self._marked.setText(f"{len(self._marks)} marked")
        if state and area in _MOTORISED:
            self._soon.start()

    @Slot()
    def _preview(self) -> None:
        """Show the time, the disk and the places, or why there can be no run."""
        state, keep_frames = self._devices.state, self.keep.isChecked()
        fields = self.columns, self.rows, self._range.top, self._range.bottom, self._range.step
        basis = state, keep_frames, self._marks, [field.value() for field in fields]
        if self._devices.busy or self.area not in _MOTORISED or basis == self._previewed:
            return
        self._previewed = basis

        def job(planner: Callable[[Station], _Planned], station: Station) -> _Preview:
            here = None
            try:
                field = field_of(station)
                here = area_at(xy_of(station).place, field)
                run = planner(station).run
            except (Refused, InputError) as refusal:
                return _Preview(str(refusal), [], here)
            areas = list(areas_of(run, field).values())
            text = f"{forecast(station, run, keep_frames)}. Top and bottom are for this place."
            return _Preview(text, areas, here)

        try:
            self._devices.do(partial(job, self._planner()), self._show)
        except Refused:
            self._show(_Preview("Set the range first.", [], None))

    def _show(self, preview: _Preview) -> None:
        self.summary.setText(preview.text)
        shows_stopped_run = self.runs.map.tiles and not self.runs.offer.isHidden()
        if not shows_stopped_run:
            self.runs.map.show_here(preview.here)
            self.runs.map.begin(preview.areas)
            self.runs.map.set_caption("The planned tiles")
