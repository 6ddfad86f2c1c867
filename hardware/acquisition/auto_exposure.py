from dataclasses import replace

import numpy as np

from hardware.camera import brightest_channel
from hardware.errors import Refused
from hardware.station import Station

BRIGHTEST_SHARE = 0.8  # of white; glints grow as they come into focus, so leave them room
TOLERANCE = 0.04  # of white; less would chase the noise
LONGEST_US = 500_000.0  # beyond this, the live view is too slow to focus by
MOST_ROUNDS = 12  # enough to come down from any camera's longest exposure
CLIPPED_FACTOR = 0.3  # a clipped picture does not tell how much too bright it is
DARKEST_SHARE = 0.05  # nor does a darker one than this, which is mostly the black level


def auto_expose(station: Station) -> None:
    """Set the exposure so that all but the brightest glints stay below white."""
    camera = station.camera
    if (span := camera.limits.exposure_us) is None:
        raise Refused("This camera has no exposure setting.")
    for _ in range(MOST_ROUNDS):
        before_us = camera.settings.exposure_us or 0.0
        sample = brightest_channel(station.snap())[::3, ::3]
        bright = float(np.percentile(sample, 99.9)) / camera.settings.white
        if abs(bright - BRIGHTEST_SHARE) < TOLERANCE:
            return
        factor = CLIPPED_FACTOR if bright >= 0.99 else BRIGHTEST_SHARE / max(bright, DARKEST_SHARE)
        camera.apply(replace(camera.settings, exposure_us=min(before_us * factor, LONGEST_US)))
        if camera.settings.exposure_us == before_us:
            if span.low < before_us < min(span.high, LONGEST_US):
                return  # as near as the steps of a USB camera allow
            break
    advice = "dark: turn the lamp or the gain up" if factor > 1 else "bright: turn the lamp down"
    raise Refused(f"No exposure suits, as the picture stays too {advice}.")
