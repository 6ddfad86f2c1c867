from contextlib import suppress
from functools import partial

from PySide6.QtCore import QByteArray
from PySide6.QtWidgets import QButtonGroup, QSplitter, QStackedLayout, QWidget

from app.gui.pages.page import Page
from app.gui.pages.result.before_switch import BeforeSwitch
from app.gui.pages.result.crop_strip import CropStrip
from app.gui.pages.result.layers import (
    BUTTONS,
    Layer,
    describe_pixel,
    draw_layer,
    has_layer,
    prepare_layer,
)
from app.gui.pages.result.panel import ResultPanel
from app.gui.pages.result.retouch_bar import RetouchBar
from app.gui.pages.result.source_bar import SourceBar
from app.gui.shell import opening
from app.gui.shell.saving import Saving
from app.gui.state.pages import PageId
from app.gui.state.session import Session
from app.gui.widgets.annotating.annotator import Annotator
from app.gui.widgets.boxes import CropBoxes
from app.gui.widgets.display_bar import DisplayBar
from app.gui.widgets.layout import button, column, empty_state, holder, label, row
from app.gui.widgets.picture_view import PictureView
from fusion_core.errors import InputError
from fusion_core.render.display import Heights, draw_picture


class ResultPage(Page):
    id, title = PageId.RESULT, "Result"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._drawing = session.worker(shown=False)
        self.view = PictureView()
        self.view.hovered.connect(self._describe)
        self._layer = self._shown = Layer.PICTURE  # as chosen, and the last one that was prepared
        self._heights: Heights | None = None
        session.document_changed.connect(self._show_document)  # before the parts that draw on it
        self.boxes = CropBoxes(self.view, session)
        self.tools = Annotator.of_result(self.view, session, lambda: self._layer != Layer.PICTURE)
        self.strip = CropStrip(session)
        self.before = BeforeSwitch(session)  # first, to drop its picture before the wipe is redrawn
        self.source = SourceBar(session)
        for changed in (self.before.changed, self.source.changed, session.document_changed):
            changed.connect(self._show_source)
        # They share the one wipe.
        self.before.pressed.connect(lambda: self.source.switch.setChecked(False))
        self.source.switch.toggled.connect(lambda on: self.before.setChecked(False) if on else None)
        self.retouch = RetouchBar(self.view, self.source, session)
        self.retouch.switch.toggled.connect(self._show_picture_for_brush)
        self.display = DisplayBar(self.view, session)
        session.display_changed.connect(self._draw_layer)
        session.display_changed.connect(self._show_source)
        self.retouch.switch.toggled.connect(self.tools.give_way)
        self.tools.taken_up.connect(self.retouch.turn_off)
        self.saving = Saving(self, session)
        self.panel = ResultPanel(session, self.saving)
        self.readout = label(role="hint")
        self.readout.setMinimumWidth(1)
        self.layer_buttons = {
            layer: button(text, partial(self._choose_layer, layer), tip)
            for layer, (text, tip) in BUTTONS.items()
        }
        group = QButtonGroup(self)
        for choice in self.layer_buttons.values():
            choice.setCheckable(True)
            group.addButton(choice)
        self.layer_buttons[Layer.PICTURE].setChecked(True)
        add = button(
            "Add crop", self.boxes.add, "Another zoomed crop; right-click one to remove it"
        )

        tools = row(*self.layer_buttons.values(), None, add)
        wipes = row(self.before, self.source, self.retouch.switch)
        above = row(self.readout, self.display)
        above.setStretch(0, 1)
        self._splitter = QSplitter(childrenCollapsible=False)
        self._splitter.addWidget(holder(column(tools, above, self.tools, wipes, self.retouch)))
        self._splitter.addWidget(self.strip)
        self._splitter.setSizes([7700, 2300])
        if isinstance(state := session.settings.value("result/splitter"), QByteArray):
            self._splitter.restoreState(state)
        self._states = QStackedLayout(self)
        self._states.addWidget(self._welcome())
        self._states.addWidget(holder(row(self._splitter, self.panel, margin=6)))

    def shut_down(self) -> None:
        self.session.settings.setValue("result/splitter", self._splitter.saveState())

    def _welcome(self) -> QWidget:
        invitation = empty_state(
            "No result yet",
            "Capture a stack, or drop a stack or a picture on this window.",
            button(
                "Capture", lambda: self.session.page_wanted.emit(PageId.CAPTURE), role="primary"
            ),
            button("Open folder…", lambda: opening.open_folder(self, self.session)),
            button("Open files…", lambda: opening.open_files(self, self.session)),
        )
        recent = opening.RecentList(self.session)
        layout = column(invitation, label("Recent results", "heading"), recent, margin=16)
        layout.setStretch(0, 1)
        layout.setStretch(2, 1)
        return holder(layout)

    def _show_document(self) -> None:
        assert self.session.document
        self._states.setCurrentIndex(1)
        self.strip.show_document()
        self._show_layer(Layer.PICTURE, None)
        result = self.session.document.result
        for layer, choice in self.layer_buttons.items():
            choice.setEnabled(has_layer(result, layer))
            choice.setVisible(result.has_heights)
        wanted = self._layer, Layer.HEIGHT, Layer.PICTURE
        layer = next(layer for layer in wanted if has_layer(result, layer))
        self.layer_buttons[layer].setChecked(True)
        self._choose_layer(layer)

    def _choose_layer(self, layer: Layer) -> None:
        self._layer = layer
        self.readout.clear()  # it was read from another layer, or another result
        if layer is not Layer.PICTURE:
            self.retouch.turn_off()
        elif self._shown is not Layer.PICTURE:
            self._show_layer(layer, self._heights)
        if document := self.session.document:
            show = partial(self._show_layer, layer)
            self._drawing.submit(lambda _: prepare_layer(document, layer), show)

    def _show_picture_for_brush(self, painting: bool) -> None:
        if painting:
            self.layer_buttons[Layer.PICTURE].click()

    def _show_layer(self, layer: Layer, heights: Heights | None) -> None:
        self._shown, self._heights = layer, heights
        self.display.form.offer_heights(heights)
        self._draw_layer()

    def _draw_layer(self) -> None:
        if document := self.session.document:
            drawn = draw_layer(document, self._shown, self.session.display, self._heights)
            self.view.set_picture(drawn.picture, document.result.calibration.pixel_um)
            self.view.set_legend(drawn.legend)
            self.view.set_caption("Simulated" if document.result.simulated else "")
            self.strip.show_layer(drawn.picture, self._shown is Layer.PICTURE)

    def _show_source(self) -> None:
        """What is left of the wipe."""
        document, frame = self.session.document, self.source.frame
        wiped = frame.pixels if frame and self.source.switch.isChecked() else self.before.picture
        if wiped and document:
            wiped = draw_picture(wiped, document.levels, self.session.display).picture
        self.view.set_wipe(wiped)
        self.strip.show_source(wiped)

    def _describe(self, row: int, column: int) -> None:
        if document := self.session.document:
            with suppress(InputError):  # a mosaic's files are just being replaced
                self.readout.setText(describe_pixel(document.result, self._layer, row, column))
