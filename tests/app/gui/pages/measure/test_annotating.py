"""The measuring tools and undo, worked with the mouse and the keys."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMenu

from app.gui.pages.capture.page import CapturePage
from app.gui.pages.result.page import ResultPage
from fusion_core.analysis.choices import Choices
from fusion_core.analysis.stored import load_choices, save_choices
from fusion_core.files import journal
from fusion_core.files.annotations import read_marks
from fusion_core.files.results import read_result, write_result
from fusion_core.model.annotations import Annotation, Tool
from fusion_core.model.calibration import Calibration
from tests.support.surfaces import TILTED, X, bowl, result_of

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
CTRL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier
PITTED = TILTED - bowl(150, 250, 30, 10)
LENGTH = Annotation(Tool.LENGTH, ((50, 100), (50, 200)), "Length 1")


def press(user, key, modifiers=CTRL):
    user.window.activateWindow()
    user.qtbot.waitUntil(user.window.isActiveWindow)
    user.qtbot.keyClick(user.window.windowHandle(), key, modifiers)
    user.settle()
    user.settle()  # a new document is then measured


def cells(table):
    return [[table.item(row, c).text() for c in range(3)] for row in range(table.rowCount())]


def test_measurements_are_drawn_edited_undone_and_found_again(user, qtbot, restart, monkeypatch):
    stripe = np.uint8(np.where((X >= 100) & (X < 200), 60, 180))
    user.open(replace(result_of(TILTED), image=stripe)).space.picture.click()
    session, table, view = user.window.session, user.space.tools.table, user.space.map
    user.take(Tool.LENGTH).click((50, 103), (50, 196))
    assert [column for _, column in session.annotations[0].points] == pytest.approx([99.5, 199.5])
    assert cells(table)[0] == ["Length 1", "Length", "40.00 ± 0.33 µm"]
    user.drag(view, user.at(120, 20), user.at(120, 60))
    assert cells(table)[3][0] == "Length 2"
    session.edits.undo()
    for pixel in ((90, 103), (90, 196)):
        qtbot.mouseClick(view.viewport(), LEFT, SHIFT, user.at(*pixel))
    assert np.allclose(session.annotations[1].points, ((90, 103), (90, 196)), atol=0.5)

    user.take(Tool.COUNT).click((200, 20), (200, 50), (220, 80), (220, 120))
    press(user, Qt.Key.Key_Z)
    assert cells(table)[-1] == ["Count 1", "Count", "3"]
    qtbot.mouseDClick(view.viewport(), LEFT, pos=user.at(220, 80))
    user.click((150, 20))
    assert cells(table)[-1] == ["Count 2", "Count", "1"]
    session.edits.undo()
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, text: ("<b>Weld\n", True))
    user.take(Tool.TEXT).click((10, 280))
    user.take(None)
    qtbot.mouseClick(view.viewport(), RIGHT, pos=user.at(200, 50))
    menu = user.space.tools.findChildren(QMenu)[-1]
    next(each for each in menu.actions() if "this point" in each.text()).trigger()
    menu.close()
    assert cells(table)[-2:] == [["Count 1", "Count", "2"], ["<b>Weld", "Text", ""]]

    user.drag(view, user.at(50, 199), user.at(50, 300))
    assert session.annotations[0].points[1] == pytest.approx((50, 300), abs=0.5)
    table.item(0, 0).setText("Crack")
    user.click((90, 150))
    press(user, Qt.Key.Key_Delete, Qt.KeyboardModifier.NoModifier)
    names = ["Crack", "Count 1", "<b>Weld"]
    assert [each.name for each in session.annotations] == names
    for redo in ((Qt.Key.Key_Y, CTRL), (Qt.Key.Key_Z, CTRL | SHIFT)):
        press(user, Qt.Key.Key_Z)
        assert len(session.annotations) == 4
        press(user, *redo)
        assert len(session.annotations) == 3
    assert restart().window.session.annotations == session.annotations


def test_strikes_settings_and_the_scale_are_undone_in_turn(user):
    session = user.open(result_of(PITTED)).window.session
    session.annotation_list.add(LENGTH)
    original = (user.folder / "height.tif").read_bytes()
    user.click((170, 250))
    user.table("pits").strike.click()
    user.settle()
    user.type(user.field("threshold_um"), "2,5")
    session.recalibrate(Calibration(pixel_um=0.8, step_um=1))
    user.settle()
    assert cells(user.space.tools.table)[0][2].startswith("80.00")

    user.window.tabs.setCurrentWidget(user.window.page(ResultPage))
    press(user, Qt.Key.Key_Z)
    assert (user.folder / "height.tif").read_bytes() == original
    assert read_result(user.folder).corrections == ()
    for threshold_um, strikes in ((0, 1), (0, 0)):
        press(user, Qt.Key.Key_Z)
        saved = load_choices(user.folder, session.document.result)
        assert saved.settings_of("pits")["threshold_um"] == threshold_um
        assert len(saved.struck.get("pits", ())) == strikes
    user.window.tabs.setCurrentWidget(user.page)
    user.settle()
    assert user.figures()["Pits"] == "1"
    for _ in range(2):
        press(user, Qt.Key.Key_Y)
    assert (user.figures()["Pits"], user.field("threshold_um").value()) == ("0", 2.5)


def test_undo_leaves_a_result_that_another_program_has_written(user):
    session = user.open(result_of(TILTED)).window.session
    session.recalibrate(Calibration(pixel_um=0.8))
    user.settle()
    write_result(other := result_of(PITTED), user.folder, overwrite=True)
    press(user, Qt.Key.Key_Z)
    assert read_result(user.folder).created == other.created
    assert user.window.banner.isVisible() and not session.edits.canRedo()


def test_boxes_and_measurements_outlast_apply_which_is_undone(user, restart, monkeypatch):
    shutil.copytree(Path(__file__).parents[4] / "stored" / "capture", user.folder)
    session, page = user.open().window.session, user.window.page(ResultPage)
    user.window.tabs.setCurrentWidget(page)
    first, length = session.document.result, replace(LENGTH, points=((2, 2), (9, 9)))
    suggested = session.crops
    for left in (3, 4, 5):
        page.boxes.boxes[0].setPos((left, 2))
    press(user, Qt.Key.Key_Z)
    assert session.crops == suggested
    press(user, Qt.Key.Key_Y)
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, text: ("Weld", True))
    page.strip.views[0].actions()[1].trigger()
    session.annotation_list.add(length)
    session.set_recipe(replace(session.recipe, smoothing_um=0))
    session.apply()
    user.settle()
    for key, smoothing_um in ((Qt.Key.Key_Z, None), (Qt.Key.Key_Y, 0), (Qt.Key.Key_Z, None)):
        press(user, key)
        assert read_result(user.folder).recipe.smoothing_um == smoothing_um
        assert session.recipe.smoothing_um == smoothing_um
    np.testing.assert_array_equal(session.document.result.height, first.height)
    assert not (user.folder / "uncertainty.tif").exists()  # the first format had none
    again = restart().window.session
    assert (again.annotations, again.crops) == ((length,), session.crops)
    assert again.crops[0].name == "Weld" and again.crops[0].region.left == 5


def test_a_read_only_folder_says_so_and_a_copy_keeps_the_measurements(user, tmp_path, monkeypatch):
    def refuse(folder, *change, commit=journal.commit):
        if folder == user.folder:
            raise PermissionError
        commit(folder, *change)

    session = user.open(result_of(TILTED)).window.session
    monkeypatch.setattr(journal, "commit", refuse)
    with user.qtbot.waitSignal(session.failed) as failure:
        session.annotation_list.add(LENGTH)
    assert "not saved" in failure.args[0] and "read-only" in failure.args[0]
    assert user.open().window.session.annotations == (LENGTH,)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "copies"))
    user.window.page(ResultPage).saving.save_copy()
    user.settle()
    [copy] = (tmp_path / "copies").iterdir()
    assert read_marks(copy, read_result(copy)).annotations == (LENGTH,)


def test_the_ruler_of_earlier_versions_becomes_a_length_once(user, restart):
    write_result(result := result_of(TILTED), user.folder)
    save_choices(user.folder, result, Choices(ruler=LENGTH.points))
    session = user.open().window.session
    assert session.annotations == (replace(LENGTH, name="Ruler"),)
    session.annotation_list.remove(0)
    assert restart().window.session.annotations == ()


def test_the_live_view_is_measured_with_its_objectives_scale_and_snapped(window, qtbot):
    page = window.page(CapturePage)
    qtbot.waitUntil(lambda: page.view.item.picture is not None, timeout=30_000)
    page.tools.bar.choices[Tool.RECTANGLE].trigger()
    for corner in (QPointF(10, 10), QPointF(50, 30)):
        place = page.view.mapFromScene(page.view.box.mapViewToScene(corner))
        qtbot.mouseClick(page.view.viewport(), LEFT, SHIFT, place)
    across = cells(page.tools.table)[1][2].split()
    assert float(across[0]) == pytest.approx(40 * page.view.pixel_um, rel=0.02)
    assert across[-1] == "µm" and window.session.annotations == ()
    drawn = page.tools.annotations.items
    with qtbot.waitSignal(page.run.snapped, timeout=30_000):
        page.snap()
    snap = window.session.document
    qtbot.waitUntil(lambda: read_marks(snap.folder, snap.result).annotations == drawn)
    assert page.tools.annotations.items == ()
