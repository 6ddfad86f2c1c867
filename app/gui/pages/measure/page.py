"""The Measure page. It measures only while it is in view."""

from functools import partial

from PySide6.QtWidgets import QStackedLayout

from app.gui.pages.measure.state import MeasureState
from app.gui.pages.measure.workspace import Workspace
from app.gui.pages.page import Page
from app.gui.state.pages import PageId
from app.gui.state.session import Session
from app.gui.widgets.layout import button, empty_state
from app.jobs.documents import Document
from fusion_core.model.calibration import Calibration


class MeasurePage(Page):
    id, title = PageId.MEASURE, "Measure"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.state = MeasureState(session, self)
        self.workspace = Workspace(self.state)
        self._opened: Document | None = None
        self._empty = empty_state(
            "Nothing to measure yet",
            "Capture or open a stack. Its pits are then found and measured here.",
            button("Capture", partial(session.page_wanted.emit, PageId.CAPTURE), role="primary"),
            button("Open a stack or a result", partial(session.page_wanted.emit, PageId.RESULT)),
        )
        self.top_down, self.bottom_up = (
            button(text, partial(session.recalibrate, Calibration(bottom_up=bottom_up)))
            for text, bottom_up in (("Top-down", False), ("Bottom-up", True))
        )
        self.question = empty_state(
            "Which way did the focus move?",
            "The files do not say, and the wrong answer turns pits into bumps.\n"
            "Top-down: the highest parts are sharp in the first frames.\n"
            "You can step through the frames on the Result page, and flip your answer there.",
            self.top_down,
            self.bottom_up,
        )
        self._again = button("Measure", self._open, role="primary")
        self._waiting = empty_state("Not measured yet", "", self._again)
        self._states = QStackedLayout(self)
        for state in (self._empty, self.question, self._waiting, self.workspace):
            self._states.addWidget(state)
        session.document_changed.connect(self._follow)
        self.state.measuring.busy_changed.connect(self._again.setDisabled)
        self.state.measured.connect(self._show_workspace)

    def showEvent(self, event: object) -> None:
        self._follow()

    def _follow(self) -> None:
        document = self.session.document
        if document is None or document is self._opened or not self.isVisible():
            return
        self._opened = document
        if document.result.calibration.bottom_up is None:
            self._states.setCurrentWidget(self.question)
        else:
            self._open()

    def _open(self) -> None:
        assert self._opened
        self._states.setCurrentWidget(self._waiting)
        self.state.open(self._opened)

    def _show_workspace(self) -> None:
        if self._states.currentWidget() is not self.workspace:
            self.workspace.panel.show_names()
            self._states.setCurrentWidget(self.workspace)
