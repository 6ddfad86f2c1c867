"""The three tabs under the picture."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QGridLayout, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from app.gui.shell import theme
from app.gui.widgets.layout import column, label, row
from app.gui.widgets.thumbnail import Thumbnail
from app.jobs.defects import KS, Answer
from fusion_core.features.classifier import NEAREST, NOTHING_SIMILAR, Validation

_ASK = "Put a box on a defect and press “What is this?”."


class NearestView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.verdict, self.reason = label(role="title"), label(role="hint", wrap=True)
        self.verdict.setMinimumWidth(1)
        self.thumbnails = [Thumbnail() for _ in range(1 + NEAREST)]
        layout = column(self.verdict, self.reason, row(*self.thumbnails), margin=6)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.clear()

    def clear(self, reason: str = _ASK) -> None:
        self.verdict.clear()
        self.reason.setText(reason)
        for thumbnail in self.thumbnails:
            thumbnail.show_picture(None)

    def show_answer(self, answer: Answer) -> None:
        self.clear(" ".join(answer.study.notes))
        if not (answer.verdict and answer.study.classifier):
            return
        name, nearest = answer.verdict
        self.verdict.setText(name or NOTHING_SIMILAR.capitalize())
        self.reason.setText(
            f"The nearest example is {nearest[0].distance:.2f} away; "
            f"up to {answer.study.classifier.limit:.2f} counts as similar in this library."
        )
        captions = [("This crop", "")]
        captions += [(match.example.label, f"distance {match.distance:.2f}") for match in nearest]
        shown = zip(self.thumbnails, answer.thumbnails, captions, strict=False)
        for thumbnail, picture, caption in shown:
            thumbnail.show_picture(picture, *caption)


class ReconstructionView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.hint = label(role="hint", wrap=True)
        grid = QGridLayout()
        self.rows = {
            kind: [Thumbnail() for _ in range(len(KS) + 1)] for kind in ("pixels", "spectrum")
        }
        for line, thumbnails in enumerate(self.rows.values()):
            for place, thumbnail in enumerate(thumbnails):
                grid.addWidget(thumbnail, line, place)
        layout = column(self.hint, grid, margin=6)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.show_views({})

    def show_views(self, views: dict[str, list[np.ndarray]]) -> None:
        self.hint.setText("The crop rebuilt from k of the library's axes." if views else _ASK)
        for kind, thumbnails in self.rows.items():
            captions = [
                *(f"k = {k}" for k in KS),
                "The crop" if kind == "pixels" else "Its spectrum",
            ]
            for place, thumbnail in enumerate(thumbnails):
                thumbnail.show_picture(
                    views[kind][place] if kind in views else None, captions[place]
                )


class AccuracyView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.summary = label(wrap=True)
        self.table = QTableWidget()
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.setLayout(column(self.summary, self.table, margin=6))
        self.show_validation(None)

    def show_validation(self, validation: Validation | None) -> None:
        self.table.setVisible(validation is not None)
        if not validation:
            self.summary.setText("Accuracy needs two classes with at least two examples each.")
            return
        self.summary.setText(
            f"{validation.summary}. Each row shows what the examples of one class were called "
            "while they were left out of the library."
        )
        self.table.setRowCount(len(validation.labels))
        self.table.setColumnCount(len(validation.labels) + 1)
        self.table.setVerticalHeaderLabels(validation.labels)
        self.table.setHorizontalHeaderLabels([*validation.labels, NOTHING_SIMILAR])
        self.table.clearContents()
        for true, given in np.argwhere(validation.confusion).tolist():
            cell = QTableWidgetItem(str(validation.confusion[true, given]))
            cell.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
            cell.setForeground(QColor(theme.TEXT if true == given else theme.WARNING))
            self.table.setItem(true, given, cell)
