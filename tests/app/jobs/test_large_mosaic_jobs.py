import numpy as np
import pytest
import tifffile

from app.jobs.documents import Document, recalibrate, save_picture
from app.jobs.exporting import Subject, exports
from app.jobs.measuring import measure_folder
from fusion_core import Calibration, InputError, read_stack
from fusion_core.analysis.choices import Choices
from fusion_core.model.progress import silent
from tests.support.large_mosaics import SHAPE, save_as_large, surface


@pytest.fixture
def saved(tmp_path, monkeypatch):
    return save_as_large(surface(), tmp_path / "mosaic", monkeypatch)


def test_reduced_exports_keep_the_true_scale(saved, tmp_path, monkeypatch):
    whole, large = saved
    subject = Subject(large, Choices(), [], "roughness")
    for name in ("picture", "map"):
        told = exports()[name].run(tmp_path / f"{name}.png", subject, silent)
        assert "reduced 2 times" in told
        assert read_stack(tmp_path / f"{name}.png").calibration.pixel_um == pytest.approx(1)
    exports()["stl"].run(tmp_path / "solid.stl", subject, silent)
    facets = np.fromfile(tmp_path / "solid.stl", "3f4,9f4,u2", offset=84)
    assert facets["f1"][:, 0].max() == pytest.approx(SHAPE[1] * 0.5, abs=1)
    with pytest.raises(InputError, match="no stack of its own"):
        exports()["stack"].run(tmp_path / "stack.tif", subject, silent)
    monkeypatch.setattr("app.jobs.exporting.MAX_X3P_PIXELS", 1000)
    with pytest.raises(InputError, match="hand on the mosaic's"):
        exports()["x3p"].run(tmp_path / "height.x3p", subject, silent)
    save_picture(Document.of(large, tmp_path / "mosaic", None), tmp_path / "whole.tif")
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "whole.tif"), whole.image)


def test_a_flip_rewrites_the_maps_without_holding_them(saved, tmp_path):
    document = recalibrate(tmp_path / "mosaic", None, Calibration(bottom_up=True))
    np.testing.assert_array_equal(document.result.raster("height").read(), -saved[0].height)


def test_a_report_with_a_new_scale_can_still_read_its_profile(saved, tmp_path, qapp):
    found = measure_folder(tmp_path / "mosaic", "pits", Calibration(step_um=2), lambda c, _: c)
    assert np.nanmin(found.profiles[0].height) == pytest.approx(-18, abs=0.5)
    assert (tmp_path / "mosaic" / "report.pdf").exists()
