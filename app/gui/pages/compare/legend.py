from PySide6.QtWidgets import QSizePolicy, QWidget

from app.gui.pages.compare.column_view import stacked
from app.gui.state.session import Session
from app.gui.widgets.boxes import CropBoxes
from app.gui.widgets.layout import column, label, row
from app.gui.widgets.picture_view import PictureView
from app.jobs.comparing import LEGENDS

_HINT = (
    "Drag a box to compare elsewhere. Drag or scroll a crop, and all follow; double-click to fit."
)


class Legend(QWidget):
    """Left of the columns: where the crops lie, and what each figure rewards."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.overview = PictureView()
        self.overview.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.boxes = CropBoxes(self.overview, session)
        hint = label(_HINT, "hint", wrap=True)
        lines = []
        for name, meaning in LEGENDS.values():
            lines.append(row(title := label(name), label(meaning, "hint"), None))
            title.setFixedWidth(self.fontMetrics().horizontalAdvance("Q_NMI") + 2)
        self.setLayout(stacked(column(hint), self.overview, lines, self.fontMetrics().height() + 2))
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("Q_NMI") * 6)
