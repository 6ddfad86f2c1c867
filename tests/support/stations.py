"""Small stations for tests."""

from dataclasses import replace
from threading import Event

import numpy as np

from hardware.axis import Axis
from hardware.simulator.camera import SimulatedCamera
from hardware.simulator.devices import CAMERA_ROTATION_DEG
from hardware.simulator.specimens import OBJECTIVE, make_specimen
from hardware.station import Station, connect, open_stage
from hardware.station_file import CameraSetup, Description, default_description, simulated_xy


def small_camera(specimen="pit", width=240, height=192):
    return CameraSetup("simulator", specimen=specimen, width=width, height=height, exposure_us=10e3)


def small_simulator(specimen="pit", **size):
    """The default station, with a small oblong sensor and a quick stage."""
    stage = replace(default_description().stage, speed_um_s=1e6, settle_s=0.0)
    return Description(small_camera(specimen, **size), stage)


def small_xy_simulator(**size):
    """Likewise, with an XY stage over the large coupon."""
    xy = tuple(replace(axis, speed_um_s=1e6, settle_s=0.0) for axis in simulated_xy())
    description = small_simulator("coupon", **size)
    camera = replace(description.camera, exposure_us=2500, gain=4, rotation_deg=CAMERA_ROTATION_DEG)
    return replace(description, camera=camera, xy=xy)


def quick_station(specimen="pit"):
    """A simulated station with a short exposure, for searches that take many frames."""
    station = connect(small_simulator(specimen, width=480, height=384))
    station.camera.apply(replace(station.camera.settings, exposure_us=4000, gain=2.5))
    return station


def confirmed_axis(controller, **changes):
    """The real driver on `controller`, confirmed and focused where it stands."""
    setup, stop = controller.setup(**changes), Event()
    axis = Axis(open_stage(setup), setup, stop)
    axis.confirm()
    axis.mark_focused()
    return axis, stop


def confirmed_station(controller, camera=None, **changes):
    """Without `camera`, a simulated one that sees where the emulated carriage really is."""
    if camera:
        station = connect(Description(camera, controller.setup(**changes)))
        station.axis.confirm()
        station.axis.mark_focused()
        return station
    axis, stop = confirmed_axis(controller, **changes)
    seen_um = lambda: controller.motor.carriage * axis.setup.um_per_unit  # noqa: E731
    return Station(SimulatedCamera(make_specimen("pit", (48, 64)), seen_um), axis, stop)


def save_station(description, folder):
    path = folder / "station.toml"
    path.write_text(description.to_toml(), encoding="utf-8")
    return path


def press(parent, text):
    """Click the one button with this text, which a user must be able to click too."""
    from PySide6.QtWidgets import QPushButton

    (found,) = [b for b in parent.findChildren(QPushButton) if b.text() == text and b.isVisible()]
    assert found.isEnabled()
    found.click()


def sweeping_station(controller, specimen="pit", shape=(48, 64), **changes):
    """A motor with ramps, on a line whose delay varies, under a camera that sees it move."""
    random = np.random.default_rng(0)
    controller.motor.instant, controller.motor.ramp_s = False, 0.05
    controller.latency_s = lambda: 0.002 + random.exponential(0.0005)
    station = confirmed_station(controller, **changes)
    station.camera = SimulatedCamera(make_specimen(specimen, shape), station.camera._focus_um)
    unit_um = station.axis.setup.um_per_unit
    station.camera.focus_at = lambda moment: controller.motor.position_at(moment) * unit_um
    station.objective = OBJECTIVE
    return station
