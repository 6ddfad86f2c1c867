from PySide6.QtWidgets import QInputDialog, QWidget

MAX_NAME_LETTERS = 200  # more would fit neither a picture nor the head of a report


def tidy_name(text: str) -> str:
    """On one line, whatever was pasted."""
    return " ".join(text.split())[:MAX_NAME_LETTERS]


def ask_name(parent: QWidget, prompt: str, name: str = "") -> str | None:
    """None if the user cancels."""
    text, agreed = QInputDialog.getText(parent, "MetalFocus", prompt, text=name)
    return tidy_name(text) if agreed else None
