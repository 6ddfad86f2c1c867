from PySide6.QtWidgets import QComboBox

DIRECTION_WORDS = {False: "Top-down", True: "Bottom-up"}


class DirectionBox(QComboBox):
    """Which way the frames run. `neither` is the text for giving no direction."""

    def __init__(self, neither: str) -> None:
        super().__init__()
        self.addItems([neither, *DIRECTION_WORDS.values()])
        self.setToolTip("Top-down: the first frame has the highest focus. Bottom-up: the lowest.")

    def bottom_up(self) -> bool | None:
        return (None, False, True)[self.currentIndex()]

    def show_direction(self, bottom_up: bool | None) -> None:
        self.setCurrentIndex((None, False, True).index(bottom_up))
