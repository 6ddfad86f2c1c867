"""A station whose camera shows bare metal, as wave optics renders it."""

from unittest.mock import patch

from hardware.station import connect
from tests.benchmarks import make_mirror
from tests.support.stations import small_simulator

# With the diaphragm open, the renderer's usual lamp has so few points that their pictures coincide
# again 18 um from focus. That false focus lies outside its own stacks, but inside a search.
_OPEN_LAMP_POINTS = 400


def mirror_station(finish, size=96, seed=0, aperture=0.7):
    """The station, and the Z at which each pixel is in true focus."""
    station = connect(small_simulator(width=size, height=size))
    depths_um = iter(lambda: -station.axis.position_um, None)  # read as each frame is rendered
    lamp_points = _OPEN_LAMP_POINTS if aperture == 1 else make_mirror.LAMP_POINTS
    with patch.object(make_mirror, "LAMP_POINTS", lamp_points):
        stack = make_mirror.render(finish, aperture, size, seed, depths_um)
    station.camera.snap = lambda stop: next(stack.frames)
    return station, stack.height
