"""Where no Z is recorded, the pictures show that the focus came back."""

from functools import cache

import cv2
import numpy as np
import pytest
import tifffile

from app.cli import main
from fusion_core import fuse, read_stack
from fusion_core.errors import InputError
from fusion_core.height.pipeline import select_frames
from fusion_core.height.retakes import find_retakes
from fusion_core.height.scan import Scan
from fusion_core.model.calibration import Calibration
from fusion_core.model.progress import silent
from fusion_core.model.stack import Stack
from tests.support import optics

SWEEP = list(range(24))


@cache
def middle_of_pit():
    return optics.pit().frames[:, 32:-32, 32:-32]


def shot(focus, frames=None):
    """Each frame has noise of its own."""
    frames = (middle_of_pit() if frames is None else frames)[focus]
    noise = np.random.default_rng(0).normal(0, 1.5, frames.shape)
    return (frames + noise).clip(0, 255).astype(np.uint8)


def retakes(frames):
    scan = Scan.of(Stack.of(frames), silent)
    return find_retakes(scan, range(len(frames)))


@pytest.mark.parametrize(
    "focus",
    [
        [*SWEEP, 4, 5, 6],
        [*SWEEP, *SWEEP[-2::-1]],
        [*SWEEP, *SWEEP[-3::-3]],
        [*SWEEP[:14], *SWEEP[4:]],
        [*SWEEP[:14], *SWEEP[12:3:-1], *SWEEP[3:]],
        [*SWEEP[7:0:-1], *SWEEP],
        [15, *SWEEP[1:]],
    ],
    ids=["retakes", "back", "quickly back", "jump back", "turn back", "approach", "stray"],
)
def test_one_sweep_through_the_surface_is_kept_at_its_true_steps(focus):
    indices, steps, is_sure = retakes(shot(focus))
    assert is_sure
    kept = np.delete(focus, indices)
    through = (kept >= 3) & (kept <= 20)
    assert kept[through].tolist() == list(range(3, 21))
    assert np.ptp((kept - steps)[through]) == 0


def test_a_sweep_that_turns_back_above_the_floor_ends_at_the_turn():
    assert retakes(shot([*SWEEP[:14], *SWEEP[12::-1]])).indices == list(range(14, 27))


@cache
def flat_with_a_hole():
    """The surface is sharp in frame 5, and the hole's floor in frame 17."""
    grain = np.random.default_rng(0).normal(0, 80, (128, 128))
    frames = np.array(
        [128 + cv2.GaussianBlur(grain, (0, 0), np.hypot(1.4, 0.7 * k)) for k in range(-17, 19)]
    )
    hole = np.zeros((128, 128), bool)
    hole[40:88, 40:88] = True
    return np.where(hole, frames[:24], frames[12:])


@pytest.mark.parametrize(("turn", "back_to"), [(12, 3), (14, 5), (20, 8), (16, 9)])
def test_a_turn_back_and_on_over_a_flat_specimen_keeps_the_depth(turn, back_to):
    focus = [*range(turn), *range(turn, back_to, -1), *SWEEP[back_to:]]
    indices, steps, is_sure = retakes(shot(focus, flat_with_a_hole()))
    kept = np.delete(focus, indices)
    offsets = (kept - steps)[np.isin(kept, (5, 17))]
    assert is_sure
    assert len(offsets) == 2
    assert np.ptp(offsets) <= 1


@cache
def far_apart_levels():
    """Coarse and fine grain. The surface is sharp in frame 4, and a hole's floor in frame 24."""
    rng = np.random.default_rng(0)
    grain = sum(cv2.GaussianBlur(rng.normal(0, 55 * s, (160, 160)), (0, 0), s) for s in (1.2, 5))
    blurs = [128 + cv2.GaussianBlur(grain, (0, 0), np.hypot(0.8, 0.7 * k)) for k in range(27)]
    hole = np.zeros((160, 160), bool)
    hole[56:104, 56:104] = True
    return np.array([np.where(hole, blurs[abs(z - 24)], blurs[abs(z - 4)]) for z in range(30)])


