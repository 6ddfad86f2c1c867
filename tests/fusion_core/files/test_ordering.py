from contextlib import suppress
from datetime import datetime, timedelta
from itertools import accumulate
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
        ("z_-1.5 z_-1 z_-0.5 z_0 z_0.5", [0, 1, 2, 3, 4]),
        ("z_-1,5 z_-1,0 z_-0,5", [0, 1, 2]),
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
        ("Snap10.15.03 Snap10.15.04 Snap10.15.06", []),
        ("10时15分03秒 10时15分04秒 10时15分06秒", []),
        ("10-15_03 10-15_04 10-15_06", []),
        ("12-59-58 12-59-59 01-00-01", []),
        ("59-58 59-59 00-00 00-02", []),
        ("5958 5959 0000 0001", []),
        ("s12_59-58 s12_00-01", []),
        ("cam_58.10 cam_59.10 cam_00.10 cam_01.10", []),
        ("59m58s 59m59s 00m01s", []),
        ("23-58 23-59 00-00 00-01", []),
        ("0m00s 20m00s 40m00s 59m00s", []),
        ("z0000 z1000 z2000 z3000 z4000 z5000", []),
        ("elapsed_0 elapsed_1 elapsed_3", []),
        ("t0 t1 t2 t4 t5 t7 t8 t10", []),
        ("15-03 15-04 15-05 15-07 15-08 15-10 15-11 15-13", []),
        ("1503 1504 1505 1507 1508 1510 1511 1513", []),
        ("z03 z04 z05 z07 z08 z10 z11 z13", [0, 1, 2, 4, 5, 7, 8, 10]),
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
        ("z1um_c1 z1um_c2 z2um_c1 z2um_c2", "more than one series"),
        ("z1_488nm z1_561nm z2_488nm z2_561nm", "more than one series"),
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
    name=st.sampled_from(["z_{}", "{}", "Probe 3 z={}", "试样_{:04d}"]),
    random=st.randoms(),
)
def test_any_numbering_with_a_gap_keeps_true_heights(first, stride, count, missing, name, random):
    steps = [k for k in range(count) if k != missing]
    wanted = [Path(name.format(first + k * stride) + ".png") for k in steps]
    order = order_frames(random.sample(wanted, len(wanted)))
    assert (order.paths, order.steps) == (wanted, steps)


TIMES = [
    "IMG_{t:%Y%m%d_%H%M%S}",
    "{t:%Y%m%dT%H%M%S}",
    "{t:%Y%m%d%H%M%S}",
    "PXL_{t:%Y%m%d_%H%M%S}{ms:03d}",
    "{t:%y%m%d-%H%M%S}_{ms:03d}",
    "{t:%Y-%m-%d-%H-%M-%S}",
    "{t:%d.%m.%Y %H.%M.%S}",
    "{t:%Y_%m_%d_%H_%M_%S}_Pro",
    "Photo {t:%Y-%m-%d at %I.%M.%S %p}",
    "Probe 3 {t:%H-%M-%S}.{ms:03d}",
    "{t:%H:%M:%S}",
    "{t:%Hh%Mm%Ss}",
    "snap{t:%H%M%S}",
    "{unix}",
    "cam1_{unix}{ms:03d}",
    "t={elapsed}s",
    "time_{elapsed}",
    "{elapsed}000ms",
]


@given(
    name=st.sampled_from(TIMES),
    start=st.datetimes(datetime(2020, 1, 1, 0, 10), datetime(2035, 1, 1)),
    at=st.sampled_from([{}, *({"hour": h, "minute": 59, "second": 55} for h in (11, 12, 23))]),
    pauses=st.lists(st.integers(1, 3), min_size=4, max_size=12),
    random=st.randoms(),
)
def test_a_time_gives_the_order_and_no_spacing(name, start, at, pauses, random):
    start = start.replace(**{"hour": max(start.hour, 1)} | at)
    wanted = [
        Path(
            name.format(
                t=start + timedelta(seconds=s), unix=1767521701 + s, elapsed=s, ms=s * 377 % 1000
            )
            + ".jpg"
        )
        for s in accumulate(pauses)
    ]
    order = order_frames(random.sample(wanted, len(wanted)))
    assert (order.paths, order.steps, order.warnings) == (wanted, [], [])


