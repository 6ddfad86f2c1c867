"""The dark look. `widgets.py` sets the `role` property that the sheet reads."""

import pyqtgraph as pg
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

CANVAS, WINDOW, FIELD, LINE = "#111317", "#1d2026", "#2a2e36", "#3b414c"
TEXT, DIM = "#e6e8eb", "#9aa2ae"
ACCENT, WARNING, DANGER = "#3d8bfd", "#f0b341", "#d9534f"
CROP_COLOURS = ("#ffb340", "#4cd3ff", "#7ee081", "#ff7eb6", "#c9a2ff", "#f5f06b")

_SHEET = f"""
QToolTip {{ background: {FIELD}; color: {TEXT}; border: 1px solid {LINE}; padding: 4px; }}
QTabWidget::pane {{ border: 0; border-top: 1px solid {LINE}; }}
QTabBar::tab {{ padding: 7px 20px; color: {DIM}; border-bottom: 2px solid transparent; }}
QTabBar::tab:selected {{ color: {TEXT}; border-bottom-color: {ACCENT}; }}
QTabBar::tab:hover {{ color: {TEXT}; }}
QPushButton {{ background: {FIELD}; border: 1px solid {LINE}; border-radius: 4px; }}
QPushButton {{ padding: 4px 10px; }}
QPushButton:hover, QPushButton:focus {{ border-color: {ACCENT}; }}
QPushButton:pressed, QPushButton:checked {{ background: #27497c; border-color: {ACCENT}; }}
QPushButton[role="primary"], QPushButton[role="danger"] {{ font-weight: 600; padding: 7px 12px; }}
QPushButton[role="primary"] {{ background: #2670dd; color: white; }}
QPushButton[role="danger"] {{ background: {DANGER}; color: white; }}
QPushButton:disabled {{ background: {WINDOW}; color: #666d78; border-color: {FIELD}; }}
QToolButton[role="fold"] {{ border: 0; color: {DIM}; padding: 3px 0; }}
QLabel[role="heading"] {{ font-weight: 600; padding-top: 6px; }}
QLabel[role="title"] {{ font-size: 15pt; font-weight: 600; }}
QLabel[role="figure"] {{ font-size: 12pt; font-weight: 600; }}
QTableView::item {{ padding: 0 5px; }}
QLabel[role="hint"] {{ color: {DIM}; }}
QLabel[role="warning"] {{ color: {WARNING}; }}
QFrame[role="failure"] {{ background: #5a2426; }}
QProgressBar {{ background: {FIELD}; border: 0; border-radius: 3px; text-align: center; }}
QProgressBar:disabled {{ color: {TEXT}; }}
QProgressBar::chunk {{ background: #2670dd; border-radius: 3px; }}
QStatusBar {{ color: {DIM}; border-top: 1px solid {LINE}; }}
QStatusBar::item {{ border: 0; }}
"""


def crop_colour(index: int) -> str:
    return CROP_COLOURS[index % len(CROP_COLOURS)]


def apply_theme(app: QApplication) -> None:
    if app.styleSheet() == _SHEET:
        return
    role = QPalette.ColorRole
    palette = QPalette(QColor(FIELD), QColor(WINDOW))
    colours = {role.Base: FIELD, role.AlternateBase: WINDOW, role.PlaceholderText: DIM}
    colours |= {role.Highlight: ACCENT, role.Accent: ACCENT, role.Link: ACCENT}
    for part, colour in colours.items():
        palette.setColor(part, QColor(colour))
    for part in (role.WindowText, role.Text, role.ButtonText, role.HighlightedText):
        palette.setColor(part, QColor(TEXT))
        palette.setColor(QPalette.ColorGroup.Disabled, part, QColor("#666d78"))
    app.setStyle("Fusion")
    app.setPalette(palette)
    app.setStyleSheet(_SHEET)
    pg.setConfigOptions(imageAxisOrder="row-major", background=CANVAS, foreground=DIM)
