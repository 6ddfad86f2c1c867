"""The list of annotations, with a row for each figure. Names can be typed over."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from app.gui.shell import theme
from app.gui.state.annotations import AnnotationList
from app.gui.widgets.names import tidy_name
from app.text.figures import figure_text
from fusion_core.analysis.annotations.table import NOT_LEVELLED, readings
from fusion_core.model.annotations import USAGE, Annotation

TITLES = ("Name", "Quantity", "Value ± 95 %", "Note")
NAME, NOTE = 0, 3
ROW_PADDING_PX = 5
MAX_NAME_PX = 150  # a long text must not push the values out of view


class AnnotationTable(QTableWidget):
    def __init__(self, annotations: AnnotationList) -> None:
        super().__init__(0, len(TITLES))
        self._annotations = annotations
        self._owners: list[int] = []  # the annotation of each row
        self._subject = annotations.subject
        self._known: dict[Annotation, list[tuple[str, str, str]]] = {}  # heights are slow to read
        self.setHorizontalHeaderLabels(TITLES)
        self.horizontalHeader().setToolTip(NOT_LEVELLED)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        rows = self.verticalHeader()
        rows.hide()
        rows.setMinimumSectionSize(1)
        rows.setDefaultSectionSize(self.fontMetrics().height() + ROW_PADDING_PX)
        rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.itemSelectionChanged.connect(self._take_selection)
        # Queued, since renaming rebuilds the rows, and with them the item that is being edited.
        self.cellChanged.connect(self._take_name, Qt.ConnectionType.QueuedConnection)
        annotations.changed.connect(self._fill)
        annotations.selection_changed.connect(self._show_selection)
        self._fill()

    def _fill(self) -> None:
        items = self._annotations.items
        known = self._known if self._annotations.subject is self._subject else {}
        self._subject = self._annotations.subject
        self._known = {each: known.get(each) or self._cells_of(each) for each in items}
        self._owners = [index for index, each in enumerate(items) for _ in self._known[each]]
        rows = [
            (None if later else each.name, *cells)
            for each in items
            for later, cells in enumerate(self._known[each])
        ]
        with QSignalBlocker(self):
            self.clearContents()
            self.setRowCount(len(rows))
            for row, texts in enumerate(rows):
                for column, text in enumerate(texts):
                    self.setItem(row, column, _cell(column, text))
        for column in range(NOTE):
            self.resizeColumnToContents(column)
        self.setColumnWidth(NAME, min(self.columnWidth(NAME), MAX_NAME_PX))
        self._show_selection()

    def _cells_of(self, annotation: Annotation) -> list[tuple[str, str, str]]:
        found = readings(annotation, self._subject)
        cells = [(each.figure.title, figure_text(each.figure), each.note) for each in found]
        return cells or [(USAGE[annotation.tool].title, "", "")]

    def _show_selection(self) -> None:
        selected = self._annotations.selected
        if selected != self._selected_owner():
            with QSignalBlocker(self):
                self.clearSelection()
                if selected is not None:
                    first = self._owners.index(selected)
                    last = first + self._owners.count(selected) - 1
                    self.scrollTo(self.model().index(last, NAME))
                    self.selectRow(first)

    def _selected_owner(self) -> int | None:
        return next((self._owners[cell.row()] for cell in self.selectedItems()), None)

    def _take_selection(self) -> None:
        self._annotations.select(self._selected_owner())

    def _take_name(self, row: int, column: int) -> None:
        self._annotations.rename(
            self._owners[row], tidy_name(self.model().index(row, column).data())
        )
        self._fill()  # also if the name was not taken


def _cell(column: int, text: str | None) -> QTableWidgetItem:
    """None is the name's place in an annotation's later rows."""
    cell = QTableWidgetItem(text or "")
    if column != NAME or text is None:
        cell.setFlags(cell.flags() & ~Qt.ItemFlag.ItemIsEditable)
    else:
        cell.setToolTip("Double-click to rename")
    if column == NOTE and text:
        cell.setForeground(QColor(theme.WARNING))
        cell.setToolTip(text)
    return cell
