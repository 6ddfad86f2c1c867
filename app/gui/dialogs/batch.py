"""A queue of stacks that are fused one after another, while the rest of the window stays usable."""

import html
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtGui import QColor, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QDialog, QFileDialog, QTreeWidget, QTreeWidgetItem, QWidget

from app.gui.shell import theme
from app.gui.shell.opening import PICTURES, dropped_paths
from app.gui.shell.status import JobProgress, open_outside
from app.gui.state.session import Session
from app.gui.widgets.layout import button, column, label, row, side_panel
from app.gui.widgets.recipe_form import RecipeForm
from app.jobs import batch
from app.jobs.batch import State
from app.jobs.fusing import StackOptions
from app.settings.folders import new_folder
from fusion_core.model.progress import Progress
from fusion_core.model.result import Recipe


class BatchDialog(QDialog):
    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self.setWindowTitle("Fuse many stacks")
        self.setAcceptDrops(True)
        self._session = session
        self.entries: list[batch.Entry] = []
        self.root = Path()
        self._listing, self.worker = session.worker(shown=False), session.worker(shown=False)
        self.worker.busy_changed.connect(self._draw)
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setHeaderLabels(["Stack", "Outcome", "Note"])
        self.table.setColumnWidth(0, 180)
        self.table.itemDoubleClicked.connect(self._open)
        self.form = RecipeForm(session)
        self.tally = label(role="hint", wrap=True)
        self.start = button("Start", self._next, "Fuse the stacks that are waiting", "primary")
        self._clear = button("Clear", self._empty, "Empty the list; results are kept")
        self._show = button("Show results", lambda: open_outside(self.root))
        progress = JobProgress()
        progress.watch(self.worker)
        adding = row(
            button("Add folder…", self._add_folder, "A stack, or a folder of stacks"),
            button("Add TIFF files…", self._add_files, "Each multi-page TIFF is one stack"),
            self._clear,
            None,
            progress,
        )
        settings = side_panel(label("Fusion", "heading"), self.form, None, self._show, self.start)
        self.setLayout(row(column(adding, self.table, self.tally), settings, margin=8))
        self.resize(1000, 480)
        self._draw()

    def add(self, paths: Sequence[Path]) -> None:
        if not self.entries:
            self.root = new_folder(self._session.save_root, "batch")
        self._listing.submit(
            lambda _: batch.find_stacks(paths, self.root), self._added, None, False
        )

    def _added(self, sources: list[Path]) -> None:
        self.entries += batch.plan_batch(sources, self.root, self.entries)
        self._draw()

    def _add_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Add a stack, or a folder of stacks"):
            self.add([Path(name)])

    def _add_files(self) -> None:
        names = QFileDialog.getOpenFileNames(self, "Add multi-page TIFF files", "", PICTURES)[0]
        self.add([Path(name) for name in names])

    def _empty(self) -> None:
        self.entries = []
        self._draw()

    def _next(self) -> None:
        waiting = [k for k, entry in enumerate(self.entries) if entry.outcome is State.WAITING]
        if waiting:
            job = partial(_fuse, list(self.entries), waiting[0], self.form.recipe, self.root)
            self.worker.submit(job, partial(self._fused, waiting[0]))

    def _fused(self, index: int, entry: batch.Entry) -> None:
        self.entries[index] = entry
        self._next()
        self._draw()

    def _draw(self) -> None:
        self.table.clear()
        for entry in self.entries:
            texts = [entry.output.name, batch.STATE_WORDS[entry.outcome], entry.note]
            item = QTreeWidgetItem(self.table, texts)
            item.setToolTip(2, f"<p>{html.escape(entry.note)}</p>")
            if entry.outcome in (State.REFUSED, State.FAILED):
                item.setForeground(1, QColor(theme.WARNING))
        idle = not self.worker.busy
        self.start.setEnabled(
            idle and any(entry.outcome is State.WAITING for entry in self.entries)
        )
        self._clear.setEnabled(idle and bool(self.entries))
        self._show.setEnabled(bool(self.entries) and self.root.exists())
        self.form.setEnabled(idle)
        self.tally.setText(
            f"{batch.tally(self.entries)}. Results go to {self.root}; double-click one to open it."
            if self.entries
            else "Add stacks, or drop them here."
        )

    def _open(self, item: QTreeWidgetItem) -> None:
        entry = self.entries[self.table.indexOfTopLevelItem(item)]
        if entry.outcome is State.FUSED:
            self._session.open([entry.output])

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(dropped_paths(event)))

    def dropEvent(self, event: QDropEvent) -> None:
        self.add(dropped_paths(event))


def _fuse(
    entries: list[batch.Entry], index: int, recipe: Recipe, root: Path, progress: Progress
) -> batch.Entry:
    entries[index] = batch.fuse_entry(entries[index], StackOptions(), recipe, False, progress)
    batch.write_summary(entries, root)
    return entries[index]


def show_batch_dialog(window: QWidget, session: Session) -> BatchDialog:
    """There is one for each window, so that closing it does not lose the queue."""
    dialog = window.findChild(BatchDialog) or BatchDialog(window, session)
    dialog.show()
    dialog.raise_()
    return dialog
