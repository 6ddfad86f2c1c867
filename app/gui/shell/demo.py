"""The window giving its own demonstration."""

from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QImage

from app.gui.pages.capture.page import CapturePage
from app.gui.shell.window import MainWindow
from fusion_core.errors import InputError
from fusion_core.files.stored import atomic
from hardware.errors import DeviceError

_LIVE_VIEW_MS = 1200  # long enough for a visitor to see the blurred live picture
_SCREENSHOT_SIZE = (1366, 768)


class Demo:
    def __init__(self, screenshot: Path | None) -> None:
        if screenshot and screenshot.suffix.lower() not in (".png", ".jpg", ".jpeg", ".bmp"):
            raise InputError(f"{screenshot} must end in .png, .jpg or .bmp.")
        self._path = screenshot
        self._picture: QImage | None = None
        self._failure = "The window was closed before the demo had finished."

    def begin(self, window: MainWindow) -> None:
        self._window = window
        QTimer.singleShot(_LIVE_VIEW_MS, window.page(CapturePage).start)
        if self._path:
            window.resize(*_SCREENSHOT_SIZE)
            window.session.failed.connect(self._give_up)
            window.session.document_changed.connect(lambda: QTimer.singleShot(500, self._shoot))

    def finish(self) -> None:
        """Save the screenshot, once the window has closed."""
        if self._path:
            if self._picture is None:
                raise DeviceError(self._failure)
            with atomic(self._path) as draft:
                if not self._picture.save(str(draft)):
                    raise InputError(f"Cannot write {self._path}.")

    def _shoot(self) -> None:
        self._picture = self._window.grab().toImage()
        self._window.close()

    def _give_up(self, sentence: str) -> None:
        self._failure = sentence
        self._window.close()
