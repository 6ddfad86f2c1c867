"""A coating in cross-section, whose thickness is known."""

import cv2
import numpy as np

_THICKNESS_SHARE = 0.0988
_PORE_GREY = 0.08


def wavy_coating(shape: tuple[int, int], seed: int) -> np.ndarray:
    """The simulator's specimen, between resin and steel. At full size it is 40 µm thick."""
    side = min(shape)
    return coating(shape, _THICKNESS_SHARE * side, degrees=8, wave_px=side / 70, seed=seed)[0]


def coating(
    shape: tuple[int, int],
    thickness_px: float,
    *,
    greys: tuple[float, float, float] = (0.15, 0.45, 0.75),
    degrees: float = 0,
    wave_px: float = 0,
    radius_px: float | None = None,
    porosity: float = 0.03,
    seed: int = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """Its reflectance, and each pixel's distance from the coating's middle line.

    That line passes the middle of the picture at `degrees`, in three waves of amplitude `wave_px`,
    or is a circle of `radius_px` round it. `greys` are those above, in and below the coating.
    """
    random = np.random.default_rng(seed)
    rows, columns = np.indices(shape, np.float32) - np.float32(shape)[:, None, None] / 2
    if radius_px:
        distance = radius_px - np.hypot(rows, columns)
    else:
        cos, sin = np.float32([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
        along, across = cos * columns - sin * rows, cos * rows + sin * columns
        distance = _from_wave(along, across, wave_px, max(shape) / 3)
    above, own, below = greys
    past_top, past_bottom = (
        np.clip(distance + way * thickness_px / 2 + 0.5, 0, 1) for way in (1, -1)
    )
    grey = above + (own - above) * past_top + (below - own) * past_bottom
    flaws = _flaws(np.abs(distance) < thickness_px / 2, thickness_px, porosity, random)
    grey += flaws * (past_top - past_bottom) * (_PORE_GREY - own)
    grain = cv2.GaussianBlur(random.standard_normal(shape, np.float32), (0, 0), 1.5)
    return np.float32(grey * (1 + 0.12 * grain)), distance


def _from_wave(along: np.ndarray, across: np.ndarray, height: float, length: float) -> np.ndarray:
    """The distance from a sine curve, by steps towards its nearest point."""
    rate, foot = 2 * np.pi / length, along
    for _ in range(12 if height else 1):
        slope, above = height * rate * np.cos(rate * foot), across - height * np.sin(rate * foot)
        distance = np.copysign(np.hypot(along - foot, above), above)
        foot = foot + 0.6 * (along - foot + slope * above) / (1 + slope**2)
    return distance


def _flaws(
    inside: np.ndarray, thickness_px: float, porosity: float, random: np.random.Generator
) -> np.ndarray:
    """Round pores that take this share of the coating, and a crack for every tenth of them."""
    flaws = np.zeros(inside.shape, np.uint8)
    places = np.argwhere(inside)[:, ::-1]
    radius = max(thickness_px / 20, 1.5)
    for number in range(round(porosity * len(places) / (np.pi * radius**2))):
        place = random.choice(places)
        cv2.circle(flaws, place.tolist(), round(radius * random.uniform(0.4, 1.5)), 255, -1)
        if number % 10 == 0:
            end = place + random.normal(0, thickness_px / 2, 2).astype(int)
            cv2.line(flaws, place.tolist(), end.tolist(), 255, max(round(radius / 3), 1))
    return flaws / np.float32(255)
