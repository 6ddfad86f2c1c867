import numpy as np
import pytest

from fusion_core.imaging.edges import edge_near
from fusion_core.model.raster import Pyramid

PIXELS = np.dstack(np.mgrid[:80, :80])
NOISE = np.random.default_rng(0).normal(0, 2, (80, 80))


@pytest.mark.parametrize("degrees", range(0, 180, 15))
def test_a_point_lands_within_a_tenth_of_a_pixel_of_an_edge(degrees):
    normal = np.array([np.sin(np.radians(degrees)), np.cos(np.radians(degrees))])
    on_edge = np.array([40.3, 39.6])
    picture = np.uint8(120 + 60 * np.tanh((PIXELS - on_edge) @ normal / 1.5) + NOISE)
    point = edge_near(Pyramid(picture), tuple(on_edge + 4 * normal), reach_px=8)
    assert abs((point - on_edge) @ normal) < 0.1
    assert np.linalg.norm(point - on_edge) < 1


def test_noise_slopes_gaps_and_far_edges_give_none():
    step = np.float32(100 * (PIXELS[..., 1] > 55))
    for values in (NOISE, PIXELS[..., 0] + NOISE / 9, NOISE * np.nan, NOISE * 0, step + NOISE):
        for point in ((40.2, 40.7), (-0.5, -0.5), (79.5, 20)):
            assert edge_near(Pyramid(np.float32(values)), point, reach_px=8) is None


def test_of_two_edges_the_nearer_is_taken_in_colour_too():
    stripe = np.uint8(200 * (abs(PIXELS[..., 1] - 40) < 5))
    raster = Pyramid(np.dstack([stripe] * 3))
    assert edge_near(raster, (9, 39), 8) == pytest.approx((9, 35.5), abs=0.01)
    assert edge_near(raster, (9, 41), 8) == pytest.approx((9, 44.5), abs=0.01)
