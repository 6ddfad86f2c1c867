"""The list of jobs, specimens and fields. Rows are made only as their parent is unfolded."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from app.jobs.library import Match
from app.settings.folders import safe_name
from fusion_core.model.specimen import FieldEntry, Job, Specimen

MOST_ROWS = 300  # under one parent; nobody scrolls through more, and making them would stall
UNFOLDED_MATCHES = 30  # a search that finds no more than this fits on the screen


class Row(QTreeWidgetItem):
    """A job, a specimen or a field, with the specimens and fields that it stands for."""

    def __init__(self, key: str, title: str, matches: Sequence[Match], aside: str = "") -> None:
        super().__init__([title, aside or str(sum(len(match.fields) for match in matches))])
        self.key, self.matches = key, matches  # the key finds it again in a new list
        self.setChildIndicatorPolicy(self.ChildIndicatorPolicy.ShowIndicator)
        self.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)


class JobRow(Row):
    def __init__(self, job: Job | None, matches: Sequence[Match]) -> None:
        title = job.title if job else "No job"
        if job and job.folder.name != safe_name(title):  # such as a copy
            title += f" ({job.folder.name})"
        super().__init__(str(job and job.folder), title, matches)


class SpecimenRow(Row):
    def __init__(self, match: Match) -> None:
        specimen = match.specimen
        super().__init__(
            f"{specimen.folder or specimen.job} {specimen.name}", specimen.name, [match]
        )


class FieldRow(Row):
    def __init__(self, specimen: Specimen, entry: FieldEntry) -> None:
        date = entry.created[:10] or "no result"
        super().__init__(str(entry.folder), entry.name, [Match(specimen, [entry])], date)
        self.entry = entry
        self.setChildIndicatorPolicy(self.ChildIndicatorPolicy.DontShowIndicator)


class SpecimenTree(QTreeWidget):
    opened = Signal(object)  # a FieldEntry

    def __init__(self) -> None:
        super().__init__(columnCount=2)
        self.setHeaderHidden(True)
        self.setUniformRowHeights(True)
        self.setIndentation(14)
        self.setSelectionMode(self.SelectionMode.ExtendedSelection)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.setColumnWidth(1, self.fontMetrics().horizontalAdvance("0000-00-0000"))
        self._rows: dict[str, Row] = {}
        self.itemExpanded.connect(self._fill)
        self.itemActivated.connect(self._open)

    def chosen(self) -> list[Row]:
        return [row for row in self._rows.values() if row.isSelected()]

    def show_matches(self, matches: Sequence[Match], searched: bool) -> None:
        """What was unfolded or chosen stays so. With nothing chosen, the first row is."""
        unfolded = {key for key, row in self._rows.items() if row.isExpanded()}
        chosen, scrolled = {row.key for row in self.chosen()}, self.verticalScrollBar().value()
        few = searched and sum(len(match.fields) for match in matches) <= UNFOLDED_MATCHES
        with QSignalBlocker(self):
            self._rows = {}
            self.clear()
            jobs = [(job, list(its)) for job, its in groupby(matches, lambda m: m.specimen.job)]
            loose = [JobRow(*jobs.pop())] if jobs and jobs[-1][0] is None else []
            rows = self._add(self.invisibleRootItem(), jobs, lambda job: JobRow(*job))
            self._add(self.invisibleRootItem(), loose, lambda row: row)
            rows += loose
            first = rows[0] if rows else None
            for row in rows:  # which grows by the rows that are unfolded
                if few or row.key in unfolded or row is first:
                    rows += self._fill(row)
                    row.setExpanded(True)
                row.setSelected(row.key in chosen)
            if first and not self.selectedItems():
                first.setSelected(True)
        self.verticalScrollBar().setValue(scrolled)
        self.itemSelectionChanged.emit()

    def _fill(self, row: Row) -> list[Row]:
        if row.childCount() or isinstance(row, FieldRow):
            return []
        if isinstance(row, JobRow):
            return self._add(row, row.matches, SpecimenRow)
        specimen, fields = row.matches[0]
        return self._add(row, fields, partial(FieldRow, specimen))

    def _add[Thing](
        self, parent: QTreeWidgetItem, things: Sequence[Thing], make: Callable[[Thing], Row]
    ) -> list[Row]:
        rows = [make(thing) for thing in things[:MOST_ROWS]]
        parent.addChildren(rows)
        self._rows |= {row.key: row for row in rows}
        if more := len(things) - len(rows):
            QTreeWidgetItem(parent, [f"{more:,} more; search for them"]).setDisabled(True)
        return rows

    def _open(self, row: QTreeWidgetItem) -> None:
        if isinstance(row, FieldRow):
            self.opened.emit(row.entry)
