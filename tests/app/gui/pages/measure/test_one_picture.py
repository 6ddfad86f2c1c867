"""One picture in the window: opened, calibrated on a known length, reported and opened again."""

from dataclasses import replace

import numpy as np

from app.gui.dialogs.scale import ScaleDialog
from app.gui.pages.compare.page import ComparePage
from app.gui.pages.result.page import ResultPage
from app.settings.recent import load_recent
from fusion_core.files.images import write_image
from fusion_core.files.results import read_result
from fusion_core.model.annotations import Annotation, Tool
from tests.support.surfaces import TILTED, result_of
from tests.support.textures import texture

PICTURE = texture("blotches", 0, (120, 200))


def open_picture(user, folder):
    write_image(folder / "etched.png", PICTURE)
    user.window.session.open([folder / "etched.png"])
    user.settle()
    user.settle()
    return user.window.session.document


def test_it_is_calibrated_on_a_length_reported_and_opened_again(user, tmp_path, restart):
    user.folder = open_picture(user, tmp_path).folder
    assert user.window.tabs.currentWidget() is user.page
    assert user.figures()["Across"] == "200.0 px" and not user.panel.report.isEnabled()
    model = user.panel.picker.model()
    offered = [model.item(k).text() for k in range(model.rowCount()) if model.item(k).isEnabled()]
    assert {"Defect naming", "Picture size"} <= set(offered) and "Roughness" not in offered
    exports = [each.text() for each in user.panel.export.menu().actions() if each.isVisible()]
    assert exports and not any("Height" in text or "3D" in text for text in exports)

    user.window.session.annotation_list.add(Annotation(Tool.LENGTH, ((60, 20), (60, 180))))
    user.panel.calibrate.click()
    dialog = user.window.findChild(ScaleDialog)
    assert not dialog.step.isVisible() and not dialog.direction.isVisible()
    dialog.known.setValue(40)
    dialog.accept()
    user.settle()
    user.settle()
    user.panel.report.click()
    user.settle()
    assert (user.folder / "report.pdf").exists()
    assert [recent.folder for recent in load_recent()] == [user.folder.resolve()]
    assert restart().figures()["Across"] == "50.0 µm"


def test_the_other_pages_offer_only_denoising_and_a_stack_gets_all_back(user, tmp_path):
    window, session = user.window, user.window.session
    session.set_recipe(replace(session.recipe, denoise=True, smoothing_um=2.0))
    document = open_picture(user, tmp_path)
    assert np.array_equal(document.result.image, PICTURE)

    compare, page = window.page(ComparePage), window.page(ResultPage)
    window.tabs.setCurrentWidget(compare)
    user.qtbot.waitUntil(lambda: "one picture" in compare.problem.text())
    assert compare.problem.isVisible()

    window.tabs.setCurrentWidget(page)
    of_stacks = page.source, page.panel.flip, page.panel.form.method, *page.layer_buttons.values()
    assert not any(each.isVisible() for each in of_stacks)
    page.view.hovered.emit(3, 4)
    assert page.readout.text() == "x 4, y 3 px"
    page.panel.form.denoise.click()
    page.panel.form.strength.setValue(2)
    page.panel.apply.click()
    user.settle()
    denoised = read_result(document.folder)
    assert denoised.recipe.denoise and not np.array_equal(denoised.image, PICTURE)

    user.open(result_of(TILTED))
    assert user.panel.picker.currentData() == "pits"
    window.tabs.setCurrentWidget(page)
    assert all(each.isVisible() for each in of_stacks)
