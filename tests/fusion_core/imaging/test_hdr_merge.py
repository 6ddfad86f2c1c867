import numpy as np
import pytest

from fusion_core.imaging.hdr import MERGED_WHITE, Exposed, Response, merge

RAMP = np.geomspace(0.004, 0.9, 800) * np.ones((64, 1))


def exposed(light, exposure_us, response, lamp=1.0):
    black = np.array(response.black)
    share = (light * exposure_us * lamp) ** (1 / response.gamma)
    levels = np.rint(black + share * (response.white - black.max())).clip(0, response.white)
    return Exposed(levels.astype(np.uint16), exposure_us)


@pytest.mark.parametrize("gamma", [1, 2.2])
@pytest.mark.parametrize("lamp", [1, 1.15])
def test_a_ramp_comes_out_linear_though_the_lamp_flickers(gamma, lamp):
    response = Response((200.0,), gamma, 4095)
    pictures = [
        exposed(RAMP, *each) for each in ((36, response), (1, response), (6, response, lamp))
    ]
    assert merge(pictures, response) / MERGED_WHITE == pytest.approx(RAMP, rel=0.005)


def test_a_sensor_that_bends_below_white_leaves_no_edge():
    response = Response((0.0,), 1.0, 4095)
    long = exposed(RAMP, 6, response)
    bent = np.minimum(long.image, 0.8 * long.image + 0.2 * 0.65 * 4095).astype(np.uint16)
    merged = merge([exposed(RAMP, 1, response), Exposed(bent, 6)], response)
    assert np.abs(np.diff(merged / MERGED_WHITE / RAMP))[:, 300:].max() < 0.01


def test_a_colour_keeps_its_hue_where_one_channel_clips():
    response = Response((100.0, 125.0, 180.0), 1.0, 4095)
    light = RAMP[..., None] * (1, 0.5, 0.2)
    merged = merge([exposed(light, us, response) for us in (1, 8)], response)
    assert (merged / MERGED_WHITE)[:, 300:] == pytest.approx(light[:, 300:], rel=0.01)
