import pytest

from app.gui.pages.result.page import ResultPage
from fusion_core import Calibration
from tests.support.large_mosaics import PITS, save_as_large, surface


def test_a_large_mosaic_is_shown_measured_and_calibrated_without_a_whole_map(user, monkeypatch):
    save_as_large(surface(), user.folder, monkeypatch)
    monkeypatch.setattr("app.gui.widgets.boxes.MOSAIC_SIDE", 100)
    session, page = user.open().window.session, user.window.page(ResultPage)
    assert user.figures()["Pits"] == str(len(PITS))
    assert user.space.profile.curve.yData.min() == pytest.approx(-9, abs=0.3)
    assert "open one of its tiles" in page.panel.warnings.text()
    page.boxes.boxes[0].setPos((0, 0))
    page.boxes.boxes[0].setSize((300, 50))
    assert session.crops[0].region.shape == (50, 100)

    user.window.tabs.setCurrentWidget(page)
    session.recalibrate(Calibration(step_um=2))
    user.settle()
    page.view.hovered.emit(200, 200)
    assert "height -33." in page.readout.text()
    session.recalibrate(Calibration(bottom_up=True))
    user.settle()
    for expected in ("height -33.", "height -16."):
        session.edits.undo()
        user.settle()
        page.view.hovered.emit(200, 200)
        assert expected in page.readout.text()
