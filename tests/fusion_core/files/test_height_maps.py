import numpy as np
import pytest
import tifffile
import x3pio
from pytest import approx

from app.jobs.importing import import_heights
from fusion_core.errors import InputError
from fusion_core.files.height_maps import holds_heights, read_heights
from fusion_core.files.images import write_image
from fusion_core.files.results import read_result, write_result
from fusion_core.files.x3p import write_x3p
from fusion_core.model.imported import Imported
from tests.support.height_files import write_map
from tests.support.surfaces import TILTED, result_of

MAP = np.random.default_rng(0).random((20, 30), np.float32)
HEIGHTS = [0.125, -1.5, 3.0, 0.002]
LINES = "0.125\n-1.5\n3\n2e-3"


def read_text(tmp_path, text, encoding="utf-8"):
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    return read_heights(tmp_path / "a.txt")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        LINES,
        LINES.replace("\n", "\r\n") + "\r\n\r\n",
        LINES.replace("\n", "\r"),
        LINES.replace(".", ","),
        LINES.replace(".", ",").replace("\n", ";\n"),
        '"0,125"\n"-1,5"\n"3"\n"0,002"\n""',
        f"20x objective, Müller\n# cut-off 0.8 mm\n\nHeight (µm)\n{LINES}\n# end",
        "x,z\n0,0.125\n0.5,-1.5\n1,3\n1.5,0.002",
        "0,0;0,125\n0,5;-1,5\n1,0;3\n1,5;0,002",
        "0,0\t0,125\n0,5\t-1,5\n1,0\t3\n1,5\t0,002",
        "  0,0   0,125\n  0,5  -1,5\n  1,0   3\n  1,5   0,002",
    ],
)
def test_a_profile_as_people_save_it(tmp_path, text, encoding):
    found = read_text(tmp_path, text, encoding)
    assert found.height.tolist() == [HEIGHTS]
    assert (found.um_per_unit, found.spacing_um) == (1 if "µm" in text else None, None)


def test_units_in_the_heading_and_missing_heights(tmp_path):
    found = read_text(tmp_path, "X [mm];Z [nm]\n0;5\n0,002;\n0,004;NaN\n0,006;7")
    assert (found.um_per_unit, found.spacing_um) == (1e-3, (2, 2))
    assert np.isnan(found.height).tolist() == [[False, True, True, False]]
    assert read_text(tmp_path, f"# heights in nm, every 0.5 um\n{LINES}").um_per_unit == 1e-3
    assert read_text(tmp_path, "0,5\n1,7\n2,4").height.tolist() == [[5, 7, 4]]


def test_whole_numbers_in_columns_that_a_heading_parts_by_a_comma(tmp_path):
    found = read_text(tmp_path, "Lateral(µm),Raw(Å)\n0,63\n2,125\n4,7")
    assert (found.height.tolist(), *found[1:3]) == ([[63, 125, 7]], 1e-4, (2, 2))
    assert read_text(tmp_path, "x, µm  z, µm\n0  1,5\n0,5  2,5").height.tolist() == [[1.5, 2.5]]


def test_three_decimals_beside_a_small_whole_number_are_decimals(tmp_path):
    assert read_text(tmp_path, "1,998\n2\n2,004").height.tolist() == [[1.998, 2, 2.004]]


