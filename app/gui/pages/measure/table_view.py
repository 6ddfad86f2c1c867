"""One of an analysis's tables. A row and its shape select each other."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor, QFont, QKeySequence, QShortcut
from PySide6.QtWidgets import QHeaderView, QTableView, QWidget

from app.gui.pages.measure.state import MeasureState
from app.gui.shell import theme
from app.gui.widgets.layout import button, column, label, row
from app.text.figures import cell_text, column_title, is_number, reading_order
from fusion_core.analysis.findings import Row, Table

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

SIZED_ROWS = 30  # columns are fitted to about a screenful, since fitting thousands is slow
ROW_PADDING_PX = 6


class _Rows(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.table = Table("", "", [], [])

    def show(self, table: Table) -> None:
        """If only strikes have changed, the selection and the scrolling stay."""
        if table.rows and _content(table) == _content(self.table):
            self.table = table
            last = self.index(self.rowCount() - 1, self.columnCount() - 1)
            self.dataChanged.emit(self.index(0, 0), last)
            return
        self.beginResetModel()
        self.table = table
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.table.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.table.columns)

    def headerData(self, section: int, way: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if role == Role.DisplayRole and way == Qt.Orientation.Horizontal:
            return column_title(self.table.columns[section])
        return None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        entry = self.table.rows[index.row()]
        value = entry.values[index.column()]
        if role == Role.DisplayRole:
            return cell_text(self.table.columns[index.column()], entry, value)
        if role == Role.ToolTipRole and entry.lower_bounds:
            return "\n".join(["≥ marks a lower bound", *_flag_titles(self.table, entry)])
        if role == Role.TextAlignmentRole and is_number(value):
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role == Role.ForegroundRole and (entry.struck or entry.lower_bounds):
            return QColor(theme.DIM if entry.struck else theme.WARNING)
        if role == Role.FontRole and entry.struck:
            font = QFont()
            font.setStrikeOut(True)
            return font
        return None


class TableView(QWidget):
    def __init__(self, state: MeasureState, parent: QWidget) -> None:
        super().__init__(parent)
        self._state, self._rows = state, _Rows(self)
        self.view = view = QTableView(showGrid=False, wordWrap=False)
        view.setAlternatingRowColors(True)
        view.setModel(self._rows)
        view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        view.verticalHeader().hide()
        view.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        view.horizontalHeader().setResizeContentsPrecision(SIZED_ROWS)
        view.selectionModel().selectionChanged.connect(self._announce)
        tip = "Leave the selected row out of the figures and the report, or count it again (Delete)"
        self.strike = button("Strike out", self._toggle, tip)
        QShortcut(QKeySequence.StandardKey.Delete, self, self._toggle)
        self.note = label(role="hint", wrap=True)
        footer = row(self.note, self.strike)
        footer.setStretch(0, 1)
        self.setLayout(column(view, footer))
        state.selected.connect(self._select)

    def show_table(self, table: Table) -> None:
        self._rows.show(table)
        line_px = self.view.fontMetrics().height()
        for number, entry in enumerate(table.rows):
            lines = max(len(_flag_titles(table, entry)), 1)
            self.view.setRowHeight(number, lines * line_px + ROW_PADDING_PX)
        header, order = self.view.horizontalHeader(), reading_order(table.columns)
        for place, number in enumerate(order):
            header.moveSection(header.visualIndex(number), place)
        ends_in_text = any(not is_number(entry.values[order[-1]]) for entry in table.rows)
        header.setStretchLastSection(ends_in_text)
        has_shapes = any(entry.shape for entry in table.rows)
        self.note.setText(table.note or ("Click an outline or its row." if has_shapes else ""))
        self.strike.setVisible(any(entry.place for entry in table.rows))
        self._name_button()
        if self._chosen():
            self._announce()

    def _chosen(self) -> Row | None:
        rows = self.view.selectionModel().selectedRows()
        return self._rows.table.rows[rows[0].row()] if rows else None

    def _name_button(self) -> None:
        chosen = self._chosen()
        self.strike.setEnabled(bool(chosen and chosen.place))
        self.strike.setText("Count again" if chosen and chosen.struck else "Strike out")

    def _announce(self) -> None:
        self._state.selected.emit(self._chosen())
        self._name_button()

    def _select(self, chosen: Row | None) -> None:
        rows = self._rows.table.rows
        if chosen is None:
            self.view.clearSelection()
        elif chosen in rows:
            self.view.selectRow(rows.index(chosen))

    def _toggle(self) -> None:
        chosen = self._chosen()
        if chosen and chosen.place:
            self._state.toggle_strike(chosen.place)


def _content(table: Table) -> object:
    return table.columns, [entry.values for entry in table.rows]


def _flag_titles(table: Table, entry: Row) -> list[str]:
    cells = zip(table.columns, entry.values, strict=True)
    flags = (cell_text(head, entry, value) for head, value in cells if head.flag_titles)
    return "\n".join(flags).splitlines()
