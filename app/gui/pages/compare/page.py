from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QFileDialog,
    QMenu,
    QPushButton,
    QStackedLayout,
)

from app.gui.dialogs.dictionary import show_learned
from app.gui.pages.compare.column_view import ColumnView, CropView
from app.gui.pages.compare.legend import Legend
from app.gui.pages.compare.settings_dialog import SettingsDialog
from app.gui.pages.compare.state import CompareState
from app.gui.pages.page import Page
from app.gui.shell.saving import with_suffix
from app.gui.state.pages import PageId
from app.gui.state.session import Session
from app.gui.widgets.layout import button, column, empty_state, holder, label, row, scrolled
from app.jobs.comparing import Column, Comparison
from app.report.comparison_figure import write_figure
from app.settings.folders import safe_name
from app.settings.presets import load_presets
from fusion_core.fusion import ONE_PICTURE
from fusion_core.methods import METHODS, method_label
from fusion_core.model.result import Recipe


class ComparePage(Page):
    id, title = PageId.COMPARE, "Compare"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.state = CompareState(session, self)
        self.column_views: list[ColumnView] = []
        self.legend = Legend(session)
        self._exporting = session.worker()
        self._redraw = QTimer(self, singleShot=True, interval=0)
        self._redraw.timeout.connect(self._draw)
        self.state.changed.connect(self._redraw.start)
        self.state.worker.busy_changed.connect(lambda _: self._redraw.start())

        add = QPushButton("Add column")
        self.add_menu = QMenu(add)
        self.add_menu.aboutToShow.connect(self._list_choices)
        add.setMenu(self.add_menu)
        self.whole = QCheckBox("Whole picture")
        self.whole.setToolTip(
            "Score the whole picture, not the crops. Takes minutes on a deep stack."
        )
        self.whole.clicked.connect(self.state.set_whole)
        self.differences = QCheckBox("Differences")
        self.differences.setToolTip("Show how each column differs from the first, amplified")
        self.differences.clicked.connect(
            lambda on: self.state.set_reference(self.state.columns[0] if on else None)
        )
        self.resume = button("Continue", self.state.restart, "Fill in what is missing")
        self.export_figure = button(
            "Export figure…", partial(self._export, "png", write_figure), "As a PNG picture"
        )
        self.export_table = button(
            "Export table…", partial(self._export, "csv", Comparison.write_table), "As a CSV file"
        )
        self.note = label(role="hint", wrap=True)
        self._columns = row(self.legend)
        table = scrolled(self._columns)
        table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        exports = self.export_figure, self.export_table
        tools = row(add, self.differences, self.whole, self.resume, None, *exports)

        self.problem = label(role="warning", wrap=True)
        self.problem.setAlignment(Qt.AlignmentFlag.AlignCenter)
        invitation = empty_state(
            "Nothing to compare yet",
            "Capture or open a stack. Its crops then appear here, fused by each method.",
            button("Go to Result", lambda: session.page_wanted.emit(PageId.RESULT), role="primary"),
        )
        self._states = QStackedLayout(self)
        self._states.addWidget(invitation)
        self._states.addWidget(self.problem)
        self._states.addWidget(holder(column(tools, table, self.note, margin=6)))

    def showEvent(self, event: QShowEvent) -> None:
        self.state.set_active(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self.state.set_active(False)

    def _draw(self) -> None:
        document, state, comparison = self.session.document, self.state, self.state.comparison
        if not (document and self.isVisible()):
            return
        result = document.result
        reason = document.no_frames if result.has_heights or result.has_frames else ONE_PICTURE
        self.problem.setText(f"Comparing needs the frames. {reason}")
        self._states.setCurrentIndex(2 if comparison else 1)
        if not comparison:
            return
        pixel_um = document.result.calibration.pixel_um
        if self.legend.overview.item.picture is not document.display:
            self.legend.overview.set_picture(document.display)
        self.legend.overview.pixel_um = pixel_um
        self.legend.overview.set_caption("Simulated" if document.result.simulated else "")

        while len(self.column_views) > len(state.columns):
            self.column_views.pop().deleteLater()
        while len(self.column_views) < len(state.columns):
            self._add_column_view()
        for view, shown, texts in zip(
            self.column_views, state.columns, comparison.texts(), strict=True
        ):
            is_new = len(view.views) < len(comparison.rows)
            waiting = (
                "failed" if shown in state.failed else "working…" if state.working else "stopped"
            )
            view.show_column(
                shown, comparison, texts, pixel_um, waiting, named=view is self.column_views[0]
            )
            view.remove_action.setEnabled(len(state.columns) > 1)
            if is_new:  # one column's crops at a time, or the window would stall
                self._redraw.start()
                break

        self.whole.setChecked(state.whole)
        self.differences.setChecked(state.reference is not None)
        self.resume.setVisible(not state.working and not state.finished)
        for export in (self.export_figure, self.export_table):
            export.setEnabled(state.finished and not set(state.failed) & set(state.columns))
        self.note.setText(comparison.note)

    def _add_column_view(self) -> None:
        view = ColumnView()

        def shown() -> Column:
            return self.state.columns[self.column_views.index(view)]

        view.chosen.connect(lambda: self._use(shown().recipe))
        view.edit_wanted.connect(lambda: self._ask_settings(shown()))
        view.learned_wanted.connect(lambda: show_learned(self, self.session, shown().recipe))
        view.reference_wanted.connect(lambda: self.state.set_reference(shown()))
        view.removal_wanted.connect(lambda: self.state.remove(shown()))
        view.moved.connect(self._follow)
        view.fit_wanted.connect(self._fit)
        self.column_views.append(view)
        self._columns.addWidget(view, 1)

    def _crop_views(self) -> list[CropView]:
        return [view for column_view in self.column_views for view in column_view.views]

    def _follow(self, leader: CropView) -> None:
        for view in self._crop_views():
            if view is not leader:
                view.follow(leader)

    def _fit(self) -> None:
        for view in self._crop_views():
            view.fit()

    def _list_choices(self) -> None:
        menu, put = self.add_menu, self.state.put
        menu.clear()
        menu.addAction("Choose settings…", self._ask_settings)
        menu.addAction("Settings of the Result page", lambda: put(self.session.recipe))
        menu.addSeparator()
        for name in METHODS:
            recipe = Recipe(name, align=self.session.recipe.align)
            menu.addAction(method_label(name), partial(put, recipe))
        menu.addSeparator()
        for name, recipe in load_presets().items():
            menu.addAction(f"Preset: {name.replace('&', '&&')}", partial(put, recipe, name))

    def _ask_settings(self, old: Column | None = None) -> None:
        dialog = SettingsDialog(self, self.session, (old or self.session).recipe)
        dialog.accepted.connect(lambda: self.state.put(dialog.form.recipe, instead_of=old))
        dialog.open()

    def _use(self, recipe: Recipe) -> None:
        assert self.session.document
        recipe = replace(recipe, smoothing_um=self.session.recipe.smoothing_um)
        self.session.set_recipe(recipe)
        if recipe != self.session.document.result.recipe:
            self.session.apply()
        self.session.page_wanted.emit(PageId.RESULT)

    def _export(self, suffix: str, write: Callable[[Comparison, Path], None]) -> None:
        comparison = self.state.comparison
        assert comparison
        comparison = comparison.frozen()
        sample = safe_name(comparison.fusion.stack.sample)
        start = str(self.session.save_root / f"{sample}_comparison.{suffix}")
        name, _ = QFileDialog.getSaveFileName(
            self, "Export", start, f"{suffix.upper()} (*.{suffix})"
        )
        if name:
            path = with_suffix(name, f".{suffix}")
            self._exporting.submit(
                lambda _: write(comparison, path),
                lambda _: self.session.told.emit(f"Saved {path}."),
                supersede=False,
            )
