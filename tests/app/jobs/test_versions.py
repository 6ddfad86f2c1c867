import pytest

from app.cli import main
from app.jobs.documents import recalibrate
from app.jobs.versions import put_back, set_aside
from fusion_core import read_result, write_result
from fusion_core.analysis.annotations.table import readings
from fusion_core.model.annotations import Annotation, Tool
from fusion_core.model.calibration import Calibration
from fusion_core.render.crops import suggest_crops
from tests.support.tiles import cut, pictures, result_of, texture

CORNERS = ((0, 0), (6, 120))


@pytest.fixture
def mosaic(tmp_path):
    surface = texture(seed=1) / 100
    for index, image in enumerate(pictures(texture(), CORNERS)):
        write_result(
            result_of(image, cut(surface, CORNERS[index]) - index), tmp_path / f"in/{index}"
        )
    assert main(["stitch", str(tmp_path / "in"), "-o", str(tmp_path / "mosaic")]) == 0
    return tmp_path / "mosaic"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_a_mosaic_is_put_back_with_its_table_and_equal_files_are_kept_once(mosaic, tmp_path):
    before, root = contents(mosaic), tmp_path / "versions"
    version = set_aside(mosaic, None, root)
    assert set_aside(mosaic, None, root) == version
    document = recalibrate(mosaic, None, Calibration(step_um=7))
    assert contents(mosaic)["tiles.csv"] != before["tiles.csv"]
    put_back(version, document)
    assert contents(mosaic) == before


def test_measuring_and_suggesting_crops_take_a_mosaic_of_any_size(mosaic, monkeypatch):
    result = read_result(mosaic)
    monkeypatch.setattr("fusion_core.model.lazy_result.MAX_WHOLE_PIXELS", 1)
    assert len(suggest_crops(result)) == 3
    found = readings(Annotation(Tool.LENGTH, ((50, 50), (50, 250))), result)
    assert all(each.figure.uncertainty for each in found)
