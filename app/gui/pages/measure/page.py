"""The Measure page. It measures only while it is in view."""

from functools import partial

from PySide6.QtWidgets import QStackedLayout, QStackedWidget

from app.gui.pages.measure.panel import MeasurePanel
from app.gui.pages.measure.state import MeasureState
from app.gui.pages.measure.workspace import Workspace
from app.gui.pages.page import Page
from app.gui.state.pages import PageId
from app.gui.state.session import Session
from app.gui.widgets.layout import button, empty_state, holder, row
from app.jobs.documents import Document
from fusion_core.model.calibration import Calibration


class MeasurePage(Page):
    id, title = PageId.MEASURE, "Measure"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.state = MeasureState(session, self)
        self.workspace, self.panel = Workspace(self.state), MeasurePanel(self.state)
        self._opened: Document | None = None
        empty = empty_state(
            "Nothing to measure yet",
            "Capture or open a stack. It is then measured here.",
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
        again = button("Measure", self.state.start, role="primary")
        self._waiting = empty_state("Not measured yet", "", again)
        self._stages = QStackedWidget()
        for stage in (self._waiting, self.question, self.workspace):
            self._stages.addWidget(stage)
        self._content = holder(row(self._stages, self.panel, margin=6))
        self._pages = QStackedLayout(self)
        self._pages.addWidget(empty)
        self._pages.addWidget(self._content)
        session.document_changed.connect(self._follow)
        self.state.measuring.busy_changed.connect(again.setDisabled)
        self.state.cleared.connect(self._show_stage)
        self.state.measured.connect(self._show_stage)

    def showEvent(self, event: object) -> None:
        self._follow()

    def _follow(self) -> None:
        document = self.session.document
        if document is None or document is self._opened or not self.isVisible():
            return
        self._opened = document
        self.state.open(document)
        self._pages.setCurrentWidget(self._content)

    def _show_stage(self) -> None:
        if self.state.shown:
            self._stages.setCurrentWidget(self.workspace)
        elif self.state.needs_direction:
            self._stages.setCurrentWidget(self.question)
        else:
            self._stages.setCurrentWidget(self._waiting)
