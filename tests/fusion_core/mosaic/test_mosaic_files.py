import shutil
import tracemalloc
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import tifffile

from fusion_core import Calibration, InputError, Region, read_result, read_stack, write_result
from fusion_core.files.positions import read_positions
from fusion_core.model import lazy_result
from fusion_core.model.mosaic import MosaicRecord, PlacedTile
from fusion_core.model.raster import Pyramid
from tests.support.tiles import result_of

SHAPE = 531, 1100
RECORD = MosaicRecord((PlacedTile("a", 0, 0, 2.0, False),), SHAPE)


@pytest.fixture
def saved(tmp_path):
    rng = np.random.default_rng(0)
    image = rng.integers(0, 4096, (*SHAPE, 3), np.uint16)
    height = np.where(image[..., 0] < 500, np.nan, rng.normal(size=SHAPE))
    result = result_of(image, height, mosaic=RECORD)
    write_result(result, tmp_path)
    return result


def test_every_level_reads_back_as_it_would_from_memory(saved, tmp_path):
    mosaic, region = read_result(tmp_path), Region(300, 480, 531, 1090)
    assert mosaic.mosaic == RECORD
    for name in ("image", "height", "beyond"):
        for level in range(5):
            expected = Pyramid(getattr(saved, name)).read(region, level)
            np.testing.assert_array_equal(mosaic.raster(name).read(region, level), expected)
    with tifffile.TiffFile(tmp_path / "height.tif") as file:
        assert [level.shape for level in file.series[0].levels] == [SHAPE, (266, 550), (133, 275)]
        assert 'PhysicalSizeX="0.5"' in file.ome_metadata


def test_a_mosaic_of_format_5_opens_whole(tmp_path):
    """It is zipped, since its blocks are mostly padding."""
    shutil.unpack_archive(Path(__file__).parents[2] / "stored/mosaic-5.zip", tmp_path)
    result = read_result(tmp_path)
    assert [(tile.name, round(tile.x_px)) for tile in result.mosaic.tiles] == [
        ("t0", 0),
        ("t1", 40),
    ]
    assert result.height[[30, 30, 66], [50, 90, 5]] == pytest.approx(
        [-14, -10, np.nan], nan_ok=True
    )
    assert (result.gap[66, 5], result.confidence[30, 50], result.shape) == (1, 200, (68, 104))
    assert result.mosaic.drift_steps == 0.05  # it did not record that


def test_opening_a_mosaic_loads_no_map(saved, tmp_path, monkeypatch):
    tracemalloc.start()
    mosaic = read_result(tmp_path)
    mosaic.raster("height").read(Region(0, 0, 50, 50))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < saved.height.nbytes / 2
    monkeypatch.setattr(lazy_result, "MAX_WHOLE_PIXELS", 1000)
    with pytest.raises(InputError, match="whole mosaic in memory"):
        _ = mosaic.height
    with pytest.raises(InputError, match="is a mosaic"):
        read_stack(tmp_path)


def test_a_recalibrated_mosaic_stays_one(saved, tmp_path):
    stale = read_result(tmp_path)
    write_result(read_result(tmp_path).recalibrated(Calibration(step_um=2)), tmp_path, True)
    np.testing.assert_array_equal(read_result(tmp_path).height, 2 * saved.height)
    assert (tmp_path / "tiles.csv").read_text() == "name,x_px,y_px,z_um\na,0,0,-4\n"
    with pytest.raises(InputError, match="has changed since"):
        stale.raster("height").read()


def test_a_mosaic_that_would_fill_the_disk_is_refused_at_once(saved, tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=10**6))
    with pytest.raises(OSError, match=r"Cannot save in .*: the mosaic needs"):
        write_result(saved, tmp_path / "other")


def positions_in(tmp_path, text, encoding="utf-8"):
    (tmp_path / "p.csv").write_text(text, encoding)
    return read_positions(tmp_path / "p.csv", ["a.tif", "b.tif"], pixel_um=0.5)


@pytest.mark.parametrize(
    "text",
    [
        "name,x_px,y_px,z_um\nb.tif,1200.5,-3,7\na.tif,0,0,\n",
        "A 0 0\nB 1200.5 -3\nother 1 1\n",
        "Stage log\n\nname;x;y\r\na.tif;0;0\r\n;;\r\nC:\\tiles\\b.tif;1.200,5;−3\r\n",
        'Y (µm),file,X (µm)\n0,a.tif,0\n-1.5,"b.tif",600.25\n',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_positions_are_read_as_spreadsheets_save_them(tmp_path, text, encoding):
    assert positions_in(tmp_path, text, encoding) == [(0, 0), (1200.5, -3)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "names none of the tiles"),
        ("a,0,0", "no line for b.tif"),
        ("a,0,0\nb,1,1\na,2,2", "lines 1 and 3 are both for a.tif"),
        ("a,0,0\nb,nan,1", "line 2 has 'nan'"),
        ("a,0,0\nb,5,", "line 2 has ''"),
        ("a;0;0\nb;1,200;0", "thousands separator"),
        ("name,x,y\na,0,0\nb,1200,5,3", "more cells than"),
        ("name,x_steps,y_steps\na,0,0\nb,1,1", "positions in 'steps'"),
    ],
)
def test_bad_positions_are_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        positions_in(tmp_path, text)
