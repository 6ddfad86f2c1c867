"""A picture with the tool bar beside it, and the table of its measurements below."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QCursor, QHideEvent, QKeyEvent
from PySide6.QtWidgets import QMenu, QSplitter

from app.gui.state.annotations import AnnotationList
from app.gui.state.session import Session
from app.gui.widgets.annotating.layer import Hit
from app.gui.widgets.annotating.pointer import Pointer
from app.gui.widgets.annotating.table import AnnotationTable
from app.gui.widgets.annotating.tool_bar import ToolBar
from app.gui.widgets.layout import holder, row
from app.gui.widgets.names import ask_name
from app.gui.widgets.picture_view import PictureView
from fusion_core.model.annotations import USAGE
from fusion_core.model.raster import Raster


class Annotator(QSplitter):
    """Put it into a layout in place of its `view`."""

    taken_up = Signal()  # a tool, which ends any other use of the mouse

    def __init__(
        self,
        view: PictureView,
        session: Session,
        annotations: AnnotationList,
        edges: Callable[[], Raster],
    ) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self.annotations = annotations
        self.pointer = Pointer(view, annotations, edges)
        self.bar, self.table = ToolBar(self.pointer), AnnotationTable(annotations)
        self.addWidget(holder(row(self.bar, view)))
        self.addWidget(self.table)
        self.setSizePolicy(view.sizePolicy())
        self.setChildrenCollapsible(False)
        self.setSizes([7600, 2400])
        self.pointer.menu_wanted.connect(self._show_menu)
        self.pointer.name_wanted.connect(self._rename)
        self.pointer.tool_changed.connect(
            lambda: self.taken_up.emit() if self.pointer.tool else None
        )
        self.pointer.tool_changed.connect(self._offer_table)
        annotations.changed.connect(self._offer_table)
        self._offer_table()
        session.escaped.connect(self.put_down)
        session.document_changed.connect(self.pointer.finish)
        for part in (view, self.table):
            part.installEventFilter(self)

    @classmethod
    def of_result(
        cls, view: PictureView, session: Session, shows_heights: Callable[[], bool]
    ) -> Annotator:
        """For a view of the open result."""

        def edges() -> Raster:
            assert session.document
            return session.document.result.raster("height" if shows_heights() else "image")

        return cls(view, session, session.annotation_list, edges)

    def put_down(self) -> None:
        """The tool that is in hand."""
        self.pointer.choose(None)

    def give_way(self, wanted: bool) -> None:
        """To another use of the mouse on the picture, for as long as that lasts."""
        self.pointer.gives_way = wanted
        if wanted:
            self.put_down()

    def hideEvent(self, event: QHideEvent) -> None:
        self.put_down()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or not (act := self._key_action(event.key())):
            return False
        if event.type() == QEvent.Type.KeyPress:
            act()
        event.accept()  # also when Qt asks whether a shortcut of the page may have the key
        return True

    def _offer_table(self) -> None:
        """It comes with the tool, since after the first click it would shift the picture."""
        self.table.setVisible(bool(self.annotations.items or self.pointer.tool))

    def _key_action(self, key: int) -> Callable[[], None] | None:
        selected = self.annotations.selected
        if key == Qt.Key.Key_Delete and selected is not None:
            return partial(self.annotations.remove, selected)
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.pointer.tool:
            return self.pointer.finish
        return None

    def _show_menu(self, hit: Hit) -> None:
        annotation = self.annotations.items[hit.item]
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Rename…", partial(self._rename, hit.item))
        if hit.point is not None and len(annotation.points) > USAGE[annotation.tool].points:
            places = annotation.places
            fewer = annotation.moved_to(places[: hit.point] + places[hit.point + 1 :])
            menu.addAction("Remove this point", partial(self.annotations.change, hit.item, fewer))
        menu.addAction("Delete", partial(self.annotations.remove, hit.item))
        menu.popup(QCursor.pos())

    def _rename(self, index: int) -> None:
        annotation = self.annotations.items[index]
        name = ask_name(self, "Name or text", annotation.name)
        if name is not None:
            self.annotations.rename(index, name)
