from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fusion_core import InputError
from fusion_core.files.ordering import order_frames, pick_frames


def paths(names):
    return [
        Path(name if name.lower().endswith((".tif", ".png")) else f"{name}.tif")
        for name in names.split()
    ]


@pytest.mark.parametrize(
    ("names", "steps"),
    [
        ("z8 z9 z10 z11", [0, 1, 2, 3]),
        ("z1.TIF Z2.tif z3.Tif", [0, 1, 2]),
        ("z_-1.5um z_-1um z_-0.5um z_0um z_0.5um", [0, 1, 2, 3, 4]),
        ("z_-1,5um z_-1,0um z_-0,5um", [0, 1, 2]),
        ("z-2 z-1 z0 z+1", [0, 1, 2, 3]),
        ("img-9 img-10 img-11", [0, 1, 2]),
        ("z0 z5 z10 z15", [0, 1, 2, 3]),
        ("z1 z3 z5", [0, 1, 2]),
        ("z1 z2 z4 z5", [0, 1, 3, 4]),
        ("a1.8 a1.9 a1.10 a1.11", [0, 1, 2, 3]),
        ("z0.25 z0.5 z0.75", [0, 1, 2]),
        ("s7_1_z9.5 s7_2_z9.0 s7_3_z8.5", [0, 1, 2]),
        ("t_101158 t_101159 t_101200", []),
        ("t_10-11-58 t_10-11-59 t_10-12-00 t_10-12-01", []),
        ("s_091458 s_091459 s_091500 s_091501", []),
        ("t0958 t0959 t1000", []),
        ("IMG_9998 IMG_9999 IMG_0000 IMG_0001", []),
        ("1 2 3 4 2026", []),
        ("z100001 z100002 z100003 z100005", [0, 1, 2, 4]),
        ("A b C", []),
    ],
)
def test_names_give_order_and_spacing(names, steps):
    order = order_frames(paths(names)[::-1])
    assert (order.paths, order.steps) == (paths(names), steps)


def test_a_gap_is_named_and_a_stride_is_not_one():
    assert "3, 6 to 7" in order_frames(paths("z1 z2 z4 z5 z8 z9")).warnings[0]
    assert not order_frames(paths("z0 z5 z10")).warnings


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("z1 z01 z2", "same number"),
        ("z1.tif z1.png z2.tif", "same number"),
        ("z1_c1 z1_c2 z2_c1 z2_c2", "more than one series"),
        ("S1_z1 S1_z2 S1_z3 S1_z4 S1_z5 S2_z1", "more than one series"),
        ("z1_c1 z2_c1 z3_c1 z4_c1 z1_c2", "more than one series"),
        ("a1.1 a1.7 a1.25", "decimals or counts"),
    ],
)
def test_ambiguous_names_get_a_message(names, cause):
    with pytest.raises(InputError, match=cause):
        order_frames(paths(names))


def test_strays_are_left_out_but_two_series_are_refused():
    assert pick_frames(paths("z1 z2 z3 overview")) == (paths("z1 z2 z3"), paths("overview"))
    with pytest.raises(InputError, match="more than one series"):
        pick_frames(paths("left1 left2 right1 right2"))


@given(
    first=st.integers(-50, 990),
    stride=st.integers(1, 7),
    count=st.integers(6, 30),
    missing=st.integers(1, 4),
    name=st.sampled_from(["z_{}", "{}", "Probe 3 z={}um", "试样_{:04d}"]),
    random=st.randoms(),
)
def test_any_numbering_with_a_gap_keeps_true_heights(first, stride, count, missing, name, random):
    steps = [k for k in range(count) if k != missing]
    wanted = [Path(name.format(first + k * stride) + ".png") for k in steps]
    order = order_frames(random.sample(wanted, len(wanted)))
    assert (order.paths, order.steps) == (wanted, steps)
