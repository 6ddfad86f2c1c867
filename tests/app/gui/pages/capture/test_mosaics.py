"""Mosaics on the Capture page, with a motorised and with a hand-moved stage."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtWidgets import QMessageBox

from app.gui.pages.capture.area_panel import Area
from app.jobs.filing import add_job, add_specimen
from fusion_core.files.captures import frame_paths
from fusion_core.files.specimens import read_specimens
from fusion_core.model.specimen import JobDetails, SpecimenDetails
from hardware.simulator.large_coupon import PIXEL_UM, LargeCoupon
from tests.support.stations import press, small_simulator, small_xy_simulator

SIZE = {"width": 96, "height": 96}
LONG = {"timeout": 120_000}


def in_specimen(page):
    job = add_job(page.session.save_root, JobDetails(number="7"))
    page.session.specimen_chosen.emit(add_specimen(job, SpecimenDetails(name="S1")).folder)
    page.settle()
    page.range.set_range(-6, -18)


def fields(page):
    (specimen,) = read_specimens([page.session.save_root])
    return [field.name for field in specimen.fields]


def jog_and_mark(page, *ways):
    for arrow, distance_um in ways:
        page.area.jog.distance.setValue(distance_um)
        press(page, arrow)
        page.settle()
        press(page, "Mark")
        page.settle()


def test_a_run_between_corners_is_stopped_and_resumed_in_another_window(
    open_page, qtbot, monkeypatch
):
    page = open_page(small_xy_simulator(**SIZE))
    in_specimen(page)
    page.area.choose(Area.CORNERS)
    qtbot.waitUntil(lambda: "press Mark" in page.area.summary.text(), **LONG)
    jog_and_mark(page, ("▼", 60), ("▶", 20))
    qtbot.waitUntil(lambda: "4 tile(s), about" in page.area.summary.text(), **LONG)
    press(page, "Start")
    qtbot.waitUntil(lambda: bool(page.area.runs.map.tiles), **LONG)
    page.session.escaped.emit()
    qtbot.waitUntil(page.area.runs.offer.isVisible, **LONG)
    assert "of 4 tiles" in page.area.runs.offer.text.text() and fields(page) == []
    assert page.area.runs.map.planned.path().boundingRect().width() > 40
    page.window().close()

    page = open_page(small_xy_simulator(**SIZE))
    assert not page.run.offer.isVisible()  # of the half-finished tile
    page.area.keep.setChecked(False)
    press(page, "Resume")
    qtbot.waitUntil(lambda: page.findChild(QMessageBox) is not None, **LONG)
    monkeypatch.setattr("fusion_core.model.lazy_result.LARGE_PIXELS", 1)
    shown = []
    page.session.document_changed.connect(lambda: shown.append(page.session.document.result))
    with qtbot.waitSignal(page.area.runs.completed, **LONG):
        press(page.findChild(QMessageBox), "Go on")
    before_saving, saved = shown
    assert np.array_equal(before_saving.raster().read(), saved.raster().read())
    document = page.session.document
    assert len(document.result.mosaic.tiles) == 4
    assert fields(page) == ["Mosaic 1"] and page.area.runs.offer.isHidden()
    assert not frame_paths(document.folder / "tiles/r01c01")


def test_marked_places_become_fields_and_keep_their_frames(open_page, qtbot):
    page = open_page(small_simulator(**SIZE))
    page.station.specimens.activated.emit(page.station.specimens.count() - 1)
    page.settle()
    assert "large coupon" in page.station.specimens.currentText()
    in_specimen(page)
    page.area.choose(Area.PLACES)
    jog_and_mark(page, ("▼", 60), ("▶", 100))
    with qtbot.waitSignal(page.session.told, **LONG):
        press(page, "Start")
    assert fields(page) == ["Places 1 p001", "Places 1 p002"]
    assert len(list(page.session.save_root.glob("*/*/*/frames"))) == 2


def test_escape_halts_a_sideways_move(open_page, qtbot):
    station = small_xy_simulator(**SIZE)
    page = open_page(replace(station, xy=tuple(replace(a, speed_um_s=20) for a in station.xy)))
    stages = []
    page.devices.do(lambda station: station.xy.axes[0].stage, stages.append)
    page.settle()
    press(page, "▶")
    qtbot.waitUntil(lambda: stages[0].status().moving, **LONG)
    page.session.escaped.emit()
    page.settle()
    assert not stages[0].status().moving and page.devices.state.place[0] < 400


@pytest.mark.parametrize("area", [Area.SNAPS, Area.STACKS])
def test_a_specimen_that_is_slid_by_hand_is_followed_and_stitched(open_page, qtbot, area):
    page = open_page(small_simulator("coupon", width=240, height=192))
    hand, coupon, corner_px = page.area.hand, LargeCoupon((192, 240)), np.zeros(2)

    def place():
        return tuple(PIXEL_UM * (corner_px + np.array([0, 1100])))  # between the pits

    def slide(x_px, y_px, words):
        corner_px[:] = x_px, y_px
        qtbot.waitUntil(lambda: words in hand.map._caption, **LONG)

    def add(count):
        page.snap()
        qtbot.waitUntil(lambda: len(hand.map.tiles) == count and not page.devices.busy, **LONG)

    page.devices.do(lambda station: station.camera.travel(place, coupon.field_at))
    page.devices.do(lambda station: station.axis.jog(-2))
    in_specimen(page)
    page.range.set_range(-8, -20)
    page.area.choose(area)
    add(1)
    assert page.devices.state.position_um == pytest.approx(-14)
    slide(40, 0, "move on")
    slide(900, 0, "Lost")
    assert not hand.map.here.isVisible()
    with qtbot.waitSignal(page.session.failed, check_params_cb=lambda s: "not added" in s, **LONG):
        page.snap()
    page.settle()
    if area is Area.STACKS:  # so far out of focus, only the first stack's own frame matches
        page.devices.do(lambda station: station.axis.jog(3))
        qtbot.waitUntil(lambda: page.devices.state.position_um > -12, **LONG)
    slide(170, 10, "right")
    assert hand.map.here.rect().topLeft().toTuple() == pytest.approx((170, 10), abs=1)
    add(2)
    with qtbot.waitSignal(page.session.document_changed, **LONG):
        press(page, "Finish")
    result = page.session.document.result
    assert result.shape == pytest.approx((202, 410), abs=1)
    assert result.has_heights == (area is Area.STACKS)
    assert fields(page) == ["Mosaic 1"] and hand.mosaic is None
