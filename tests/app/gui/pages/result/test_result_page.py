"""The window's shell and the Result page."""

import re
import shutil
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QFileDialog, QMessageBox

from app.gui.dialogs.opening.dialog import OpenDialog
from app.gui.pages.result.layers import Layer, describe_pixel, draw_layer, prepare_layer
from app.gui.pages.result.page import ResultPage
from app.gui.shell.opening import RecentList
from app.gui.state.pages import PageId
from app.gui.widgets.layout import NumberField
from app.jobs.denoising import choose_basis
from app.jobs.documents import save_picture
from fusion_core import fuse
from fusion_core.errors import InputError
from fusion_core.features.basis import shipped_basis
from fusion_core.files.images import read_image
from fusion_core.files.results import read_result
from fusion_core.methods import METHODS, method_label
from fusion_core.model.region import Region
from fusion_core.model.result import Gap, Recipe
from fusion_core.render.colours import PALETTE, UNMEASURED
from fusion_core.render.display import Display
from tests.support.stacks import rendered, rms

FRAMES, TRUTH, HEIGHT = rendered("pit")
OLD_RESULT = Path(__file__).parents[4] / "stored" / "capture"


@pytest.fixture
def page(opened):
    return opened.page(ResultPage)


def new_document(qtbot, window):
    return qtbot.waitSignal(window.session.document_changed, timeout=60_000)


def drop(widget, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    widget.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, *keys))


def test_a_dropped_16_bit_colour_stack_is_fused_shown_and_saved(window, qtbot, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.stack([FRAMES.astype("u2") + 30000] * 3, -1))
    with new_document(qtbot, window):
        drop(window, tmp_path / "a.tif")
        qtbot.waitUntil((fuse_button := window.findChild(OpenDialog).go).isEnabled)
        fuse_button.click()
    page = window.tabs.currentWidget()
    assert np.ptp(page.view.item.picture.read()) > 200
    assert rms(read_result(window.session.document.folder).image[..., 1] - TRUTH - 30000) < 1.09
    assert "assumed" in page.panel.direction.text()


def test_crops_start_on_the_rim_the_floor_and_the_flat(page):
    edge, deepest, flat = (HEIGHT[crop.region.slices] for crop in page.session.crops)
    assert deepest.min() < HEIGHT.min() + 1
    assert np.ptp(flat) < 1 < 4 < np.ptp(edge)


def test_a_dragged_box_moves_its_crop_and_crops_can_be_added(page):
    page.boxes.boxes[0].setPos((200, 30))
    assert page.session.crops[0].region == Region(30, 200, 94, 264)
    shown = page.strip.views[0].item.picture
    np.testing.assert_array_equal(shown, page.session.document.picture[30:94, 200:264])
    page.boxes.add()
    assert len(page.strip.views) == len(page.boxes.boxes) == 4
    page.strip.views[3].actions()[0].trigger()
    assert len(page.strip.views) == len(page.boxes.boxes) == 3


def test_the_wipe_ends_on_the_frame_that_the_slider_stops_at(page, qtbot):
    for index in (3, 9, 17):
        page.source.slider.setValue(index)
    qtbot.waitUntil(lambda: page.view.wiped.picture is not None)
    qtbot.waitUntil(lambda: np.array_equal(page.view.wiped.picture.read(), FRAMES[17]))
    page.source.switch.setChecked(False)
    assert page.view.wiped.picture is None


def test_the_height_map_is_darkest_in_the_pit_and_reads_out_in_um(page, qtbot):
    page.layer_buttons[Layer.HEIGHT].click()
    qtbot.waitUntil(lambda: page.view.item.picture.read().ndim == 3)
    colours = page.view.item.picture.read()
    row, column = np.unravel_index(HEIGHT.argmin(), HEIGHT.shape)
    assert colours[row, column, 1] < 30 < 200 < colours[5, 5, 1]
    page.view.hovered.emit(row, column)
    reading = r"height (\S+) ± (\S+) µm \(one standard uncertainty\)"
    height, uncertainty = map(float, re.search(reading, page.readout.text()).groups())
    assert height == pytest.approx(HEIGHT.min(), abs=0.5)
    stored = page.session.document.result.uncertainty[row, column]
    assert uncertainty == pytest.approx(stored, rel=0.05)


def test_uncertainty_and_unsmoothed_heights_are_drawn_from_their_own_maps(page):
    ramp = np.tile(np.linspace(0, 0.5, 384, dtype=np.float32), (384, 1))
    result = replace(page.session.document.result, uncertainty=ramp, raw_height=ramp * np.nan)
    document = replace(page.session.document, result=result)
    drawn = draw_layer(document, Layer.UNCERTAINTY, Display(), None)
    assert drawn.legend == ("0", "≥ 0.49 µm")
    np.testing.assert_array_equal(drawn.picture.read()[0, [0, -1]], PALETTE[[0, -1]])
    heights = prepare_layer(document, Layer.RAW_HEIGHT)
    assert (
        draw_layer(document, Layer.RAW_HEIGHT, Display(), heights).picture.read() == UNMEASURED
    ).all()
    assert describe_pixel(result, Layer.RAW_HEIGHT, 9, 9).endswith("height not measurable")


