"""The sharp picture by the knob and by a motor, in dB of PSNR against the true one.

python -m tests.benchmarks.knob
"""

import tempfile
import time
from pathlib import Path
from threading import Event

import cv2
import numpy as np

from app.jobs.knob import capture_by_knob
from fusion_core import fuse
from fusion_core.height.focus_order import FocusOrder
from fusion_core.model.result import Recipe
from hardware.station import connect
from tests.support.knob import knob_station, turn, uneven_turn

ONE_WAY, BACK_AND_FORTH = uneven_turn(0, -99), uneven_turn(-40, -2, -60, -30, -99, -10)
TREMOR_PX, CREEP_PX = 0.5, 0.1  # standard deviations, from one picture to the next
RIM_PX = 12


def shifted(image, shift):
    matrix = np.column_stack([np.eye(2), shift])
    flags, border = cv2.INTER_LANCZOS4, cv2.BORDER_REFLECT
    return cv2.warpAffine(image, matrix, image.shape[::-1], flags=flags, borderMode=border)


def shake(camera):
    render, random, crept = camera._render, np.random.default_rng(0), np.zeros(2)

    def shaken(*arguments):
        crept[:] += random.normal(0, CREEP_PX, 2)
        return shifted(render(*arguments), crept + random.normal(0, TREMOR_PX, 2))

    camera._render = shaken


def psnr(image, truth):
    """After the shift that fits best."""
    matrix = np.eye(2, 3, dtype=np.float32)
    _, matrix = cv2.findTransformECC(truth, image, matrix, cv2.MOTION_TRANSLATION)
    inner = (slice(RIM_PX, -RIM_PX),) * 2
    return cv2.PSNR(shifted(image, -matrix[:, 2])[inner], truth[inner])


def score(specimen, path_um=None, is_shaken=False):
    """With no path, of 100 frames 1 µm apart."""
    finish = Event()
    with (
        connect(knob_station(specimen, width=480, height=384)) as station,
        tempfile.TemporaryDirectory() as folder,
    ):
        camera = station.camera
        if is_shaken:
            shake(camera)
        if path_um is None:
            result = fuse([camera._render(camera._snap_random, -z_um) for z_um in range(100)])
        else:
            turn(station, path_um, finish.set)
            taken = capture_by_knob(station, Path(folder), "", finish, lambda _: 0, lambda _: 0)
            result = taken.fusion().result(Recipe())
        return f"{psnr(result.image, camera.lens.sharp):.1f}"


def main():
    print("| Specimen | Motor | Knob, one way | Back and forth | And shaken |")
    for name in ("coupon", "pit", "fracture"):
        ways = (None,), (ONE_WAY,), (BACK_AND_FORTH,), (BACK_AND_FORTH, True)
        print(f"| `{name}` |", *(f"{score(name, *way)} |" for way in ways), flush=True)
    with connect(knob_station("coupon", width=1472, height=1472)) as station:
        order, spent_s = FocusOrder(), 0.0
        for z_um in ONE_WAY:
            picture = station.camera._render(station.camera._snap_random, z_um)
            began_s = time.process_time()
            order.offer(picture)
            spent_s += time.process_time() - began_s
    print(f"{1000 * spent_s / len(ONE_WAY):.0f} ms a picture; {len(order.places)} frames kept")


if __name__ == "__main__":
    main()
