"""A run of tiles under way, what follows it, and the offer to resume one."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, QRectF, Signal, Slot

from app.gui.pages.capture.mosaic_map import MosaicMap
from app.gui.pages.capture.parts import Notice, ask
from app.gui.pages.capture.run import Run
from app.gui.state.devices import Devices
from app.gui.state.mosaics import show_mosaic
from app.gui.state.session import Session
from app.gui.state.tasks import Task
from app.jobs.live_view import View
from app.jobs.setting_up import with_simulated_xy
from app.jobs.tiles.joining import is_one_area, separate_tiles
from app.jobs.tiles.planning import check_resumable, field_of, forecast, xy_of
from app.jobs.tiles.running import Ran, RunRequest, capture_tiles
from app.jobs.tiles.thumbnails import thumbnail
from app.settings import unfinished
from fusion_core.files.tile_runs import TileRun, read_run
from hardware.acquisition.tiling import Field
from hardware.capture import Ending
from hardware.errors import DeviceError
from hardware.known_surface import Place
from hardware.station import Station
from hardware.xy_stage import turned


def area_at(place: Place, field: Field) -> QRectF:
    """What the camera sees from there, in µm along the picture's axes."""
    right_um, down_um = turned(place, field.rotation_deg)
    return QRectF(right_um, down_um, field.width_um, field.height_um)


def areas_of(run: TileRun, field: Field) -> dict[str, QRectF]:
    return {tile.name: area_at((tile.x_um, tile.y_um), field) for tile in run.tiles}


class TileRuns(QObject):
    began = Signal()
    completed = Signal()  # and its results are saved
    _planned = Signal(object)  # this and the next three bring news from other threads
    _moved = Signal(QRectF)
    _fused = Signal(object, QRectF)
    _ended = Signal(object, Path)

    def __init__(
        self, session: Session, devices: Devices, run: Run, keeps_frames: Callable[[], bool]
    ) -> None:
        super().__init__(session)
        self._session, self._devices, self._run = session, devices, run
        self._keeps_frames = keeps_frames
        self.map, self.offer = MosaicMap(), Notice()  # the page shows both
        self._planned.connect(self.map.begin)
        self._moved.connect(self.map.show_here)
        self._fused.connect(self.map.add_tile)
        self._ended.connect(self._follow_up)
        session.fusing.busy_changed.connect(self._offer_unfinished)  # stitching may be cancelled
        devices.failed.connect(self._offer_unfinished)  # and a resumed run refused
        self._offer_unfinished()

    def begin(self, run: TileRun, folder: Callable[[], Path]) -> None:
        """`folder` is named only in the worker, since a snap before it may take a name."""
        self.offer.withdraw()
        self._run.count("Tile", len(run.to_take))
        self.map.set_caption("The tiles so far")
        job = partial(self._job, run, folder, self._keeps_frames())
        self._devices.do(job, task=Task.CAPTURING)
        self.began.emit()

    def _job(
        self, run: TileRun, named: Callable[[], Path], keep_frames: bool, station: Station
    ) -> None:
        field, white, folder = field_of(station), station.camera.settings.white, named()
        areas, left = areas_of(run, field), len(run.to_take)

        def progress(done: float, step: str) -> None:
            of_this_time = 1 - (1 - done) * len(run.tiles) / left
            self._devices.progressed.emit(of_this_time, station.axis.position_um)
            self._moved.emit(area_at(xy_of(station).place, field))

        def previewed(image: np.ndarray) -> None:
            self._devices.post(View.plain(image, white))

        def fused(tile: Path) -> None:
            self._fused.emit(thumbnail(tile, white), areas[tile.name])

        self._planned.emit(list(areas.values()))
        request = RunRequest(run, folder, keep_frames)
        ran = capture_tiles(station, request, progress, previewed, fused)
        self._ended.emit(ran, folder)
        if isinstance(ran.error, DeviceError):
            raise ran.error  # which disconnects

    @Slot(object, Path)
    def _follow_up(self, ran: Ran, folder: Path) -> None:
        session = self._session
        if ran.ended is not Ending.COMPLETED:
            if ran.cause:
                session.failed.emit(ran.cause)
            self._offer(folder, f"The run ended early; {ran.summary}")
        elif is_one_area(ran.run):
            show_mosaic(session, folder, ran.joiner.save, ran.warnings, self.completed.emit)
        else:
            if ran.warnings:
                session.failed.emit(" ".join(ran.warnings))
            session.fusing.submit(
                lambda _: separate_tiles(ran.run, folder), self._show_fields, supersede=False
            )

    def _show_fields(self, fields: list[Path]) -> None:
        self._session.told.emit(f"Saved {len(fields)} field(s) in {fields[0].parent}.")
        self.completed.emit()

    @Slot()
    def _offer_unfinished(self) -> None:
        if self._devices.task is Task.CAPTURING or self._session.fusing.busy:
            return
        self.offer.withdraw()
        for folder in unfinished.unfinished_runs()[:1]:
            self._offer(folder, f"The run {folder.name} in {folder.parent.name} is unfinished.")

    def _offer(self, folder: Path, text: str) -> None:
        def dismiss() -> None:
            unfinished.dismiss(folder)
            self.offer.withdraw()
            self._offer_unfinished()

        self.offer.withdraw()  # the same words may have been about another folder
        self.offer.tell(text, {"Resume": partial(self._resume, folder), "Dismiss": dismiss})

    def _resume(self, folder: Path) -> None:
        state, keep_frames = self._devices.state, self._keeps_frames()

        def check(station: Station) -> tuple[TileRun, str]:
            run = read_run(folder)
            check_resumable(station, run)
            return run, f"Left to capture: {forecast(station, run, keep_frames)}."

        def confirm(checked: tuple[TileRun, str]) -> None:
            run, left = checked
            question = f"{left} The specimen must lie as it did."
            ask(self._run, question, "Go on", partial(self.begin, run, lambda: folder))

        if not state or self._devices.task:
            self._session.told.emit("A run can be resumed once the station is connected and idle.")
        elif state.is_simulated and not state.place:
            with_xy = partial(with_simulated_xy, state.description)
            self._devices.open(with_xy, partial(self._resume, folder))
        else:
            self._devices.move(check, confirm)
