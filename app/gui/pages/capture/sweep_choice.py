"""The choice between steps and a sweep, and the check that a real station must pass first."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Slot
from PySide6.QtWidgets import QCheckBox, QWidget

from app.gui.pages.capture.parts import ask
from app.gui.state.devices import Devices, State
from app.gui.state.session import Session
from app.gui.state.tasks import Task
from app.gui.widgets.layout import button, row
from app.jobs.sweeping import check_sweep
from app.settings.sweep_checks import SweepCheck, conditions_of, passed_check
from fusion_core.errors import InputError
from hardware.acquisition.plan import ZPlan
from hardware.capture import fit_plan
from hardware.errors import Refused
from hardware.station import Station
from hardware.sweep.plan import Sweep, fit_sweep

_OFFERED = "Take one field's frames while the stage runs, which is several times faster"
_NOT_OFFERED = "First press Check sweep, with this objective and frame size"


def _is_offered(state: State) -> bool:
    stage = state.description.stage
    if stage.kind.simulated and state.description.camera.kind.simulated:
        return True
    try:
        conditions = conditions_of(state.station, stage, state.settings, state.objective)
        return passed_check(conditions) is not None
    except InputError:  # a damaged record, which the next check names
        return False


class SweepChoice(QWidget):
    def __init__(self, session: Session, devices: Devices, plan: Callable[[], ZPlan]) -> None:
        super().__init__()
        self._session, self._devices, self._plan = session, devices, plan
        self.box = QCheckBox("Sweep")
        tip = "Capture this field in a sweep and in steps, and compare the heights"
        self.setLayout(row(self.box, button("Check sweep…", self._propose_check, tip)))
        devices.changed.connect(self._refresh)

    def _propose_check(self) -> None:
        try:
            wanted = self._plan()
        except Refused as refusal:
            self._session.failed.emit(str(refusal))
            return

        def fitted(sweep: Sweep) -> None:
            question = (
                f"This field is captured twice: in {sweep}, and in steps. It should have a pit "
                "or a slope that fills much of the range. No frames are kept."
            )
            ask(self, question, "Check", partial(self._check, sweep))

        self._devices.move(lambda station: fit_sweep(station, fit_plan(station, wanted)[0]), fitted)

    def _check(self, sweep: Sweep) -> None:
        def job(station: Station) -> SweepCheck:
            def progress(share: float, _: str) -> None:
                self._devices.progressed.emit(share, station.axis.position_um)

            return check_sweep(station, sweep, progress)

        def done(check: SweepCheck) -> None:
            (self._session.told if check.passed else self._session.failed).emit(str(check))

        self._devices.move(job, done, Task.CHECKING_SWEEP)

    @Slot()
    def _refresh(self) -> None:
        if state := self._devices.state:
            offered = _is_offered(state)
            self.box.setEnabled(offered)
            self.box.setChecked(offered and self.box.isChecked())
            self.box.setToolTip(_OFFERED if offered else _NOT_OFFERED)
