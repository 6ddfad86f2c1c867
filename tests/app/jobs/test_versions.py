from dataclasses import replace

import pytest

from app.cli import main
from app.jobs.documents import recalibrate
from app.jobs.pooling import measure_specimens
from app.jobs.versions import put_back, set_aside
from fusion_core import read_result, write_result
from fusion_core.analysis.annotations.table import readings
from fusion_core.analysis.choices import Choices
from fusion_core.analysis.stored import load_choices, save_choices
from fusion_core.files.specimens import read_specimens
from fusion_core.model.annotations import Annotation, Tool
from fusion_core.model.calibration import Calibration
from fusion_core.render.crops import suggest_crops
from tests.support.jobs import pitted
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


def test_a_mosaic_is_pooled_like_any_field(mosaic):
    (figures,) = measure_specimens(read_specimens([mosaic]), "size")
    assert figures.pooled and not figures.left_out


def test_measuring_and_suggesting_crops_take_a_mosaic_of_any_size(mosaic, monkeypatch):
    result = read_result(mosaic)
    monkeypatch.setattr("fusion_core.model.lazy_result.MAX_WHOLE_PIXELS", 1)
    assert len(suggest_crops(result)) == 3
    found = readings(Annotation(Tool.LENGTH, ((50, 50), (50, 250))), result)
    assert all(each.figure.uncertainty for each in found)


def test_undoing_a_calibration_brings_back_thresholds_that_measuring_has_saved_over(tmp_path):
    folder, typed = tmp_path / "field", Choices().with_settings("pits", {"threshold_um": 2.5})
    write_result(result := pitted(10), folder)
    save_choices(folder, result, typed)
    version = set_aside(folder, None, tmp_path / "versions")
    document = recalibrate(folder, None, Calibration(step_um=2))
    automatic = load_choices(folder, document.result)
    assert automatic != typed
    save_choices(folder, document.result, replace(automatic, operator="Wu"))
    assert load_choices(folder, put_back(version, document).result) == replace(typed, operator="Wu")
