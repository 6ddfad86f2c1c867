"""The Specimens page. It reads the folders anew whenever it comes into view."""

from functools import partial

from PySide6.QtCore import Slot
from PySide6.QtGui import QGuiApplication, QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QComboBox, QFrame, QLineEdit, QPlainTextEdit, QStackedLayout

from app.gui.pages.page import Page
from app.gui.pages.specimens.actions import Actions
from app.gui.pages.specimens.chart import SpecimenChart
from app.gui.pages.specimens.state import MOST_FIELDS, MOST_SPECIMENS, SpecimensState
from app.gui.pages.specimens.table import FigureTable
from app.gui.pages.specimens.tree import SpecimenTree
from app.gui.shell import theme
from app.gui.state.pages import PageId
from app.gui.state.session import Session
from app.gui.widgets.layout import button, column, empty_state, holder, label, row
from app.text.specimens import pooling_cautions, specimens_title
from fusion_core.analysis import ANALYSES, get_analysis
from fusion_core.model.specimen import FieldEntry

TOO_MANY = f"Choose at most {MOST_SPECIMENS} specimens and {MOST_FIELDS} fields to see figures."
_CAUTIONS_PX = 66  # about four lines; more scroll


class SpecimensPage(Page):
    id, title = PageId.SPECIMENS, "Specimens"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.state = state = SpecimensState(session, self)
        self.search = QLineEdit(placeholderText="Reading the folders…", clearButtonEnabled=True)
        self.tree, self.table, self.chart = SpecimenTree(), FigureTable(), SpecimenChart()
        self.commands = Actions(state, self.tree, self.table)
        self.heading = label(role="title", wrap=True)
        self.analysis, self.pooling = QComboBox(), QComboBox()
        self.pooling.addItem("Mean of the fields", False)
        self.pooling.addItem("Largest of the fields", True)
        tip = "Measure the fields that have no figures, or stale ones"
        self.measure = button("Measure", state.measure, tip, "primary")
        self.cautions = QPlainTextEdit(readOnly=True)
        self.cautions.setMaximumHeight(_CAUTIONS_PX)
        self.cautions.setFrameShape(QFrame.Shape.NoFrame)
        self.cautions.setStyleSheet(f"color: {theme.WARNING}; background: transparent")

        left = holder(column(self.search, self.tree))
        left.setFixedWidth(320)
        controls = row(self.analysis, self.pooling, self.measure, None, self.commands)
        right = column(self.heading, controls, self.table, self.cautions, self.chart)
        right.setStretchFactor(self.table, 1)
        right.setStretchFactor(self.chart, 1)
        self._content = holder(row(left, right, margin=10))
        self._empty = empty_state(
            "No specimens yet",
            "Press New… on the Capture page to begin a job. Every result is then listed here.",
            button("Capture", partial(session.page_wanted.emit, PageId.CAPTURE), role="primary"),
        )
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self._content)
        self._pages.addWidget(self._empty)

        QShortcut(QKeySequence.StandardKey.Find, self, self.search.setFocus)
        self.search.textChanged.connect(self._list)
        self.analysis.activated.connect(lambda: state.choose_analysis(self.analysis.currentData()))
        self.pooling.currentIndexChanged.connect(self._show_figures)
        self.tree.itemSelectionChanged.connect(self._choose)
        self.tree.opened.connect(self._open)
        self.table.opened.connect(self._open)
        self.table.figure_chosen.connect(self._draw_chart)
        state.listed.connect(self._list)
        state.changed.connect(self._show_figures)
        state.working.busy_changed.connect(self._offer_measuring)
        session.document_changed.connect(self._reload)
        app = QGuiApplication.instance()
        assert isinstance(app, QGuiApplication)
        app.applicationStateChanged.connect(self._reload)  # folders are renamed in other programs

    def showEvent(self, event: QShowEvent) -> None:
        if not self.analysis.count():  # their modules are slow to load, so not at the start
            for name in ANALYSES:
                self.analysis.addItem(get_analysis(name).title, name)
            self.analysis.setCurrentIndex(self.analysis.findData(self.state.analysis))
            self._show_figures()
        self._reload()

    @Slot()
    def _reload(self) -> None:
        if self.isVisible() or self.state.lost_document:
            self.state.reload()

    def _list(self) -> None:
        if library := self.state.library:
            self.search.setPlaceholderText("Search by customer, job, specimen, date…")
            self._pages.setCurrentWidget(self._content if library.specimens else self._empty)
            text = self.search.text().strip()
            self.tree.show_matches(library.search(text), searched=bool(text))

    def _choose(self) -> None:
        matches = (match for each in self.tree.chosen() for match in each.matches)
        self.state.choose(list(dict.fromkeys(match.specimen for match in matches)))

    def _open(self, entry: FieldEntry) -> None:
        self.session.open([entry.folder])

    def _show_figures(self) -> None:
        state, figures = self.state, self.state.figures or []
        nothing = "Nothing found" if self.search.text() else ""
        self.heading.setText(specimens_title(state.chosen) if state.chosen else nothing)
        self._offer_measuring()
        cautions = [TOO_MANY] if state.is_too_many else pooling_cautions(state.analysis, figures)
        self.cautions.setPlainText("\n".join(cautions))
        self.cautions.setVisible(bool(cautions))
        self.table.show_figures(figures, largest=self.pooling.currentData())
        self._draw_chart()

    def _offer_measuring(self) -> None:
        due = self.state.due
        self.measure.setText(f"Measure {due} field{'s' * (due > 1)}" if due else "Measure")
        self.measure.setEnabled(bool(due) and not self.state.working.busy)

    def _draw_chart(self) -> None:
        self.chart.show_figure(self.state.figures or [], self.table.figure)
