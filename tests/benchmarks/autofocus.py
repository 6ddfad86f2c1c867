"""How near Autofocus and the sharpness meter come to true focus, on bare metal and on paint.

python -m tests.benchmarks.autofocus [--seed N]

True focus is the median height of the face. The rendered faces are tilted and wavy, by 3 um to
either side.
"""

import argparse
import time

import numpy as np

from app.jobs.focusing import SweepSurvey
from app.jobs.sharpness import Sharpness
from hardware.acquisition.autofocus import autofocus, depth_of_field_um
from hardware.simulator.specimens import SIZE_PX, SURFACE_UM
from hardware.station import connect
from tests.support.playback import mirror_station
from tests.support.stations import small_simulator

STARTS_UM = (-30, -11.3, -2, 0, 1.6, 7.7, 19, 40)  # from true focus
JOGS_UM = (0.2, 0.5, 1, 2)
RENDERED_PX = 240


def scenes(seed):
    for finish in ("ground", "polished"):
        for aperture in (0.7, 1):
            station, height_um = mirror_station(finish, RENDERED_PX, seed, aperture)
            yield f"`{finish}`, aperture {aperture}", station, np.median(height_um)
    for name in ("coupon", "pits"):
        station = connect(small_simulator(name, width=SIZE_PX, height=SIZE_PX))
        height_um = station.camera.specimen.height_um
        yield f"Simulated `{name}`", station, np.median(height_um[height_um > SURFACE_UM - 1.5])


def autofocus_error_um(station, focus_um, start_um):
    station.axis.go_to(focus_um + start_um)
    autofocus(station, SweepSurvey, lambda *_: None)
    return station.axis.position_um - focus_um


def meter_readings(station, positions_um):
    """As a user jogs: the live view takes several pictures at each position."""
    meter, readings = Sharpness(), []
    for z_um in positions_um:
        station.axis.go_to(z_um)
        for _ in range(3):
            reading = meter.read(station.snap(), z_um, depth_of_field_um(station), None)
        readings.append(reading)
    return np.array(readings)


def meter_error_um(station, focus_um, jog_um):
    """Where the meter peaks, on a way that passes through true focus."""
    offsets_um = jog_um * np.arange(-round(6 / abs(jog_um)), round(6 / abs(jog_um)) + 1)
    return offsets_um[meter_readings(station, focus_um + offsets_um).argmax()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    seed = parser.parse_args().seed
    meter_titles = " | ".join(f"Meter's peak, jogs of {jog} µm down, up" for jog in JOGS_UM)
    print(f"| Scene | Autofocus: worst error, µm | Seconds | {meter_titles} |")
    print("|---" * (3 + len(JOGS_UM)) + "|")
    for name, station, focus_um in scenes(seed):
        started = time.perf_counter()
        errors_um = [autofocus_error_um(station, focus_um, start) for start in STARTS_UM]
        seconds = (time.perf_counter() - started) / len(STARTS_UM)
        peaks = " | ".join(
            ", ".join(f"{meter_error_um(station, focus_um, way):+z.1f}" for way in (-jog, jog))
            for jog in JOGS_UM
        )
        print(f"| {name} | {np.abs(errors_um).max():.2f} | {seconds:.1f} | {peaks} |", flush=True)


if __name__ == "__main__":
    main()
