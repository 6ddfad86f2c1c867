from functools import partial

import numpy as np
from PySide6.QtCore import QByteArray
from PySide6.QtWidgets import QButtonGroup, QSplitter, QStackedLayout, QWidget

from app.gui.pages.page import Page
from app.gui.pages.result.before_switch import BeforeSwitch
from app.gui.pages.result.crop_strip import CropStrip
from app.gui.pages.result.layers import BUTTONS, Drawn, Layer, describe_pixel, draw_layer, has_layer
from app.gui.pages.result.panel import ResultPanel
from app.gui.pages.result.source_bar import SourceBar
from app.gui.shell import opening
from app.gui.shell.saving import Saving
from app.gui.state.pages import PageId
from app.gui.state.session import Session
from app.gui.widgets.boxes import CropBoxes
from app.gui.widgets.layout import button, column, empty_state, holder, label, row
from app.gui.widgets.picture_view import PictureView


class ResultPage(Page):
    id, title = PageId.RESULT, "Result"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._drawing = session.worker(shown=False)
        self.view = PictureView()
        self.view.hovered.connect(self._describe)
        self._layer = Layer.PICTURE
        session.document_changed.connect(self._show_document)  # before the parts that draw on it
        self.boxes = CropBoxes(self.view, session)
        self.strip = CropStrip(session)
        self.source = SourceBar(session)
        self.source.changed.connect(self._show_source)
        self.before = BeforeSwitch(session)
        self.before.changed.connect(self._show_source)
        # They share the one wipe.
        self.before.pressed.connect(lambda: self.source.switch.setChecked(False))
        self.source.switch.toggled.connect(lambda on: on and self.before.setChecked(False))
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
        wipes = row(self.before, self.source)
        self._splitter = QSplitter(childrenCollapsible=False)
        self._splitter.addWidget(holder(column(tools, self.readout, self.view, wipes)))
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
        self.view.set_picture(self.session.document.display)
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
        if document := self.session.document:
            if layer is Layer.PICTURE:
                self._drawing.cancel()
                self._show_layer(draw_layer(document, layer))
            else:
                self._drawing.submit(lambda _: draw_layer(document, layer), self._show_layer)

    def _show_layer(self, drawn: Drawn) -> None:
        assert self.session.document
        result = self.session.document.result
        self.view.set_picture(drawn.picture, result.calibration.pixel_um)
        self.view.set_legend(drawn.legend)
        self.view.set_caption("Simulated" if result.simulated else "")
        self.strip.show_layer(drawn.picture if drawn.legend else None)

    def _show_source(self, frame: np.ndarray | None) -> None:
        self.view.set_wipe(frame)
        self.strip.show_source(frame)

    def _describe(self, row: int, column: int) -> None:
        if document := self.session.document:
            self.readout.setText(describe_pixel(document.result, self._layer, row, column))
