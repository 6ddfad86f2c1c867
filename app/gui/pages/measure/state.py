"""The measurement on show, and the jobs that keep it in step with the result and the user."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from app.failures import explain
from app.gui.state.session import Session
from app.jobs.documents import Document
from app.jobs.exporting import Export, Subject
from app.jobs.measuring import report_into
from app.settings.folders import captures_folder
from fusion_core.analysis import DEFAULT_ANALYSIS, fitting_analysis, get_analysis
from fusion_core.analysis.choices import Choices
from fusion_core.analysis.contract import Analysis, Field
from fusion_core.analysis.findings import Row
from fusion_core.analysis.geometry import Line, Point
from fusion_core.analysis.measurement import Measurement, analyse, analyse_or_refuse
from fusion_core.analysis.parameters import Box, Library, Strokes
from fusion_core.analysis.stored import load_choices, save_choices, why_stale
from fusion_core.analysis.strokes import Stroke
from fusion_core.analysis.topography.profile import Profile, ProfileLine
from fusion_core.methods.contract import Memo
from fusion_core.model.annotations import Annotation, Crop, Tool
from fusion_core.model.parameters import Settings
from fusion_core.model.progress import Progress
from fusion_core.model.region import Region
from fusion_core.render.display import Heights
from fusion_core.render.pictures import height_span


class Shown(NamedTuple):
    document: Document
    measurement: Measurement
    heights: Heights | None  # None for an analysis without heights


class MeasureState(QObject):
    cleared = Signal()  # another result or analysis is chosen, and not measured yet
    measured = Signal()  # the findings are new
    changed = Signal()  # after that too, and when only a mark or a name has changed
    selected = Signal(object)  # a Row, or None
    pixels_wanted = Signal(object)  # a Pixels parameter, for the user to click
    line_wanted = Signal()  # likewise the ends of a new profile
    drawing_changed = Signal()
    stale_changed = Signal(str)
    reported = Signal(Path)

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.session = session
        self.name = self._chosen = DEFAULT_ANALYSIS  # on show, and as the user last chose
        self.document: Document | None = None  # None while its choices are being read
        self.choices = Choices()
        self.shown: Shown | None = None
        self.drawing: Strokes | None = None  # the setting that the pointer adds strokes to
        self.measuring, self._writing = session.worker(), session.worker()
        self._keeping = session.worker(shown=False)
        self._pending = self.choices  # those of the newest job, so that quick edits add up
        self._memos: dict[str, Memo] = defaultdict(Memo)
        self._profile_index, self._profile_memo = 0, Memo()
        self._profiling = session.worker(shown=False)
        self.selected.connect(self._follow_row)

    @property
    def analysis(self) -> Analysis:
        return get_analysis(self.name)

    @property
    def settings(self) -> Settings:
        return self.choices.settings_of(self.name)

    @property
    def wanted_settings(self) -> Settings:
        """With the edits that are still being measured."""
        return self._newest().settings_of(self.name)

    @property
    def measurement(self) -> Measurement:
        assert self.shown
        return self.shown.measurement

    @property
    def profile_index(self) -> int:
        """Of the profile on show."""
        return min(self._profile_index, len(self.choices.profiles) - 1)

    @property
    def line(self) -> ProfileLine:
        return self.choices.profiles[self.profile_index]

    @property
    def profile(self) -> Profile | None:
        lines = self.measurement.profile_lines if self.shown else []
        if not lines:
            return None
        line, measurement = lines[self.profile_index], self.measurement
        inputs = measurement.findings, line
        if measurement.field.is_large:
            read = self._profile_memo.get("later", inputs, lambda: self._read_later(line))
            return read[0] if read else None
        return self._profile_memo.get("profile", inputs, lambda: measurement.profile_along(line))

    def _read_later(self, line: ProfileLine) -> list[Profile]:
        """A long, wide band of a mosaic takes seconds. The list gets it, and `changed` follows."""
        read: list[Profile] = []
        measurement = self.measurement

        def take(profile: Profile) -> None:
            read.append(profile)
            if self.shown:
                self.changed.emit()

        self._profiling.submit(lambda _: measurement.profile_along(line), take)
        return read

    @property
    def needs_direction(self) -> bool:
        """The wrong direction turns heights upside down, so none is measured on a guess."""
        if self.document is None or not self.analysis.needs_heights:
            return False
        result = self.document.result
        return result.has_z and result.calibration.bottom_up is None

    def open(self, document: Document, changes: Mapping[str, Any] | None = None) -> None:
        """Measure a result with the choices that were saved with it, and any `changes` to them."""
        self.document = None
        self.name = fitting_analysis(Field.of(document.result), self._chosen)
        self.start()

        def load(_: Progress) -> Choices:
            choices = replace(load_choices(document.folder, document.result), **changes or {})
            if changes:
                save_choices(document.folder, document.result, choices)
            return choices

        def begin(choices: Choices) -> None:
            if document is self.session.document:
                self.document, self.choices = document, self._without_ruler(choices, document)
                self.start()
                if choices.ruler:
                    self._keep()

        def begin_afresh(error: Exception) -> None:
            self.session.failed.emit(explain(error))
            begin(Choices())

        self._keeping.submit(load, begin, begin_afresh, supersede=False)  # after pending saves

    def choose(self, name: str) -> None:
        self.name = self._chosen = name
        self.start()

    def start(self) -> None:
        """Measure anew. Whatever stands in the way is shown, so that settings can be changed."""
        self.shown = None
        self.draw(None)
        self.measuring.cancel()
        if self.document:
            self.choices = self.choices.with_settings(self.name, self._settings_of_window())
        self._pending = self.choices
        self.cleared.emit()
        if self.document and not self.needs_direction:
            self._measure(self.choices, analyse_or_refuse, save=False)

    def edit(self, changes: Mapping[str, object]) -> None:
        """Change settings. If measuring then fails or is cancelled, nothing changes."""
        changed = [each for each in self.analysis.parameters if each.name in changes]
        # A box follows its crop, whose move is the step to undo; a library is not of this result.
        labels = [each.label for each in changed if not isinstance(each, Box | Library)]
        step = f"change of '{labels[0]}'" if labels else ""
        self._measure(self._newest().with_settings(self.name, changes), analyse, step=step)

    def draw(self, parameter: Strokes | None) -> None:
        self.drawing = parameter
        self.drawing_changed.emit()

    def add_stroke(self, stroke: Stroke) -> None:
        if self.drawing:
            self.edit({self.drawing.name: (*self.wanted_settings[self.drawing.name], stroke)})

    def refresh(self) -> None:
        """Measure again, since a file that the analysis reads may have changed."""
        self._measure(self._newest(), analyse_or_refuse, save=False)

    def toggle_strike(self, place: Point) -> None:
        self._measure(self._newest().toggling(self.name, place), analyse, step="strike")

    def mark(self, **changes: Any) -> None:
        """Change what needs no new measuring: profiles, view or names."""
        if self.shown:
            self.choices = replace(self.choices, **changes)
            self._adopt(self.shown)
            self.changed.emit()
            self._keep()

    def choose_profile(self, index: int) -> None:
        self._profile_index = index
        self.changed.emit()

    def add_profile(self, ends: Line) -> None:
        """It replaces the automatic one, unless the user has set that one's cursors."""
        pairs = zip(self.choices.profiles, self.measurement.profile_lines, strict=True)
        kept = [placed for line, placed in pairs if line.ends or line.cursors]
        new = ProfileLine(ends, self.line.width_px)
        self._profile_index = len(kept)
        self._edit_profiles("add profile", (*kept, new))

    def change_profile(self, **changes: Any) -> None:
        """Of the profile on show: its ends, width or cursors."""
        lines = list(self.choices.profiles)
        lines[self.profile_index] = replace(self.line, **changes)
        self._edit_profiles("change profile", tuple(lines), joins=(self.profile_index, *changes))

    def remove_profile(self) -> None:
        lines = list(self.choices.profiles)
        del lines[self.profile_index]
        self._edit_profiles("remove profile", tuple(lines) or (ProfileLine(),))

    def set_in_report(self, wanted: bool) -> None:
        self.mark(in_report=self.choices.reporting(self.name, wanted).in_report)

    def library_folder(self, parameter: Library) -> Path:
        """A library belongs to the station, not to one result."""
        chosen = self.session.settings.value(f"{self.name}/{parameter.name}")
        return Path(str(chosen)) if chosen else captures_folder() / parameter.label

    def use_library(self, parameter: Library, folder: Path) -> None:
        self.session.settings.setValue(f"{self.name}/{parameter.name}", str(folder))
        self.edit({parameter.name: folder})

    def write_report(self) -> None:
        assert self.shown
        self.set_in_report(True)
        folder, crops = self.shown.document.folder, self.session.marks.crops
        job = partial(report_into, folder, self.measurement, crops)
        self._writing.submit(job, self._report_written, supersede=False)

    def export(self, export: Export, path: Path) -> None:
        assert self.document
        crops, annotations = list(self.session.crops), self.session.annotations
        subject = Subject(self.document.result, self.choices, crops, self.name, annotations)
        job = partial(export.run, path, subject)
        self._writing.submit(job, self.session.told.emit, supersede=False)

    def _edit_profiles(
        self, step: str, profiles: tuple[ProfileLine, ...], joins: Hashable = None
    ) -> None:
        before = self.choices
        self.mark(profiles=profiles)
        self._record(step, before, joins)

    def _record(self, step: str, before: Choices, joins: Hashable = None) -> None:
        """Only what has changed is undone, so that a name that is typed later stays."""
        old, new = vars(before), vars(self.choices)
        if changed := [field for field in new if new[field] != old[field]]:
            undo, redo = (
                partial(self._restore, self.name, {field: values[field] for field in changed})
                for values in (old, new)
            )
            self.session.record(step, undo, redo, joins)

    def _restore(self, name: str, changes: Mapping[str, Any]) -> None:
        """Undo or redo a step that was made with the analysis `name` on show."""
        document, self._chosen = self.session.document, name
        assert document
        if self.document is not document:  # the result was replaced while the page was hidden
            self.open(document, changes)
            return
        self.choices = replace(self.choices, **changes)
        if self.shown and name == self.name:
            self._measure(self.choices, analyse_or_refuse, save=False)
        else:
            self.name = name
            self.start()
        self._keep()

    def _without_ruler(self, choices: Choices, document: Document) -> Choices:
        """The one ruler that earlier versions saved becomes a length."""
        if choices.ruler:
            ends = np.clip(choices.ruler, -0.5, np.subtract(document.display.shape, 0.5))
            length = Annotation(Tool.LENGTH, tuple(map(tuple, ends.tolist())), "Ruler")
            if length not in self.session.annotations:
                self.session.annotation_list.add(length)
        return replace(choices, ruler=None)

    def _follow_row(self, row: Row | None) -> None:
        line = self.line
        if line.ends is None and row and row.place and row.place != self.choices.chosen_row:
            self.mark(chosen_row=row.place, profiles=(replace(line, cursors=None),))

    def _newest(self) -> Choices:
        return self._pending if self.measuring.busy else self.choices

    def _settings_of_window(self) -> Settings:
        settings: Settings = {}
        for parameter in self.analysis.parameters:
            if isinstance(parameter, Library):
                settings[parameter.name] = self.library_folder(parameter)
            elif isinstance(parameter, Box):
                settings[parameter.name] = self._crop_for(parameter)
        return settings

    def _crop_for(self, parameter: Box) -> Region | None:
        """The saved box if it is a crop's, or else none. One in the report becomes a crop."""
        saved, crops = self.settings[parameter.name], self.session.crops
        if any(crop.region == saved for crop in crops):
            return saved
        if saved and self.name in self.choices.in_report:
            self.session.set_crops([*crops, Crop(parameter.label, saved)])
            return saved
        return None

    def _measure(
        self, wanted: Choices, run: Callable[..., Measurement], save: bool = True, step: str = ""
    ) -> None:
        """With a `step`, which names it in the Edit menu, the change can be undone."""
        document, name, previous = self.document, self.name, self.shown
        if document is None or self.needs_direction:
            return
        field, memo = Field.of(document.result), self._memos[name]

        def job(progress: Progress) -> Shown:
            measurement = run(name, field, wanted, progress, memo)
            return Shown(document, measurement, _heights(measurement, previous))

        def done(shown: Shown) -> None:
            if document is self.session.document:
                # Marks that were made meanwhile stay.
                before = self.choices
                self.choices = replace(before, settings=wanted.settings, struck=wanted.struck)
                if step:
                    self._record(step, before)
                self._adopt(shown)
                self.measured.emit()
                self.changed.emit()
                self._keep(save)

        self._pending = wanted
        self.measuring.submit(job, done)

    def _adopt(self, shown: Shown) -> None:
        self.shown = shown._replace(measurement=replace(shown.measurement, choices=self.choices))

    def _keep(self, save: bool = True) -> None:
        """Save the choices, and find out whether the folder's report still holds."""
        document, choices = self.document, self.choices
        assert document

        def job(_: Progress) -> str:
            if save:
                save_choices(document.folder, document.result, choices)
            return why_stale(document.folder, document.result, choices)

        self._keeping.submit(job, self.stale_changed.emit, supersede=False)

    def _report_written(self, path: Path) -> None:
        if self.shown and self.shown.document.folder == path.parent:
            self._keep()
        self.reported.emit(path)


def _heights(measurement: Measurement, previous: Shown | None) -> Heights | None:
    raster = measurement.height_raster
    if raster is None or measurement.height is None:
        return None
    if previous and previous.measurement.height is measurement.height:
        return previous.heights
    return Heights(
        raster.prepared(), height_span(measurement.height), measurement.field.units.height
    )
