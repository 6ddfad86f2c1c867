"""The Capture page: the live view, and all that leads up to Start."""

from typing import cast

from PySide6.QtCore import Slot
from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut, QShowEvent

from app.gui.pages.capture.area_panel import Area, AreaPanel
from app.gui.pages.capture.camera_panel import CameraPanel
from app.gui.pages.capture.escape import EscapeStops
from app.gui.pages.capture.knob_panel import KnobPanel
from app.gui.pages.capture.live_tools import LiveTools
from app.gui.pages.capture.range_panel import RangePanel
from app.gui.pages.capture.run import SNAP_KEY, Run
from app.gui.pages.capture.specimen_panel import SpecimenPanel
from app.gui.pages.capture.station_panel import StationPanel
from app.gui.pages.page import Page
from app.gui.shell import theme
from app.gui.state.devices import Devices, ignore
from app.gui.state.pages import PageId
from app.gui.state.session import Session
from app.gui.state.tasks import Task, caption
from app.gui.widgets.layout import Fold, column, label, row, side_panel
from app.gui.widgets.picture_view import PictureView
from app.gui.widgets.recipe_form import linked_form
from app.jobs.capturing import default_range
from app.jobs.live_view import View
from app.settings.objectives import proposed_step_um
from fusion_core.errors import InputError
from hardware.errors import Refused
from hardware.objective import Objective


class CapturePage(Page):
    id, title = PageId.CAPTURE, "Capture"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.devices = devices = Devices(session)
        self._start_wanted = False
        self.view = PictureView()
        self.tools = LiveTools(self.view, session)
        self.station = StationPanel(session, devices)
        self.specimen = SpecimenPanel(session, devices)
        self.camera = CameraPanel(session, devices)
        self.range = RangePanel(session, devices)
        self.knob = KnobPanel(devices)
        self.knob.hide()
        self.run = Run(session, devices, self.start, self.snap)
        self.area = AreaPanel(session, devices, self.range, self.run)
        self._fusion = Fold("Fusion settings", linked_form(session, for_next_stack=True))

        left = side_panel(
            *(label("Station", "heading"), self.station),
            *(label("Specimen", "heading"), self.specimen),
            *(label("Camera", "heading"), self.camera, None),
        )
        middle = column(self.station.notice, self.run.offer, self.area.runs.offer)
        for picture in (self.tools, self.area.runs.map, self.area.hand.map):
            middle.addWidget(picture, stretch=1)
        right = side_panel(self.range, self.knob, self.area, self._fusion, None)
        layout = row(left, middle, column(right, self.run))
        layout.setStretch(1, 1)
        self.setLayout(layout)

        EscapeStops(session, devices)
        QShortcut(QKeySequence(SNAP_KEY), self, self.snap).setAutoRepeat(False)
        self.view.clicked.connect(self.camera.pick)
        devices.failed.connect(self._report)
        self.run.snapped.connect(self.tools.move_to_snap)
        devices.viewed.connect(self._show)
        devices.changed.connect(self._refresh)
        devices.connected.connect(self._on_connect)
        self.specimen.renewed.connect(self._renew)
        self.specimen.renewed.connect(self.area.clear_marks)
        self.specimen.renewed.connect(self.area.hand.give_up)
        self.area.chosen.connect(self._suit_area)
        self.station.reconnect()

    @Slot()
    def start(self) -> None:
        """Capture and fuse. If the station is still connecting, as soon as it is ready."""
        self._start_wanted = self.devices.task is Task.CONNECTING
        if not self._start_wanted:
            self.session.settings.setValue(self._step_key(), self.range.step.value())
            try:
                if self.area.area is Area.FIELD and not self.devices.has_motor:
                    self.run.begin_by_knob(self.specimen.destination())
                elif self.area.area is Area.FIELD:
                    sweep, hdr = self.range.sweep.box.isChecked(), self.range.hdr.isChecked()
                    plan, to = self.range.plan(), self.specimen.destination()
                    self.run.begin(plan, to, sweep=sweep, hdr=hdr)
                else:
                    self.area.start(self.specimen.destination())
            except (Refused, InputError) as refusal:
                self.session.failed.emit(str(refusal))

    @Slot()
    def snap(self) -> None:
        if self.area.is_by_hand and self.run.finish_button.isVisible():
            self.run.finish_button.click()
            return
        if self.area.is_by_hand:  # the one key that adds a tile
            self.start()
            return
        try:
            self.run.snap(self.specimen.destination())
        except InputError as refusal:
            self.session.failed.emit(str(refusal))

    def shut_down(self) -> None:
        self.devices.shut_down()
        self.specimen.remember()

    def showEvent(self, event: QShowEvent) -> None:
        self.devices.watch(True)
        self.specimen.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self.devices.watch(False)

    @Slot()
    def _on_connect(self) -> None:
        self._renew()
        self.range.setVisible(self.devices.has_motor)
        self.knob.setVisible(not self.devices.has_motor)
        if (state := self.devices.state) and (default := default_range(state.description)):
            self.range.set_range(*default)
        if self._start_wanted:
            self.devices.do(ignore, lambda _: self.start())  # once the objective is mounted

    @Slot()
    def _renew(self) -> None:
        self.range.set_range(None, None)
        objective = self.specimen.picker.objective() or Objective()
        last_um = cast(float, self.session.settings.value(self._step_key(), 0.0, float))
        self.range.step.setValue(last_um or proposed_step_um(objective))

    @Slot()
    def _suit_area(self) -> None:
        self.run.start_button.setText(f"Add ({SNAP_KEY})" if self.area.is_by_hand else "Start")
        self.run.snap_button.setVisible(not self.area.is_by_hand)
        is_one_field = self.area.area is Area.FIELD  # tiles are captured in steps
        self.range.sweep.setVisible(is_one_field)
        self.range.hdr.setVisible(is_one_field)
        if not is_one_field:
            self.range.hdr.setChecked(False)
            self.range.sweep.box.setChecked(False)

    def _step_key(self) -> str:
        objective = self.specimen.picker.objective()
        return f"capture/step of {objective.name if objective else 'no objective'}"

    @Slot(str)
    def _report(self, sentence: str) -> None:
        if not self.devices.setting_up:  # the dialog shows its own
            self.session.failed.emit(sentence)

    @Slot(object)
    def _show(self, view: View) -> None:
        if state := self.devices.state:
            self.view.set_picture(view.picture, state.objective.pixel_um)
            self.tools.follow(view.image, state.objective.pixel_um)

    @Slot()
    def _refresh(self) -> None:
        state, task = self.devices.state, self.devices.task
        self.station.setEnabled(not task)
        self._fusion.setEnabled(task is not Task.CAPTURING)
        for panel in (self.specimen, self.camera):
            panel.setEnabled(state is not None and not task)
        for moving in (self.range, self.area):
            moving.setEnabled(state is not None and state.confirmed and not task)
        if state is None:
            self.view.set_picture(None)  # a frozen picture would pass for a live one
            self.view.set_caption(caption(task, "Not connected"), theme.DIM)
            self.session.station_changed.emit("Not connected")
        else:
            capturing = task is Task.CAPTURING
            self.view.set_caption("All in focus so far" if capturing else caption(task, "Live"))
            self.session.station_changed.emit(
                f"{state.names}, {state.objective.name or 'no objective'}"
            )
