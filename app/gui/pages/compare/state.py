"""The columns being compared, and the work of filling them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from app.failures import explain
from app.gui.state.session import Session
from app.jobs.comparing import Column, Comparison
from fusion_core.fusion import Fusion
from fusion_core.model.progress import Progress
from fusion_core.model.result import Recipe

FIRST_COLUMNS = ("surface", "gff", "dwt", "nsct", "sr", "sift-lrr")  # ours, and the paper's five
_PAUSE_MS = 60  # so that a dragged box does not start a job for every pixel


class CompareState(QObject):
    changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.columns: list[Column] = []
        self.failed: list[Column] = []
        self.whole = False
        self._reference: Column | None = None
        self.worker = session.worker()
        self._active = False
        self._fusion: Fusion | None = session.document.fusion if session.document else None
        self._timer = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._timer.timeout.connect(self._next)
        session.document_changed.connect(self._take_document)
        session.crops_changed.connect(self.restart)

    @property
    def comparison(self) -> Comparison | None:
        document = self._session.document
        if not (document and document.fusion and document.has_frames):
            return None
        columns, crops = tuple(self.columns), tuple(self._session.crops)
        return Comparison(
            document.fusion, document.levels, columns, crops, self.whole, self.reference
        )

    @property
    def reference(self) -> Column | None:
        """The column that the others show their difference from. If it is gone, the first."""
        usable = [column for column in self.columns if column not in self.failed]
        if self._reference is None or not usable:
            return None
        return self._reference if self._reference in usable else usable[0]

    @property
    def working(self) -> bool:
        return self.worker.busy or self._timer.isActive()

    @property
    def finished(self) -> bool:
        return bool(self.columns and self.comparison) and self._due() is None

    def set_active(self, active: bool) -> None:
        """Work runs only while the page is in view, unless the whole picture was asked for."""
        self._active = active
        if not (self.whole and self.working):
            self.restart()

    def set_whole(self, whole: bool) -> None:
        self.whole = whole
        self.restart()

    def set_reference(self, column: Column | None) -> None:
        self._reference = column
        self.restart()

    def put(self, recipe: Recipe, name: str = "", instead_of: Column | None = None) -> None:
        new = Column.of(recipe, name)
        if instead_of in self.columns:
            self.columns[self.columns.index(instead_of)] = new
        elif any((new.name, new.recipe) == (old.name, old.recipe) for old in self.columns):
            self._session.told.emit("There is already a column with these settings.")
            return
        else:
            self.columns.append(new)
        self.restart()

    def remove(self, column: Column) -> None:
        self.columns.remove(column)
        self.restart()

    def restart(self) -> None:
        """Drop the running job and the cells that are no longer shown, and do what is due."""
        self.worker.cancel()
        self._timer.stop()
        if self._active and (comparison := self.comparison):
            if not self.columns:
                self._add_first_columns()
            shown = {row.region for row in comparison.crops} | {comparison.whole_row.region}
            for column in self.columns:
                for region in set(column.cells) - shown:
                    del column.cells[region]
            self._timer.start()
        self.changed.emit()

    def _add_first_columns(self) -> None:
        assert self._session.document
        own = Column.of(self._session.document.result.recipe)
        usual = [Column.of(Recipe(name, align=own.recipe.align)) for name in FIRST_COLUMNS]
        self.columns = usual if own.recipe in [one.recipe for one in usual] else [own, *usual]

    def _take_document(self) -> None:
        assert self._session.document
        if self._session.document.fusion is not self._fusion:
            self._fusion, self.whole, self.failed = self._session.document.fusion, False, []
            self.columns = [Column(old.name, old.recipe) for old in self.columns]
        self.restart()

    def _due(self) -> tuple[Callable[[Progress], None], Column | None] | None:
        """The next job, and the column that it is for. Pictures come first, since they say most."""
        comparison = self.comparison
        assert comparison
        columns = [column for column in self.columns if column not in self.failed]
        columns.sort(key=lambda column: column is not comparison.reference)  # the others need it
        for rows in (comparison.crops, comparison.rows):
            for column in columns:
                for row in rows:
                    if row.region not in column.cells:
                        return partial(comparison.fuse, column, row.region), column
                    if comparison.shown(column, row.region)[0] is None:
                        return partial(comparison.subtract, column, row.region), column
        for row in comparison.scored_rows:
            if not all(column.cells[row.region].scores for column in columns):
                return partial(comparison.score, row.region), None
        return None

    def _next(self) -> None:
        if self.comparison and (due := self._due()):
            job, column = due
            self.worker.submit(job, lambda _: self._next(), partial(self._fail, column))
        self.changed.emit()

    def _fail(self, column: Column | None, error: Exception) -> None:
        """One column's bad settings must not hold up the others."""
        self._session.failed.emit(f"{column.name}: {explain(error)}" if column else explain(error))
        if column:
            self.failed.append(column)
            self.restart()
        self.changed.emit()
