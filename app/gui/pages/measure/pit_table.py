"""The pits as rows. A row and its outline select each other."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor, QFont, QKeySequence, QShortcut
from PySide6.QtWidgets import QHeaderView, QTableView, QWidget

from app.gui.pages.measure.state import MeasureState
from app.gui.shell import theme
from app.gui.widgets.layout import button, column, label, row
from app.report.wording import pit_cells, pit_columns
from fusion_core.analysis.pits.detect import Pit
from fusion_core.analysis.pits.measurement import Measurement

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole


class _Rows(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.pits: tuple[Pit, ...] = ()
        self._struck: frozenset[int] = frozenset()
        self._titles: list[str] = []

    def show(self, measurement: Measurement) -> None:
        self._struck = measurement.struck
        titles = [f"{name}\n{unit}" for name, unit in pit_columns(measurement.units)]
        if (self.pits, self._titles) == (measurement.found, titles):
            self.dataChanged.emit(self.index(0, 0), self.index(len(self.pits) - 1, len(titles) - 1))
            return
        self.beginResetModel()
        self.pits, self._titles = measurement.found, titles
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.pits)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self._titles)

    def headerData(self, section: int, way: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if role == Role.DisplayRole and way == Qt.Orientation.Horizontal:
            return self._titles[section]
        return None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        pit = self.pits[index.row()]
        if role == Role.DisplayRole:
            return pit_cells(pit)[index.column()].replace(", ", "\n")  # a line for each flag
        if role == Role.ToolTipRole and pit.flags:
            return f"The depth is a lower bound: {pit_cells(pit)[-1]}"
        if role == Role.TextAlignmentRole and index.column() < len(self._titles) - 1:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role == Role.ForegroundRole and (pit.id in self._struck or pit.flags):
            return QColor(theme.DIM if pit.id in self._struck else theme.WARNING)
        if role == Role.FontRole and pit.id in self._struck:
            font = QFont()
            font.setStrikeOut(True)
            return font
        return None


class PitTable(QWidget):
    def __init__(self, state: MeasureState) -> None:
        super().__init__()
        self._state, self._rows = state, _Rows(self)
        self.view = view = QTableView(showGrid=False, wordWrap=False)
        view.setAlternatingRowColors(True)
        view.setModel(self._rows)
        view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        view.verticalHeader().hide()
        view.horizontalHeader().setStretchLastSection(True)
        view.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        view.horizontalHeader().setResizeContentsPrecision(30)  # rows; the deepest are the widest
        view.selectionModel().selectionChanged.connect(self._announce)
        tip = "Leave the selected pit out of the figures and the report, or count it again (Delete)"
        self.strike = button("Strike out", self._toggle, tip)
        QShortcut(QKeySequence.StandardKey.Delete, self, self._toggle)
        self._hint = label(role="hint")
        self._hint.setMinimumWidth(1)
        self.setLayout(column(view, row(self._hint, None, self.strike)))
        state.changed.connect(self._show)
        state.selected.connect(self._select)

    def _chosen(self) -> Pit | None:
        rows = self.view.selectionModel().selectedRows()
        return self._rows.pits[rows[0].row()] if rows else None

    def _show(self) -> None:
        measurement = self._state.measurement
        self._rows.show(measurement)
        line_px = self.view.fontMetrics().height()
        for number, pit in enumerate(measurement.found):
            self.view.setRowHeight(number, max(len(pit.flags), 1) * line_px + 6)
        none = "No pit reaches the limits." if measurement.levelled else "Level to find pits."
        self._hint.setText("Click a pit or its row." if measurement.found else none)
        self._name_button()

    def _name_button(self) -> None:
        pit = self._chosen()
        self.strike.setEnabled(pit is not None)
        struck = pit and pit.id in self._state.measurement.struck
        self.strike.setText("Count again" if struck else "Strike out")

    def _announce(self) -> None:
        pit = self._chosen()
        self._state.selected.emit(pit.id if pit else 0)
        self._name_button()

    def _select(self, number: int) -> None:
        if number:
            self.view.selectRow(number - 1)
        else:
            self.view.clearSelection()

    def _toggle(self) -> None:
        if pit := self._chosen():
            self._state.mark(struck=self._state.measurement.toggling(pit).struck)
