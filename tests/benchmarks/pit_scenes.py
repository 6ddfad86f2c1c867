"""Stacks with known pits, from the painting renderer, the ray caster and the simulator."""

from functools import partial
from typing import NamedTuple

import numpy as np

from hardware.simulator.camera import NOISE
from hardware.simulator.lens import Lens
from hardware.simulator.specimens import RANGE, SURFACE_UM, make_specimen
from tests.benchmarks import make_metal
from tests.benchmarks import make_stack as optics
from tests.benchmarks.make_stack import PIXEL_UM, exposed_8_bits, field

MARGIN_PX = make_metal.MARGIN_PX
VIEW = np.s_[MARGIN_PX:-MARGIN_PX, MARGIN_PX:-MARGIN_PX]
# How a pit's depth falls with the distance from its middle; both run from 0 to 1.
SHAPES = {
    "bowl": lambda r: 1 - r**2,
    "cone": lambda r: 1 - r,
    "dome": lambda r: np.sqrt(1 - r**2),
    "pan": lambda r: 1 - r**6,
    "sheer": lambda r: 1.0 * (r < 1),
}


class Pitted(NamedTuple):
    frames: np.ndarray
    depth: np.ndarray  # µm below the undamaged surface, without its roughness
    step_um: float = 1.0


def dig(rng, size, pits, shape="bowl", ragged=0.04):
    """Depths of (diameter in px, depth in µm) pits on a square grid; `size` has margins."""
    side = int(np.ceil(np.sqrt(len(pits))))
    y, x = np.mgrid[:size, :size]
    wobble = 1 + ragged * field(rng, size, 30)
    depth = np.zeros((size, size), np.float32)
    for place, (diameter_px, depth_um) in enumerate(pits):
        cell = np.array(divmod(place, side)) + 0.5
        row, column = MARGIN_PX + cell * (size - 2 * MARGIN_PX) / side + rng.integers(-4, 5, 2)
        radius = np.hypot(y - round(row), x - round(column)) * wobble / (diameter_px / 2)
        depth += depth_um * SHAPES[shape](np.minimum(radius, 1))
    return depth


def painted(rng, depth, form_um=0, step_um=1.0, sheer=False, stain=1):
    """A ground surface with darker, rougher pits."""
    size = len(depth)
    ground = 0.62 + 0.07 * field(rng, size, 1.0, 40) + 0.05 * field(rng, size, 1.2)
    corroded = 0.3 * np.exp(0.3 * field(rng, size, 1.2) + 0.25 * field(rng, size, 7))
    inside = np.clip(2 * depth, 0, 1)
    reflectance = np.clip((ground * (1 - inside) + corroded * inside) * stain, 0.005, 1)
    below = np.float32(form_um - np.min(form_um) + 5 + rng.uniform() + depth)
    draw = optics.render_plateaus if sheer else optics.render_continuous
    count = int(below.max()) + 7
    # The optics render frames 1 µm apart; a finer step interleaves shifted stacks.
    stacks = [
        [
            exposed_8_bits(frame[VIEW].clip(0), rng)
            for frame in draw(reflectance, below - shift, count)
        ]
        for shift in np.arange(0, 1, step_um)
    ]
    frames = np.stack(stacks, axis=1).reshape(-1, *depth[VIEW].shape)
    return Pitted(frames, depth[VIEW], step_um)


def bare(rng, depth, stain=1, views=250):
    """The ground and the corroded metal of the ray caster's coupon."""
    size, inside = len(depth), np.clip(2 * depth, 0, 1)
    relief = make_metal.ground(rng, size) * (1 - inside) + make_metal.corroded(rng, size) * inside
    below = np.float32(make_metal.PLANE_UM + rng.uniform() + depth + relief)
    albedo, matte = (1 - 0.35 * inside) * stain, 0.12 + 0.3 * inside
    stack, _ = make_metal.cast_rays(below, albedo, matte, int(below.max()) + 8, views)
    return Pitted(np.array([exposed_8_bits(0.85 * each[VIEW], rng) for each in stack]), depth[VIEW])


def _drawn(rng, count, diameters_px, depths_um):
    return [(rng.uniform(*diameters_px), rng.uniform(*depths_um)) for _ in range(count)]


def bowls(rng, count, diameters_px, depths_um, form=lambda y, x: 0, step_um=1.0):
    size = 752
    depth = dig(rng, size, _drawn(rng, count, diameters_px, depths_um))
    depth *= 1 + 0.015 * field(rng, size, 14)
    return painted(rng, depth, form(*np.mgrid[:size, :size] - size / 2), step_um)


def tilt(y, x):
    return 0.010 * x - 0.006 * y


def tube(y, x):
    return 6 * ((0.9 * x + 0.44 * y) / 400) ** 2


