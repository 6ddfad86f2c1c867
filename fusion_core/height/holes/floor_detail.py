"""Whether a spot's focus curve shows a floor, away from the focus of its rim.

All curves here are log energies in nats, as (slice, spot).
"""

import cv2
import numpy as np

from fusion_core.height.focus_curves import FocusCurves

# A rendered flat spot's detail fades by at least so many nats a spread, from so many spreads away.
_FADING_NATS, _FADING_FROM_SPREADS = 0.35, 1.5
_NOISE_NATS = 0.4  # this near to a curve's lowest value, noise has ended the fading
_RIM_DOUBT = 0.5  # of the tolerance; so much nearer to the rim's focus is surely nearer
# A peak falls by this much on each side, within a shoulder. The place of a blunter one is chance.
_PEAK_NATS = 0.3
_DISC_NOISE_NATS = 0.43  # the standard deviation in a close-up of white noise, times its radius
_CHANCE_SIGMAS = 5.5  # above the lower quartile; a field may have 40,000 values to choose from


def smoothed(curves: FocusCurves, detail: np.ndarray) -> np.ndarray:
    """Along Z, as the pooled curves are."""
    along_z, border = curves.kernel[:, None], cv2.BORDER_CONSTANT
    weight = cv2.filter2D(np.ones_like(detail[:, :1]), -1, along_z, borderType=border)
    return cv2.filter2D(detail, -1, along_z, borderType=border) / weight


def at(detail: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Each curve at the slice nearest its `position`."""
    index = np.rint(position).astype(int).clip(0, len(detail) - 1)
    return detail[index, np.arange(detail.shape[1])]


def excess_detail(curves: FocusCurves, detail: np.ndarray, rim: np.ndarray) -> np.ndarray:
    """By how much each curve exceeds the most that a flat spot's could have, in each slice.

    That fades with the distance from the rim's focus, and alike on both sides of it.
    """
    distance = np.abs(np.arange(len(detail))[:, None] - rim)
    fading = _FADING_NATS * np.maximum(distance / curves.spread - _FADING_FROM_SPREADS, 0)
    unfaded, nearer = detail + fading, distance - _RIM_DOUBT * curves.tolerance
    least = np.array([np.where(distance < each, unfaded, np.inf).min(axis=0) for each in nearer])
    return detail - np.maximum(least - fading, detail.min(axis=0) + _NOISE_NATS)


def above_noise(curves: FocusCurves, detail: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Where the smoothed curves of discs with these radii, in cells, are too high for chance."""
    sigma = _DISC_NOISE_NATS / radii * np.linalg.norm(curves.kernel)
    # A short curve may be mostly detail, and then only its lowest values are noise.
    noise = np.minimum(np.quantile(detail, 0.25, axis=0), detail.min(axis=0) + 2 * sigma)
    return detail > noise + _CHANCE_SIGMAS * sigma


def floor_position(curves: FocusCurves, detail: np.ndarray, excess: np.ndarray) -> np.ndarray:
    """The peak of each curve that lies by its greatest excess; NaN where there is no clear one."""
    slices = np.arange(len(detail))[:, None]
    is_near = np.abs(slices - excess.argmax(axis=0)) <= curves.tolerance + 1
    peak = np.where(is_near, detail, -np.inf).argmax(axis=0)
    before, top, after = (at(detail, peak + offset) for offset in (-1, 0, 1))
    is_clear = (top > before) & (top >= after)
    for side in (peak - slices, slices - peak):
        flank = np.where((side >= 0) & (side <= curves.shoulder), detail, np.inf)
        is_clear &= flank.min(axis=0) < top - _PEAK_NATS
    bend = np.where(is_clear, 2 * top - before - after, np.nan)
    return peak + (after - before) / (2 * bend)  # the top of a parabola through the three
