"""Render a Z stack of ground or polished metal under coaxial light, by wave optics.

Relief far below a micrometre shifts the light's phase and hardly its brightness. Such a surface has
least contrast in focus and most on either side, the more so as the aperture diaphragm is closed.
The picture is a sum of coherent pictures, one for each point of the lamp (Abbe's method). The form
under the relief is a gentle wave, so each pixel takes the defocus of its own height. The optics
and the files written are make_stack.py's, so score.py scores the result.
"""

import argparse
import copy
from functools import lru_cache
from pathlib import Path

import numpy as np
from scipy import fft

from tests.benchmarks.make_stack import (
    NA,
    PIXEL_UM,
    WAVELENGTH_UM,
    Rendered,
    exposed_8_bits,
    field,
    write,
)

FRAMES, LAMP_POINTS = 24, 80
DEFOCUS_UM = np.arange(-18, 18.5, 0.5)


def surface(name, rng, size):
    """Return (relief in um, reflectance)."""
    if name == "ground":
        return 0.055 * field(rng, size, 1.6, 30) + 0.025 * field(rng, size, 1.4), 1.0
    grains = field(rng, size, 25)
    inclusions = field(rng, size, 2.5) > 3.2
    relief = 0.012 * field(rng, size, 1.5) + 0.04 * np.tanh(grains * 12)
    return relief, np.where(inclusions, 0.3, 1.0)


def pictures(relief_um, reflectance, aperture):
    """The flat surface at each of DEFOCUS_UM."""
    f = fft.fftfreq(len(relief_um), PIXEL_UM)
    total = np.zeros((len(DEFOCUS_UM), *relief_um.shape), np.float32)
    for k in range(LAMP_POINTS):  # a sunflower pattern fills the diaphragm evenly
        sine, turn = aperture * NA * np.sqrt((k + 0.5) / LAMP_POINTS), k * np.pi * (3 - np.sqrt(5))
        phase = 4 * np.pi / WAVELENGTH_UM * np.sqrt(1 - sine**2) * relief_um
        sines2 = (f[:, None] * WAVELENGTH_UM + sine * np.sin(turn)) ** 2 + (
            f[None, :] * WAVELENGTH_UM + sine * np.cos(turn)
        ) ** 2
        spectrum = fft.fft2(np.sqrt(reflectance) * np.exp(1j * phase)) * (sines2 <= NA**2)
        axial = 2 * np.pi / WAVELENGTH_UM * np.sqrt(np.clip(1 - sines2, 0, None))
        wave = (spectrum * np.exp(1j * axial * DEFOCUS_UM[0])).astype(np.complex64)
        step = np.exp(1j * axial * (DEFOCUS_UM[1] - DEFOCUS_UM[0])).astype(np.complex64)
        for picture in total:
            picture += np.abs(fft.ifft2(wave)) ** 2 / LAMP_POINTS
            wave *= step
    return total


@lru_cache(3)
def flat_pictures(finish, aperture, size, seed):
    """Stacks with other steps share these. The generator comes back too, to go on with."""
    rng = np.random.default_rng(seed)
    return pictures(*surface(finish, rng, size), aperture), rng


def render(finish="ground", aperture=0.7, size=480, seed=0, steps_um=range(FRAMES)):
    """`steps_um` is each frame's focus, as a depth. The surface lies from 9 to 16 um deep."""
    by_defocus, rng = flat_pictures(finish, aperture, size, seed)
    rng = copy.deepcopy(rng)
    y, x = np.mgrid[:size, :size] / size - 0.5
    depth = FRAMES / 2 + rng.uniform(0, 1) + 3 * x + 1.5 * np.sin(5 * y)
    gain = 0.6 / by_defocus.mean()

    def frame(focus_um):
        place = np.interp(focus_um - depth, DEFOCUS_UM, np.arange(len(DEFOCUS_UM)))[None]
        near = np.minimum(place.astype(int), len(DEFOCUS_UM) - 2)
        low, high = (np.take_along_axis(by_defocus, near + n, 0) for n in (0, 1))
        return exposed_8_bits((low + (high - low) * (place - near))[0] * gain, rng)

    truth = by_defocus[len(DEFOCUS_UM) // 2] * gain * 255
    return Rendered(map(frame, steps_um), truth, -depth.astype(np.float32))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--finish", choices=("ground", "polished"), default="ground")
    parser.add_argument("--aperture", type=float, default=0.7, help="diaphragm, 1 is fully open")
    parser.add_argument("--size", type=int, default=480)
    parser.add_argument("--seed", type=int, default=0)
    args = vars(parser.parse_args())
    write(args.pop("out"), render(**args))


if __name__ == "__main__":
    main()
