"""A queue of stacks that are fused one after another, while the rest of the window stays usable."""

import html
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal, Slot
from PySide6.QtGui import QColor, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QDialog,
    QFileDialog,
    QPushButton,
    QSpinBox,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from app.failures import explain
from app.gui.dialogs.batch.analysis_form import AnalysisForm
from app.gui.shell import theme
from app.gui.shell.opening import STACK_FILES, dropped_paths
from app.gui.shell.status import JobProgress, open_outside
from app.gui.state.session import Session
from app.gui.widgets.direction_box import DirectionBox
from app.gui.widgets.layout import button, column, form, label, row, side_panel
from app.gui.widgets.optional_number import OptionalNumber
from app.gui.widgets.recipe_form import RecipeForm
from app.jobs.batch.entries import STATE_WORDS, Entry, Request, State, tally
from app.jobs.batch.finding import find_stacks, plan_batch
from app.jobs.batch.running import run_batch
from app.jobs.batch.summary import SUMMARY
from app.jobs.fusing import StackOptions
from app.settings.folders import new_folder
from fusion_core.files.containers import is_video
from fusion_core.files.series import CHANNEL, SERIES
from fusion_core.files.stored import readable
from fusion_core.model.calibration import Calibration
from fusion_core.model.progress import Progress

_FROM_FILES = "From each stack's files"
_STACK, _OUTCOME, _FIGURES, _NOTE = range(4)


