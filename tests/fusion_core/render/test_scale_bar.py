import numpy as np
import pytest

from fusion_core.render.scale_bar import choose_bar, with_scale_bar
from tests.support.surfaces import bar_length_px


@pytest.mark.parametrize(
    ("width_px", "pixel_um", "label", "length_px"),
    [
        (1472, 0.275, "100 µm", 363.6),
        (400, 0.5, "50 µm", 100),
        (20, 0.1, "0.5 µm", 5),
        (2000, 5, "2 mm", 400),
        (1000, None, "200 px", 200),
    ],
)
def test_the_bar_is_round_and_within_a_quarter_of_the_view(width_px, pixel_um, label, length_px):
    assert choose_bar(width_px, pixel_um) == (pytest.approx(length_px, abs=0.1), label)


@pytest.mark.parametrize("shape", [(200, 600), (900, 600, 3)])
def test_the_drawn_bar_has_its_length_and_leaves_the_original_alone(shape):
    picture = np.full(shape, 90, np.uint8)
    assert bar_length_px(with_scale_bar(picture, 0.4)) == 50 / 0.4
    assert (picture == 90).all()