def test_a_code_for_no_data_is_a_gap_unless_the_heights_reach_it(tmp_path):
    assert np.isnan(read_text(tmp_path, "1.5\n-9999\n-2").height).tolist() == [[False, True, False]]
    assert np.isfinite(read_text(tmp_path, "-9000\n-9999\n5000").height).all()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("Height\n", "no heights"),
        ("1.5\n2.5\noops\n3", "line 3, 'oops'"),
        ("x_um,z_um\n0.0,\n0.5,\n1.0,", "no heights beside"),
        ("1 2 3\n4 5 6", "3 columns"),
        ("0 1\n1 1\n2 1\n4 1\n5 1", "not evenly spaced"),
        ("0.3 1\n0.3 2", "not evenly spaced"),
        ("z (nm)\n12\n998\n1,012\n-1,300", "'1,012' seems to have a thousands"),
        ("0;998\n1;1.012\n2;NaN", "'1.012' seems to have a thousands"),
        (f"4\n{LINES}", "line 1 is a count"),
        ("\x01\x02abc\0\0\0", "not an X3P file"),
    ],
)
def test_text_that_is_no_profile(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_text(tmp_path, text)


@pytest.mark.parametrize(
    ("tags", "spacing_um", "um_per_unit"),
    [
        ({"resolution": (5000, 2500), "resolutionunit": "centimeter"}, (4, 2), None),
        ({"resolution": (96 / 2.54, 96 / 2.54), "resolutionunit": "centimeter"}, None, None),
        ({"resolution": (5000, 2500), "resolutionunit": "inch"}, None, None),
        ({"metadata": {"unit": "nm"}}, None, 1e-3),
        ({"ome": True, "metadata": {"PhysicalSizeX": 2.0, "PhysicalSizeY": 4.0}}, (4, 2), None),
    ],
)
def test_the_scale_of_a_tiff(tmp_path, tags, spacing_um, um_per_unit):
    tifffile.imwrite(tmp_path / "a.tif", MAP, **tags)
    assert read_heights(tmp_path / "a.tif")[1:3] == (um_per_unit, spacing_um)
    assert bool(import_heights(tmp_path / "a.tif").warnings) == (um_per_unit is None)


def test_marks_for_no_data_are_gaps(tmp_path):
    height = MAP.copy()
    height[0, :4] = -9999, np.finfo(np.float32).min, np.inf, np.nan
    tifffile.imwrite(tmp_path / "a.tif", height, extratags=[(42113, "s", 0, "-9999")])
    assert np.isnan(read_heights(tmp_path / "a.tif").height).sum() == 4


def test_what_is_no_height_map(tmp_path):
    for name in ("grey.tif", "grey.png"):
        write_image(tmp_path / name, np.uint16(MAP * 9999))
        assert not holds_heights(tmp_path / name)
        with pytest.raises(InputError, match="a picture, not a height map"):
            read_heights(tmp_path / name)
    tifffile.imwrite(tmp_path / "stack.tif", np.stack([MAP] * 5))
    assert not holds_heights(tmp_path / "stack.tif")
    for height, unit, cause in (
        (MAP, "frames", "in 'frames'"),
        (MAP * np.nan, "um", "no measured height"),
        (MAP[:5], "um", "a side needs 16"),
    ):
        with pytest.raises(InputError, match=cause):
            import_heights(write_map(tmp_path / "a.tif", height, unit=unit))


def test_an_x3p_keeps_its_texture_beside_a_large_offset(tmp_path):
    metres = 0.05 + 1e-9 * MAP.astype(float)
    x3pio.write(tmp_path / "a.x3p", metres, x_scale=3e-6, y_scale=1e-6)
    write_result(import_heights(tmp_path / "a.x3p"), tmp_path / "result")
    result = read_result(tmp_path / "result")
    assert (result.calibration.pixel_um, result.image.shape) == (approx(1), (20, 90))
    expected = 1e-3 * np.flipud(MAP - MAP.min())
    assert result.imported.own_points(result.height) == approx(expected, abs=1e-8)


def test_an_exported_x3p_comes_back_the_same_way_up(tmp_path):
    result = result_of(TILTED, simulated=True)
    write_x3p(tmp_path / "a.x3p", result)
    back = import_heights(tmp_path / "a.x3p")
    assert np.allclose(back.height, result.height - result.height.min(), atol=1e-5)
    assert back.simulated


def test_an_x3p_profile_and_those_that_cannot_be_read(tmp_path):
    path, scale = tmp_path / "a.x3p", {"x_scale": 1e-6, "y_scale": 1e-6}
    x3pio.Profile.from_array(MAP[0] * 1e-6, x_scale=2e-6).save(path)
    profile = import_heights(path)
    assert (profile.imported.is_profile, profile.calibration.pixel_um) == (True, 2)
    for file, cause in (
        (x3pio.Surface.from_layers([MAP, MAP], **scale), "2 layers"),
        (x3pio.Surface.from_points(np.dstack([MAP] * 3)), "even grid"),
    ):
        file.save(path)
        with pytest.raises(InputError, match=cause):
            read_heights(path)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match="damaged"):
        read_heights(path)


@pytest.mark.parametrize("aspect", [1, 1.0004, 1.17, 2.46, 0.3])
def test_square_pixels_give_the_points_back(aspect):
    imported = Imported("a.tif", *MAP.shape, aspect)
    pixels = imported.on_square_pixels(MAP)
    assert pixels.shape[0] / pixels.shape[1] == approx(aspect * 20 / 30, rel=0.03)
    assert np.array_equal(imported.own_points(pixels), MAP)
