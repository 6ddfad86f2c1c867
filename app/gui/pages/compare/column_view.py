"""One column of the comparison: its name, its crops and its figures."""

import html
from collections.abc import Iterable, Mapping

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QLabel, QLayout, QMenu, QPushButton, QSizePolicy, QWidget

from app.gui.shell import theme
from app.gui.widgets.layout import Part, button, column, holder, label, row
from app.gui.widgets.picture_view import PictureView
from app.jobs.comparing import LEGENDS, Column, Comparison
from app.jobs.dictionary_view import has_dictionary


def stacked(head: QLayout, middle: Part, lines: Iterable[Part], line_px: int) -> QLayout:
    """The three storeys of a column or of the legend, so that their lines are level."""
    top, foot = holder(head), column(*lines)
    top.setFixedHeight(3 * line_px + 12)
    foot.setSpacing(0)
    bottom = holder(foot)
    bottom.setFixedHeight(len(LEGENDS) * line_px)
    layout = column(top, middle, bottom)
    layout.setStretch(1, 1)
    return layout


class CropView(PictureView):
    double_clicked = Signal()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.double_clicked.emit()

    def follow(self, leader: CropView) -> None:
        """Show the same part of this crop as the leader shows of its own."""
        theirs, ours = leader.item.boundingRect(), self.item.boundingRect()
        if theirs.isEmpty() or ours.isEmpty():
            return
        scale = ours.width() / theirs.width()
        self.zoom_to(leader.zoom() / scale)
        centre = ours.center() + (leader.box.viewRect().center() - theirs.center()) * scale
        self.box.translateBy((centre - self.box.viewRect().center()).toTuple())


class ColumnView(QWidget):
    chosen = Signal()
    edit_wanted = Signal()
    learned_wanted = Signal()
    reference_wanted = Signal()
    removal_wanted = Signal()
    moved = Signal(object)  # the CropView that was panned or zoomed
    fit_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance("Use this one") + 60)
        self.views: list[CropView] = []
        self.name, self.changes = _narrow(label()), _narrow(label(role="hint"))
        self.name.setStyleSheet("font-weight: 600")
        self.use = button("Use this one", self.chosen.emit, "Fuse the whole picture this way")
        more = QPushButton()
        more.setFixedWidth(24)
        more.setAccessibleName("More")
        more.setToolTip("Change or remove this column")
        more.setMenu(menu := QMenu(more))
        self.edit_action = menu.addAction("Change settings…", self.edit_wanted.emit)
        self.learned_action = menu.addAction("Atoms and winning frames…", self.learned_wanted.emit)
        self.reference_action = menu.addAction(
            "Show differences from this one", self.reference_wanted.emit
        )
        self.remove_action = menu.addAction("Remove column", self.removal_wanted.emit)
        self.figures = {name: _narrow(label()) for name in LEGENDS}
        for figure in self.figures.values():
            figure.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._crops = column()
        actions = row(self.use, more)
        actions.setStretch(0, 1)
        head = column(self.name, self.changes, actions)
        head.setSpacing(1)
        line_px = self.fontMetrics().height() + 2
        self.setLayout(stacked(head, self._crops, self.figures.values(), line_px))

    def show_column(
        self,
        shown: Column,
        comparison: Comparison,
        texts: Mapping[str, tuple[str, bool]],
        pixel_um: float | None,
        waiting: str,
        named: bool,
    ) -> None:
        rows = comparison.rows
        self.name.setText(shown.title)
        self.changes.setText(shown.subtitle)
        for part in (self.name, self.changes):
            part.setToolTip(f"<p>{html.escape(part.text())}</p>")
        self.learned_action.setVisible(has_dictionary(shown.recipe))
        while len(self.views) > len(rows):
            self.views.pop().deleteLater()
        while len(self.views) < len(rows):
            self._add_view()
        for number, (view, (name, region)) in enumerate(zip(self.views, rows, strict=True)):
            picture, remark = comparison.shown(shown, region)
            if picture is not view.item.picture:
                view.set_picture(picture, pixel_um, region)
            view.pixel_um = pixel_um
            state = waiting if picture is None else remark
            words = filter(None, (name * named, state))
            view.set_caption(": ".join(words), theme.crop_colour(number) if named else theme.TEXT)
        for name, figure in self.figures.items():
            text, best = texts.get(name, ("–", False))
            if (text, best) != (figure.text(), figure.property("best")):
                figure.setText(text)
                figure.setProperty("best", best)
                figure.setStyleSheet(f"font-weight: 600; color: {theme.ACCENT}" if best else "")

    def _add_view(self) -> None:
        view = CropView()
        view.setMinimumHeight(70)
        view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        view.box.sigRangeChangedManually.connect(lambda _: self.moved.emit(view))
        view.double_clicked.connect(self.fit_wanted)
        self.views.append(view)
        self._crops.addWidget(view, 1)


def _narrow(text: QLabel) -> QLabel:
    """A long text must not make its column wider than the others."""
    text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return text
