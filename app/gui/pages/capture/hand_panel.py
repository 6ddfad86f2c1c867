"""A mosaic with a hand-moved stage."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, QTimer, Signal, Slot
from PySide6.QtWidgets import QWidget

from app.failures import explain
from app.gui.pages.capture.mosaic_map import MosaicMap
from app.gui.pages.capture.run import SNAP_KEY, Run
from app.gui.shell import theme
from app.gui.state.devices import Devices
from app.gui.state.mosaics import show_mosaic
from app.gui.state.session import Session
from app.gui.widgets.layout import button, column, label, row
from app.jobs.capturing import Captured, snap
from app.jobs.filing import MOSAIC, PICTURE, Destination
from app.jobs.fusing import Existing, fuse_and_save
from app.jobs.knob import KnobCapture
from app.jobs.live_view import View
from app.jobs.tiles.by_hand import Found, HandMosaic, Overlap
from app.jobs.tiles.thumbnails import thumbnail
from fusion_core.fusion import Fusion
from fusion_core.model.progress import Progress
from fusion_core.model.result import Recipe
from hardware.acquisition.plan import ZPlan
from hardware.station import Station

STALE_AFTER_MS = 2000  # an older answer may be of another place
_GOOD = "#7ee081"
_ADVICE = {
    Overlap.TOO_LITTLE: ("move back a little", theme.WARNING),
    Overlap.RIGHT: (f"right. Press {SNAP_KEY}", _GOOD),
    Overlap.TOO_MUCH: ("move on", theme.TEXT),
}


class _Shot(NamedTuple):
    folder: Path
    fusion: Callable[[], Fusion]
    recipe: Recipe
    plan: ZPlan | None  # None where the frames have no Z to be found by


class HandPanel(QWidget):
    changed = Signal()  # `mosaic`

    def __init__(self, session: Session, devices: Devices, run: Run) -> None:
        super().__init__()
        self._session, self._devices, self._run = session, devices, run
        self._worker = session.worker(shown=False)  # adds tiles, and finds the view in between
        self._adding = 0
        self._stale = QTimer(self, singleShot=True, interval=STALE_AFTER_MS)
        self._stale.timeout.connect(partial(self._show_no_place, "Looking"))
        self.mosaic: HandMosaic | None = None
        self.map = MosaicMap()  # the page shows it below the live view
        self.count = label(role="hint", wrap=True)
        self._finish = button("Finish", self.finish, "Stitch the tiles, and open the mosaic")
        self._give_up = button("Give up", self.give_up, "Make no mosaic; the tiles stay on disk")
        self.setLayout(column(self.count, row(self._finish, self._give_up)))
        devices.viewed.connect(self._find)
        devices.changed.connect(self._refresh)
        session.fusing.busy_changed.connect(self._refresh)
        self._end()

    def add(self, to: Destination, plan: ZPlan | None, by_knob: bool = False) -> None:
        """A stack by `plan` or by the knob, or else a snap."""
        if self._devices.task or not self._devices.state or self._session.fusing.busy:
            self._session.told.emit("Wait a moment; no tile was taken.")
            return
        if not self.mosaic:
            self.mosaic = HandMosaic(to.new_folder(self._session.save_root, MOSAIC), to.sample)
        mosaic, white = self.mosaic, self._devices.state.settings.white
        into, recipe = mosaic.destination, self._session.next_recipe

        def take_snap(station: Station) -> _Shot:
            folder = into.new_folder(mosaic.folder, PICTURE)
            fusion = snap(station, folder, into.sample)
            return _Shot(folder, lambda: fusion, Recipe(), None)

        def take_stack(taken: Captured) -> None:
            self._place(
                mosaic, white, _Shot(taken.folder, taken.fusion, recipe, taken.request.plan)
            )

        def take_turned(taken: KnobCapture) -> None:
            self._place(mosaic, white, _Shot(taken.folder, taken.fusion, recipe, None))

        if plan:
            self._run.begin(plan, into, take_stack, refocus=True)
        elif by_knob:
            self._run.begin_by_knob(into, take_turned)
        else:
            self._devices.do(take_snap, partial(self._place, mosaic, white))
        self.changed.emit()

    def finish(self) -> None:
        if mosaic := self.mosaic:
            show_mosaic(self._session, mosaic.folder, mosaic.stitch, then=self._end)

    @Slot()
    def give_up(self) -> None:
        if self.mosaic and self.mosaic.tiles:
            self._session.told.emit(f"The tiles stay in {self.mosaic.folder}, for File > Stitch.")
        self._end()

    def _end(self) -> None:
        self.mosaic = None
        self._show_no_place(f"Focus on the first field, and press {SNAP_KEY}")
        self.map.begin()
        self._refresh()
        self.changed.emit()

    def _place(self, mosaic: HandMosaic, white: int, shot: _Shot) -> None:
        def job(progress: Progress) -> tuple[np.ndarray, QRectF]:
            result = fuse_and_save(shot.fusion(), shot.recipe, shot.folder, Existing.KEEP, progress)
            corner = mosaic.add(shot.folder, shot.plan)
            return thumbnail(shot.folder, white), _area(corner, result.shape)

        def done(tile: tuple[np.ndarray, QRectF]) -> None:
            if mosaic is self.mosaic:
                self.map.add_tile(*tile)
            self._count_adding(-1)

        def failed(error: Exception) -> None:
            self._session.failed.emit(explain(error))
            self._count_adding(-1)

        self._count_adding(1)
        self._show_no_place("Adding the tile")
        self._worker.submit(job, done, failed, supersede=False)

    def _count_adding(self, change: int) -> None:
        self._adding += change
        self._refresh()

    @Slot(object)
    def _find(self, view: View) -> None:
        """Pictures that come while one is being matched are passed over."""
        mosaic, state = self.mosaic, self._devices.state
        is_occupied = self._worker.busy or self._devices.task or self._session.fusing.busy
        if mosaic and mosaic.tiles and state and not is_occupied:
            show = partial(self._show, mosaic, view.image.shape)
            z_um = state.position_um
            self._worker.submit(lambda _: mosaic.find(view.image, z_um), show, supersede=False)

    def _show(self, mosaic: HandMosaic, shape: tuple[int, ...], found: Found | None) -> None:
        if mosaic is not self.mosaic or self._adding:
            return
        if found is None:
            self._show_no_place("Lost: move back onto the mosaic, and focus", theme.WARNING)
        else:
            advice, colour = _ADVICE[found.overlap]
            self.map.show_here(_area(found.corner, shape), colour)
            self.map.set_caption(f"Overlap {found.share:.0%}: {advice}", colour)
            self._stale.start()

    def _show_no_place(self, caption: str, colour: str = theme.TEXT) -> None:
        self._stale.stop()
        self.map.show_here(None)
        self.map.set_caption(caption, colour)

    @Slot()
    def _refresh(self) -> None:
        count = len(self.mosaic.tiles) if self.mosaic else 0
        is_idle = not (self._adding or self._devices.busy or self._session.fusing.busy)
        self.count.setText(f"{count} tile(s) so far")
        self._finish.setEnabled(count > 1 and is_idle)
        self._give_up.setEnabled(self.mosaic is not None and is_idle)


def _area(corner: np.ndarray, shape: tuple[int, ...]) -> QRectF:
    return QRectF(corner[1], corner[0], shape[1], shape[0])
