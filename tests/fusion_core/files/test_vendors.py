import struct
import subprocess
import sys

import czifile
import liffile
import nd2
import numpy as np
import pytest
import tifffile

from fusion_core import read_stack
from fusion_core.errors import InputError
from fusion_core.files.containers import holds_stack
from fusion_core.files.images import write_image
from fusion_core.files.series import ChoiceNeeded
from tests.support.vendor_files import czi_block, lif_image, write_czi, write_lif, write_nd2

COLOUR = np.random.default_rng(0).integers(1, 256, (4, 18, 22, 3), np.uint8)
GREY = COLOUR[..., 0].copy()
UNEVEN = [100.25, 102.25, 104.25, 109.25]
LIF_XYZ = [(1, 22, 1, 10.5), (2, 18, 22, 8.5), (3, 4, 18 * 22, 6)]


def planes(frames=GREY, focus=(None,) * 4, **more):
    return [czi_block(frame, focus[z], Z=z, **more) for z, frame in enumerate(frames)]


def plain_file(path):
    if path.suffix == ".czi":
        return write_czi(path, planes())
    if path.suffix == ".nd2":
        return write_nd2(path, GREY)
    return write_lif(path, lif_image("a", GREY.tobytes(), LIF_XYZ))


def shows(stack, frames):
    return np.array_equal(list(stack), frames) and stack.dtype == frames[0].dtype


@pytest.fixture(params=["czi", "lif", "nd2"])
def path(request, tmp_path):
    return plain_file(tmp_path / f"Schliff µ 試料.{request.param}")


def test_a_stack_has_its_scale_and_no_direction(path):
    stack = read_stack(path.parent)
    assert shows(stack, GREY)
    scale = stack.calibration
    assert (scale.pixel_um, scale.step_um, scale.bottom_up) == (0.5, 2, None)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda content: b"", "is empty"),
        (lambda content: content[:-700], "is cut short: its end"),
        (lambda content: content[:20], "cut short, damaged"),
        (lambda content: b"some text" * 99, "damaged or not a picture"),
    ],
)
def test_a_broken_file_is_named_with_the_cause(path, spoil, cause):
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(InputError, match=f"{path.name}.*{cause}"):
        read_stack(path)


def test_a_wrong_suffix_is_named(path):
    with pytest.raises(InputError, match=f"wrong suffix.*should be {path.suffix}"):
        read_stack(path.rename(path.with_suffix(".tif")))


def test_limits_are_kept_from_the_header(tmp_path):
    huge = {"uiWidth": 90_000, "uiHeight": 90_000}
    wide = [(1, 90_000, 1, 1), (2, 90_000, 90_000, 1), LIF_XYZ[2]]
    for too_large in (
        write_czi(tmp_path / "a.czi", planes(size=(90_000, 90_000))),
        write_lif(tmp_path / "a.lif", lif_image("a", b"0", wide)),
        write_nd2(tmp_path / "a.nd2", GREY, attributes=huge),
    ):
        with pytest.raises(InputError, match="64 megapixels"):
            read_stack(too_large)
    for too_long in (
        write_czi(tmp_path / "b.czi", [czi_block(GREY[0], Z=z) for z in (0, 10**9)]),
        write_lif(tmp_path / "b.lif", lif_image("a", b"0", [*LIF_XYZ[:2], (3, 10**9, 1, 1)])),
        write_nd2(tmp_path / "b.nd2", GREY, planned=6000),
    ):
        with pytest.raises(InputError, match="the limit is 5000"):
            read_stack(too_long)


def test_a_header_that_asks_for_all_memory_is_damage(tmp_path, monkeypatch):
    def exhaust(*_):
        raise MemoryError

    path = write_czi(tmp_path / "a.czi", planes())
    monkeypatch.setattr(czifile, "CziFile", exhaust)
    with pytest.raises(InputError, match="impossible size"):
        read_stack(path)


def test_a_plane_with_a_depth_of_its_own_is_damage(tmp_path):
    path = write_czi(tmp_path / "a.czi", planes())
    third = b"Z\0\0\0" + struct.pack("<i", 2)
    deep = third + struct.pack("<i", 3_000_000)
    path.write_bytes(path.read_bytes().replace(third + struct.pack("<i", 1), deep))
    with pytest.raises(InputError, match="impossible size"):
        list(read_stack(path))


def test_planes_that_were_never_taken_are_not_black_frames(tmp_path):
    for stopped in (
        write_czi(tmp_path / "a.czi", [*planes(), czi_block(GREY[0], Z=5)]),
        write_lif(
            tmp_path / "a.lif", lif_image("a", GREY.tobytes(), [*LIF_XYZ[:2], (3, 6, 396, 5)])
        ),
        write_nd2(tmp_path / "a.nd2", GREY, planned=6),
    ):
        with pytest.raises(InputError, match="plane 5 is not in the file"):
            list(read_stack(stopped))
        assert shows(read_stack(stopped, leave_out=[5, 6]), GREY)