def cones(rng):
    pits = [(40, 5.5), (40, 11), (60, 4), (70, 12), (100, 25), (100, 8), (150, 20), (180, 7)]
    return painted(rng, dig(rng, 880, [*pits, (220, 15)], "cone", ragged=0))


def sheer_holes(rng):
    pits = [(diameter_px, 15) for diameter_px in (16, 20, 24, 32, 40, 52, 70, 100, 140)]
    return painted(rng, dig(rng, 640, pits, "sheer"), sheer=True)


def tunnels(rng):
    """Each bowl has a narrow, darker tunnel in its floor."""
    state = rng.bit_generator.state
    depth = dig(rng, 640, _fixed(200, 6), ragged=0)
    rng.bit_generator.state = state  # for the same middles
    tunnel = dig(rng, 640, [(14, 8), (16, 10), (22, 10), (30, 12)], "sheer", ragged=0)
    return painted(rng, depth + tunnel, stain=np.where(tunnel, 0.5, 1))


def _fixed(diameter_px, depth_um):
    return [(diameter_px, depth_um)] * 4


def _inclusions(rng, size):
    """Flat spots 16 to 70 pixels wide that return 3 to 40 % of the light."""
    pits = [(rng.uniform(16, 70), 1 - share) for share in np.geomspace(0.03, 0.4, 9)]
    return 1 - dig(rng, size, pits, "sheer", ragged=0.1)


def painted_inclusions(rng):
    return painted(rng, np.zeros((512, 512), np.float32), stain=_inclusions(rng, 512))


def bare_inclusions(rng):
    return bare(rng, np.zeros((512, 512), np.float32), stain=_inclusions(rng, 512))


def bare_pits(rng, shape, aspects):
    """`aspects` bound the ratio of depth to diameter."""
    diameters_px = rng.permutation(np.geomspace(22, 100, 9))
    pits = [(each, max(each * PIXEL_UM * rng.uniform(*aspects), 2)) for each in diameters_px]
    return bare(rng, dig(rng, 512, pits, shape))


def coupon(rng):
    stack, pits = make_metal.render("coupon", seed=int(rng.integers(2**31)))
    return Pitted(np.array(list(stack.frames)), coupon_depths(pits, stack.height.shape))


def coupon_depths(pits, shape):
    y, x = np.indices(shape) * PIXEL_UM
    radii = (np.hypot(y - pit["y_um"], x - pit["x_um"]) / pit["diameter_um"] * 2 for pit in pits)
    return sum(
        pit["depth_um"] * np.clip(1 - r**2, 0, 1) for pit, r in zip(pits, radii, strict=True)
    )


def simulated(rng, name):
    specimen = make_specimen(name)
    lens, height = Lens(specimen), specimen.height_um
    pictures = (lens.picture(-float(k)) for k in range(round(RANGE.top_um - RANGE.bottom_um) + 1))
    noisy = (each + NOISE * rng.standard_normal(each.shape, np.float32) for each in pictures)
    y, x = (np.linspace(-0.5, 0.5, side) for side in height.shape)
    depth = SURFACE_UM + 1.6 * x + 0.8 * y[:, None] - height
    frames = np.array([np.rint(each).clip(0, 255).astype(np.uint8) for each in noisy])
    return Pitted(frames, np.where(depth > 1e-3, depth, 0))


SCENES = {
    "One pit over half the field, tilted": partial(
        bowls, count=1, diameters_px=(520, 530), depths_um=(22, 26), form=tilt
    ),
    "Nine pits, tilted": partial(
        bowls, count=9, diameters_px=(110, 170), depths_um=(6, 16), form=tilt
    ),
    "25 small pits": partial(bowls, count=25, diameters_px=(40, 96), depths_um=(3, 8)),
    "Four pits on a tube, 0.5 µm step": partial(
        bowls, count=4, diameters_px=(140, 220), depths_um=(8, 18), form=tube, step_um=0.5
    ),
    "Cones": cones,
    "Sheer holes": sheer_holes,
    "Tunnels": tunnels,
    "Flat inclusions": painted_inclusions,
    "Bare metal: coupon": coupon,
    "Bare metal: shallow bowls": partial(bare_pits, shape="bowl", aspects=(0.1, 0.3)),
    "Bare metal: hemispheres": partial(bare_pits, shape="dome", aspects=(0.35, 0.5)),
    "Bare metal: flat floors": partial(bare_pits, shape="pan", aspects=(0.2, 0.5)),
    "Bare metal: cones": partial(bare_pits, shape="cone", aspects=(0.15, 0.5)),
    "Bare metal: flat inclusions": bare_inclusions,
    "Simulator: coupon": partial(simulated, name="coupon"),
    "Simulator: pits": partial(simulated, name="pits"),
}
