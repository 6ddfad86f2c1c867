import csv
from dataclasses import replace

import numpy as np
import pytest
import tifffile
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication, QFileDialog

from app.gui.dialogs.dictionary import LearnedDialog
from app.gui.pages.compare import state
from app.gui.pages.compare.page import ComparePage
from app.gui.pages.compare.settings_dialog import SettingsDialog
from app.settings.presets import save_preset
from fusion_core.files.images import read_image
from fusion_core.model.region import Region
from fusion_core.model.result import Recipe
from tests.support.focus_scenes import slope

QUICK_SIFT = Recipe("sift-lrr", {"patch": 8, "atoms": 64, "ksvd_rounds": 2})


@pytest.fixture
def stack_file(tmp_path):
    frames = (slope((96, 140), 4)[1].clip(0, 1) * 4095).astype(np.uint16)
    tifffile.imwrite(tmp_path / "slope.tif", frames, photometric="minisblack")
    return tmp_path / "slope.tif"


@pytest.fixture
def page(opened, monkeypatch, settle):
    monkeypatch.setattr(state, "FIRST_COLUMNS", ("surface", "gff", "dwt"))
    opened.tabs.setCurrentWidget(opened.page(ComparePage))
    settle()
    return opened.page(ComparePage)


@pytest.fixture
def settle(opened, qtbot):
    def wait():
        page = opened.page(ComparePage)
        qtbot.waitUntil(lambda: not page.state.working, timeout=60_000)
        qtbot.waitUntil(lambda: len(page.column_views) == len(page.state.columns))
        qtbot.waitUntil(lambda: all(view.views for view in page.column_views))
        qtbot.wait(20)

    return wait


def choose(menu, text):
    menu.aboutToShow.emit()
    next(action for action in menu.actions() if action.text() == text).trigger()


def test_nothing_is_computed_until_the_page_is_shown(opened, qtbot, settle):
    page = opened.page(ComparePage)
    qtbot.wait(100)
    assert not page.state.working and not page.state.columns
    opened.tabs.setCurrentWidget(page)
    settle()
    assert page.column_views[0].name.text() == "Guided by height"
    names = [view.changes.text() for view in page.column_views]
    assert names == ["surface", "gff", "dwt", "nsct", "sr", "sift-lrr"]
    for view in page.column_views:
        assert [crop.item.picture.dtype for crop in view.views] == [np.uint8] * 3
        assert 0.3 < float(view.figures["q_g"].text()) < 1
        assert view.figures["seconds"].text().endswith(" s")
        assert view.figures["seconds"].visibleRegion().rectCount()
    best = max(page.column_views, key=lambda view: float(view.figures["q_g"].text()))
    assert best.figures["q_g"].property("best")


def test_zooming_one_crop_moves_all_and_a_double_click_fits_all(page, qtbot):
    leader, beside, below = (page.column_views[c].views[r] for c, r in ((0, 0), (2, 0), (1, 2)))
    fitted, at = leader.zoom(), QPointF(40, 30)
    nothing = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    wheel = QWheelEvent(at, leader.mapToGlobal(at), QPoint(), QPoint(0, 480), *nothing, False)
    QApplication.sendEvent(leader.viewport(), wheel)

    def offset(view):
        return (view.box.viewRect().center() - view.item.boundingRect().center()).toTuple()

    assert leader.zoom() > 2 * fitted and offset(leader)[0] < -5
    for other in (beside, below):
        assert other.zoom() == pytest.approx(leader.zoom())
        assert offset(other) == pytest.approx(offset(leader))
    qtbot.mouseDClick(below.viewport(), Qt.MouseButton.LeftButton)
    assert leader.zoom() == pytest.approx(fitted)


def test_differences_follow_the_chosen_column_and_outlast_it(page, settle):
    def shown():
        settle()
        return [view.views[0].item.picture.astype(int) for view in page.column_views]

    def difference(one, other):
        return (128 + 8 * (one - other)).clip(0, 255)

    surface, gff, dwt = shown()
    page.differences.click()
    np.testing.assert_equal(shown(), [surface, difference(gff, surface), difference(dwt, surface)])
    page.column_views[2].reference_action.trigger()
    np.testing.assert_equal(shown(), [difference(surface, dwt), difference(gff, dwt), dwt])
    assert "Differences from Strongest detail" in page.note.text()
    page.column_views[2].remove_action.trigger()
    np.testing.assert_equal(shown(), [surface, difference(gff, surface)])
    page.differences.click()
    np.testing.assert_equal(shown(), [surface, gff])