def test_the_libraries_load_only_for_their_files(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", GREY, photometric="minisblack")
    code = (
        "import sys, fusion_core; fusion_core.read_stack(sys.argv[1]);"
        "print(*{'czifile', 'liffile', 'nd2'} & sys.modules.keys())"
    )
    run = subprocess.run([sys.executable, "-c", code, tmp_path], capture_output=True, check=True)
    assert not run.stdout.strip()


@pytest.mark.parametrize("codec", ["none", "zstd", "jpegxr"])
@pytest.mark.parametrize("frames", [COLOUR, COLOUR * np.uint16(16), GREY * np.uint16(16)])
def test_czi_keeps_colour_and_depth(tmp_path, codec, frames):
    assert shows(read_stack(write_czi(tmp_path / "a.czi", planes(frames, codec=codec))), frames)


@pytest.mark.parametrize(
    ("towards", "bottom_up"),
    [("FromSpecimenToObjective", True), ("FromObjectiveToSpecimen", False), ("Undefined", None)],
)
def test_czi_has_a_direction_only_if_it_says_so(tmp_path, towards, bottom_up):
    notes = f"<Z><ZAxisDirection>{towards}</ZAxisDirection></Z>"
    stack = read_stack(write_czi(tmp_path / "a.czi", planes(focus=UNEVEN), dimensions=notes))
    assert stack.calibration.bottom_up is bottom_up
    assert np.abs(stack.heights).tolist() == [0, 2, 4, 9]


def test_the_jitter_of_a_resting_drive_is_not_z(tmp_path):
    jitter = [50.0, 50.02, 49.99, 50.01]
    notes = "<Z><Positions><List><Offsets>0 2 4 9</Offsets></List></Positions></Z>"
    czi = write_czi(tmp_path / "a.czi", planes(focus=jitter), dimensions=notes)
    assert read_stack(czi).heights == [0, -2, -4, -9]
    assert read_stack(write_nd2(tmp_path / "a.nd2", GREY, z_um=jitter)).heights == [0, -2, -4, -6]
    assert read_stack(write_nd2(tmp_path / "b.nd2", GREY, z_um=UNEVEN)).heights == [0, -2, -4, -9]


def test_czi_tiles_are_joined_without_the_pyramid(tmp_path):
    overview = planes(GREY[:, ::2] // 2, shrunk=2, M=0)
    tiles = [*planes(M=0), *planes(GREY[::-1], X=22, M=1), *overview]
    assert shows(read_stack(write_czi(tmp_path / "a.czi", tiles)), np.dstack([GREY, GREY[::-1]]))


def test_czi_tiles_at_different_focus_are_positions(tmp_path):
    tiles = [*planes(focus=UNEVEN, M=0), *planes(GREY[::-1], [7, 9, 11, 13], X=22, M=1)]
    path = write_czi(tmp_path / "a.czi", tiles)
    with pytest.raises(ChoiceNeeded, match="2 positions"):
        read_stack(path)
    assert shows(read_stack(path, {"position": 2}), GREY[::-1])


def test_czi_scenes_are_named_series(tmp_path):
    notes = '<S><Scenes><Scene Index="0" Name="Rim"/><Scene Index="1" Name="Core"/></Scenes></S>'
    scenes = [*planes(S=0), *planes(GREY[::-1], X=900, S=1)]
    stack = read_stack(write_czi(tmp_path / "a.czi", scenes, dimensions=notes), {"series": 2})
    assert shows(stack, GREY[::-1])
    assert stack.choices == {"series": ("Rim", "Core")}


def test_channels_are_never_taken_for_focus(tmp_path):
    path = write_czi(tmp_path / "a.czi", [czi_block(frame, C=c) for c, frame in enumerate(GREY)])
    with pytest.raises(ChoiceNeeded, match="4 channels"):
        read_stack(path)


def test_line_scans_are_refused(tmp_path):
    for path in (
        write_czi(tmp_path / "a.czi", planes(GREY[:, :1])),
        write_lif(tmp_path / "a.lif", lif_image("a", GREY.tobytes(), LIF_XYZ[::2])),
        write_nd2(tmp_path / "a.nd2", GREY, picture={"ePictureYAxis": 2}),
    ):
        with pytest.raises(InputError, match="along a line"):
            read_stack(path)


@pytest.mark.parametrize("tags", [(3, 2, 1), (1, 2, 3)])
def test_lif_colour_with_padded_rows_and_a_reversed_range(tmp_path, tags):
    stored = np.zeros((4, 18, 68), np.uint8)
    stored[..., :66] = COLOUR[..., np.subtract(tags, 1)].reshape(4, 18, 66)
    dimensions = [(1, 22, 3, 10.5), (2, 18, 68, 8.5), (3, 4, 18 * 68, -6)]
    image = lif_image("a", stored.tobytes(), dimensions, list(zip(tags, range(3), strict=True)))
    stack = read_stack(write_lif(tmp_path / "a.lif", image))
    assert shows(stack, COLOUR)
    assert (stack.calibration.step_um, stack.calibration.bottom_up) == (2, None)


def test_lif_scanned_in_x_and_z_gives_planes_in_x_and_y(tmp_path):
    deep = GREY * np.uint16(16)
    dimensions = [(1, 22, 2, 10.5), (3, 4, 44, 6), (2, 18, 176, 17)]
    image = lif_image("a", deep.swapaxes(0, 1).tobytes(), dimensions, bits=12)
    stack = read_stack(write_lif(tmp_path / "a.lif", image))
    assert shows(stack, deep)
    assert stack.calibration.pixel_um is None  # its pixels are not square


@pytest.mark.parametrize("compression", [0, 2])
def test_nd2_colour_is_red_first(tmp_path, compression):
    path = write_nd2(tmp_path / "a.nd2", COLOUR, attributes={"eCompression": compression})
    assert shows(read_stack(path), COLOUR)


def test_nd2_with_lossy_compression_is_refused(tmp_path):
    with pytest.raises(InputError, match="lossy"):
        read_stack(write_nd2(tmp_path / "a.nd2", GREY, attributes={"eCompression": 1}))


@pytest.mark.parametrize("picture", [{"bCalibrated": False}, {"dAspect": 2.0}])
def test_nd2_makes_up_no_scale(tmp_path, picture):
    scale = read_stack(write_nd2(tmp_path / "a.nd2", GREY, 0.0, picture=picture)).calibration
    assert (scale.pixel_um, scale.step_um) == (None, None)


def test_a_folder_of_single_planes_is_a_stack(tmp_path):
    paths = [
        write_czi(tmp_path / f"Snap-{k + 8}.czi", [czi_block(frame, UNEVEN[k])])
        for k, frame in enumerate(COLOUR)
    ]
    for stack in read_stack(tmp_path), read_stack(paths):
        assert shows(stack, COLOUR)
        assert (stack.heights, stack.calibration.pixel_um) == ([0, -2, -4, -9], 0.5)
    assert not holds_stack(paths[0])
    write_czi(paths[1], [czi_block(COLOUR[1])], pixel_um=0.25)
    with pytest.raises(InputError, match=r"Snap-9\.czi has another pixel size"):
        read_stack(tmp_path)
    paths[1].write_bytes(b"broken")
    assert read_stack(tmp_path, leave_out=[2]).heights == [0, -4, -9]


def test_a_folder_of_stacks_is_not_one_stack(path):
    assert holds_stack(plain_file(path.with_stem("other")))
    with pytest.raises(InputError, match="is a stack by itself"):
        read_stack(path.parent)


def test_a_preview_is_passed_over_but_an_exported_stack_is_not(path):
    write_image(path.with_suffix(".tif"), COLOUR[0])
    assert shows(read_stack(path.parent), GREY)
    tifffile.imwrite(path.with_suffix(".tif"), COLOUR, photometric="rgb")
    assert shows(read_stack(path.parent), COLOUR)


@pytest.mark.parametrize(
    ("suffix", "advice"),
    [("VK4", "Keyence.*export"), ("oir", "Evident.*export"), ("nef", "raw.*Convert")],
)
def test_other_makers_files_get_advice(tmp_path, suffix, advice):
    paths = [tmp_path / f"{k}.{suffix}" for k in range(2)]
    for path in paths:
        path.write_bytes(b"data")
    for given in paths[0], paths, tmp_path:
        with pytest.raises(InputError, match=f"0.{suffix} is .*{advice}"):
            read_stack(given)
    tifffile.imwrite(tmp_path / "exported.tif", GREY, photometric="minisblack")
    assert shows(read_stack(tmp_path), GREY)


def test_real_czi_files(data):
    path = data / "vendor_files/CD_s_1_t_3_c_2_z_5.czi"
    stack = read_stack(path, {"time": 3, "channel": 2})
    assert shows(stack, czifile.imread(path)[2, 1])
    assert stack.choices["channel"] == ("LED555", "LED470")
    assert stack.frames[2].z_um == 1115.13
    assert stack.heights == pytest.approx(np.arange(5) * -0.32)
    assert stack.calibration.pixel_um == pytest.approx(0.0905767)
    path = data / "vendor_files/tiles_z.czi"
    assert shows(read_stack(path, {"channel": 2}), czifile.imread(path)[1])


def test_real_lif_files(data):
    path = data / "vendor_files/wavelength-sweep.lif"
    stack = read_stack(path, {"time": 2, "channel": 4})
    assert shows(stack, liffile.imread(path, 2)[1, 3])
    assert stack.calibration.step_um == pytest.approx(0.5002027)
    assert stack.calibration.pixel_um == pytest.approx(0.1048144)
    path = data / "vendor_files/xz-example.lif"
    assert shows(read_stack(path, {"channel": 2}), liffile.imread(path, 1)[:, 1].swapaxes(0, 1))


def test_real_nd2_file(data):
    path = data / "vendor_files/cluster.nd2"
    stack = read_stack(path, {"time": 2, "channel": 2})
    assert shows(stack, nd2.imread(path)[1, :, 1])
    assert stack.calibration.step_um == 0.5
    assert stack.calibration.pixel_um == pytest.approx(0.167809)
