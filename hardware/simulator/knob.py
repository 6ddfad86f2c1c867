from dataclasses import dataclass

from hardware.simulator import specimens


@dataclass(eq=False)
class SimulatedKnob:
    """The focus knob of a stand with no motor. Any thread may turn it; only the camera sees it."""

    z_um: float = specimens.SURFACE_UM
