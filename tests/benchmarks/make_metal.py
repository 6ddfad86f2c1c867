"""Render a Z stack of bare metal under coaxial light, by casting rays through the objective.

make_stack.py paints a texture on a surface. Here the contrast comes from the relief itself: a facet
is bright from the directions in which it mirrors the lamp, steep walls are dark, and a rim hides
what lies under it. Defocus is a disc; diffraction is a Gaussian of one pixel. Shadows, light that
bounces twice and speckle are not modelled. The optics and the files written are make_stack.py's,
so score.py scores the result. `coupon` also writes OUT/pits.json, the true pits.
"""

import argparse
import json
import math
from functools import partial
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import tifffile

from tests.benchmarks.make_stack import NA, PIXEL_UM, Rendered, exposed_8_bits, field, write

MARGIN_PX = 56
PLANE_UM = 8.0  # depth of the undamaged surface below frame 0
LOBE = 0.10  # how far roughness finer than a pixel scatters a mirrored ray, as a sine
WAVES_UM = (20, 10, 7, 5, 3.5, 2.5)
PITS_UM = (
    (44, 20),
    (24, 12),
    (16, 8),
    (12, 9),
    (10, 4),
    (8, 4),
    (6, 3),
    (5, 4),
    (4, 2),
)  # across, deep


def ground(rng, size):
    """Grinding grooves, in um: Sq about 0.06."""
    return 0.055 * field(rng, size, 1.6, 30) + 0.025 * field(rng, size, 1.4)


def corroded(rng, size):
    return 0.07 * field(rng, size, 1.4) + 0.12 * field(rng, size, 4)


def coupon(rng, size):
    """Rough, darkened bowls in a ground plane, on a jittered 3 x 3 grid."""
    y, x = np.mgrid[:size, :size].astype(np.float32)
    bowls, pits = np.zeros((size, size), np.float32), []
    pitch = (size - 2 * MARGIN_PX) / 3
    for place, (across_um, deep_um) in zip(
        [4, *rng.permutation([0, 1, 2, 3, 5, 6, 7, 8])], PITS_UM, strict=True
    ):
        cy, cx = MARGIN_PX + pitch * (np.array(divmod(place, 3)) + 0.5) + rng.uniform(-8, 8, 2)
        radius = np.hypot(y - cy, x - cx) * PIXEL_UM / (across_um / 2)
        bowls = np.maximum(bowls, deep_um * np.clip(1 - radius**2, 0, None))
        pits.append(
            {
                "x_um": (cx - MARGIN_PX) * PIXEL_UM,
                "y_um": (cy - MARGIN_PX) * PIXEL_UM,
                "diameter_um": across_um,
                "depth_um": deep_um,
            }
        )
    inside = np.clip(bowls * 2, 0, 1)
    relief = ground(rng, size) * (1 - inside) + corroded(rng, size) * inside
    return PLANE_UM + bowls + relief, 1 - 0.35 * inside, 0.12 + 0.3 * inside, pits


def gauge(rng, size):
    """Sheer grooves 10 um deep, and 40, 12 and 5 um wide."""
    x = (np.arange(size) - MARGIN_PX) * PIXEL_UM
    groove = (np.abs(x - 35) < 20) | (np.abs(x - 80) < 6) | (np.abs(x - 110) < 2.5)
    return PLANE_UM + 10 * groove[None, :] + corroded(rng, size) / 2, 1.0, 0.15, None


