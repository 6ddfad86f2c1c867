"""Jobs in a QThread, with their answers back in the GUI thread."""

import queue
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from PySide6.QtCore import QObject, QThread, Signal, Slot

from app.failures import explain
from fusion_core.model.progress import Cancelled, Progress

_REPORT_EVERY_S = 0.05  # smooth to the eye, without flooding the GUI thread


@dataclass(eq=False)
class _Request:
    job: Callable[[Progress], Any]
    done: Callable[[Any], object]
    failed: Callable[[Exception], None] | None
    replaceable: bool
    cancelled: threading.Event = field(default_factory=threading.Event)
    answer: Any = None
    error: Exception | None = None


class Worker(QThread):
    """Runs one job at a time. Get one from `Session.worker`, which closes it with the window."""

    progressed = Signal(float, str)
    failed = Signal(str)
    busy_changed = Signal(bool)
    _ended = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._queue: queue.SimpleQueue[_Request | None] = queue.SimpleQueue()
        self._open: list[_Request] = []
        self._closed = False
        self.delivers_late = False  # whether a job that outruns a cancel still gives its answer
        self._ended.connect(self._deliver)

    @property
    def busy(self) -> bool:
        return bool(self._open)

    def submit[Answer](
        self,
        job: Callable[[Progress], Answer],
        done: Callable[[Answer], object],
        failed: Callable[[Exception], None] | None = None,
        supersede: bool = True,
    ) -> None:
        """Run `job(progress)`, then `done(answer)` in the GUI thread.

        Older jobs are cancelled and their answers dropped. With `supersede` false, a job neither
        does that nor suffers it. An error goes to `failed`, or else is shown in the window.
        """
        if self._closed:
            return
        if supersede:
            for request in self._open:
                if request.replaceable:
                    request.cancelled.set()
        self._open.append(_Request(job, done, failed, supersede))
        self._queue.put(self._open[-1])
        self.start()
        if len(self._open) == 1:
            self.busy_changed.emit(True)

    @Slot()
    def cancel(self) -> None:
        for request in self._open:
            request.cancelled.set()

    def close(self) -> None:
        """Cancel and wait. A job that never calls its hook, such as a save, runs to its end."""
        self._closed = True
        self.cancel()
        self._queue.put(None)
        self.wait()
        self._open.clear()

    def run(self) -> None:
        while request := self._queue.get():
            try:
                request.answer = request.job(self._hook(request.cancelled))
            except Exception as error:
                request.error = error
            del request  # so that an idle worker keeps no pictures alive
            self._ended.emit()

    def _hook(self, cancelled: threading.Event) -> Progress:
        reported = 0.0

        def progress(done: float, step: str) -> None:
            nonlocal reported
            if cancelled.is_set():
                raise Cancelled
            if time.monotonic() - reported > _REPORT_EVERY_S:
                reported = time.monotonic()
                self.progressed.emit(done, step)

        return progress

    @Slot()
    def _deliver(self) -> None:
        if not self._open:
            return
        request = self._open.pop(0)
        if not self._open:
            self.busy_changed.emit(False)
        if isinstance(request.error, Cancelled):
            return
        if request.error is None:
            if self.delivers_late or not request.cancelled.is_set():
                request.done(request.answer)
        elif request.failed:
            request.failed(request.error)
        else:
            self.failed.emit(explain(request.error))
