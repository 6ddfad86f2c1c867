"""An analysis's figures, above a tab for its galleries, its tables and its charts."""

from PySide6.QtWidgets import QGridLayout, QTabWidget, QWidget

from app.gui.pages.measure.chart_view import ChartView
from app.gui.pages.measure.figure_list import FigureList
from app.gui.pages.measure.specimen_line import SpecimenLine
from app.gui.pages.measure.state import MeasureState
from app.gui.pages.measure.table_view import TableView
from app.gui.widgets.layout import column, holder, label
from app.gui.widgets.thumbnail import Thumbnail
from app.text.figures import figure_groups, figure_text, reasons
from fusion_core.analysis.findings import Figure, Findings, Gallery

FIGURES_PER_ROW = 3  # as many as fit at 1366 x 768


class FindingsView(QWidget):
    def __init__(self, state: MeasureState) -> None:
        super().__init__()
        self._state = state
        self.figures = QWidget()
        self.refusal = label(role="warning", wrap=True)
        self._refusal = ""
        self.specimen = SpecimenLine(state)
        self.tabs = QTabWidget(tabBarAutoHide=True)
        self.tables: dict[str, TableView] = {}  # by name; they last, and so does their selection
        self.galleries: list[GalleryView] = []
        self.figure_list, self.charts = FigureList(self), ChartView(self)
        self._layout = column(self.figures, self.refusal, self.specimen, self.tabs)
        self._layout.setStretch(3, 1)
        self.setLayout(self._layout)
        state.measured.connect(self._show)
        state.measuring.busy_changed.connect(self._dim)

    def _dim(self, busy: bool) -> None:
        """The figures are those of the earlier settings, whose refusal may no longer hold."""
        self.figures.setDisabled(busy)
        self.refusal.setText("Working…" if busy else self._refusal)

    def _show(self) -> None:
        findings = self._state.measurement.findings
        large = [figure for figure in findings.figures if not figure.group]
        figures = FiguresView(large)
        self._layout.replaceWidget(self.figures, figures)
        self.figures.hide()
        self.figures.deleteLater()
        self.figures = figures
        self._refusal = findings.refusal or "\n".join(reasons(large))
        self.refusal.setText(self._refusal)
        self.refusal.setVisible(bool(self._refusal))
        self._show_tabs(findings)

    def _show_tabs(self, findings: Findings) -> None:
        while len(self.galleries) < len(findings.galleries):
            self.galleries.append(GalleryView(self))
        pages: list[tuple[QWidget, str]] = []
        for view, gallery in zip(self.galleries, findings.galleries, strict=False):
            view.show_gallery(gallery)
            pages.append((view, gallery.title))
        for table in findings.tables:
            if table.name not in self.tables:
                self.tables[table.name] = TableView(self._state, self)
            self.tables[table.name].show_table(table)
            pages.append((self.tables[table.name], table.title))
        if groups := figure_groups(findings.figures):
            self.figure_list.show_groups(groups)
            pages.append((self.figure_list, "All figures"))
        if findings.charts:
            self.charts.show_charts(findings.charts)
            pages.append((self.charts, "Charts"))
        old = [(self.tabs.widget(tab), self.tabs.tabText(tab)) for tab in range(self.tabs.count())]
        if pages != old:
            self.tabs.clear()
            for page, title in pages:
                self.tabs.addTab(page, title)
            # A setting that adds a tab was set in order to see it.
            self.tabs.setCurrentIndex(next((n for n, p in enumerate(pages) if p not in old), 0))


class FiguresView(QWidget):
    def __init__(self, figures: list[Figure]) -> None:
        super().__init__()
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        for place, figure in enumerate(figures):
            pair = column(label(figure.title, "hint"), label(figure_text(figure), "figure", True))
            pair.setSpacing(0)
            grid.addLayout(pair, *divmod(place, FIGURES_PER_ROW))
            grid.setColumnStretch(place % FIGURES_PER_ROW, 1)


class GalleryView(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.note, self._pictures = label(role="hint", wrap=True), QWidget()
        self._layout = column(self.note, self._pictures, margin=6)
        self._layout.setStretch(1, 1)
        self.setLayout(self._layout)

    def show_gallery(self, gallery: Gallery) -> None:
        self.note.setText(gallery.note)
        grid = QGridLayout()
        grid.setContentsMargins(0, 0, 0, 0)
        for line, pictures in enumerate(gallery.rows):
            for place, picture in enumerate(pictures):
                thumbnail = Thumbnail()
                thumbnail.show_picture(picture.image, *picture.caption.splitlines())
                grid.addWidget(thumbnail, line, place)
        old, self._pictures = self._pictures, holder(grid)
        self._layout.replaceWidget(old, self._pictures)
        old.hide()
        old.deleteLater()
