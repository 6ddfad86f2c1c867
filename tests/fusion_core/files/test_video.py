import os
import struct

import cv2
import numpy as np
import pytest
import tifffile

from app.cli import main
from fusion_core import read_stack
from fusion_core.errors import InputError
from fusion_core.files import video, video_frames
from fusion_core.files.results import read_result
from fusion_core.files.video_changes import Changes, thumbnail
from fusion_core.files.video_repeats import find_pictures
from fusion_core.model import frame_cache
from fusion_core.model.calibration import Calibration
from fusion_core.model.progress import Cancelled
from fusion_core.model.stack import Reason

CODECS = {"mp4": "mp4v", "mov": "mp4v", "avi": "MJPG", "mkv": "FFV1", "wmv": "WMV2"}
TEXTURE = cv2.resize(np.random.default_rng(0).uniform(20, 230, (12, 16)), (128, 96), None, 0, 0, 0)
STEPS = list(range(12))
CREEPING = np.r_[0:7, np.linspace(6.1, 7, 8), 8:16]  # the middle changes less than coding does


def shot(z, levels=(3.0, 8.0)):
    """Two terraces, in focus at these Z."""
    left, right = (cv2.GaussianBlur(TEXTURE, (0, 0), np.hypot(0.6, z - at)) for at in levels)
    return np.rint(np.hstack([left[:, :64], right[:, 64:]])).astype(np.uint8)


def shots(focus, noise=0.0, **scene):
    rng = np.random.default_rng(1)
    frames = (shot(z, **scene) + rng.normal(0, noise, TEXTURE.shape) for z in focus)
    return [np.clip(frame, 0, 255).astype(np.uint8) for frame in frames]


def write_video(path, frames):
    draft = path.with_stem("draft")
    codec = cv2.VideoWriter_fourcc(*CODECS[path.suffix[1:]])
    writer = cv2.VideoWriter(str(draft), codec, 10, frames[0].shape[1::-1])
    for frame in frames:
        writer.write(np.dstack([frame] * 3) if frame.ndim == 2 else frame[..., ::-1].copy())
    writer.release()
    return draft.rename(path)


def pictures_of(frames, kinds="P"):
    """`kinds` is repeated as needed."""
    kinds = (kinds * len(frames))[: len(frames)]
    return find_pictures(Changes(list(map(thumbnail, frames)), 255, kinds))


def pictures(focus, noise=0.0, kinds="P", **scene):
    return pictures_of(shots(focus, noise, **scene), kinds)


def codes(stack):
    return [note.code for note in stack.warnings]


@pytest.mark.parametrize("suffix", CODECS)
def test_repeats_are_dropped_and_named(tmp_path, suffix):
    focus = np.repeat(STEPS, [6, 1, 2, 3, 1, 2, 2, 1, 3, 2, 1, 7])
    write_video(tmp_path / f"Schliff µ 試料 %d.{suffix}", shots(focus))
    stack = read_stack(tmp_path)
    assert codes(stack) == ["repeats_dropped"]
    assert [focus[frame.number - 1] for frame in stack.frames] == STEPS
    assert stack.heights == [-step for step in STEPS]
    assert stack.calibration == Calibration()
    assert stack.shape == TEXTURE.shape  # grey, though it is stored as colour
    assert np.abs(stack[3] - shot(3).astype(int)).mean() < 4
    assert {one.reason for one in stack.left_out} == {Reason.REPEAT}
    assert len(stack.left_out) == len(focus) - len(STEPS)
    assert {"9", "11-12"} < set(stack.warnings[0].values["frames"])


def test_a_slow_sweep_loses_only_its_still_ends():
    found = pictures([0] * 20 + list(np.arange(0, 11, 0.1)) + [11] * 20, noise=2)
    assert found.firsts == list(range(found.firsts[0], found.firsts[-1] + 1))
    assert 19 <= found.firsts[0] <= 24
    assert 126 <= found.firsts[-1] <= 131
    assert found.is_count_sure


@pytest.mark.parametrize("way", [[0.5], [0.25, 0.5, 0.75]])
def test_a_stage_on_its_way_is_not_a_step(way):
    focus = [step + part for step in STEPS for part in [0] * 5 + way][: -len(way)]
    assert [round(focus[k]) for k in pictures(focus, noise=0.5).firsts] == STEPS


def test_the_two_sides_of_a_flat_specimens_focus_are_not_repeats():
    assert pictures(STEPS, noise=1, levels=(5.5, 5.5)).firsts == STEPS


