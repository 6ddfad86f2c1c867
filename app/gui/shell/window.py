"""The main window: the pages, and what surrounds them."""

from importlib.resources import files

from PySide6.QtCore import QByteArray, Slot
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QKeySequence, QShortcut
from PySide6.QtWidgets import QMainWindow

from app.gui.dialogs.opening.dialog import open_paths
from app.gui.pages.capture.page import CapturePage
from app.gui.pages.page import Page
from app.gui.pages.result.page import ResultPage
from app.gui.shell import opening
from app.gui.shell.menus import add_menus
from app.gui.shell.status import FailureBanner, JobProgress
from app.gui.shell.tabs import Tabs
from app.gui.state.session import Session
from app.gui.widgets.layout import column, holder, label
from fusion_core.analysis import ANALYSES, get_analysis
from fusion_core.methods import METHODS, get_method


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("MetalFocus")
        self.setWindowIcon(QIcon(str(files("resources") / "icon.svg")))
        self.setAcceptDrops(True)
        self.session = session = Session(self)
        self.banner, self.progress, self.station = FailureBanner(), JobProgress(), label()
        self.statusBar().addPermanentWidget(self.progress)
        self.statusBar().addPermanentWidget(self.station)
        self.progress.watch(session.fusing)
        session.worker_added.connect(self.progress.watch)
        session.failed.connect(self.banner.report)
        session.opening.connect(self.banner.hide)
        session.told.connect(lambda note: self.statusBar().showMessage(note, 10_000))
        session.station_changed.connect(self.station.setText)
        session.document_changed.connect(self._name_document)
        session.open_wanted.connect(lambda paths: open_paths(self, session, paths))

        self.tabs = Tabs(session)
        layout = column(self.banner, self.tabs)
        layout.setStretch(1, 1)
        self.setCentralWidget(holder(layout))
        add_menus(self, session, self.tabs, self.page(ResultPage).saving)
        self.tabs.currentChanged.connect(self._offer_saving)
        session.document_changed.connect(self._offer_saving)
        QShortcut(QKeySequence("Escape"), self, session.escaped.emit)

        geometry = session.settings.value("geometry")
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            room = self.screen().availableGeometry()
            self.resize(min(room.width(), 1500), min(room.height() - 30, 900))

    def page[SomePage: Page](self, kind: type[SomePage]) -> SomePage:
        return self.tabs.page(kind)

    def load_analyses_and_methods(self) -> None:
        """In the background, so that neither the start nor a page that lists them waits for it."""
        loading = self.session.worker(shown=False)
        loading.submit(lambda _: [get_analysis(name) for name in ANALYSES], lambda _: None)
        loading.submit(lambda _: [*map(get_method, METHODS)], lambda _: None, supersede=False)

    @Slot()
    def _offer_saving(self) -> None:
        self.page(ResultPage).saving.offer(self.tabs.currentWidget() is not self.page(CapturePage))

    @Slot()
    def _name_document(self) -> None:
        if document := self.session.document:
            self.setWindowTitle(f"{document.title} – MetalFocus")

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(opening.dropped_paths(event)))

    def dropEvent(self, event: QDropEvent) -> None:
        self.session.open_wanted.emit(opening.dropped_paths(event))

    def closeEvent(self, event: QCloseEvent) -> None:
        for page in self.tabs.pages:
            page.shut_down()
        self.session.settings.setValue("geometry", self.saveGeometry())
        self.session.close()
        event.accept()
