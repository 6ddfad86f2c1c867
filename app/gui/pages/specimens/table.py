"""Specimens side by side: a row of means for each, which unfolds to its fields."""

import html
from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from app.gui.shell import theme
from app.text.figures import NO_VALUE, figure_text, reasons
from app.text.specimens import pooled_text
from fusion_core.analysis.field_figures import FieldFigures, Status
from fusion_core.analysis.findings import Figure
from fusion_core.analysis.specimen_figures import SpecimenFigures
from fusion_core.model.specimen import Specimen

_DETAILS = ("Specimen", "Material", "Treatment", "Fields")
_WIDEST_PX = 220  # one long name must not push the figures out of view


class FieldRow(QTreeWidgetItem):
    def __init__(self, parent: QTreeWidgetItem, field: FieldFigures, names: Sequence[str]) -> None:
        super().__init__(parent)
        self.field = field
        notes = [field.reason, *reasons(field.figures), *field.cautions]
        self.setToolTip(0, f"<p>{html.escape(' '.join(notes))}</p>" if any(notes) else "")
        if field.reason:
            self.setText(0, f"{field.field.name}: {field.reason}")
            is_gap = field.status is not Status.NO_HEIGHTS
            self.setForeground(0, QColor(theme.WARNING if is_gap else theme.DIM))
            self.setFirstColumnSpanned(True)
            return
        self.setText(0, field.field.name)
        texts = {figure.name: figure_text(figure) for figure in field.figures}
        for column, name in enumerate(names, len(_DETAILS)):
            self.setText(column, texts.get(name, NO_VALUE))


class FigureTable(QTreeWidget):
    opened = Signal(object)  # a FieldEntry
    figure_chosen = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setUniformRowHeights(True)
        self.setAlternatingRowColors(True)
        self.setIndentation(14)
        self.figure: Figure | None = None  # one of the column that was clicked last
        self._figures: list[Figure] = []
        self._specimens: Sequence[SpecimenFigures] = ()
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.header().setSectionsClickable(True)
        self.header().setSectionsMovable(False)
        self.header().sectionClicked.connect(self._choose)
        self.itemClicked.connect(lambda _, column: self._choose(column))
        self.itemActivated.connect(self._open)
        self.itemExpanded.connect(self._fit)

    def chosen_specimens(self) -> list[Specimen]:
        """That of the row that is selected, if any is."""
        rows = (row.parent() or row for row in self.selectedItems())
        return [self._specimens[self.indexOfTopLevelItem(row)].specimen for row in rows]

    def chosen_field(self) -> FieldFigures | None:
        rows = (row for row in self.selectedItems() if isinstance(row, FieldRow))
        return next((row.field for row in rows), None)

    def show_figures(self, specimens: Sequence[SpecimenFigures], largest: bool) -> None:
        """With `largest`, a specimen's row has its fields' largest values, not their means."""
        fields = (field for each in specimens for field in each.fields)
        figures = {figure.name: figure for field in fields for figure in field.figures}
        self._figures = sorted(figures.values(), key=lambda figure: bool(figure.group))
        names = [figure.name for figure in self._figures]
        pooled = [name for name in names if any(name in each.pooled for each in specimens)]
        if not (self.figure and self.figure.name in pooled):
            self.figure = figures[pooled[0]] if pooled else None
        self.clear()
        self._specimens = specimens
        self.setColumnCount(len(_DETAILS) + len(names))
        self.setHeaderLabels([*_DETAILS, *(figure.title for figure in self._figures)])
        for each in specimens:
            details = each.specimen.details
            first = details.name, details.material, details.treatment, str(len(each.expected))
            row = QTreeWidgetItem(
                self, [*first, *(pooled_text(each, name, largest) for name in names)]
            )
            for field in each.fields:
                FieldRow(row, field, names)
            row.setExpanded(len(specimens) == 1)
        self.setColumnHidden(1, not any(each.specimen.details.material for each in specimens))
        self.setColumnHidden(2, not any(each.specimen.details.treatment for each in specimens))
        self._fit()

    def _fit(self) -> None:
        for column in range(self.columnCount()):
            self.resizeColumnToContents(column)
            self.setColumnWidth(column, min(self.columnWidth(column) + 14, _WIDEST_PX))

    def _choose(self, column: int) -> None:
        if column >= len(_DETAILS):
            self.figure = self._figures[column - len(_DETAILS)]
            self.figure_chosen.emit()

    def _open(self, row: QTreeWidgetItem) -> None:
        if isinstance(row, FieldRow):
            self.opened.emit(row.field.field)
