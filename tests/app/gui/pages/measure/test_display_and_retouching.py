"""What changes the look of a result, on the Result page and the Measure page."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication

from app.gui.pages.result.page import ResultPage
from app.jobs.retouching import add_stroke
from app.text.results import history_of
from fusion_core.files.results import read_result
from fusion_core.model.retouch import Retouch
from fusion_core.render.display import Display
from tests.support.stacks import rendered

FRAMES = rendered("pit").frames


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*.*")}


def test_one_display_serves_both_pages_and_changes_no_file_or_figure(user, opened):
    session, page = opened.session, opened.page(ResultPage)
    opened.tabs.setCurrentWidget(user.page)
    user.settle()
    user.space.picture.click()
    result, files = session.document.result, files_in(session.document.folder)
    figures, pits = user.figures(), user.cells("pits")
    image, height = result.image.copy(), result.height.copy()
    views = page.view, user.space.map, page.strip.views[0]

    def shown():
        pictures = (view.item.picture for view in views)
        return [each if isinstance(each, np.ndarray) else each.read() for each in pictures]

    plain, form = shown(), user.space.display.form
    form.shadows.slider.setValue(150)
    user.type(form.gamma.field, "1,5")
    assert all(new.mean() > old.mean() + 10 for new, old in zip(shown(), plain, strict=True))
    assert page.display.form.gamma.value() == 1.5 and page.display.button.text() != "Display"
    user.type(form.opacity.field, "40")
    assert [picture.ndim for picture in shown()] == [3, 3, 3]
    user.type(form.high.field, "-40")  # below the other end, which gives way
    user.type(form.low.field, "-50")
    assert user.state.shown.heights.limits(session.display) == pytest.approx((-50, -40))

    user.choose("step").choose("pits")  # measured anew
    assert (user.figures(), user.cells("pits")) == (figures, pits) and pits
    now = files_in(session.document.folder)
    assert all(now[name] == files[name] for name in files if name != "measurement.json")
    np.testing.assert_equal((result.image, result.height), (image, height))
    form.reset.click()
    assert session.display == Display()
    np.testing.assert_equal(shown(), plain)


def test_apply_waits_for_a_stroke_that_is_being_saved(user, opened):
    session, stroke = opened.session, Retouch(24, ((40, 60),), 30, 0)
    session.change_result("Retouch", partial(add_stroke, session.document, stroke))
    session.set_recipe(replace(session.recipe, smoothing_um=0))
    session.apply()
    user.settle()
    result = session.document.result
    assert (result.retouches, result.recipe.smoothing_um) == ((stroke,), 0)


def test_a_stroke_is_previewed_saved_applied_again_and_undone(user, opened, stack_file):
    session, page = opened.session, opened.page(ResultPage)
    folder, view = session.document.folder, page.view
    before, raw = files_in(folder), stack_file.read_bytes()
    page.retouch.switch.click()
    page.source.slider.setValue(23)
    user.settle()
    assert "frame 24" in page.retouch.hint.text() and view.wiped.picture is None
    start, end = (view.mapFromScene(view.box.mapViewToScene(QPointF(x, 40))) for x in (60, 160))
    core = np.s_[30:50, 60:160]

    def detail_near(place):
        image = view.grab().toImage()
        return np.std([image.pixelColor(place.x() + x, place.y()).red() for x in range(-15, 15)])

    sharp = detail_near(start)
    # With no button down, mouseMove only moves the cursor, which may be over another window.
    place, no_button = QPointF(start), Qt.MouseButton.NoButton
    on_screen, no_key = view.viewport().mapToGlobal(place), Qt.KeyboardModifier.NoModifier
    hover = QMouseEvent(QEvent.Type.MouseMove, place, on_screen, no_button, no_button, no_key)

    def is_previewed():
        QApplication.sendEvent(view.viewport(), hover)  # again, since pyqtgraph drops quick moves
        return bool(detail_near(start) < sharp / 2)

    user.qtbot.waitUntil(is_previewed)
    user.drag(view, start, end)
    np.testing.assert_allclose(read_result(folder).image[core], FRAMES[23][core], atol=3)
    assert files_in(folder)["height.tif"] == before["height.tif"]
    assert stack_file.read_bytes() == raw and page.source.slider.value() == 23
    assert "1 stroke from frame 24" in page.panel.facts.text()
    assert "Picture retouched" in dict(history_of(read_result(folder)).facts)

    page.panel.form.method.setCurrentText("Strongest detail (dwt)")
    page.panel.apply.click()
    user.settle()
    applied = read_result(folder)
    assert applied.recipe.method == "dwt"
    np.testing.assert_allclose(applied.image[core], FRAMES[23][core], atol=3)
    page.retouch.remove.click()
    user.settle()
    np.testing.assert_array_equal(read_result(folder).image, applied.unretouched)
    for _ in ("Remove all", "Apply", "the stroke"):
        session.edits.undo()
        user.settle()
    assert {name: files_in(folder)[name] for name in before} == before
    assert not (session.document.result.retouches or (folder / "unretouched.tif").exists())
    assert not session.document.result.retouches

    stack_file.unlink()
    session.open([folder])
    user.settle()
    page.retouch.switch.click()
    assert "no longer there" in page.retouch.hint.text() and page.retouch.brush.tool is None
