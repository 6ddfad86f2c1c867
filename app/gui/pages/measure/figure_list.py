"""The figures that are too many to show large, by group."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QScrollArea, QWidget

from app.gui.widgets.layout import form, holder, label
from app.text.figures import figure_text
from fusion_core.analysis.findings import Figure


class FigureList(QScrollArea):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, widgetResizable=True)
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        self.hide()  # until it has a tab

    def show_groups(self, groups: Mapping[str, Sequence[Figure]]) -> None:
        rows, place = form({}), self.verticalScrollBar().value()
        for title, figures in groups.items():
            rows.addRow(label(title, "heading"))
            for figure in figures:
                _add(rows, figure)
        self.setWidget(holder(rows))
        self.verticalScrollBar().setValue(place)


def _add(rows: QFormLayout, figure: Figure) -> None:
    value = label(figure.reason or figure_text(figure), "warning" if figure.reason else "", True)
    value.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    rows.addRow(label(figure.title, "hint"), value)
