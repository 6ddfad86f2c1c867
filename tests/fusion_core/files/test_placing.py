"""Each frame's Z, from wherever it was saved."""

import json
import struct

import numpy as np
import pytest
import tifffile

from app.cli import main
from fusion_core import InputError, read_stack
from fusion_core.model.calibration import Calibration, Origin
from fusion_core.model.stack import Reason

Z = [10.0, 9.0, 8.0, 6.0, 4.0, 3.0]
HEIGHTS = [z - Z[0] for z in Z]


def frames(count):
    """Each is filled with its number."""
    return np.arange(1, count + 1, dtype=np.uint8)[:, None, None] * np.ones((16, 16), np.uint8)


def numbers(stack):
    return [int(frame[0, 0]) for frame in stack]


def codes(stack):
    return [note.code for note in stack.warnings]


def ome(folder, z=Z, unit="µm", name="a.ome.tif", **more):
    plane = {"PositionZ": z} | ({"PositionZUnit": [unit] * len(z)} if unit else {})
    tifffile.imwrite(folder / name, frames(len(z)), metadata={"axes": "ZYX", "Plane": plane} | more)
    return folder


def named(folder, z=Z, name="img{k}_z{z}um.tif", how=lambda z: {}):
    for k, frame in enumerate(frames(len(z))):
        tifffile.imwrite(folder / name.format(k=k, z=z[k]), frame, **how(z[k]))
    return folder


def micro_manager(z):
    return {"extratags": [(51123, "s", 0, json.dumps({"ZPositionUm": z}), True)], "metadata": None}


def one_plane(z):
    return {"ome": True, "metadata": {"Plane": {"PositionZ": [z], "PositionZUnit": ["µm"]}}}


def info(z):
    return {"imagej": True, "metadata": {"Info": json.dumps({"ZPositionUm": z})}}


def metamorph(z):
    text = f'<MetaData><prop id="z-position" type="float" value="{z}"/></MetaData>'
    return {"description": text, "software": "MetaSeries", "metadata": None}


def pages(folder, how, **file):
    with tifffile.TiffWriter(folder / "a.tif", **file) as writer:
        for frame, z in zip(frames(len(Z)), Z, strict=True):
            writer.write(frame, **how(z))


def labels(folder):
    notes = {"axes": "ZYX", "Labels": [f"z={z} µm" for z in Z]}
    tifffile.imwrite(folder / "a.tif", frames(len(Z)), imagej=True, metadata=notes)


SAVED = {
    "names": named,
    "OME planes": ome,
    "OME planes in mm": lambda folder: ome(folder, [z / 1000 for z in Z], "mm"),
    "OME planes with no unit": lambda folder: ome(folder, unit=None, PhysicalSizeZ=1),
    "OME images": lambda f: pages(f, lambda z: {"metadata": one_plane(z)["metadata"]}, ome=True),
    "ImageJ labels": labels,
    "Micro-Manager pages": lambda folder: pages(folder, micro_manager),
    **{
        f"{how.__name__} files": lambda folder, how=how: named(folder, name="{k}.tif", how=how)
        for how in (micro_manager, one_plane, info, metamorph)
    },
}


@pytest.mark.parametrize("form", SAVED)
def test_z_gives_spacing_step_and_direction(form, tmp_path):
    SAVED[form](tmp_path)
    stack = read_stack(tmp_path)
    assert stack.heights == pytest.approx(HEIGHTS)
    assert (stack.calibration, stack.warnings) == (Calibration(None, 1, bottom_up=False), ())
    origin = Origin.NAMES if form == "names" else Origin.METADATA
    assert [stack.origin(of) for of in ("z", "bottom_up", "pixel_um")] == [
        origin,
        origin,
        "unknown",
    ]


def test_z_with_no_unit_or_no_change_invents_no_length(tmp_path):
    assert read_stack(ome(tmp_path, unit=None)).calibration == Calibration(bottom_up=False)
    assert read_stack(ome(tmp_path, [5.0] * 6)).calibration == Calibration()


@pytest.mark.parametrize(
    ("z", "stated", "step"),
    [
        ([0, 0.3, 0.7, 1, 1.3, 1.7, 2], {}, 1 / 3),
        ([0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5], {"PhysicalSizeZ": 0.5}, 0.5),
    ],
)
def test_rounding_does_not_make_even_steps_uneven(z, stated, step, tmp_path):
    stack = read_stack(ome(tmp_path, z, **stated))
    assert stack.heights == pytest.approx(step * np.arange(len(z)), rel=0.02)


@pytest.mark.parametrize(
    ("z", "order", "noted"),
    [
        ([0, 1, 2, 3, 4, 1.02, 2], [1, 2, 3, 4, 5], ["retakes_left_out"]),
        ([0, 1, 2, 3, 2, 1, 0], [1, 2, 3, 4], ["retakes_left_out"]),
        ([0, 2, 4, 6, 5, 3, 1], [1, 7, 2, 6, 3, 5, 4], ["frames_reordered"]),
        ([1, 0, 1, 2, 3, 4], [2, 3, 4, 5, 6], ["retakes_left_out"]),
    ],
)
def test_retakes_are_left_out_or_put_in_order(z, order, noted, tmp_path):
    stack = read_stack(named(tmp_path, z))
    assert (numbers(stack), codes(stack)) == (order, noted)
    assert stack.heights == list(range(len(order)))
    assert [one.reason for one in stack.left_out] == [Reason.RETAKE] * (len(z) - len(order))