class BatchDialog(QDialog):
    _finished = Signal(object)  # an `Entry`, from the worker

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self.setWindowTitle("Fuse many stacks")
        self.setAcceptDrops(True)
        self._session = session
        self._inputs: list[Path] = []
        self._chosen_root: Path | None = None
        self._rows: dict[Path, int] = {}  # by source
        self.entries: list[Entry] = []
        self.root = Path()
        self._listing, self.worker = session.worker(shown=False), session.worker(shown=False)
        for worker in (self._listing, self.worker):
            worker.busy_changed.connect(self._show_state)
        self._finished.connect(self._take_entry)

        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setHeaderLabels(["Stack", "Outcome", "Figures", "Note"])
        for index, width in ((_STACK, 150), (_OUTCOME, 80), (_FIGURES, 380)):
            self.table.setColumnWidth(index, width)
        self.table.itemActivated.connect(self._open)
        self.table.setStyleSheet("QTreeView::item { padding: 3px; }")
        self.table.currentItemChanged.connect(self._show_state)
        self.details = label(wrap=True)  # of the current stack, in full
        self.tally, self.error = label(role="hint", wrap=True), label(role="warning", wrap=True)
        self._clear = button("Clear", self._empty, "Empty the list; results are kept")
        tip = "Choose an earlier batch's folder, and only what has changed is redone"
        self._move = button("Results folder…", self._choose_root, tip)
        self._show = button("Show results", lambda: open_outside(self.root))
        self._summary = button("Open summary", lambda: open_outside(self.root / SUMMARY))
        progress = JobProgress()
        progress.watch(self.worker)
        adding = row(
            button("Add folder…", self._add_folder, "A stack, or a folder of stacks"),
            button("Add files…", self._add_files, "Each file is one stack"),
            self._clear,
            None,
            progress,
        )
        results = row(self.tally, self._move, self._show, self._summary)
        results.setStretch(0, 1)

        self.pixel, self.step = OptionalNumber(6, "µm"), OptionalNumber(6, "µm")
        for field in (self.pixel, self.step):
            field.setSpecialValueText(_FROM_FILES)
        self.speed = OptionalNumber(3, "µm/s", "For videos, in place of the Z step")
        self.direction = DirectionBox(_FROM_FILES)
        self.form, self.analysis = RecipeForm(session), AnalysisForm()
        self.analysis.edited.connect(self.error.hide)
        scale = {"Pixel size": self.pixel, "Z step": self.step, "Frames run": self.direction}
        self._scale_form = form(scale)
        self._scale_form.insertRow(2, "Focus speed", self.speed)
        self.choice = {axis: QSpinBox() for axis in (SERIES, CHANNEL)}
        for axis, box in self.choice.items():
            box.setToolTip(f"Which {axis} to take from each file, counted from 1")
            box.setSpecialValueText("The only one")
        choice = form({axis.capitalize(): box for axis, box in self.choice.items()})
        self._settings = side_panel(
            *(label("Scale", "heading"), self._scale_form),
            *(label("In files with several stacks", "heading"), choice),
            *(label("Fusion", "heading"), self.form),
            *(label("Analysis", "heading"), self.analysis),
            None,
            width=330,
        )
        self.start = button("Start", self._start, "Do what is new or has changed", "primary")
        queue = column(adding, self.table, self.details, self.error, results)
        layout = row(queue, column(self._settings, self.start), margin=8)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.resize(1240, 620)
        for each in self.findChildren(QPushButton):
            each.setAutoDefault(False)  # Return ends a number, or opens the current result
        self.error.hide()
        self._draw()

    def add(self, paths: Sequence[Path]) -> None:
        if not self._inputs:
            self.root = self._chosen_root or new_folder(self._session.save_root, "batch")
        self._inputs += paths
        self._list()

    def use_root(self, root: Path) -> None:
        self.root = self._chosen_root = root
        self._list()

    def _list(self) -> None:
        self.error.hide()
        job = partial(_plan, list(self._inputs), self.root)
        self._listing.submit(job, self._take_plan, self._failed)

    def _take_plan(self, planned: list[Entry]) -> None:
        known = {(entry.source, entry.output): entry for entry in self.entries}
        self.entries = [known.get((entry.source, entry.output), entry) for entry in planned]
        self._draw()

    def _add_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Add a stack, or a folder of stacks"):
            self.add([Path(name)])

    def _add_files(self) -> None:
        names = QFileDialog.getOpenFileNames(self, "Add files, a stack each", "", STACK_FILES)[0]
        self.add([Path(name) for name in names])

    def _choose_root(self) -> None:
        start = str(self._session.save_root)
        if name := QFileDialog.getExistingDirectory(self, "Folder for the results", start):
            self.use_root(Path(name))

    def _empty(self) -> None:
        self._inputs = []
        self._list()

    def _start(self) -> None:
        """It looks for stacks again, since the folders may have new ones."""

        def begin(planned: list[Entry]) -> None:
            self.entries = planned
            self._draw()
            self._run(request)

        scale = Calibration(self.pixel.number(), self.step.number(), self.direction.bottom_up())
        choice = {axis: box.value() for axis, box in self.choice.items() if box.value()}
        options = StackOptions(scale, choice, speed_um_s=self.speed.number())
        request = Request(options, self.form.recipe, self.analysis.analyses())
        self.error.hide()
        job = partial(_plan, list(self._inputs), self.root)
        self._listing.submit(job, begin, self._failed, supersede=False)

    def _run(self, request: Request) -> None:
        """It goes on with the stacks that are added meanwhile."""
        if waiting := [entry for entry in self.entries if entry.outcome is State.WAITING]:
            job = partial(run_batch, waiting, self.root, request, finished=self._finished.emit)
            self.worker.submit(job, lambda _: self._run(request), self._failed)

    def _failed(self, error: Exception) -> None:
        self.error.setText(explain(error))
        self.error.show()

    @Slot(object)
    def _take_entry(self, entry: Entry) -> None:
        if (index := self._rows.get(entry.source)) is not None:
            self.entries[index] = entry
            _fill(self.table.topLevelItem(index), entry)
            if entry.analysed:
                self.table.showColumn(_FIGURES)
            self._show_state()

    def _draw(self) -> None:
        self._rows = {entry.source: index for index, entry in enumerate(self.entries)}
        has_video = any(is_video(entry.source) for entry in self.entries)
        self._scale_form.setRowVisible(self.speed, has_video or bool(self.speed.number()))
        self.table.clear()
        for entry in self.entries:
            _fill(QTreeWidgetItem(self.table), entry)
        self.table.setColumnHidden(_FIGURES, not any(entry.analysed for entry in self.entries))
        self._show_state()

    @Slot()
    def _show_state(self) -> None:
        idle = not (self.worker.busy or self._listing.busy)
        self.start.setEnabled(idle and bool(self.entries))
        self._clear.setEnabled(idle and bool(self._inputs))
        self._move.setEnabled(idle)
        self._settings.setEnabled(not self.worker.busy)
        for showing in (self._show, self._summary):
            showing.setEnabled(bool(self.entries) and (self.root / SUMMARY).exists())
        item = self.table.currentItem()
        texts = [item.text(index) for index in (_FIGURES, _NOTE)] if item else []
        self.details.setText("\n".join(filter(None, texts)))
        self.tally.setText(
            f"{tally(self.entries)}. Double-click a stack to open its result.\n"
            f"Results go to {readable(str(self.root))}"
            if self.entries
            else "Add stacks, or drop them here."
        )

    def _open(self, item: QTreeWidgetItem) -> None:
        entry = self.entries[self.table.indexOfTopLevelItem(item)]
        if entry.is_done:
            self._session.open([entry.output])

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(dropped_paths(event)))

    def dropEvent(self, event: QDropEvent) -> None:
        self.add(dropped_paths(event))


def _plan(inputs: Sequence[Path], root: Path, progress: Progress) -> list[Entry]:
    return plan_batch(find_stacks(inputs, root), root)


def _fill(item: QTreeWidgetItem | None, entry: Entry) -> None:
    assert item
    figures = " ".join(analysed.text for analysed in entry.analysed.values())
    texts = entry.output.name, STATE_WORDS[entry.outcome], figures, entry.note
    for index, text in enumerate(map(readable, texts)):
        item.setText(index, text)
        item.setToolTip(index, text and f"<p>{html.escape(text)}</p>")
    if entry.has_gone_wrong:
        item.setForeground(_OUTCOME, QColor(theme.WARNING))
    if any(analysed.refused for analysed in entry.analysed.values()):
        item.setForeground(_FIGURES, QColor(theme.WARNING))


def show_batch_dialog(window: QWidget, session: Session) -> BatchDialog:
    """There is one for each window, so that closing it does not lose the queue."""
    dialog = window.findChild(BatchDialog) or BatchDialog(window, session)
    dialog.show()
    dialog.raise_()
    return dialog
