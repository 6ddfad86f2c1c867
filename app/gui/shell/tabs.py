"""The window's pages, as tabs."""

from pkgutil import resolve_name

from PySide6.QtCore import QSignalBlocker, Slot
from PySide6.QtWidgets import QTabWidget

from app.gui.pages.capture.page import CapturePage
from app.gui.pages.page import Page
from app.gui.pages.result.page import ResultPage
from app.gui.pages.specimens.page import SpecimensPage
from app.gui.state.pages import PageId
from app.gui.state.session import Session


class _Unbuilt(Page):
    """Keeps the place of a page that does nothing out of view, and would slow the start."""

    def __init__(self, session: Session, page_id: PageId, title: str, class_name: str) -> None:
        super().__init__(session)
        self.id, self.title, self._class_name = page_id, title, class_name

    def build(self) -> Page:
        page: Page = resolve_name(self._class_name)(self.session)
        return page


class Tabs(QTabWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.pages: list[Page] = [
            CapturePage(session),
            ResultPage(session),
            _Unbuilt(session, PageId.COMPARE, "Compare", "app.gui.pages.compare.page:ComparePage"),
            _Unbuilt(session, PageId.MEASURE, "Measure", "app.gui.pages.measure.page:MeasurePage"),
            SpecimensPage(session),
        ]
        for page in self.pages:
            self.addTab(page, page.title)
        self.currentChanged.connect(self._built)
        session.page_wanted.connect(self._turn_to)

    def page[SomePage: Page](self, kind: type[SomePage]) -> SomePage:
        page = self._built(self._index_of(kind.id))
        assert isinstance(page, kind)
        return page

    def _index_of(self, wanted: PageId) -> int:
        return [page.id for page in self.pages].index(wanted)

    @Slot(PageId)
    def _turn_to(self, wanted: PageId) -> None:
        self.setCurrentIndex(self._index_of(wanted))

    @Slot(int)
    def _built(self, index: int) -> Page:
        page = self.pages[index]
        if isinstance(page, _Unbuilt):
            self.pages[index], current = page.build(), self.currentIndex()
            with QSignalBlocker(self):
                self.insertTab(index, self.pages[index], page.title)
                # Before the removal, which would otherwise show the next page for a moment.
                self.setCurrentIndex(current + (current > index))
                self.removeTab(index + 1)
            page.deleteLater()
        return self.pages[index]
