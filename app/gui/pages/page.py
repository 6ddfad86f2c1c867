from PySide6.QtWidgets import QWidget

from app.gui.state.pages import PageId
from app.gui.state.session import Session


class Page(QWidget):
    """One tab of the window."""

    id: PageId
    title: str

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    def shut_down(self) -> None:
        """The window is closing: stop timers and devices. The session closes its own workers."""