def test_a_long_rest_is_one_picture_and_a_pause():
    found = pictures(np.repeat(STEPS, [3] * 5 + [30] + [3] * 6), noise=1)
    assert (len(found.firsts), found.pauses) == (12, [15])


def test_moves_too_small_to_see_are_counted_at_the_usual_pace():
    found = pictures(np.repeat(CREEPING, 3), noise=1, levels=(3.0, 10.0))
    assert found.firsts == list(range(0, 3 * len(CREEPING), 3))
    assert found.is_count_sure


def test_a_period_needs_most_of_the_video():
    focus = np.repeat(np.r_[0:7, np.linspace(6.05, 7, 30)], 3)
    assert not pictures(focus, noise=0.3, levels=(3.0, 10.0)).is_count_sure


@pytest.mark.parametrize("lengths", [[3] * 5 + [4, 2] + [3] * 5, [3] * 5 + [6] + [3] * 6])
def test_a_period_must_be_exact(lengths):
    found = pictures(np.repeat(STEPS, lengths), noise=1)
    assert found.firsts == np.cumsum([0, *lengths[:-1]]).tolist()


def test_a_period_counts_both_sides_of_a_flat_specimens_focus():
    found = pictures(np.repeat(STEPS, 2), levels=(5.5, 5.5))
    assert (found.firsts, found.is_count_sure) == (list(range(0, 24, 2)), True)


def fading(moves, kinds):
    """The pictures in frames that change by these many grey levels."""
    pattern = np.resize(np.float32([1, -1]), (12, 16))
    thumbnails = [(128 + level * pattern) / 2 for level in np.cumsum([0, *moves])]
    return find_pictures(Changes(thumbnails, 255, kinds.ljust(len(thumbnails), kinds[-1])))


@pytest.mark.parametrize(
    ("middle", "kinds", "is_sure"),
    [
        ([2, 1.1, 2], "P", False),
        ([2, 1.1, 2], "I", True),  # more than noise makes, and there is no coding to blame
        ([2, 1.5, 2], "P", True),
        ([2, 1.5, 2], "B", False),
        ([5, 5, 2.6, 5, 5], "B", True),
        ([0.9, 2, 1.5, 1.4, 1.5], "P", False),  # too near to the change within the hold
        ([0.5, 2, 1.5, 1.4, 1.5], "P", True),
    ],
)
def test_a_count_is_unsure_where_a_move_may_be_a_repeat(middle, kinds, is_sure):
    assert fading([2] * 5 + middle + [2] * 5, kinds).is_count_sure == is_sure


def test_the_small_move_through_the_focus_leaves_the_count_sure():
    assert fading([*[3] * 5, 0.9, *[-3] * 5], "P") == (list(range(12)), [], True)


def test_a_change_with_no_trend_still_counts():
    pattern = np.resize(np.float32([1, -1]), (12, 16))
    thumbnails = [64 + pattern * (k == 6) for k in range(13)]
    assert Changes(thumbnails, 255, "P" * 13).into[6] > 0.5


def test_a_coders_faint_rhythm_is_no_period():
    assert not fading([0.25, 0.05] * 12, "P").is_count_sure
    assert fading([0.25, 0.05] * 12, "I").is_count_sure


def test_a_key_frame_in_a_hold_is_no_move():
    found = fading([0.8] * 5 + [0.5] + [0.8] * 5, "IPPPPPIP")
    assert (6 not in found.firsts, found.is_count_sure) == (True, True)


def test_a_lone_frame_between_dwells_may_be_a_step_or_not():
    assert not pictures(np.repeat(STEPS, [4, 5, 4, 6, 5, 1] * 2), noise=1).is_count_sure


def test_moves_as_small_as_the_noise_are_told_from_it():
    rng = np.random.default_rng(2)
    focus, pattern = np.repeat(STEPS, [5, 2, 3, 4] * 3), rng.normal(0, 0.8, (60, 80))
    thumbnails = [(128 + step * pattern + rng.normal(0, 0.4, (60, 80))) / 2 for step in focus]
    found = find_pictures(Changes(thumbnails, 255, "P" * len(focus)))
    assert found.is_count_sure
    assert set(np.diff(focus[found.firsts])) == {1}
    assert len(found.firsts) >= 10


def test_a_pause_is_found_though_the_count_is_unsure():
    found = fading([2, 2, 2, 1.1, 2, 2, 2, *[0] * 6, 2, 2, 2], "P")
    assert (found.pauses, found.is_count_sure) == ([7], False)


