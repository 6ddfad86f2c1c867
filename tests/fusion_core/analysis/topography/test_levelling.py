import numpy as np
import pytest

from fusion_core.analysis.pits.pitting import measure
from fusion_core.analysis.topography.form import PLANE
from fusion_core.analysis.topography.levelling import NoFlatSurface
from fusion_core.errors import InputError
from tests.support.surfaces import TILTED, X, Y, bowl, result_of, roughness

ACROSS = (X - 170) * 0.8 + (Y - 120) * 0.6  # from the axis of a tube that lies askew
MANY = sum(bowl(r, c, 14, 6) for r in range(15, 240, 30) for c in range(15, 360, 30))


def error_um(measurement, surface):
    return np.abs(measurement.form.level - surface).max()


@pytest.mark.parametrize(
    "depth",
    [
        pytest.param(0, id="no pit"),
        pytest.param(bowl(120, 180, 130, 30), id="one bowl over 60 %"),
        pytest.param(bowl(120, 180, 120, 2), id="a shallow dish over half"),
        pytest.param(MANY, id="96 bowls over 68 %"),
        pytest.param(10 * (bowl(120, 180, 145, 1) > 0), id="a flat floor over 70 %"),
        pytest.param(3 * (X > 140), id="a shallow floor to one side"),
        pytest.param(bowl(120, 120, 110, 20) - bowl(100, 300, 50, 4), id="beside a deposit"),
    ],
)
def test_the_plane_is_that_of_the_unpitted_surface(depth):
    found = measure(result_of(TILTED - depth))
    assert len(found.form.coefficients) == PLANE
    assert error_um(found, TILTED) < 0.1


@pytest.mark.parametrize("sag_um", [-8, -1, 4], ids=["outside", "wide", "inside"])
@pytest.mark.parametrize("form", ["auto", "curved"])
def test_a_tube_is_recognised_under_its_pits(sag_um, form):
    tube = TILTED - 4 + sag_um * (ACROSS / 200) ** 2
    found = measure(
        result_of(tube - bowl(110, 120, 100, 12) - bowl(150, 290, 55, 5)), {"level": form}
    )
    assert error_um(found, tube) < 0.15
    assert [pit.depth for pit in found.pits] == pytest.approx([12, 5], abs=0.2)


def test_a_rough_surface_sets_its_own_threshold():
    found = measure(result_of(TILTED - 5 + roughness(1.5, seed=3) - bowl(120, 180, 90, 30)))
    assert found.form.residual_sigma == pytest.approx(1.5, rel=0.2)
    assert found.criteria.threshold == pytest.approx(6 * 1.5, rel=0.25)
    assert len(found.pits) == 1


@pytest.mark.parametrize(
    "height",
    [
        pytest.param(TILTED - bowl(120, 180, 230, 30), id="inside a bowl"),
        pytest.param(TILTED - bowl(120, 180, 185, 30), id="only the corners"),
        pytest.param(TILTED - 10 * (bowl(120, 180, 180, 1) > 0), id="nearly all floor"),
        pytest.param(5 - 20 * (bowl(120, 180, 110, 1) > 0), id="surface above the range"),
        pytest.param(-25 + roughness(6, seed=2, grain_px=30), id="a fracture"),
        pytest.param(np.full(X.shape, np.nan), id="nothing measured"),
    ],
)
def test_with_too_little_flat_surface_it_asks(height):
    with pytest.raises(NoFlatSurface):
        measure(result_of(height))


def test_three_points_level_what_automatic_levelling_will_not():
    corners = {"level": "points", "points": ((6, 6), (6, 352), (232, 6))}
    found = measure(result_of(TILTED - bowl(120, 180, 185, 30)), corners)
    assert error_um(found, TILTED) < 0.15
    assert 29 < found.pits[0].depth < 30  # a lower bound, since it touches the border


@pytest.mark.parametrize(
    ("third", "cause"),
    [((200, 201), "one line"), ((100, 300), "No height"), ((-20, 300), "outside")],
)
def test_useless_points_are_refused(third, cause):
    result = result_of(np.where(X > 250, np.nan, TILTED))
    with pytest.raises(InputError, match=cause):
        measure(result, {"level": "points", "points": ((10, 10), (100, 100), third)})