def test_sources_that_disagree_are_both_named(tmp_path):
    stack = read_stack(named(tmp_path, how=lambda z: one_plane(2 * z)))
    assert stack.heights == [2 * height for height in HEIGHTS]
    assert "-14 µm by the files' metadata, but -7 µm by the frames' names" in stack.warnings[0]
    stack.recalibrate(Calibration(step_um=3, bottom_up=True))
    assert stack.heights == [-3 * height for height in HEIGHTS]
    assert "3 µm by your setting, but 2 µm by the files' metadata" in stack.warnings[1]
    assert "bottom-up by your setting, but top-down by the files' metadata" in stack.warnings[2]


def test_impossible_positions_name_the_file(tmp_path):
    with pytest.raises(InputError, match=r"a\.ome\.tif has impossible Z"):
        read_stack(ome(tmp_path, unit="m", z=[0, 5, 10]))


def test_positions_overrule_a_stated_step_and_say_so(tmp_path):
    stack = read_stack(ome(tmp_path, PhysicalSizeZ=5))
    assert (stack.heights, codes(stack)) == (HEIGHTS, ["sources_disagree"])
    assert "by the frames' Z positions, but" in stack.warnings[0]


@pytest.mark.parametrize("step_um", [1, 2])
def test_an_option_that_names_either_uneven_step_changes_nothing(step_um, tmp_path):
    stack = read_stack(named(tmp_path))
    stack.recalibrate(Calibration(step_um=step_um, bottom_up=False))
    assert (stack.heights, stack.warnings) == (HEIGHTS, ())


@pytest.mark.parametrize("flag", ["--top-down", "--bottom-up"])
def test_heights_below_zero_may_start_from_either_end(flag, tmp_path):
    named(tmp_path, HEIGHTS, "z_{z}um.tif")
    assert main(["fuse", str(tmp_path), "-o", str(tmp_path / "out"), flag]) == 0
    stack = read_stack(tmp_path / "out")
    order = slice(None, None, 1 if flag == "--top-down" else -1)
    assert numbers(stack) == [1, 2, 3, 4, 5, 6][order]
    assert stack.heights == [height - HEIGHTS[order][0] for height in HEIGHTS[order]]


@pytest.mark.parametrize(("name", "bottom_up"), [("z_{z}.tif", True), ("img_{z}.tif", None)])
def test_numbers_below_zero_with_no_unit_start_at_the_top(name, bottom_up, tmp_path):
    stack = read_stack(named(tmp_path, [0, -1, -2, -4, -5, -6], name))
    assert stack.calibration == Calibration(bottom_up=bottom_up)
    stack.recalibrate(Calibration(step_um=2, bottom_up=False))
    assert stack.frames[0].name.endswith("_0.tif")
    assert stack.heights == [0, -2, -4, -8, -10, -12]


def test_frames_that_are_left_out_stay_out_and_the_others_keep_their_z(tmp_path):
    named(tmp_path, name="f{k}.tif")
    (tmp_path / "f0.tif").write_bytes(b"")
    leave_out = ["--leave-out", "f0.tif", "--leave-out", "3-4"]
    assert main(["fuse", str(tmp_path), "-o", str(tmp_path / "out"), *leave_out]) == 0
    stack = read_stack(tmp_path / "out")
    assert (numbers(stack), stack.heights) == ([2, 5, 6], [0, -3, -4])
    assert [(one.number, one.reason) for one in stack.left_out] == [(n, "user") for n in (1, 3, 4)]
    with pytest.raises(InputError, match="no frame 7 to leave out"):
        read_stack(tmp_path, leave_out=[7])


@pytest.mark.parametrize("stated", [{}, {"PhysicalSizeZ": 1}])
def test_the_jitter_of_a_drive_at_rest_is_no_z(tmp_path, stated):
    stack = read_stack(ome(tmp_path, [100.01, 100.0, 100.03, 100.02, 100.01], **stated))
    assert (numbers(stack), stack.calibration.bottom_up) == ([1, 2, 3, 4, 5], None)


def test_a_way_back_that_is_a_little_longer_does_not_turn_the_stack_round(tmp_path):
    stack = read_stack(ome(tmp_path, [3.0, 2.0, 1.0, 0.0, 1.0, 2.0, 3.0, 4.0]))
    assert stack.calibration.bottom_up is False


def test_a_z_with_no_unit_beside_a_counter_gives_the_spacing(tmp_path):
    stack = read_stack(named(tmp_path, name="img{k}_z{z}.tif"))
    assert (stack.heights, stack.calibration) == (HEIGHTS, Calibration())


def test_ndtiff_has_each_plane_s_z_after_its_pixels(tmp_path):
    path, index = tmp_path / "a.tif", b""
    header = struct.pack("<5I", 483729, 3, 0, 2355492, 2) + b"{}"
    with path.open("wb") as file:
        file.write(b"II*\0" + struct.pack("<I", 30) + header)
        for k, (frame, z) in enumerate(zip(frames(len(Z)), Z, strict=True)):
            notes = json.dumps({"ZPosition_um_Intended": z}).encode().ljust(40)
            pixels_at = file.tell() + 90
            notes_at, end = pixels_at + 256, pixels_at + 296
            tags = {256: 16, 257: 16, 258: 8, 262: 1, 273: pixels_at, 279: 256}
            entries = b"".join(struct.pack("<HHII", tag, 4, 1, tags[tag]) for tag in tags)
            entries += struct.pack("<HHIII", 51123, 2, 40, notes_at, end * (k < len(Z) - 1))
            file.write(struct.pack("<H", 7) + entries + frame.tobytes() + notes)
            for text in (json.dumps({"z": k}).encode(), b"a.tif"):
                index += struct.pack("<I", len(text)) + text
            index += struct.pack("<8I", pixels_at, 16, 16, 0, 0, notes_at, 40, 0)
    (tmp_path / "NDTiff.index").write_bytes(index)
    assert read_stack(path).heights == HEIGHTS
