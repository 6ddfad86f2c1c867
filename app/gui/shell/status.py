"""How the window reports: progress in the status bar, and failures in a banner."""

import time

from PySide6.QtCore import Qt, QUrl, Slot
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFrame, QProgressBar, QWidget

from app.failures import log_path
from app.gui.state.worker import Worker
from app.gui.widgets.layout import button, label, row


def open_outside(path: object) -> None:
    """In the system's own viewer or file manager."""
    QDesktopServices.openUrl(QUrl.fromLocalFile(str(path)))


class JobProgress(QWidget):
    """One bar and one Cancel for whichever workers are busy."""

    def __init__(self) -> None:
        super().__init__()
        self._workers: list[Worker] = []
        self._step = label(role="hint")
        self._bar = QProgressBar()
        self._bar.setFixedSize(180, 14)
        self._bar.setTextVisible(False)
        self._bar.setRange(0, 1000)
        self.cancel_button = button("Cancel", self.cancel, "Stop this job")
        self.cancel_button.setStyleSheet("padding: 0 10px")
        self.setLayout(row(self._step, self._bar, self.cancel_button))
        self.hide()

    def watch(self, worker: Worker) -> None:
        self._workers.append(worker)
        worker.busy_changed.connect(self._busy_changed)
        worker.progressed.connect(self._progressed)

    def cancel(self) -> None:
        for worker in self._workers:
            worker.cancel()

    @Slot()
    def _busy_changed(self) -> None:
        self._started = time.monotonic()
        self._bar.setValue(0)
        self._step.clear()
        self.setVisible(any(worker.busy for worker in self._workers))

    @Slot(float, str)
    def _progressed(self, done: float, step: str) -> None:
        spent_s = time.monotonic() - self._started
        if spent_s > 2 and done > 0.05:
            step += f", about {spent_s * (1 - done) / done:.0f} s left"
        self._step.setText(step)
        self._bar.setValue(int(done * 1000))


class FailureBanner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "failure")
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        details = button("Open log", lambda: open_outside(log_path()))
        layout = row(self.text, details, button("Dismiss", self.hide), margin=6)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    @Slot(str)
    def report(self, sentence: str) -> None:
        self.text.setText(sentence)
        self.show()
