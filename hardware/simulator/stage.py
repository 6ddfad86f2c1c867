import time

from hardware.acquisition.plan import on_grid
from hardware.simulator.motion import Move
from hardware.stage import Stage, Status

RAMP_S = 0.002  # it has next to no mass


class SimulatedStage(Stage):
    """A stepper that travels at the speed it is given."""

    name = "Simulated stage"
    simulated = True

    def __init__(self, resolution_um: float, start_um: float = 0.0) -> None:
        self.resolution_um = resolution_um
        start_um = on_grid(start_um, resolution_um)
        self._move = Move(0.0, start_um, start_um)
        self._searched = False

    def position_at(self, moment_s: float) -> float:
        """At any moment since its last move began."""
        return on_grid(self._move.position_at(moment_s), self.resolution_um)

    def position_um(self) -> float:
        return self.position_at(time.perf_counter())

    def status(self) -> Status:
        return Status(moving=self.position_um() != self._move.end)

    def start_move(self, target_um: float, speed_um_s: float) -> None:
        here_um, there_um = self.position_um(), on_grid(target_um, self.resolution_um)
        self._move = Move(time.perf_counter(), here_um, there_um, speed_um_s, RAMP_S)

    def start_homing(self) -> None:
        self.start_move(0.0, 1000.0)
        self._searched = True

    def is_homed(self) -> bool:
        return self._searched and self.position_um() == 0

    def halt(self) -> None:
        here_um = self.position_um()
        self._move = Move(0.0, here_um, here_um)

    def clear_alarm(self) -> None:
        """It never has one."""

    def close(self) -> None:
        """It holds nothing."""
