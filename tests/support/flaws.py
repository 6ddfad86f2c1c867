"""Made-up defects on ground metal, whose places are known."""

import cv2
import numpy as np

from fusion_core.files.images import write_image
from fusion_core.model.region import Region

TAUGHT = "scratch", "pit", "stain"  # the kinds "spatter" and "crack" are in no library
CROP_PX = 64


def ground(rng, shape):
    """Grey levels of about 130, with grinding marks across."""
    noise = rng.standard_normal(np.add(shape, 30), np.float32)
    marks = cv2.GaussianBlur(noise, (0, 0), 5, sigmaY=0.7)[15:-15, 15:-15]
    return 130 + 5 * marks / marks.std() + 2 * rng.standard_normal(shape, np.float32)


def flaw(rng, kind):
    """The factor by which a defect changes the light in a square of `CROP_PX`."""
    mask, middle = np.zeros((CROP_PX, CROP_PX), np.float32), np.full(2, CROP_PX // 2)
    angle = rng.uniform(0, np.pi)
    along = np.array([np.cos(angle), np.sin(angle)])
    if kind == "scratch":
        ends = np.int32([middle + side * rng.uniform(20, 28) * along for side in (-1, 1)])
        cv2.polylines(mask, [ends], False, rng.uniform(0.35, 0.6), 2)
    elif kind == "crack":
        points = middle + np.outer(np.linspace(-22, 22, 8), along) + rng.normal(0, 3, (8, 2))
        cv2.polylines(mask, [np.int32(points)], False, -0.6)
    elif kind == "spatter":
        for point in middle + rng.integers(-14, 15, (14, 2)):
            cv2.circle(mask, point.tolist(), 2, 0.5, cv2.FILLED)
    else:
        radius, darkness = {"pit": ((4, 8), (0.6, 0.8)), "stain": ((14, 22), (0.15, 0.3))}[kind]
        box = middle.tolist(), (2 * rng.uniform(*radius, 2)).tolist(), np.degrees(angle)
        cv2.ellipse(mask, box, -rng.uniform(*darkness), cv2.FILLED)
    return 1 + cv2.GaussianBlur(mask, (0, 0), 2.5 if kind == "stain" else 0.8)


def eight_bits(picture):
    return np.rint(picture).clip(0, 255).astype(np.uint8)


def write_flaws(folder, count, kinds=TAUGHT, surface=ground):
    """A library. The kind "sound" has no defect."""
    rng = np.random.default_rng(0)
    for kind in kinds:
        for number in range(count):
            light = 1 if kind == "sound" else flaw(rng, kind)
            crop = surface(rng, (CROP_PX, CROP_PX)) * light
            write_image(folder / kind / f"{number}.png", eight_bits(crop))
    return folder


def scattered(rng, shape, count, side):
    """Squares at random places, none of which touch."""
    pitch = side * 3 // 2
    corners = [
        (y, x)
        for y in range(0, shape[0] - pitch + 1, pitch)
        for x in range(0, shape[1] - pitch + 1, pitch)
    ]
    chosen = rng.permutation(corners)[:count] + rng.integers(side // 4, size=(count, 2))
    return [Region(top, left, top + side, left + side) for top, left in chosen.tolist()]


def lit_unevenly(picture):
    """The corners get 30 % less light."""
    down, across = np.ix_(*(np.linspace(-1, 1, side) for side in picture.shape))
    return eight_bits(picture * (1 - 0.15 * (down**2 + across**2)))


def flawed_field(seed, shape, kinds, surface=ground):
    """A picture, and the square that each kind lies in."""
    rng = np.random.default_rng([seed, 1])
    picture, boxes = surface(rng, shape), scattered(rng, shape, len(kinds), CROP_PX)
    for kind, box in zip(kinds, boxes, strict=True):
        picture[box.slices] *= flaw(rng, kind)
    return lit_unevenly(picture), boxes