def test_the_readout_says_why_a_height_is_missing(page):
    result = page.session.document.result
    result.height[0, :2], result.gap[0, :2], result.beyond[0, :2] = np.nan, Gap.SATURATED, (0, -1)
    assert describe_pixel(result, Layer.HEIGHT, 0, 0).endswith("overexposed")
    assert describe_pixel(result, Layer.HEIGHT, 0, 1).endswith("below the captured range")


def test_a_result_of_the_first_format_shows_what_it_has(opened, page, qtbot, tmp_path):
    page.layer_buttons[Layer.UNCERTAINTY].click()
    with new_document(qtbot, opened):
        opened.session.open([shutil.copytree(OLD_RESULT, tmp_path / "old")])
    assert page.layer_buttons[Layer.HEIGHT].isChecked()
    assert not page.layer_buttons[Layer.UNCERTAINTY].isEnabled()
    page.view.hovered.emit(*np.argwhere(page.session.document.result.confidence)[0])
    assert re.search(r"height \S+ µm$", page.readout.text())
    with new_document(qtbot, opened):
        page.panel.apply.click()
    assert page.layer_buttons[Layer.UNCERTAINTY].isEnabled()


def test_a_smoothing_length_is_applied_and_remembered(opened, page, qtbot, new_window):
    field = page.panel.form.smoothing
    assert (field.kind.currentText(), field.cutoff.isVisible()) == ("Automatic", False)
    field.kind.setCurrentText("Gaussian")
    field.cutoff.setValue(25)
    qtbot.wait(100)
    assert not page.strip.previews and not page.strip.worker.busy  # the picture stays as it is
    with new_document(qtbot, opened):
        page.panel.apply.click()
    saved = read_result(page.session.document.folder)
    np.testing.assert_array_equal(
        saved.height, fuse(page.session.document.fusion.stack, smoothing_um=25).height
    )
    assert "smoothed at 25 µm" in page.panel.facts.text()
    opened.close()
    assert new_window().page(ResultPage).panel.form.smoothing.cutoff.value() == 25


def test_an_unusable_remembered_smoothing_is_dropped(new_window, home):
    (home / "window.ini").write_text('[General]\nrecipe="{\\"smoothing_um\\": -1}"\n')
    session = new_window().session
    assert "-1" in session.settings.value("recipe")
    assert session.recipe.smoothing_um is None


def test_a_stack_with_no_pixel_size_opens_despite_a_smoothing_length(window, qtbot, stack_file):
    session = window.session
    session.set_recipe(Recipe(smoothing_um=8))
    with new_document(qtbot, window):
        session.open([stack_file])
    assert (session.recipe.smoothing_um, session.next_recipe.smoothing_um) == (None, 8)
    session.set_recipe(Recipe(smoothing_um=8))
    session.apply()
    assert "press Calibrate" in window.banner.text.text()


def test_a_parameter_refreshes_the_crops_and_apply_keeps_the_earlier_result(opened, page, qtbot):
    first, raw = page.session.document, fuse(FRAMES, noise_reduction=0).image
    assert not page.panel.apply.isEnabled()
    page.panel.form.parameters.fields["noise_reduction"].setValue(0.5)
    page.panel.form.parameters.fields["noise_reduction"].setValue(0)
    qtbot.waitUntil(lambda: len(page.strip.previews) == 3)
    for view, crop in zip(page.strip.views, page.session.crops, strict=True):
        np.testing.assert_array_equal(view.item.picture, raw[crop.region.slices])
    with new_document(qtbot, opened):
        page.panel.apply.click()
    np.testing.assert_array_equal(read_result(first.folder).image, raw)
    np.testing.assert_array_equal(read_result(first.folder / "earlier/1").image, first.result.image)


def test_every_methods_form_shows_its_defaults_unchanged(window):
    form = window.page(ResultPage).panel.form
    for name in METHODS:
        form.method.setCurrentText(method_label(name))
        assert window.session.recipe.method == name
        assert form.parameters.values() == window.session.recipe.parameters


def test_flip_asks_then_turns_heights_and_crops_over(opened, page, qtbot, monkeypatch):
    answers = [QMessageBox.StandardButton.Yes, QMessageBox.StandardButton.No]
    monkeypatch.setattr(QMessageBox, "question", lambda *_: answers.pop())
    page.panel.flip.click()
    assert not page.session.fusing.busy
    page.boxes.boxes[0].setPos((30, 40))
    dragged = page.session.crops[0]
    assert dragged.name == "Crop 1"
    page.view.hovered.emit(190, 190)
    with new_document(qtbot, opened):
        page.panel.flip.click()
    assert not page.readout.text()
    assert page.session.crops[0] == dragged
    deepest = dict(page.session.crops)["Deepest"]
    assert HEIGHT[deepest.slices].mean() > np.median(HEIGHT)
    saved = read_result(page.session.document.folder)
    assert rms(saved.height + HEIGHT) < 0.2
    assert saved.corrections[0].values["bottom_up"] == {"from": False, "to": True}