@pytest.mark.parametrize(
    ("rest", "jump", "is_pause"), [(0, 0, False), (12, 0, True), (12, 3, False)]
)
def test_a_rest_among_faint_moves_is_a_pause_unless_only_the_camera_stalled(rest, jump, is_pause):
    found = fading([2.6, *[0.25] * 20, *[0] * rest, 0.25 + jump, *[0.25] * 20, 2.6], "P")
    assert bool(found.pauses) is is_pause
    assert all(19 <= frame <= 21 + rest for frame in found.pauses)


def test_a_focus_turned_in_bursts_keeps_every_picture():
    sweep = np.arange(0, 12.5, 0.5)
    focus = np.repeat(sweep, [12 if k % 6 == 3 else 1 for k in range(len(sweep))])
    found = pictures(focus, kinds="I")
    assert focus[found.firsts].tolist() == sweep.tolist()
    assert (found.pauses, found.is_count_sure) == ([], False)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("settling", [[0.4, 0, 0, 0], [0, 0, 0, 0.4], [1, 0.5, 0, 0], [0.4]])
def test_a_still_end_is_dropped_though_its_coding_settles(settling, order):
    found = fading([*settling, *[5] * 8][::order], "I")
    start = len(settling) if order == 1 else 0
    assert found == (list(range(start, start + 9)), [], True)


def test_faint_moves_after_exact_copies_are_kept():
    assert fading([0, 0, 0.3, 0.3, 1.3, 1.5], "I").firsts == [2, 3, 4, 5, 6]


def test_flicker_is_no_new_picture():
    frames = shots(np.repeat(STEPS, 2))
    frames[1::2] = [cv2.convertScaleAbs(frame, alpha=0.9) for frame in frames[1::2]]
    assert len(pictures_of(frames).firsts) == len(STEPS)


def test_a_step_is_refused_where_steps_cannot_be_counted(tmp_path):
    focus = np.repeat(CREEPING, np.resize([2, 4, 3, 1], len(CREEPING)))
    path = write_video(tmp_path / "a.mp4", shots(focus, levels=(3.0, 10.0)))
    stack = read_stack(path)
    assert "repeats_unclear" in codes(stack)
    with pytest.raises(InputError, match="cannot be counted"):
        stack.recalibrate(Calibration(step_um=1))
    assert main(["fuse", str(path), "-o", str(tmp_path / "out")]) == 0
    with pytest.raises(InputError, match="cannot be counted"):
        read_result(tmp_path / "out").recalibrated(Calibration(step_um=1))
    with pytest.raises(InputError, match="stands still"):  # where it creeps
        stack.set_speed(5)
    before = read_stack(path, leave_out=range(19, len(focus) + 1))
    before.set_speed(5)
    assert codes(before) == ["repeats_dropped"]


def test_a_stalled_camera_keeps_the_speed_but_a_resting_focus_does_not(tmp_path):
    stalled = read_stack(write_video(tmp_path / "a.avi", shots([0, 1, 2, 3, 3, 3, 3, 7, 8, 9])))
    stalled.set_speed(20)
    assert stalled.heights == pytest.approx([0, -2, -4, -6, -14, -16, -18])
    path = write_video(tmp_path / "b.avi", shots([0, 1, 2, 3, 3, 3, 3, 4, 5, 6]))
    with pytest.raises(InputError, match="stands still at frame 4"):
        read_stack(path).set_speed(20)
    after = read_stack(path, leave_out=[1, 2, 3, 4])
    after.set_speed(20)
    assert after.heights == pytest.approx([0, -2, -4])


@pytest.mark.parametrize(
    ("stamps", "heights", "warned"),
    [([0, 1, 2, 5, 6], [0, 1, 2, 5, 6], True), ([2, 3, 4, 0, 0], [0, 1, 2, 3, 4], False)],
)
def test_the_speed_goes_by_time_stamps(tmp_path, monkeypatch, stamps, heights, warned):
    def stamped(path):  # OpenCV writes only steady frame rates
        frames = zip(video_frames.decode(path), stamps, strict=True)
        return (frame._replace(time_s=stamp / 10) for frame, stamp in frames)

    monkeypatch.setattr(video, "decode", stamped)
    stack = read_stack(write_video(tmp_path / "a.avi", shots(range(5))))
    assert codes(stack) == ["frame_rate_varies"] * warned
    stack.set_speed(10)
    assert np.abs(stack.heights) == pytest.approx(heights)
    assert not stack.warnings


