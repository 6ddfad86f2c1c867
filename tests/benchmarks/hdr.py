"""What HDR gains over one exposure, on coupons whose pits have a thirtieth of the face's light.

python -m tests.benchmarks.hdr [--keep DIR]
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np

from app.jobs.capturing import CaptureRequest, capture
from app.jobs.hdr.metering import choose_bracket
from fusion_core.analysis.pits.pitting import measure
from fusion_core.imaging.hdr import MERGED_WHITE
from fusion_core.model.result import Recipe
from hardware.acquisition.plan import ZPlan
from hardware.simulator.camera import NORMAL_EXPOSURE_US
from hardware.simulator.specimens import Workshop
from tests.benchmarks import make_metal
from tests.benchmarks.pit_score import score
from tests.support.sensor import sensor_station

FLOOR_SHARE = 0.8  # of a pit's depth; what lies below is its floor
SINGLE = ((0.5, 8), (1, 8), (1.4, 8), (2, 8), (4, 8), (1, 12))  # times HDR's shortest, and bits


def simulated(folder):
    """The station, its plan, and the true picture, height and depth of the pits."""
    size = 736
    station = sensor_station("dark", size, size)
    height = station.camera.specimen.height_um
    depth = Workshop(height.shape, 0).face_um() - height
    return station, ZPlan(-4, -82, 1), station.camera.lens.sharp, height, depth


def ray_cast(folder):
    size, margin, path = 480, make_metal.MARGIN_PX, folder / "rays.npz"
    if not path.exists():
        depth, albedo, matte, _ = make_metal.coupon(np.random.default_rng(11), size + 2 * margin)
        albedo = np.interp(albedo, (albedo.min(), 1), (0.07, 1))
        depth, inner = depth.astype(np.float32), np.s_[..., margin:-margin, margin:-margin]
        stack, sharp = make_metal.cast_rays(depth, albedo, matte, int(depth.max()) + 8, 400)
        np.savez(path, stack=255 * stack[inner], sharp=255 * sharp[inner], height=-depth[inner])
    with np.load(path) as kept:
        stack, sharp, height = kept["stack"], kept["sharp"], kept["height"]
    station = sensor_station("flat", size, size)
    station.camera.lens = SimpleNamespace(picture=lambda z_um: stack[round(-z_um)])
    return station, ZPlan(0, 1 - len(stack), 1), sharp, height, -height - make_metal.PLANE_UM


def floors_of(depth):
    count, labels = cv2.connectedComponents(np.uint8(depth > 0))
    deepest = np.array([depth[labels == label].max() for label in range(count)])
    return (labels > 0) & (depth > FLOOR_SHARE * deepest[labels])


def fused(station, plan, hdr=None):
    with tempfile.TemporaryDirectory() as folder:
        request = CaptureRequest(plan, Path(folder), use_settings=False, hdr=hdr)
        return capture(station, request, lambda _: None).fusion().result(Recipe())


def row(name, result, light, plan, sharp, height, depth):
    """`light` is the result's picture on the scale of `sharp`."""
    measured, floors = result.confidence > 0, floors_of(depth)
    cells = [name]
    for part in (depth == 0, floors):
        errors = (result.height + plan.top_um - height)[part & measured]
        cells += [
            f"{measured[part].mean():.0%}",
            f"{np.sqrt(np.mean(errors**2)):.2f}" if errors.size else "",
            f"{np.median(np.abs(light / sharp - 1)[part]):.1%}",
        ]
    if measured.mean() > 0.5:  # else there is no face to measure from
        found = score(measure(result), depth)
        right = [pit for pit in found.matches if pit.is_covered]
        bounds = sum(bool(pit.flags) for pit in right)
        wrong = len(found.matches) - len(right) + found.missed + found.false
        cells += [str(count) for count in (len(right) - bounds, bounds + found.warned, wrong)]
    print("|", " | ".join(cells), "|", *(note.code for note in result.warnings), flush=True)


def compare(scene, folder):
    station, plan, sharp, height, depth = scene(folder)
    camera, depth = station.camera, np.where(depth > 0.5, depth, 0)
    truth = plan, sharp, height, depth
    bracket = choose_bracket(station, plan)
    contrast = np.median(sharp[depth == 0]) / np.median(sharp[floors_of(depth)])
    print(f"{scene.__name__}: face to floors {contrast:.0f}:1, {bracket}")
    shortest_us, result = bracket.exposures_us[0], fused(station, plan, bracket)
    row("HDR", result, result.image / MERGED_WHITE * 255 * NORMAL_EXPOSURE_US / shortest_us, *truth)
    for factor, bits in SINGLE:
        camera.apply(replace(camera.settings, exposure_us=factor * shortest_us, bits=bits))
        result, now = fused(station, plan), camera.settings
        share = (result.image / now.white - camera.black) / (1 - camera.black)
        light = share * 255 * NORMAL_EXPOSURE_US / now.exposure_us
        row(f"{now.exposure_us / 1000:.0f} ms, {bits} bits", result, light, *truth)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a folder in which the rendering is kept")
    keep = parser.parse_args().keep
    print("| Face: measured, µm RMS, picture | Floors: likewise | Pits: right, bound, wrong |")
    with tempfile.TemporaryDirectory() as folder:
        for scene in (simulated, ray_cast):
            compare(scene, keep or Path(folder))


if __name__ == "__main__":
    main()
