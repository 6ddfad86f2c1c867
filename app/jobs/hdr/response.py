"""The camera's black level and gamma, from pictures of one scene at known exposures."""

import math
from collections.abc import Callable

import numpy as np

from fusion_core.imaging.hdr import (
    CLIPPED,
    Exposed,
    Response,
    block_means,
    block_peaks,
    measured_ratio,
)
from hardware.acquisition.auto_exposure import LONGEST_US
from hardware.camera import Camera, brightest_channel
from hardware.errors import DeviceError, Refused

_RUNGS = 6  # exposures, each half of the last: down to 3 % of the first, which is nearly black
_LEAST_BRIGHT = 0.4  # of white; one doubling from below it does not clip
_CLIPPING_SHARE = 1e-4  # of the pixels may clip: hot ones, and specks too small for a height
_LEAST_RISE = 0.02  # of white, along the whole ladder; less is noise
_GAMMAS = np.geomspace(0.5, 4, 400)
_LINEAR = 0.1  # a gamma this near to 1 is flicker, or an exposure that is a little off
_MOST_MISFIT = 0.08  # RMS, as a share of the light; flicker of a few percent passes
TOO_DARK = "The picture is too dark for HDR; turn the lamp or the gain up."
_TOO_BRIGHT = "The picture is too bright for HDR; turn the lamp or the gain down."
_NOT_FOLLOWED = "The picture does not follow the exposure, so HDR cannot be used."
_ADVICE = "Switch off the camera's automatic modes and tone curve, and use a steady lamp."

type Snap = Callable[[], np.ndarray]


def check_exposure_setting(camera: Camera) -> None:
    if camera.settings.exposure_us is None:
        raise Refused("HDR needs an exposure setting, and this camera has none.")


def _expose(camera: Camera, snap: Snap, exposure_us: float) -> Exposed:
    """A picture, with the exposure that the camera really took. That one stays set."""
    taken_us = camera.set_exposure(exposure_us)
    return Exposed(snap(), taken_us)


def measure_response(camera: Camera, snap: Snap) -> Response:
    """It leaves the camera at an exposure that suits what is in view."""
    ladder = [_well_exposed(camera, snap)]
    for _ in range(_RUNGS - 1):
        ladder.append(_expose(camera, snap, ladder[-1].exposure_us / 2))
    camera.set_exposure(ladder[0].exposure_us)
    if ladder[-1].exposure_us == ladder[-3].exposure_us:
        raise Refused(_TOO_BRIGHT)
    peaks, white = block_peaks(ladder[0].image), camera.settings.white
    usable = peaks < CLIPPED * white
    bright = usable & (peaks >= np.quantile(peaks[usable], 0.9))
    levels = np.array([block_means(each.image)[bright].mean(axis=0) for each in ladder])
    times = np.array([each.exposure_us / ladder[0].exposure_us for each in ladder])
    return _fitted(times, levels.reshape(_RUNGS, -1), white)


def check_pair(one: Exposed, other: Exposed, response: Response) -> None:
    """Of one scene. A camera that takes up a new exposure late gives two pictures alike."""
    short, long = sorted((one, other), key=lambda each: each.exposure_us)
    expected = long.exposure_us / short.exposure_us
    ratio = measured_ratio(short.image, long.image, response)
    if ratio and not math.sqrt(expected) < ratio < expected**1.5:
        raise DeviceError(
            f"An exposure {expected:.1f} times as long gave {ratio:.1f} times the light, so that "
            f"frame was not kept. {_ADVICE}"
        )


def unclipped(camera: Camera, snap: Snap) -> Exposed:
    """At the present exposure, or as much shorter as the glints need and the camera allows."""
    picture = Exposed(snap(), camera.settings.exposure_us or 0.0)
    while highlights(picture.image) >= CLIPPED * camera.settings.white:
        shorter = _expose(camera, snap, picture.exposure_us / 2)
        if shorter.exposure_us >= picture.exposure_us:
            break
        picture = shorter
    return picture


def highlights(image: np.ndarray) -> float:
    return float(np.quantile(brightest_channel(image), 1 - _CLIPPING_SHARE))


def _well_exposed(camera: Camera, snap: Snap) -> Exposed:
    white, picture = camera.settings.white, unclipped(camera, snap)
    while highlights(picture.image) < _LEAST_BRIGHT * white:
        longer = _expose(camera, snap, min(2 * picture.exposure_us, LONGEST_US))
        if longer.exposure_us <= picture.exposure_us:
            raise Refused(TOO_DARK)
        picture = longer
    picture = unclipped(camera, snap)  # with a gamma under 1, doubling may have overshot
    if highlights(picture.image) >= CLIPPED * white:
        raise Refused(_TOO_BRIGHT)
    return picture


def _fitted(times: np.ndarray, levels: np.ndarray, white: int) -> Response:
    """`levels` has a row for each of `times`, and a column for each channel."""

    def fit(gamma: float) -> tuple[float, np.ndarray]:
        """The misfit and the black levels. Flicker errs by a share, so the errors are relative."""
        rise = times[:, None] ** (1 / gamma)
        terms = np.hstack([1 / rise, np.ones_like(rise)])
        black, scale = solution = np.linalg.lstsq(terms, levels / rise)[0]
        if scale.max() < _LEAST_RISE * white:
            return math.inf, black
        error = np.sum(terms @ solution - levels / rise, axis=1) / scale.sum()
        return gamma * math.sqrt(np.mean(error**2)), black

    gamma = round(float(min(_GAMMAS, key=lambda each: fit(each)[0] / each)), 2)
    gamma = 1.0 if abs(gamma - 1) <= _LINEAR else gamma
    misfit, black = fit(gamma)
    if misfit > _MOST_MISFIT or not _GAMMAS[0] < gamma < _GAMMAS[-1]:
        raise Refused(f"{_NOT_FOLLOWED} {_ADVICE}")
    return Response(tuple(black.round(2).tolist()), gamma, white)
