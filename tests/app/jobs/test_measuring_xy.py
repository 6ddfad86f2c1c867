from dataclasses import replace

import numpy as np
import pytest

from app.jobs.measuring_xy import measure_xy
from hardware.errors import Refused
from hardware.simulator.large_coupon import PIXEL_UM, LargeCoupon
from hardware.station import connect
from hardware.xy_stage import turned
from tests.support.stations import small_xy_simulator

DESCRIPTION = small_xy_simulator(width=320, height=256)


def measured(view):
    """`view` gives the place that the camera sees for each reading of the stage."""
    with connect(DESCRIPTION) as station:
        field_at = LargeCoupon((256, 320)).field_at
        station.camera.travel(lambda: view(*station.xy.place), field_at)
        try:
            return measure_xy(station)
        finally:
            assert station.xy.place == (0, 0)


@pytest.mark.parametrize(("x", "y", "angle_deg"), [(-1.25, 0.8, -2.0), (2.0, -2.0, 80.0)])
def test_direction_scale_and_rotation_are_measured(x, y, angle_deg):
    found = measured(lambda x_um, y_um: turned((x * x_um, y * y_um), angle_deg))
    station = found.applied_to(DESCRIPTION, PIXEL_UM)
    assert [axis.um_per_unit for axis in station.xy] == pytest.approx([x, y], rel=0.01)
    assert station.camera.rotation_deg == pytest.approx(angle_deg, abs=0.3)
    unscaled = found.applied_to(DESCRIPTION, None).xy
    assert unscaled[0] == replace(DESCRIPTION.xy[0], um_per_unit=np.sign(x))


@pytest.mark.parametrize(
    ("view", "message"),
    [
        (lambda x, y: (0, 0), "did not follow the X stage"),
        (lambda x, y: (x, 100 * y), "did not follow the Y stage"),
        (lambda x, y: (x * x / 20, y), "did not follow the X stage"),
        (lambda x, y: (x + y, y), "45° apart"),
    ],
)
def test_a_picture_that_does_not_follow_is_refused(view, message):
    with pytest.raises(Refused, match=message):
        measured(view)
