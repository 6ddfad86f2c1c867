"""The dialogs that choose a stack or a result to open."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QDropEvent, QIcon, QShowEvent
from PySide6.QtWidgets import (
    QDialog,
    QFileDialog,
    QListWidget,
    QListWidgetItem,
    QWidget,
)

from app.gui.state.session import Session
from app.gui.widgets.layout import column
from app.settings.recent import load_recent
from fusion_core.files import containers, height_maps, images


def _filter(title: str, suffixes: set[str]) -> str:
    return f"{title} ({' '.join(f'*{suffix}' for suffix in sorted(suffixes))})"


PICTURES = _filter("Pictures", images.SUFFIXES)
_FORMATS = [_filter(container.title, container.suffixes) for container in containers.CONTAINERS]
_STACKS = images.SUFFIXES | containers.SUFFIXES
_ANY_FILE = "All files (*)"
STACK_FILES = ";;".join([_filter("Stacks and pictures", _STACKS), *_FORMATS, _ANY_FILE])
OPENABLE = ";;".join(
    [
        _filter("Stacks, pictures and heights", _STACKS | height_maps.SUFFIXES),
        PICTURES,
        *_FORMATS,
        _filter("Height maps and profiles", height_maps.SUFFIXES),
        _ANY_FILE,
    ]
)


def open_folder(parent: QWidget, session: Session) -> None:
    folder = QFileDialog.getExistingDirectory(
        parent, "Open a stack or a result", last_folder(session)
    )
    _open(session, [folder] if folder else [])


def open_files(parent: QWidget, session: Session) -> None:
    title = "Open a stack in one file, the frames of a stack, a picture, or heights"
    names = QFileDialog.getOpenFileNames(parent, title, last_folder(session), OPENABLE)[0]
    _open(session, names)


def last_folder(session: Session) -> str:
    return str(session.settings.value("open_from", str(session.save_root)))


def _open(session: Session, names: list[str]) -> None:
    if names:
        session.settings.setValue("open_from", str(Path(names[0]).parent))
        session.open_wanted.emit([Path(name) for name in names])


def dropped_paths(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]


class RecentList(QListWidget):
    """A click opens the result."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setViewMode(QListWidget.ViewMode.IconMode)
        self.setMovement(QListWidget.Movement.Static)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setIconSize(QSize(128, 128))
        self.setGridSize(QSize(170, 185))
        self.itemClicked.connect(lambda item: session.open([item.data(Qt.ItemDataRole.UserRole)]))

    def showEvent(self, event: QShowEvent) -> None:
        self.clear()
        for recent in load_recent():
            item = QListWidgetItem(QIcon(str(recent.thumbnail)), recent.title, self)
            item.setData(Qt.ItemDataRole.UserRole, recent.folder)
            item.setToolTip(str(recent.folder))
        if not self.count():
            QListWidgetItem("No results yet", self).setFlags(Qt.ItemFlag.NoItemFlags)
        super().showEvent(event)


def open_recent(parent: QWidget, session: Session) -> None:
    dialog = QDialog(parent)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle("Recent results")
    recent = RecentList(session)
    recent.itemClicked.connect(dialog.accept)
    dialog.setLayout(column(recent))
    dialog.resize(720, 420)
    dialog.open()
