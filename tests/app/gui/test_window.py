from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDialog

from app.gui.pages.compare.page import ComparePage
from app.gui.pages.measure.page import MeasurePage
from app.gui.state.pages import PageId
from app.gui.widgets.annotating.table import AnnotationTable
from fusion_core.model.annotations import Annotation, Tool


def test_a_page_is_built_when_it_is_first_needed_and_shows_what_is_open(opened):
    session, tabs = opened.session, opened.tabs
    session.annotation_list.add(Annotation(Tool.LENGTH, ((10, 10), (10, 50))))
    assert not opened.findChild(ComparePage) and not opened.findChild(MeasurePage)

    session.page_wanted.emit(PageId.MEASURE)
    assert isinstance(tabs.currentWidget(), MeasurePage)
    assert tabs.currentWidget().findChild(AnnotationTable).rowCount()

    assert len(opened.page(ComparePage).legend.boxes.boxes) == len(session.crops) > 0
    assert isinstance(tabs.currentWidget(), MeasurePage)
    assert [tabs.tabText(k) for k in range(tabs.count())] == [page.title for page in tabs.pages]


def test_the_menus_find_their_dialogs(window):
    actions = {action.text(): action for action in window.findChildren(QAction)}
    for text in ("S&titch…", "Fuse &many stacks…", "&Denoising basis…", "&Check the station…"):
        actions[text].trigger()
        (dialog,) = (each for each in window.findChildren(QDialog) if each.isVisible())
        dialog.close()
