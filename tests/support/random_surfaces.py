"""Random specimens as results to measure, each with its truth."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fusion_core.imaging.morphology import erode
from fusion_core.model.result import Result
from tests.support.surfaces import COLUMNS, ROWS, STEP_UM, X, Y, bowl, result_of, roughness

NOISE_UM = 0.05  # which `result_of` adds


class Specimen(NamedTuple):
    result: Result
    undamaged: np.ndarray  # the height of the surface without roughness, pits and raised parts
    depth: np.ndarray  # of the real surface below that; negative on raised parts
    damaged: np.ndarray  # the mask of pits and grooves
    roughness_um: float
    recipe: str  # what it has, for a failure's message


def random_specimen(seed):
    rng = np.random.default_rng(seed)
    form = rng.choice([_plane, _plane, _plane, _plane, _tube, _ball, _warp])
    undamaged = form(rng) + rng.uniform(-0.015, 0.015) * X + rng.uniform(-0.015, 0.015) * Y
    sunken = [kind for kind, chance in ((_pits, 0.6), (_groove, 0.2)) if rng.random() < chance]
    raised = [kind for kind, chance in ((_mounds, 0.3), (_plateau, 0.2)) if rng.random() < chance]
    loss = np.max([0 * X, *(kind(rng) for kind in sunken)], axis=0)
    gain = np.max([0 * X, *(kind(rng) for kind in raised)], axis=0)
    roughness_um = rng.choice([0.02, 0.05, 0.15, 0.4])
    texture = roughness(roughness_um, seed + 2, rng.choice([1.5, 3, 8]))
    depth = np.where(loss > 0, loss, -gain) - texture

    height = undamaged - depth
    top = height.max() + 1.5 - rng.choice([0, 0, 0, 0.3]) * np.ptp(height)
    bottom = height.min() - 1.5 + rng.choice([0, 0, 0.4]) * np.ptp(height)
    blank = rng.random() < 0.3
    if blank:
        patches = roughness(1, seed + 3, rng.choice([3, 10, 30])) > rng.uniform(0.5, 1.5)
        height = np.where(patches, np.nan, height)
    result = _scanned(height - top, top - bottom)
    recipe = " ".join(kind.__name__[1:] for kind in (form, *sunken, *raised)) + blank * " blank"
    return Specimen(result, undamaged - top, depth, loss > 0, roughness_um, recipe)


def faults(specimen, pitting):
    """What is wrong with the pits that were found, in words; nothing if all is well."""
    result, found = specimen.result, []
    for pit in pitting.pits:
        true_depth = specimen.depth[pit.outline.region.slices][pit.outline.mask].max()
        if pit.depth > np.ptp(result.height_range):
            found.append(f"{pit.depth:.2f} is more than was scanned")
        if not specimen.damaged[pit.outline.region.slices][pit.outline.mask].any():
            found.append(f"{pit.depth:.2f} is no pit")
        elif pit.flags and pit.depth > true_depth + NOISE_UM:
            found.append(f"at least {pit.depth:.2f} is truly {true_depth:.2f}")
    seen = ~np.isnan(result.height) | (result.beyond < 0)
    deep = specimen.damaged & (specimen.depth > max(2.5, 10 * specimen.roughness_um))
    if not pitting.pits and erode(seen & deep, 6).any():
        found.append("no pit was found")
    return found


def _scanned(height, range_um):
    result = result_of(height, range_um=STEP_UM * np.ceil(range_um / STEP_UM))
    return replace(result, uncertainty=np.float32(0 * result.height + NOISE_UM))


def _place(rng):
    return rng.uniform(0, ROWS), rng.uniform(0, COLUMNS)


def _across(rng, off_centre_px):
    """The distance from a line in any direction."""
    angle = rng.uniform(0, np.pi)
    across = (X - COLUMNS / 2) * np.cos(angle) + (Y - ROWS / 2) * np.sin(angle)
    return across - rng.uniform(-off_centre_px, off_centre_px)


def _arc(distance_px, rng):
    """A circle's sag, of 1 to 16 µm at 200 pixels."""
    radius_px, sag_um = rng.uniform(400, 1500), 2 ** rng.uniform(0, 4)

    def sag(distance_px):
        return radius_px - np.sqrt(radius_px**2 - distance_px**2)

    return sag_um * sag(distance_px) / sag(200)


def _plane(rng):
    return 0.0 * X


def _tube(rng):
    return rng.choice([-1, -1, 1]) * _arc(_across(rng, 60), rng)


def _ball(rng):
    return -_arc(np.hypot(Y - rng.uniform(80, 160), X - rng.uniform(130, 230)), rng)


def _warp(rng):
    return rng.uniform(0.2, 1.5) * np.sin(_across(rng, 200) / rng.uniform(80, 200))


def _pits(rng):
    """Bowls, some of them with flat floors."""
    count = rng.choice([1, 3, 10, 40])
    floor = rng.choice([1, 1, 0.3])
    pits = []
    for _ in range(count):
        shape = bowl(*_place(rng), rng.uniform(12, 30 + 130 / count), 1)
        pits.append(rng.uniform(3, 15) * np.minimum(shape / floor, 1))
    return np.max(pits, axis=0)


def _groove(rng):
    """Round, sheer or V-shaped."""
    inward = np.clip(1 - np.abs(_across(rng, 50)) / rng.uniform(15, 120), 0, None)
    profiles = [1 - (1 - inward) ** 2, inward > 0, inward]
    return rng.uniform(3, 12) * profiles[rng.integers(3)]


def _mounds(rng):
    """With a sharp foot or a gentle one."""
    count, power = rng.choice([1, 1, 4]), rng.choice([1, 3])
    mounds = [bowl(*_place(rng), rng.uniform(20, 40 + 100 / count), 1) for _ in range(count)]
    return np.max([rng.uniform(2, 12) * mound**power for mound in mounds], axis=0)


def _plateau(rng):
    return rng.uniform(2, 10) * (bowl(*_place(rng), rng.uniform(20, 100), 1) > 0)
