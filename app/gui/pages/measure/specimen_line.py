"""One line on the estimates of the whole specimen, so that the user knows when to stop."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from app.gui.pages.measure.state import MeasureState
from app.jobs.pooling import pool_with_specimen
from app.text.specimens import estimates_text
from fusion_core.analysis.pooling import number_of
from fusion_core.model.progress import Progress

NO_SPECIMEN = "To pool this field with others, move them to one specimen on the Specimens page."


class SpecimenLine(QLabel):
    def __init__(self, state: MeasureState) -> None:
        super().__init__()
        self.setWordWrap(True)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setMinimumWidth(1)  # so that a long name cannot widen the page
        self.hide()
        self._state, self._pooling = state, state.session.worker(shown=False)
        state.cleared.connect(self._clear)
        state.stale_changed.connect(self._pool)  # by then the field's settings are saved

    def _clear(self) -> None:
        self._pooling.cancel()
        self.hide()

    def _pool(self) -> None:
        if not (shown := self._state.shown):
            return
        measurement = shown.measurement
        figures = measurement.findings.figures
        is_estimated = any(each.is_estimate and number_of(each) is not None for each in figures)
        if not is_estimated or measurement.analysis.missing_scale(measurement.field.calibration):
            self._clear()
            return

        def job(_: Progress) -> str:
            specimen = pool_with_specimen(shown.document.folder, measurement)
            return estimates_text(specimen) if specimen else NO_SPECIMEN

        # A folder that cannot be written is reported when the settings are saved.
        self._pooling.submit(job, self._say, lambda _: self.hide())

    def _say(self, text: str) -> None:
        self.setText(text)
        self.show()