def test_a_moved_crop_is_redone_alone_and_only_its_last_place_counts(page, settle):
    session, cells = page.session, page.state.columns[1].cells
    first, *others = session.crops
    kept = [cells[crop.region] for crop in others]
    for left in (3, 7, 11):
        session.set_crops([first._replace(region=Region(5, left, 45, left + 50)), *others])
    settle()
    assert set(cells) == {crop.region for crop in session.crops}
    assert [cells[crop.region] for crop in others] == kept
    assert page.column_views[1].views[0].item.picture.shape == (40, 50)


def test_columns_are_added_from_presets_changed_and_removed(page, settle):
    save_preset("<b>soft", Recipe("gff", {"detail_radius": 20}))
    choose(page.add_menu, "Preset: <b>soft")
    choose(page.add_menu, "Strongest detail (dwt)")  # it is there already
    settle()
    view = page.column_views[3]
    assert (view.name.text(), view.changes.text()) == ("<b>soft", "gff, detail_radius=20")
    assert view.figures["q_g"].text() != page.column_views[1].figures["q_g"].text()

    view.edit_action.trigger()
    dialog = page.findChild(SettingsDialog)
    dialog.form.parameters.fields["detail_radius"].setValue(2)
    dialog.accept()
    page.column_views[0].remove_action.trigger()
    settle()
    changes = [view.changes.text() for view in page.column_views]
    assert changes == ["gff", "dwt", "gff, detail_radius=2"]


def test_use_this_one_fuses_the_whole_picture_that_way(page, opened, qtbot):
    shown = page.column_views[1].views[0].item.picture
    page.session.set_recipe(Recipe(smoothing_um=5))
    with qtbot.waitSignal(page.session.document_changed, timeout=60_000):
        page.column_views[1].use.click()
    document = page.session.document
    assert (document.result.recipe.method, document.result.recipe.smoothing_um) == ("gff", 5)
    page.state.put(document.result.recipe)
    assert len(page.state.columns) == 3  # the smoothing makes it no other column
    assert opened.tabs.currentWidget().title == "Result"
    np.testing.assert_allclose(document.picture[page.session.crops[0].region.slices], shown, atol=1)


def test_the_whole_picture_is_scored_on_request_and_exported(
    page, settle, tmp_path, monkeypatch, qtbot
):
    on_crops = page.column_views[2].figures["q_g"].text()
    page.whole.click()
    settle()
    on_whole = page.column_views[2].figures["q_g"].text()
    assert on_whole != on_crops and "whole picture" in page.note.text()
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "v1.2"), ""))
    for export in (page.export_figure, page.export_table):
        with qtbot.waitSignal(page.session.told):
            export.click()
    assert read_image(tmp_path / "v1.2.png").shape[1] > 3 * 360
    rows = list(csv.DictReader((tmp_path / "v1.2.csv").read_text().splitlines()))
    assert f"{float(rows[2]['q_g']):.4f}" == on_whole


def test_cancel_stops_the_work_and_continue_finishes_it(page, opened, qtbot, settle):
    with qtbot.waitSignal(page.state.worker.busy_changed):
        choose(page.add_menu, "Learned textures (sift-lrr)")
    opened.progress.cancel_button.click()
    settle()
    assert page.resume.isVisible() and not page.export_figure.isEnabled()
    page.resume.click()
    settle()
    assert page.export_figure.isEnabled() and not page.resume.isVisible()


def test_bad_settings_in_one_column_do_not_hold_up_the_next(page, opened, settle):
    page.state.put(Recipe("sr", {"stride": 12}))
    page.state.put(Recipe("nsct"))
    settle()
    assert opened.banner.text.text().startswith("sr: A stride of 12")
    assert [view.figures["q_g"].text() == "–" for view in page.column_views[3:]] == [True, False]


def test_the_atoms_and_the_winning_frames_are_shown(page, opened, qtbot, settle):
    page.state.put(QUICK_SIFT)
    settle()
    assert [view.learned_action.isVisible() for view in page.column_views[2:]] == [False, True]
    page.column_views[3].learned_action.trigger()
    dialog = opened.findChild(LearnedDialog)
    qtbot.waitUntil(lambda: dialog.learned is not None, timeout=60_000)
    assert sum(one.atom_count for one in dialog.learned.classes) == 64
    assert sum(one.patch_count for one in dialog.learned.classes) == 4 * 45 * 67
    assert dialog.learned.winner[48, [10, 130]].tolist() == [0, 3]
    assert dialog.map.item.picture.shape == (96, 140, 3)


def test_a_result_without_its_frames_says_so(page, opened, qtbot):
    page.session.show(replace(page.session.document, fusion=None, no_frames="They are gone."))
    opened.tabs.setCurrentWidget(page)
    qtbot.waitUntil(page.problem.isVisible)
    assert "They are gone." in page.problem.text()
