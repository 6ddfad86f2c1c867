from dataclasses import replace

import numpy as np
import pytest

from fusion_core.analysis.station.flat import flatness_of, noise_of
from fusion_core.analysis.station.series import TooFew
from fusion_core.analysis.station.z_scale import z_scale_of
from fusion_core.errors import InputError
from fusion_core.model.calibration import Calibration
from fusion_core.model.checks import Check, Quantity, Standard, StationRecord, station_uncertainty
from fusion_core.model.result import Recipe
from tests.support.surfaces import STEP_UM, TILTED, X, Y, bowl, result_of, roughness

RIG = StationRecord("rig", "20x", "2027-01-06", STEP_UM)
BEND = 0.6 * ((X - 180) ** 2 + (Y - 120) ** 2) / (180**2 + 120**2)


def captured(relief, number, place=0, noise_um=0.03):
    result = result_of(TILTED + 0.3 * number + relief + roughness(noise_um, 10 + number))
    return replace(
        result,
        image=np.uint8(128 + roughness(20, 50 + place)),
        uncertainty=np.full(X.shape, 0.05, np.float32),
        checksum=number,
        station=RIG,
    )


def on_step(*heights_um):
    return [captured(-height * (X > 170), n) for n, height in enumerate(heights_um)]


def check(quantity, value, uncertainty=None):
    return Check(quantity, value, uncertainty, "2027-01-05", "A", Standard("S"))


def test_noise_is_that_of_one_height_whatever_the_flat_s_form_and_tilt():
    repeats = [captured(BEND + 0.002 * n * X, n, noise_um=0.08) for n in range(3)]
    assert noise_of(repeats).value == pytest.approx(0.08, rel=0.05)


def test_flatness_is_the_bend_that_all_places_share():
    places = [captured(BEND + roughness(0.05, 30 + n, 6), n, place=n) for n in range(10)]
    assert flatness_of(places).value == pytest.approx(0.6, abs=0.1)


@pytest.mark.parametrize(
    ("measure", "second", "reason"),
    [
        (noise_of, captured(0, 1, place=1), "different places"),
        (flatness_of, captured(0, 1), "same place"),
        (noise_of, captured(0, 0), "same frames"),
        (noise_of, captured(-bowl(100, 100, 30, 5), 1), "no flat"),
        (noise_of, captured(np.where(X > 300, np.nan, 0), 1), "has a height"),
        (noise_of, replace(captured(0, 1), station=replace(RIG, name="other")), "stations"),
        (noise_of, replace(captured(0, 1), simulated=True), "stations"),
        (noise_of, replace(captured(0, 1), station=replace(RIG, objective="5x")), "objectives"),
        (noise_of, replace(captured(0, 1), station=replace(RIG, stage_step_um=2)), "Z steps"),
        (noise_of, replace(captured(0, 1), recipe=Recipe(smoothing_um=50)), "smoothing"),
        (noise_of, replace(captured(0, 1), calibration=Calibration()), "no Z step"),
    ],
)
def test_an_unfit_series_is_refused(measure, second, reason):
    with pytest.raises(InputError, match=reason):
        measure([captured(0, 0), second])


def test_a_fit_series_may_be_too_short():
    for measure in (noise_of, flatness_of):
        with pytest.raises(TooFew):
            measure([captured(0, 0)])
    with pytest.raises(TooFew):
        z_scale_of(on_step(20, 20), Standard("S", 20, 0.05))


def test_the_z_scale_s_uncertainty_holds_the_certificate_s_and_the_scatter():
    steady = z_scale_of(on_step(20, 20, 20), Standard("S", 20.4, 0.01))
    assert steady.value == pytest.approx(1.02, abs=0.001)
    assert 0.002 < steady.uncertainty < 0.006
    assert z_scale_of(on_step(20, 20, 20), Standard("S", 20.4, 0.4)).uncertainty > 0.02
    assert z_scale_of(on_step(19.8, 20, 20.2), Standard("S", 20.4, 0.01)).uncertainty > 0.02


def test_of_several_steps_the_certified_one_is_taken():
    grooves = -10 * (abs(X - 90) < 35) - 20 * (abs(X - 260) < 35)
    repeats = [captured(grooves, n) for n in range(3)]
    assert z_scale_of(repeats, Standard("S", 10.1, 0.01)).value == pytest.approx(1.01, abs=0.003)


@pytest.mark.parametrize(
    ("certified", "reason"),
    [
        ((0.02, 0.0001), "nm or mm"),
        ((40, 0.1), "pitch"),
        ((200, 0.1), "decimal point"),
        ((20, 2), "only to ± 10%"),
    ],
)
def test_a_wild_or_unsure_z_scale_is_refused_at_the_first_capture(certified, reason):
    with pytest.raises(InputError, match=reason):
        z_scale_of(on_step(20), Standard("S", *certified))


def test_the_station_s_share():
    checks = {
        Quantity.Z_SCALE: check(Quantity.Z_SCALE, 1.01, 0.004),
        Quantity.NOISE: check(Quantity.NOISE, 0.05),
        Quantity.FLATNESS: check(Quantity.FLATNESS, 0.3),
    }
    assert station_uncertainty({}, 50) == 0
    assert station_uncertainty(checks, -50) == pytest.approx(np.sqrt(0.01 + 0.0025 + 0.015))


@pytest.mark.parametrize(
    ("change", "lapsed"),
    [
        (Calibration(bottom_up=True), set()),
        (Calibration(step_um=0.6), {Quantity.Z_SCALE}),
        (Calibration(pixel_um=0.5), {Quantity.PIXEL_SIZE}),
        (Calibration(objective="5x"), {Quantity.NOISE}),
    ],
)
def test_a_check_lapses_with_what_it_was_for(change, lapsed):
    checks = check(Quantity.Z_SCALE, 1), check(Quantity.PIXEL_SIZE, 0.4), check(Quantity.NOISE, 0.1)
    result = replace(captured(0, 0), station=replace(RIG, checks=checks))
    assert result.checks.keys() - result.recalibrated(change).checks.keys() == lapsed
