from dataclasses import replace

import numpy as np

from hardware.camera import UNBALANCED, brightest_channel
from hardware.errors import Refused
from hardware.station import Station

REACH_PX = 15  # around the click; a thousand pixels average out noise and grinding marks
MOST_CLIPPED_SHARE = 0.02  # a few glints hardly shift the mean
DARKEST_SHARE = 0.04  # of white; below it, the black level would count as colour
LARGEST_GAIN = 8.0  # no lamp is further from white, so the area itself must be coloured


def balance_white(station: Station, row: int, column: int) -> None:
    """Set the gains that make the area around this pixel grey. A refusal keeps the old ones."""
    camera, gains = station.camera, station.camera.settings.white_balance
    camera.apply(replace(camera.settings, white_balance=UNBALANCED))
    try:
        rows, columns = (slice(max(at - REACH_PX, 0), at + REACH_PX + 1) for at in (row, column))
        gains = _gains(station.snap()[rows, columns], camera.settings.white)
    finally:
        camera.apply(replace(camera.settings, white_balance=gains))


def _gains(area: np.ndarray, white: int) -> tuple[float, float, float]:
    if area.ndim == 2 or not area.size:
        raise Refused("White balance needs a click inside a colour picture.")
    if np.mean(brightest_channel(area) >= white) > MOST_CLIPPED_SHARE:
        raise Refused("That area is clipped, which hides its colour; shorten the exposure.")
    means = area.mean(axis=(0, 1))
    if means.min() < max(DARKEST_SHARE * white, means.max() / LARGEST_GAIN):
        raise Refused("That area is too dark or too coloured; click a bright grey or white one.")
    red, green, blue = np.round(means.max() / means, 4).tolist()
    return red, green, blue
