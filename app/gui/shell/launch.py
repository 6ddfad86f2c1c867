"""Start Qt and run the window."""

import gc
import os
import signal
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from app.failures import explain
from app.qt_libraries import how_to_install, missing_packages
from fusion_core.errors import InputError

if TYPE_CHECKING:
    from app.gui.shell.window import MainWindow


def check_libraries() -> None:
    """Without them, Qt would not load, or would abort the program."""
    usual = "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    platform = os.environ.get("QT_QPA_PLATFORM") or usual
    if sys.platform == "linux" and (packages := missing_packages(x11=platform.startswith("xcb"))):
        raise InputError(how_to_install(packages))


def run_window(begin: Callable[[MainWindow], None]) -> int:
    """`begin` is called once the window is up."""
    check_libraries()
    # A collection that began in a worker thread would destroy Qt objects there. Loading makes
    # little garbage, so it too is spared the search for it.
    gc.disable()
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    from app.gui.shell.theme import apply_theme
    from app.gui.shell.window import MainWindow

    app = QApplication(["MetalFocus"])
    apply_theme(app)
    window = MainWindow()
    sys.excepthook = lambda _, error, __: window.session.failed.emit(explain(error))
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.close))

    # The timer that collects instead also gives Python the chance to notice Ctrl-C.
    gc.freeze()
    collector = QTimer(window, interval=500)
    collector.timeout.connect(gc.collect)
    collector.start()

    # Drawing one frame takes the GIL many times, and would wait 5 ms for a worker each time.
    sys.setswitchinterval(0.001)

    window.show()
    QTimer.singleShot(0, lambda: begin(window))
    QTimer.singleShot(0, window.load_analyses_and_methods)
    return app.exec()
