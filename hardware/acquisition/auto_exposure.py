from dataclasses import replace

import numpy as np

from hardware.errors import Refused
from hardware.station import Station

BRIGHTEST_SHARE = 0.8  # of white; glints grow as they come into focus, so leave them room
LONGEST_US = 500_000.0


def auto_expose(station: Station) -> None:
    """Set the exposure so that all but the brightest glints stay below white."""
    camera = station.camera
    if camera.settings.exposure_us is None:
        raise Refused("This camera has no exposure setting.")
    for _ in range(12):
        before_us = camera.settings.exposure_us or 0.0
        bright = float(np.percentile(station.snap()[::3, ::3], 99.9)) / camera.settings.white
        if abs(bright - BRIGHTEST_SHARE) < 0.04:
            return
        factor = 0.3 if bright >= 0.99 else BRIGHTEST_SHARE / max(bright, 0.05)
        camera.apply(replace(camera.settings, exposure_us=min(before_us * factor, LONGEST_US)))
        if camera.settings.exposure_us == before_us:
            break
    advice = "dark: turn the lamp or the gain up" if factor > 1 else "bright: turn the lamp down"
    raise Refused(f"No exposure suits, as the picture stays too {advice}.")
