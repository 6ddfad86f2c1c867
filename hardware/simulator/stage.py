import math
import time

from hardware.acquisition.plan import on_grid
from hardware.stage import Stage, Status


class SimulatedStage(Stage):
    """A stepper that travels at the speed it is given."""

    name = "Simulated stage"
    simulated = True

    def __init__(self, resolution_um: float, start_um: float = 0.0) -> None:
        self.resolution_um = resolution_um
        self._from_um = self._to_um = on_grid(start_um, resolution_um)
        self._started, self._speed_um_s = 0.0, 0.0
        self._searched = False

    def position_um(self) -> float:
        travelled_um = (time.perf_counter() - self._started) * self._speed_um_s
        way_um = self._to_um - self._from_um
        if travelled_um >= abs(way_um):
            return self._to_um
        return on_grid(self._from_um + math.copysign(travelled_um, way_um), self.resolution_um)

    def status(self) -> Status:
        return Status(moving=self.position_um() != self._to_um)

    def start_move(self, target_um: float, speed_um_s: float) -> None:
        self._from_um, self._to_um = self.position_um(), on_grid(target_um, self.resolution_um)
        self._started, self._speed_um_s = time.perf_counter(), speed_um_s

    def start_homing(self) -> None:
        self.start_move(0.0, 1000.0)
        self._searched = True

    def is_homed(self) -> bool:
        return self._searched and self.position_um() == 0

    def halt(self) -> None:
        self._from_um = self._to_um = self.position_um()

    def clear_alarm(self) -> None:
        """It never has one."""

    def close(self) -> None:
        """It holds nothing."""