@pytest.mark.parametrize(
    ("names", "steps"),
    [
        ("10-15-01_f1 10-15-01_f2 10-15-04_f4 10-15-05_f5", [0, 1, 3, 4]),
        ("20260104_101501_001 20260104_101501_002 20260104_101501_004", [0, 1, 3]),
        ("2026-01-04_01 2026-01-04_02 2026-01-04_04", [0, 1, 3]),
        ("20260104_0001 20260104_0002 20260104_0004", [0, 1, 3]),
        ("img_000001 img_000002 img_000004", [0, 1, 3]),
        (
            "img_000000000_A_000 img_000000001_A_000 img_000000003_A_000",
            [0, 1, 3],
        ),
        ("20260104_101501 20260104_101501_1 20260104_101502 20260104_101504(1)", []),
        ("20260104_101501_900 20260104_101502_100 20260104_101502_800", []),
    ],
)
def test_a_counter_beside_a_time_still_counts(names, steps):
    order = order_frames(pick_frames(paths(names)[::-1])[0])
    assert (order.paths, order.steps) == (paths(names), steps)


UNITS = {"um": 1, "µm": 1, " μm": 1, "_microns": 1, "UM": 1, "nm": 1e-3, "mm": 1e3}


@given(
    name=st.sampled_from(["z{z}", "z_{z}", "img{k:03d}_z{z}", "20x 5mm Z={z} ({k})", "{k} {z}"]),
    unit=st.sampled_from(sorted(UNITS)),
    point=st.sampled_from(".,p"),
    minus=st.sampled_from(["-", "−", "m", "minus"]),
    first=st.integers(-20, 400),
    gaps=st.lists(st.integers(1, 9), min_size=20, max_size=24),
    random=st.randoms(),
)
def test_a_length_in_any_spelling_is_the_frame_s_z(name, unit, point, minus, first, gaps, random):
    z_um = [quarters / 4 for quarters in accumulate(gaps, initial=first)]
    texts = [f"{z / UNITS[unit]:.5f}".replace(".", point).replace("-", minus) for z in z_um]
    wanted = [Path(name.format(k=k, z=text + unit) + ".tif") for k, text in enumerate(texts)]
    order = order_frames(random.sample(wanted, len(wanted)))
    assert (order.paths, order.lengths.z_um, order.lengths.upward) == (wanted, z_um, 1)


@pytest.mark.parametrize(
    ("names", "z_um", "upward"),
    [
        ("z500nm z1um z1,500nm z0.002mm", [0.5, 1, 1.5, 2], 1),
        ("z0_0um z1_5um z3_0um z4_5um", [0, 1.5, 3, 4.5], 1),
        ("z0_5um z1_0um z1_5um", [0.5, 1, 1.5], 1),
        ("z1_9um z2_7um z3_6um", [9, 7, 6], 1),
        ("z_um_-1.5 z_um_0 z_um_2", [-1.5, 0, 2], 1),
        ("depth_0um depth_2um depth_3um", [0, -2, -3], -1),
        ("0um_deep 2um_deep 3um_deep", [0, -2, -3], -1),
        ("below_0um below_2um", [0, -2], -1),
        ("d=0um d=2um", [0, 2], 0),
        ("20x_0um 20x_2um", [0, 2], 1),
        ("img1_z5.0 img2_z4.5 img3_z3.0", [5, 4.5, 3], 0),
        ("scan-1um scan-2um scan-4um", [1, 2, 4], 0),
        ("scan--1um scan-0um scan-2um", [-1, 0, 2], 1),
        ("x1um_z5um x2um_z7um", [5, 7], 1),
        ("z1_488nm z2_488nm", None, None),
        ("z1_2um z2_2um", None, None),
        ("x1mm x2mm", None, None),
        ("1mmol 2mmol", None, None),
    ],
)
def test_which_length_is_z_and_which_way_it_counts(names, z_um, upward):
    lengths = order_frames(pick_frames(paths(names)[::-1])[0]).lengths
    assert ((lengths.z_um, lengths.upward) if lengths else (None, None)) == (z_um, upward)


@given(st.lists(st.text("0129zmuµs-_.,: (", min_size=1, max_size=9), min_size=2, max_size=4))
def test_any_names_are_ordered_or_refused(stems):
    given_paths = [Path(f"{stem}.tif") for stem in stems]
    with suppress(InputError):
        assert sorted(order_frames(given_paths).paths) == sorted(given_paths)
