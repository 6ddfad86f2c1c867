"""Small stacks of any shape, under the station's optics. Depths are in um below the first frame."""

from functools import cache

import cv2
import numpy as np
from scipy import fft

from tests.benchmarks import make_metal, make_mirror
from tests.benchmarks.make_stack import Rendered, exposed_8_bits, field, transfer
from tests.support.renders import once

SIZE, MARGIN = 256, 32  # the frame, and what is rendered around it
PADDED = SIZE + 2 * MARGIN
VIEW = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]
Y, X = np.mgrid[:PADDED, :PADDED].astype(np.float32) - MARGIN
RADIUS = np.hypot(Y - SIZE / 2, X - SIZE / 2)
_random = np.random.default_rng(5)
BRIGHT = 0.6 + 0.08 * field(_random, PADDED, 1.2)
ROUGH = 0.3 * np.exp(0.3 * field(_random, PADDED, 1.2))


def bowl(diameter_px, depth_um):
    return depth_um * np.clip(1 - (2 * RADIUS / diameter_px) ** 2, 0, 1)


@cache
def _transfer(defocus_um):
    return transfer(defocus_um, PADDED)


def _blurred(spectrum, defocus_um):
    return spectrum * _transfer(round(abs(float(defocus_um)), 1))


def _shot(light, reflectance, depth):
    rng = np.random.default_rng(0)
    frames = [exposed_8_bits(np.maximum(each[VIEW], 0), rng) for each in light]
    sharp = fft.irfft2(_blurred(fft.rfft2(reflectance), 0))[VIEW]
    return Rendered(np.array(frames), np.clip(255 * sharp, 0, 255), -depth[VIEW])


def continuous(reflectance, depth, focus_um):
    """A surface that hides no part of itself."""
    depth = np.broadcast_to(np.float32(depth), RADIUS.shape)
    both = np.float32([np.broadcast_to(reflectance, RADIUS.shape), np.ones_like(depth)])
    layers = np.arange(np.floor(depth.min()), depth.max() + 0.5, 0.5, np.float32)
    spectra = [fft.rfft2(both * np.maximum(1 - 2 * np.abs(depth - z), 0)) for z in layers]

    def frame(focus):
        blurs = (_blurred(each, z - focus) for each, z in zip(spectra, layers, strict=True))
        light, cover = fft.irfft2(sum(blurs))
        return light / np.maximum(cover, 1e-3)

    return _shot(map(frame, focus_um), both[0], depth)


def sunken(is_floor, drop_um, count, top=BRIGHT, floor=ROUGH):
    """A floor under a level at 4.3 um, whose sheer edge hides it."""
    upper, lower = fft.rfft2(np.float32([top * ~is_floor, ~is_floor])), fft.rfft2(np.float32(floor))

    def frame(focus):
        light, cover = fft.irfft2(_blurred(upper, 4.3 - focus))
        return light + (1 - cover) * fft.irfft2(_blurred(lower, 4.3 + drop_um - focus))

    return _shot(map(frame, range(count)), np.where(is_floor, floor, top), 4.3 + drop_um * is_floor)


@cache
def pit(count=24, step_um=1.0):
    """A rough bowl 12 um deep and 150 pixels wide."""
    reflectance = np.where(RADIUS < 75, ROUGH, BRIGHT)
    return continuous(reflectance, 5.3 + bowl(150, 12), step_um * np.arange(count))


def _loaded(stack):
    return stack._replace(frames=np.array(list(stack.frames)))


@once
def mirror(finish="ground", aperture=0.7, step_um=1.0):
    """Bare metal by wave optics."""
    steps_um = np.arange(0, make_mirror.FRAMES, step_um)
    return _loaded(make_mirror.render(finish, aperture, 320, seed=3, steps_um=steps_um))


@once
def metal(scene):
    """Bare metal by ray casting. Of the gauge it has two grooves, and of the ball its cap."""
    size, views = {"coupon": (480, 250), "gauge": (330, 150), "ball": (224, 200)}.get(
        scene, (480, 80)
    )
    return _loaded(make_metal.render(scene, size, views, seed=3)[0])


def shifted(frames, offsets_px):
    """Each frame moved by its (x, y)."""
    size, how = frames.shape[:0:-1], {"flags": cv2.INTER_LANCZOS4, "borderMode": cv2.BORDER_REFLECT}
    matrices = (np.float32([[1, 0, x], [0, 1, y]]) for x, y in offsets_px)
    pairs = zip(frames, matrices, strict=True)
    return np.array([cv2.warpAffine(frame, matrix, size, **how) for frame, matrix in pairs])


def drifting(frames, x_px, y_px=0):
    """By so much a frame, and at rest in the middle one."""
    return shifted(frames, np.outer(np.arange(len(frames)) - len(frames) // 2, (x_px, y_px)))


def share_within(result, stack, uncertainties=2):
    """Of the measured heights, how many err by less than so many standard uncertainties."""
    ratio = (np.abs(result.height - stack.height) / result.uncertainty)[16:-16, 16:-16]
    return np.mean(ratio[np.isfinite(ratio)] < uncertainties)


def share_wrong(result, stack, by_um=2):
    """Of all pixels, the border's included."""
    return np.mean(np.abs(result.height - stack.height) > by_um)


def share_measured(result):
    return np.isfinite(result.height[16:-16, 16:-16]).mean()
