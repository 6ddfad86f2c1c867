from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDialog


def test_the_menus_find_their_dialogs(window):
    actions = {action.text(): action for action in window.findChildren(QAction)}
    for text in ("S&titch…", "Fuse &many stacks…", "&Denoising basis…", "&Check the station…"):
        actions[text].trigger()
        (dialog,) = (each for each in window.findChildren(QDialog) if each.isVisible())
        dialog.close()