def test_a_speed_gives_heights_and_is_kept(tmp_path, capsys):
    path = write_video(tmp_path / "a.avi", shots([0, 0, 0, 1, 2, 3, 4, 4, 6, 7, 8, 9, 10, 11]))
    out, saved = tmp_path / "out", tmp_path / "stack.ome.tif"
    fuse = ["fuse", str(path), "-o", str(out), "--top-down", "--no-align", "--speed-um-s"]
    assert main([*fuse, "20", "--step-um", "1"]) == main([*fuse, "0"]) == 2
    assert main([*fuse, "20"]) == 0
    height = tifffile.imread(out / "height.tif")
    assert np.nanmedian(height[:, :48]) - np.nanmedian(height[:, 80:]) == pytest.approx(10, abs=0.6)
    assert main(["export", str(out), "stack", "-o", str(saved)]) == 0
    for again in read_stack(out), read_stack(saved):
        assert again.heights == pytest.approx([-2 * step for step in STEPS if step != 5])
    with pytest.raises(InputError, match="is no video"):
        read_stack(saved).set_speed(20)


def test_colour_is_red_first_even_after_grey_frames(tmp_path):
    frames = [np.dstack([frame, frame // 2, frame // 4]) for frame in shots(STEPS)]
    frames[0] = np.dstack([shot(0)] * 3)
    assert np.array_equal(list(read_stack(write_video(tmp_path / "a.mkv", frames))), frames)


def test_a_phone_held_upright(tmp_path):
    path = write_video(tmp_path / "a.mp4", shots(STEPS))
    content, one = bytearray(path.read_bytes()), 0x10000
    matrix = content.index(b"tkhd") + 44
    content[matrix : matrix + 20] = struct.pack(">5i", 0, one, 0, -one, 0)
    path.write_bytes(content)
    assert np.abs(read_stack(path)[3] - np.rot90(shot(3), -1).astype(int)).mean() < 4


def test_opening_can_be_cancelled(tmp_path):
    reports = []

    def cancel_soon(done, step):
        reports.append(done)
        if len(reports) == 3:
            raise Cancelled

    path = write_video(tmp_path / "a.mkv", shots(STEPS))
    with pytest.raises(Cancelled):
        read_stack(tmp_path, progress=cancel_soon)
    assert reports[-1] == 3 / len(STEPS)
    assert len(read_stack(path)) == len(STEPS)


def test_it_is_decoded_once_unless_the_disk_is_full(tmp_path, monkeypatch):
    decoded = []
    monkeypatch.setattr(video, "decode", lambda p: decoded.append(p) or video_frames.decode(p))
    monkeypatch.setattr(frame_cache, "MEMORY_BYTES", 0)
    path = write_video(tmp_path / "a.mkv", shots(STEPS))
    stack = read_stack(path)
    assert np.array_equal(read_stack(path, leave_out=[1])[8], shot(9))
    assert np.array_equal(stack[2], shot(2))
    assert len(decoded) == 1
    monkeypatch.setattr(frame_cache, "_SPARE_BYTES", 10**18)
    os.utime(path, (1, 1))
    stack = read_stack(path)
    assert all(np.array_equal(stack[k], shot(k)) for k in (7, 9, 2))
    assert len(decoded) == 4


@pytest.mark.parametrize("suffix", CODECS)
def test_a_broken_video_is_named_with_the_cause(tmp_path, suffix, capfd):
    path = write_video(tmp_path / f"a.{suffix}", shots(STEPS))
    whole = path.read_bytes()
    for content, cause in (
        (whole[: len(whole) * 2 // 3], "is cut short"),
        (b"", "is empty"),
        (b"ffconcat version 1.0\nfile other.avi\n", "is not a video"),
    ):
        path.write_bytes(content)
        with pytest.raises(InputError, match=f"{path.name} {cause}"):
            read_stack(path)
    assert not capfd.readouterr().err


def test_a_frame_that_cannot_be_decoded_is_not_the_end(tmp_path):
    path = write_video(tmp_path / "a.avi", shots(STEPS))
    content = bytearray(path.read_bytes())
    start = content.index(b"\xff\xd8\xff", len(content) // 2)
    end = content.index(b"\xff\xd9", start)
    content[start:end] = bytes(end - start)
    path.write_bytes(content)
    with pytest.raises(InputError, match=r"is damaged: frame \d cannot"):
        read_stack(path)


def test_a_long_video_is_refused_before_it_is_decoded(tmp_path, monkeypatch):
    monkeypatch.setattr(video_frames, "MAX_FRAMES", 11)
    monkeypatch.setattr(video, "decode", None)
    with pytest.raises(InputError, match="more than 11 frames"):
        read_stack(write_video(tmp_path / "a.mkv", shots(STEPS)))
