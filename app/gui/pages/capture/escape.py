from PySide6.QtCore import QEvent, QObject, Qt, Slot
from PySide6.QtGui import QGuiApplication, QKeyEvent, QWindow

from app.gui.state.devices import Devices
from app.gui.state.session import Session


class EscapeStops(QObject):
    """Escape halts the stage from every page, and from any dialog or menu that has the keyboard."""

    def __init__(self, session: Session, devices: Devices) -> None:
        super().__init__(session)
        self._devices = devices
        session.escaped.connect(devices.stop)
        app = QGuiApplication.instance()
        assert isinstance(app, QGuiApplication)
        app.focusWindowChanged.connect(self._watch)

    @Slot(QWindow)
    def _watch(self, focused: QWindow | None) -> None:
        if focused:
            focused.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        escape = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape
        if escape and event.type() == QEvent.Type.KeyPress and self._devices.busy:
            self._devices.stop()
        return False