def test_a_saved_picture_holds_the_result(page, qtbot, tmp_path, monkeypatch):
    answer = str(tmp_path / "copy"), "TIFF at full depth (*.tif)"
    asked, document = [], page.session.document
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *how: asked.append(how) or answer)
    page.session.page_wanted.emit(PageId.CAPTURE)
    page.saving.actions[0].trigger()
    assert not asked
    page.session.page_wanted.emit(PageId.RESULT)
    with qtbot.waitSignal(page.session.told):
        page.saving.actions[0].trigger()
    assert Path(asked[0][2]).parent == document.folder
    with pytest.raises(InputError, match="part of a result"):
        save_picture(document, document.folder / "height.tif")
    np.testing.assert_array_equal(read_image(tmp_path / "copy.tif"), page.session.document.picture)


def test_a_new_window_has_the_last_settings_and_recent_results(
    opened, new_window, qtbot, stack_file
):
    opened.session.set_recipe(Recipe("surface", {"reach": 2}))
    opened.close()
    stack_file.unlink()
    window = new_window()
    assert window.session.recipe.parameters["reach"] == 2
    window.session.page_wanted.emit(PageId.RESULT)
    recent = window.page(ResultPage).findChild(RecentList)
    assert not recent.item(0).icon().isNull()
    with new_document(qtbot, window):
        recent.itemClicked.emit(recent.item(0))
    assert "no longer there" in window.page(ResultPage).panel.warnings.text()


def test_bad_input_is_one_sentence_and_leaves_the_result(opened, qtbot, tmp_path, caplog):
    before = opened.session.document
    (tmp_path / "<b>.tif").touch()
    drop(opened, tmp_path / "<b>.tif")
    dialog = opened.findChild(OpenDialog)
    qtbot.waitUntil(lambda: dialog.error.text().endswith("<b>.tif is empty."))
    assert opened.session.document is before
    assert "Traceback" in caplog.text


@pytest.mark.parametrize("end", ["cancel", "close"])
def test_a_running_job_ends_without_an_answer(end, window, qtbot):
    started, answers = threading.Event(), []

    def endless(progress):
        started.set()
        while not threading.Event().wait(0.01):
            progress(0.5, "Working")

    window.session.fusing.submit(endless, answers.append)
    assert started.wait(5)
    window.progress.cancel_button.click() if end == "cancel" else window.close()
    qtbot.waitUntil(lambda: not window.session.fusing.busy)
    assert not answers and not window.banner.isVisible()


def test_a_decimal_comma_is_the_same_as_a_point(qtbot):
    field = NumberField(0, 100, 3, "µm")
    qtbot.addWidget(field)
    field.selectAll()
    qtbot.keyClicks(field, "1,5")
    qtbot.keyClick(field, Qt.Key.Key_Return)
    assert field.value() == 1.5


def test_an_old_results_settings_do_not_become_those_of_the_next_stack(opened, qtbot, stack_file):
    session = opened.session
    session.set_recipe(Recipe(align=False))
    with new_document(qtbot, opened):
        session.apply()
    session.set_recipe(Recipe())
    for path, aligned in ((session.document.folder, False), (stack_file, True)):
        with new_document(qtbot, opened):
            session.open([path])
        assert session.recipe.align is session.document.result.recipe.align is aligned


def test_apply_does_not_cancel_the_opening_of_another_stack(opened, qtbot, stack_file):
    first = opened.session.document.folder
    with new_document(qtbot, opened):
        opened.session.open([stack_file])
        opened.session.apply()
    assert opened.session.document.folder != first


def test_denoising_is_wiped_against_the_noise_and_applied_once(window, qtbot, tmp_path):
    noisy = np.random.default_rng(0).normal(120, 10, (64, 64)).astype(np.uint8)
    tifffile.imwrite(tmp_path / "noisy.tif", noisy)
    with new_document(qtbot, window):
        window.session.open([tmp_path / "noisy.tif"])
    page = window.page(ResultPage)
    assert page.before.isHidden()
    page.panel.form.denoise.click()
    page.panel.form.strength.setValue(1.5)
    page.panel.form.one_pass.click()
    with new_document(qtbot, window):
        page.panel.apply.click()
    assert "denoised in one pass at strength 1.5" in page.panel.facts.text()
    assert not page.panel.apply.isEnabled()
    with qtbot.waitSignal(
        page.before.changed, check_params_cb=lambda: page.before.picture is not None
    ):
        page.before.click()
    np.testing.assert_array_equal(page.view.wiped.picture.read(), noisy)

    choose_basis(shipped_basis()[::-1])
    window.session.recipe_changed.emit()
    assert page.panel.apply.isEnabled()
    with new_document(qtbot, window):
        page.panel.apply.click()
    assert not page.panel.apply.isEnabled()