def waves(rng, size):
    """Matte, mottled bands of sine waves along x, one for each of WAVES_UM, up to 20° steep."""
    y, x = np.mgrid[:size, :size] - MARGIN_PX
    band = np.clip(y * len(WAVES_UM) // (size - 2 * MARGIN_PX), 0, len(WAVES_UM) - 1)
    length_um = np.array(WAVES_UM)[band]
    wave = 0.058 * length_um * np.sin(2 * np.pi * x * PIXEL_UM / length_um)
    albedo = np.exp(0.2 * field(rng, size, 1.0)) * 0.8
    return PLANE_UM + wave, albedo, 1.0, None


def ball(rng, size):
    """The cap of a blasted ball of radius 80 um: slopes up to about 50 degrees."""
    y, x = (np.mgrid[:size, :size] - size / 2) * PIXEL_UM
    sag = 80 - np.sqrt(np.clip(80**2 - x**2 - y**2, 52**2, None))
    return 5 + sag + corroded(rng, size), 1.0, 0.2, None


def measured(path, pixel_um, rng, size):
    """A real height map (float TIFF, um, up positive), resampled, with fine roughness added."""
    height = tifffile.imread(path).astype(np.float32)
    side = int(np.ceil(size * PIXEL_UM / pixel_um))
    height = np.pad(
        height[:side, :side], [(0, max(side - n, 0)) for n in height.shape], "symmetric"
    )
    height = cv2.resize(
        np.nan_to_num(height, nan=np.nanmedian(height)),
        None,
        None,
        pixel_um / PIXEL_UM,
        pixel_um / PIXEL_UM,
        cv2.INTER_CUBIC,
    )[:size, :size]
    return PLANE_UM + height.max() - height + 0.04 * field(rng, size, 1.4), 1.0, 0.2, None


SCENES = {"coupon": coupon, "gauge": gauge, "waves": waves, "ball": ball}


def shifted(image, by_px):
    """The image read at every pixel's position plus (x, y); faster than warping."""
    (x, dx), (y, dy) = ((math.floor(each), each % 1) for each in map(float, by_px))
    top, left, (rows, columns) = max(-y, 0), max(-x, 0), image.shape
    borders = top, max(y + 1, 0), left, max(x + 1, 0)
    padded = cv2.copyMakeBorder(image, *borders, cv2.BORDER_REFLECT)
    window = padded[y + top :, x + left :][: rows + 1, : columns + 1]
    between_rows = cv2.addWeighted(window[:-1], 1 - dy, window[1:], dy, 0)
    return cv2.addWeighted(between_rows[:, :-1], 1 - dx, between_rows[:, 1:], dx, 0)


def first_hit(depth, lean):
    """The depth at which each ray meets the surface. `lean` is its travel in px a um down."""
    top, bottom = depth.min() - 1e-3, depth.max() + 1e-3
    levels = np.linspace(top, bottom, int(np.hypot(*lean) * (bottom - top)) + 2, dtype=np.float32)
    hit, flying = np.full_like(depth, bottom), np.ones(depth.shape, bool)
    before = shifted(depth, lean * top) - levels[0]
    for above, level in pairwise(levels):
        clearance = shifted(depth, lean * level) - level
        landed = flying & (clearance <= 0)
        hit[landed] = above + (level - above) * before[landed] / (
            before[landed] - clearance[landed]
        )
        flying &= ~landed
        before = clearance
    return hit


def radiance(normal, view, albedo, matte):
    """What each point sends towards `view`: the lamp if mirrored that way, and a matte part."""
    facing = sum(n * v for n, v in zip(normal, view, strict=True))
    rx, ry, rz = (2 * facing * n - v for n, v in zip(normal, view, strict=True))
    mirrored = (rz > 0) / (1 + np.exp((np.sqrt(rx * rx + ry * ry) - NA) * (1.7 / LOBE)))
    return (albedo * ((1 - matte) * mirrored + matte * normal[2])).astype(np.float32)


def cast_rays(depth, albedo, matte, frames, views):
    """Return the stack, and the picture that is sharp everywhere."""
    slope_y, slope_x = np.gradient(depth, PIXEL_UM)
    normal = np.stack([slope_x, slope_y, np.ones_like(depth)]) / np.sqrt(
        1 + slope_x**2 + slope_y**2
    )
    y, x = np.indices(depth.shape, np.float32)
    stack, sharp = np.zeros((frames, *depth.shape), np.float32), np.zeros_like(depth)
    for k in range(views):  # a sunflower pattern fills the pupil evenly
        sine, turn = NA * np.sqrt((k + 0.5) / views), k * np.pi * (3 - np.sqrt(5))
        view = np.float32([sine * np.cos(turn), sine * np.sin(turn), np.sqrt(1 - sine**2)])
        lean = -view[:2] / view[2] / np.float32(PIXEL_UM)
        light, hit = radiance(normal, view, albedo, matte), first_hit(depth, lean)
        seen = cv2.remap(
            light,
            x + lean[0] * hit,
            y + lean[1] * hit,
            cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REFLECT,
        )
        sharp += light / views
        for focus_um, frame in enumerate(stack):
            cv2.scaleAdd(shifted(seen, -lean * focus_um), 1 / views, frame, frame)
    # Two bilinear readings have already blurred each frame by a variance of 1/3 px^2.
    return (
        np.stack([cv2.GaussianBlur(frame, (0, 0), np.sqrt(2 / 3)) for frame in stack]),
        cv2.GaussianBlur(sharp, (0, 0), 1),
    )


def render(
    scene="coupon",
    size=480,
    views=400,
    seed=0,
    exposure=1.0,
    topography=None,
    topography_um=PIXEL_UM,
):
    """The stack, and the true pits if the scene has any."""
    rng, padded = np.random.default_rng(seed), size + 2 * MARGIN_PX
    make = partial(measured, topography, topography_um) if topography else SCENES[scene]
    depth, albedo, matte, pits = make(rng, padded)
    depth = (depth + rng.uniform(0, 1)).astype(np.float32)
    stack, sharp = cast_rays(depth, albedo, matte, int(depth.max()) + 8, views)
    inner, gain = np.s_[MARGIN_PX:-MARGIN_PX, MARGIN_PX:-MARGIN_PX], 0.85 * exposure
    frames = (exposed_8_bits(frame[inner] * gain, rng) for frame in stack)
    truth = np.clip(sharp[inner] * gain * 255, 0, 255).astype(np.float32)
    return Rendered(frames, truth, -depth[inner]), pits


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--scene", choices=SCENES, default="coupon")
    parser.add_argument("--topography", type=Path, help="a real height map, in place of a scene")
    parser.add_argument("--topography-um", type=float, default=PIXEL_UM, help="its pixel size")
    parser.add_argument("--size", type=int, default=480)
    parser.add_argument("--views", type=int, default=400, help="rays a pixel")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--exposure", type=float, default=1.0, help="above 1.2, mirrors clip")
    args = vars(parser.parse_args())
    out = args.pop("out")
    stack, pits = render(**args)
    write(out, stack)
    if pits:
        (out / "pits.json").write_text(json.dumps(pits, indent=1))


if __name__ == "__main__":
    main()
