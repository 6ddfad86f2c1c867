"""The menu bar and its shortcuts."""

from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name

from PySide6.QtGui import QKeySequence, QUndoGroup
from PySide6.QtWidgets import QFileDialog, QMainWindow, QMenu, QMessageBox, QTabWidget

from app.failures import log_path
from app.gui.shell import opening
from app.gui.shell.saving import Saving
from app.gui.shell.status import open_outside
from app.gui.state.session import Session
from app.gui.widgets.picture_view import PictureView
from fusion_core.version import VERSION

_ABOUT = f"""<h3>MetalFocus {VERSION}</h3>
<p>Focus stacking, height maps and pit depths for a metallography station.</p>
<p>Built on Qt for Python (LGPL), pyqtgraph, NumPy, SciPy, OpenCV and Harvesters.</p>"""

_KEYS = {
    "Page Up, Page Down": "Jog Z on the Capture page",
    "F2": "Snap one picture on the Capture page, or add a tile to a mosaic by hand",
    "Escape": "Stop the stage",
    "Left, Right": "Step through the source frames",
    "Wheel, drag": "Zoom and pan a picture",
    "Double-click": "Fit a picture to its view",
    "Shift": "Place a measuring point without snapping to an edge",
    "Ctrl+Z, Ctrl+Y": "Undo and redo",
    "Ctrl+Return": "Apply the settings to the whole picture",
    "Ctrl+1 to Ctrl+5": "Turn to a page",
}


def add_menus(window: QMainWindow, session: Session, tabs: QTabWidget, saving: Saving) -> None:
    def add(menu: QMenu, text: str, act: Callable[[], object], keys: str = "") -> None:
        menu.addAction(text, QKeySequence(keys), lambda: act())

    def dialog(name: str) -> Callable[[], object]:
        """Its module loads when it is asked for, so that the window starts sooner."""
        return lambda: resolve_name(f"app.gui.dialogs.{name}")(window, session)

    file = window.menuBar().addMenu("&File")
    add(file, "&Open folder…", partial(opening.open_folder, window, session), "Ctrl+O")
    add(file, "Open &files…", partial(opening.open_files, window, session), "Ctrl+Shift+O")
    add(file, "&Recent results…", partial(opening.open_recent, window, session), "Ctrl+R")
    add(file, "S&titch…", dialog("stitch:show_stitch_dialog"))
    file.addSeparator()
    file.addActions(saving.actions)
    file.addSeparator()
    add(file, "Folder for &new results…", partial(_choose_root, window, session))
    add(file, "&Quit", window.close, "Ctrl+Q")

    _add_undo(window.menuBar().addMenu("&Edit"), session)

    view = window.menuBar().addMenu("&View")
    for index in range(tabs.count()):
        add(view, tabs.tabText(index), partial(tabs.setCurrentIndex, index), f"Ctrl+{index + 1}")
    view.addSeparator()
    add(view, "&Fit picture", partial(_zoom, tabs, lambda _: None), "Ctrl+0")
    add(view, "&Actual pixels", partial(_zoom, tabs, lambda _: 1.0), "Ctrl+9")
    add(view, "Zoom &in", partial(_zoom, tabs, lambda zoom: zoom * 2), "Ctrl++")
    add(view, "Zoom &out", partial(_zoom, tabs, lambda zoom: zoom / 2), "Ctrl+-")

    tools = window.menuBar().addMenu("&Tools")
    add(tools, "Fuse &many stacks…", dialog("batch.dialog:show_batch_dialog"), "Ctrl+B")
    add(tools, "&Denoising basis…", dialog("denoise_basis:show_basis_dialog"))
    add(tools, "&Check the station…", dialog("station_check.dialog:show_check_dialog"))

    help = window.menuBar().addMenu("&Help")
    rows = "".join(f"<tr><th align=left>{keys}<td>{what}" for keys, what in _KEYS.items())
    table = f"<table cellspacing=6>{rows}</table>"
    add(help, "&Keys and mouse", partial(QMessageBox.about, window, "Keys and mouse", table), "F1")
    add(help, "Open the &log", lambda: open_outside(log_path()))
    add(help, "&About MetalFocus", partial(QMessageBox.about, window, "About MetalFocus", _ABOUT))


def _add_undo(menu: QMenu, session: Session) -> None:
    group = QUndoGroup(menu)
    group.addStack(session.edits)
    group.setActiveStack(session.edits)
    # While the result is being replaced, there is no telling which one a step would act on.
    session.fusing.busy_changed.connect(lambda busy: session.edits.setActive(not busy))
    undo, redo = group.createUndoAction(menu, "&Undo"), group.createRedoAction(menu, "&Redo")
    undo.setShortcut(QKeySequence("Ctrl+Z"))
    redo.setShortcuts([QKeySequence("Ctrl+Y"), QKeySequence("Ctrl+Shift+Z")])
    # The step may lie on another page.
    edits = session.edits
    undo.triggered.connect(lambda: session.told.emit(f"Undone: {edits.redoText()}."))
    redo.triggered.connect(lambda: session.told.emit(f"Redone: {edits.undoText()}."))
    menu.addActions([undo, redo])


def _choose_root(window: QMainWindow, session: Session) -> None:
    title = "Folder for new captures and results"
    if folder := QFileDialog.getExistingDirectory(window, title, str(session.save_root)):
        session.settings.setValue("save_root", folder)
        session.told.emit(f"New captures and results go to {folder}.")


def _zoom(tabs: QTabWidget, change: Callable[[float], float | None]) -> None:
    """Zoom the page's largest picture; None fits it."""
    views = [view for view in tabs.currentWidget().findChildren(PictureView) if view.isVisible()]
    if view := max(views, key=lambda view: view.width() * view.height(), default=None):
        if zoom := change(view.zoom()):
            view.zoom_to(zoom)
        else:
            view.fit()
