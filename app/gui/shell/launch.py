"""Start Qt and run the window."""

import gc
import signal
import sys
from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from app.failures import explain
from app.gui.shell.theme import apply_theme
from app.gui.shell.window import MainWindow


def run_window(begin: Callable[[MainWindow], None]) -> int:
    """`begin` is called once the window is up."""
    app = QApplication(["MetalFocus"])
    apply_theme(app)
    window = MainWindow()
    sys.excepthook = lambda _, error, __: window.session.failed.emit(explain(error))
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.close))

    # A collection that began in a worker thread would destroy Qt objects there. The timer also
    # gives Python the chance to notice Ctrl-C.
    gc.disable()
    gc.freeze()
    collector = QTimer(window, interval=500)
    collector.timeout.connect(gc.collect)
    collector.start()

    # Drawing one frame takes the GIL many times, and would wait 5 ms for a worker each time.
    sys.setswitchinterval(0.001)

    window.show()
    QTimer.singleShot(0, lambda: begin(window))
    return app.exec()