@pytest.mark.parametrize(
    "focus",
    [
        [*range(17), *range(10, 30)],
        [*range(19), *range(17, 11, -1), *range(11, 30)],
        [*range(24), *range(22, 12, -1), *range(12, 30)],
        [*range(9, 0, -1), *range(30)],
    ],
    ids=["jump back", "turn back", "turn above the floor", "approach"],
)
def test_a_detour_through_blurred_frames_adds_no_depth(focus):
    flicker = np.random.default_rng(1).normal(1, 0.05, (len(focus), 1, 1))
    indices, steps, is_sure = retakes(shot(slice(None), far_apart_levels()[focus] * flicker))
    kept = np.delete(focus, indices)
    assert is_sure
    assert kept[kept >= 3].tolist() == list(range(3, 30))
    assert np.ptp((kept - steps)[kept >= 3]) == 0


@pytest.mark.parametrize("turn", [9, 10, 12])
def test_the_way_back_over_a_flat_surface_is_not_taken_for_a_way_on(turn):
    focus = [*range(turn), *range(turn, -1, -1)]
    kept = np.delete(focus, retakes(shot(focus, far_apart_levels())).indices)
    assert kept.tolist() == list(range(len(kept)))


@pytest.mark.parametrize("count", [1, 2, 4])
def test_retakes_on_the_way_add_no_depth(count):
    stack = Stack.of(shot([*SWEEP[:15], *SWEEP[3 : 3 + count], *SWEEP[15:]]))
    assert select_frames(stack, Scan.of(stack, silent), 0).stack.steps == SWEEP


def test_a_detour_is_found_while_the_specimen_drifts():
    focus = [*range(19), *range(17, 11, -1), *range(11, 30)]
    frames = [far_apart_levels()[z, k // 2 :][:136] for k, z in enumerate(focus)]
    indices, steps, is_sure = retakes(shot(slice(None), np.array(frames)))
    assert is_sure
    assert np.delete(focus, indices).tolist() == steps == list(range(30))


def test_three_shaken_frames_are_no_detour():
    frames = far_apart_levels().copy()
    frames[14:17] = [cv2.GaussianBlur(frame, (0, 0), 30) for frame in frames[14:17]]
    assert retakes(shot(slice(None), frames)) == ([], list(range(30)), True)


def test_a_lamp_that_dips_is_no_turn():
    frames = shot([*SWEEP, *SWEEP[-2::-1]])
    frames[14:16] //= 2
    assert retakes(frames).indices[0] in (24, 25)


def test_a_focus_that_wanders_gives_a_picture_but_takes_no_step():
    frames = shot([*range(10), *range(4, 12), *range(20, 13, -1), 4, 5, 6], flat_with_a_hole())
    with pytest.raises(InputError, match="--leave-out"):
        fuse(Stack.of(frames, calibration=Calibration(step_um=1)))
    with pytest.raises(InputError, match="--leave-out"):
        fuse(frames).recalibrated(Calibration(step_um=1))


def test_a_single_sweep_has_none_though_both_sides_of_focus_look_alike():
    flat = middle_of_pit()[:, :48, :48]
    for frames in (shot(SWEEP), shot(SWEEP[:12], flat)):
        assert not retakes(frames).indices


def test_another_pattern_that_comes_into_focus_at_the_same_place_is_no_retake():
    below = shot(SWEEP[:12])
    assert not retakes(np.concatenate([below, below[:, ::-1, ::-1]])).indices


def test_heights_and_range_are_those_of_the_one_sweep_and_the_rest_is_named():
    scale = Calibration(step_um=1, bottom_up=False)
    result = fuse(Stack.of(shot([*SWEEP, 4, 5, 6]), calibration=scale))
    assert np.nanmax(np.abs(result.height - optics.pit().height[32:-32, 32:-32])) < 2
    assert result.height_range == (-23, 0)
    assert result.warnings[0].values == {"files": ["Frame 24", "Frame 25", "Frame 26"]}


def test_the_exported_stack_has_the_one_sweep_at_its_z(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", shot([*SWEEP[:14], *SWEEP[4:]]))
    out = str(tmp_path / "out")
    assert main(["fuse", str(tmp_path / "a.tif"), "-o", out, "--step-um", "1", "--top-down"]) == 0
    assert main(["export", out, "stack"]) == 0
    assert read_stack(tmp_path / "out/exports/stack.ome.tif").heights == [-z for z in SWEEP]
